"""Deciding on a report with real double clicks and Back, in each browser and through TLS."""

import json
import unittest

from harness import InFirefox, LedgerCase, ThroughProxy
from playwright.sync_api import Error, Locator, expect

APART_MS = [100, 150, 300]


class Decisions(LedgerCase):
    def setUp(self) -> None:
        super().setUp()
        self.dev("check")
        self.hand_in()
        self.open_task()

    def open_task(self) -> None:
        self.page.goto(f"{self.url}/tasks/1")

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def verdicts(self) -> list[str]:
        task = json.loads(self.tallybook("task", "show", "1", "--json"))
        return [review["verdict"] for review in task["reviews"]]

    def replace_the_report(self) -> None:
        """The new report is on files for which the check has not run."""
        self.dev("task", "claim", "1")
        with (self.project / "login.py").open("a") as file:
            file.write("# another edit\n")
        self.hand_in("A second try.")

    def expect_confirmation(self, words: str) -> None:
        expect(self.page.locator("[data-saved]")).to_contain_text(words)
        expect(self.page.locator("form")).to_have_count(0)

    def test_a_double_click_on_a_replaced_report_writes_nothing(self) -> None:
        for apart_ms in APART_MS:
            self.page.locator("#reason").fill("Looks\nright")
            self.replace_the_report()
            before = self.tallybook("activity", "--json")
            self.double_click(self.button("Review: approve"), apart_ms)
            expect(self.page.get_by_role("alert")).to_contain_text("There is a new report")
            expect(self.page.locator("form, button")).to_have_count(0)
            expect(self.page.locator("pre")).to_have_text("Looks\nright")
            self.assertEqual(self.tallybook("activity", "--json"), before)
            self.follow("Read the new report")
            expect(self.page.locator("#report")).to_contain_text("A second try.")

    def test_a_double_click_writes_once_and_is_confirmed(self) -> None:
        verdicts = ["approve", "reject", "approve"]
        for verdict, apart_ms in zip(verdicts, APART_MS, strict=True):
            self.double_click(self.button(f"Review: {verdict}"), apart_ms)
            self.expect_confirmation("review is recorded")
            self.follow("Go on with this task")
        self.assertEqual(self.verdicts(), verdicts)
        self.double_click(self.button("Accept"), 200)
        self.expect_confirmation("The task is accepted")
        expect(self.page.locator("#stage")).to_have_text("done")

    def test_a_review_pressed_again_after_back_is_the_same_review(self) -> None:
        self.page.locator("#reason").fill("Read it twice")
        self.press("Review: approve")
        self.expect_confirmation("The approving review is recorded")
        self.page.evaluate("history.back()")
        self.press("Review: approve")
        self.expect_confirmation("nothing more was written")

        self.open_task()
        self.page.locator("#reason").fill("And a third time")
        self.press("Review: approve")
        expect(self.page.get_by_role("alert")).to_contain_text("already given this review")
        expect(self.page.locator("#reason")).to_have_value("And a third time")
        self.assertEqual(self.verdicts(), ["approve"])

    def test_recheck_tells_of_a_new_report(self) -> None:
        self.press("Recheck")
        expect(self.page.locator("#said")).to_have_text("Rechecked: the diagnosis is the same.")
        self.dev("task", "claim", "1")
        self.hand_in("A second try.")
        self.press("Recheck")
        expect(self.page.locator("#said")).to_have_text("There is a new report.")
        expect(self.page.get_by_text("A second try.")).to_be_in_viewport()
        self.press("Accept")
        self.expect_confirmation("The task is accepted")

    def test_a_double_click_on_a_list_does_not_reach_the_next_page(self) -> None:
        place = self.button("Accept").bounding_box()
        assert place is not None
        self.page.goto(self.url)
        # The row is moved to where the next page has its Accept button.
        self.page.locator(".row").first.evaluate(
            """(row, { x, y, width, height }) => Object.assign(row.style, {position: "fixed",
                zIndex: 1, left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px`})""",
            place,
        )
        self.double_click(self.page.locator(".row").first, 300)
        self.press("Review: reject")
        self.expect_confirmation("The rejecting review is recorded")
        self.assertEqual(self.verdicts(), ["reject"])


class DecisionsInFirefox(InFirefox, Decisions):
    def double_click(self, target: Locator, apart_ms: int) -> None:
        """Firefox fails a click that falls between two pages, so that one goes to the new page."""
        try:
            super().double_click(target, apart_ms)
        except Error as error:
            if "synthesizeMouseAtPoint" not in error.message:
                raise
            self.page.locator("main").wait_for()
            self.page.mouse.up()
            self.page.mouse.down()
            self.page.mouse.up()


class DecisionsThroughProxy(ThroughProxy, Decisions):
    pass


if __name__ == "__main__":
    unittest.main()
