"""axe-core finds nothing serious on any page, in light on a desktop and in dark on a phone."""

import unittest

from axe_playwright_python.sync_playwright import Axe  # type: ignore[import-untyped]
from playwright.sync_api import expect
from scene import CROWD, ShopCase
from test_panel import MARKDOWN, REASONS

RUN = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((it) => ["serious", "critical"].includes(it.impact))
    .map((it) => `${it.id}: ${it.nodes.map((node) => node.html).slice(0, 3)}`)"""


class Accessibility(ShopCase):
    def check(self, path: str | None = None) -> None:
        if path is not None:
            self.page.goto(self.url + path)
        self.page.evaluate(Axe().axe_script)
        with self.subTest(page=self.page.url):
            self.page.set_viewport_size({"width": 360, "height": 640})
            self.page.emulate_media(color_scheme="dark")
            in_dark = self.page.evaluate(RUN)
            self.page.set_viewport_size({"width": 1280, "height": 720})
            self.page.emulate_media(color_scheme="light")
            self.assertEqual([self.page.evaluate(RUN), in_dark], [[], []])

    def test_the_pages_of_a_ledger(self) -> None:
        self.serve()
        self.check()
        for situation in dict.fromkeys(CROWD):
            self.add(situation)
        self.tallybook("task", "note", self.numbers["question"], MARKDOWN)
        self.sign_in(self.token("owner", "operator,raw"))
        lists = ["/", "/board", "/board?search=export", "/conflicts", "/conflicts/decided"]
        for path in [*lists, "/activity?agent=dev-1", "/charts", "/new", "/nope"]:
            self.check(path)
        for situation in ["question", "accepted_despite", "unproven"]:
            self.check(f"/tasks/{self.numbers[situation]}")
        self.page.get_by_role("button", name="Show the output").first.click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text("Output")
        self.check()

        proven = self.numbers["proven"]
        self.page.goto(f"{self.url}/tasks/{proven}")
        self.press("Review: approve")
        expect(self.page.locator("[data-saved]")).to_be_visible()
        self.check()
        self.page.goto(f"{self.url}/tasks/{proven}")
        self.tallybook("task", "reject", proven)
        self.press("Accept")
        expect(self.page.get_by_role("alert")).to_contain_text("That report no longer counts")
        self.check()

        self.context.clear_cookies()
        self.check("/sign-in?token=wrong")

    def test_the_pages_of_a_folder(self) -> None:
        self.serve("--project", str(REASONS / "action_ledger_task_mismatch"))
        for path in ["/", "/conflicts", "/reconciliation", "/tasks/TASK-20270105-001"]:
            self.check(path)


if __name__ == "__main__":
    unittest.main()
