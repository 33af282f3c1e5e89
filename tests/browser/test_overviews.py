"""The pages that show many tasks or events: status, board, search, conflicts, activity, charts."""

import unittest

from playwright.sync_api import Locator, expect
from scene import ShopCase

SCREENS = [(1280, 720), (360, 640)]
TALLY = [
    "4 Question",
    "4 Not proven",
    "2 In doubt",
    "2 Conflict",
    "2 Gave up",
    "2 Review rejects",
    "2 Stuck",
    "4 Proven",
    "4 Unchecked",
    "4 Working",
    "4 Ready",
]
# The text of every element that is drawn in a green, or whose marker is.
GREEN_TEXTS = """() => {
    const isGreen = (colour) => {
        const [red, green, blue] = colour.match(/[\\d.]+/g).map(Number);
        return green > red * 1.2 && green > blue * 1.2;
    };
    const colours = (it) => [getComputedStyle(it), getComputedStyle(it, "::before")]
        .flatMap((style) => [style.color, style.backgroundColor]);
    const leaves = [...document.querySelectorAll("main *")]
        .filter((it) => colours(it).some(isGreen) && !colours(it.parentElement).some(isGreen));
    return leaves.map((it) => it.textContent.trim());
}"""


class Overviews(ShopCase):
    def heading(self) -> Locator:
        return self.page.get_by_role("heading", level=1)

    def test_forty_tasks_are_told_apart_on_the_first_screen(self) -> None:
        self.add_crowd()
        self.serve()
        expect(self.heading()).to_have_text("18 tasks need you")
        for path, task in [("/", ".row"), ("/board", ".review .card")]:
            self.page.goto(self.url + path)
            for width, height in SCREENS:
                self.page.set_viewport_size({"width": width, "height": height})
                expect(self.page.locator(".tally a")).to_have_text(TALLY)
                expect(self.page.locator(".tally")).to_be_in_viewport(ratio=1)
                expect(self.page.locator(task).first).to_contain_text("Asks: Which currency")
                expect(self.page.locator(task).nth(1)).to_be_in_viewport(ratio=1)
            self.assertEqual(self.page.evaluate(GREEN_TEXTS), ["4 Proven"] + ["Proven"] * 4)
        expect(self.page.locator(".card")).to_have_count(40)
        self.follow("2 Stuck")
        expect(self.page.locator(".row:target")).to_contain_text("Stuck: it waits for task 4")
        expect(self.page.locator(".row:target")).to_be_in_viewport()

    def test_nothing_green_stands_for_a_failed_check_or_a_rejecting_review(self) -> None:
        greens = {
            "unproven": [],
            "accepted_despite": [],
            "doubtful": [],
            "review_rejected": ["passed"],
            "proven": ["Proven: 3 passed, 2 files changed, not committed", "passed"],
        }
        self.serve()
        for situation, green in greens.items():
            self.page.goto(f"{self.url}/tasks/{self.add(situation)}")
            self.assertEqual(self.page.evaluate(GREEN_TEXTS), green, situation)
        self.page.goto(f"{self.url}/tasks/{self.numbers['review_rejected']}")
        expect(self.edge("report_to_review")).to_contain_class("failed")

    def test_a_conflict_is_accepted_only_with_a_reason_and_is_then_set_apart(self) -> None:
        self.add("unproven")
        self.add("conflict")
        self.serve()
        self.follow("Conflicts")
        expect(self.heading()).to_have_text("Conflicts 2 tasks")
        self.follow("Round the basket's total")
        expect(self.page.locator("#checks")).to_contain_text("2 passed, 1 failed")
        expect(self.page.locator("#checks")).to_contain_text("test_rounding")
        expect(self.page.locator("#change li").first).to_contain_text("test_shop.py existing test")
        for part in ["#sentence", "#checks", "#change", "#report", ".decision"]:
            expect(self.page.locator(part)).to_be_in_viewport()

        self.press("Accept anyway")
        expect(self.page.locator("#reason:invalid")).to_be_focused()
        self.page.locator("#reason").fill(" ")
        self.press("Accept anyway")
        expect(self.page.get_by_role("alert")).to_contain_text("reason is empty")
        self.page.locator("#reason").fill("It fails on main too")
        self.press("Accept anyway")
        expect(self.page.locator("#sentence")).to_have_text("Accepted in spite of an objection")
        expect(self.page.locator("dl")).to_contain_text("It fails on main too")

        self.follow("Conflicts")
        expect(self.page.locator("h2 a")).to_have_text(["Export invoices for the tax office"])
        self.follow("Decided")
        expect(self.heading()).to_have_text("Decided conflicts 1 task")
        expect(self.page.locator("h2 a")).to_have_text(["Round the basket's total"])

    def test_search_finds_what_a_person_means_in_every_stage(self) -> None:
        titles = ["Fix the login test", "Open the Café"] + [f"Chore {it}" for it in "abcdefghijklm"]
        for title in titles:
            self.tallybook("task", "create", title)
        self.tallybook("task", "edit", "15", "--revision", "1", "--after", "2")
        self.tallybook("task", "cancel", "2")
        self.serve()
        self.follow("Board")
        expect(self.page.locator(".inbox .card").first).to_contain_text("Stuck")
        self.follow("More in inbox")
        expect(self.page.locator(".card a")).to_have_text(titles[13:])
        found = {"cafe": titles[1], "fix login": titles[0], "#14": titles[13], "7": titles[6]}
        for words, title in found.items():
            self.page.get_by_label("Search tasks").fill(words)
            self.page.keyboard.press("Enter")
            expect(self.page.locator(".card a")).to_have_text([title])
            expect(self.heading()).to_have_text("Search 1 task found")

        self.page.keyboard.press("Tab")
        expect(self.page.get_by_role("link", name="Skip to content")).to_be_focused()
        self.page.keyboard.press("Enter")
        self.page.keyboard.press("Tab")
        self.page.keyboard.type("nothing & more\n")
        expect(self.page.locator(".empty")).to_contain_text("No task matches")

    def test_an_old_failure_is_reached_by_paging_and_by_each_filter(self) -> None:
        first, second = self.start_session("dev-1"), self.start_session("dev-2")
        for agent in [first, second]:
            self.tallybook(*agent, "task", "claim", self.add("ready"))
        self.tallybook(*first, "run", "--", "false", status=1)
        for _ in range(51):
            self.tallybook(*second, "run", "--", "true")
        self.serve()
        self.follow("Activity")
        rows, failure = self.page.locator("#feed li"), self.page.locator("#feed li.failed")
        expect(self.heading()).to_have_text("Activity 110 events in all")
        expect(rows).to_have_count(100)
        expect(failure).to_have_count(0)
        self.follow("Older events")
        expect(rows).to_have_count(10)
        expect(failure).to_contain_text("#1 Round the basket's total")
        expect(rows.filter(has_text="task created").first).to_contain_text("Operator")

        for field, value, count in [("Agent", "dev-1", 3), ("Task", "#1", 4)]:
            self.follow("Show the latest of all")
            self.page.get_by_label(field).fill(value)
            self.press("Filter")
            expect(rows).to_have_count(count)
            expect(failure).to_have_count(1)
        self.follow("Show the latest of all")
        self.page.get_by_label("Only failures").check()
        self.press("Filter")
        expect(rows).to_contain_text(["failed, exit 1"])
        expect(rows).to_have_count(1)

    def test_charts_count_each_decision_once_whoever_made_it(self) -> None:
        lead = self.start_session("lead")
        for number in range(12):
            task = self.add("unchecked")
            self.tallybook(*([*lead, "task", "reject"] if number < 4 else ["task", "accept"]), task)
        self.tallybook(*lead, "task", "claim", "1")
        self.tallybook(*lead, "run", "--", "false", status=1)
        self.tallybook(*lead, "session", "end")
        self.serve()
        self.follow("Charts")
        decisions = self.page.get_by_role("table", name="Decisions")
        expect(decisions.get_by_role("row")).to_have_text(["approved 8", "rejected 4"])
        expect(self.page.get_by_role("table", name="Failures")).to_have_text("command.run 1")
        totals = ["Into the inbox 17", "Claimed 13", "Handed in 12", "Accepted 8"]
        expect(self.page.locator(".flow h3")).to_have_text([f"{it} in all" for it in totals])
        drawn = self.page.locator(".flow").first.locator("text").all_text_contents()
        self.assertEqual(sum(map(int, drawn)), 17)

    def test_empty_pages_say_what_to_do_next(self) -> None:
        self.serve()
        for path, words in [
            ("/", "tallybook task create"),
            ("/board", "Create the first one"),
            ("/conflicts", "The status shows what else needs you"),
            ("/activity", "as soon as a task is created"),
        ]:
            self.page.goto(self.url + path)
            expect(self.page.locator("main")).to_contain_text(words)


if __name__ == "__main__":
    unittest.main()
