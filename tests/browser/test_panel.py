"""A task's page, its forms, and the pages of an FCoP folder."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import LedgerCase, PanelCase
from playwright.sync_api import expect

HOSTILE = '</title><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
MARKDOWN = """# Done

It is **fixed**: see [the guide](https://guide.test/a), not [this](javascript:window.ran=1).

![a chart](https://guide.test/chart.png)

| case | result |
|:-:|--:|
| empty | ok |
"""
MARKER = "secret-7f3a91"
REASONS = Path(__file__).resolve().parents[2] / "fixtures" / "reasons"


class TaskPage(LedgerCase):
    def expect_confirmation(self, words: str) -> None:
        expect(self.page.locator("[data-saved]")).to_contain_text(words)

    def events(self, event_type: str) -> int:
        return self.tallybook("activity", "--json").count(f'"{event_type}"')

    def test_a_task_goes_from_active_to_review_to_done_and_back(self) -> None:
        self.follow("Fix the login")
        expect(self.page.locator("#sentence")).to_have_text("dev-1 is working on it")
        expect(self.page.get_by_role("button", name="Accept")).to_have_count(0)
        self.dev("run", "--", "true")
        self.hand_in()
        before = self.tallybook("activity", "--json")

        self.press("Recheck")
        expect(self.page.locator("#sentence")).to_contain_text("Proven: true passed")
        expect(self.edge("report_to_review")).to_contain_text("Missing")
        expect(self.page.locator("dl")).to_contain_text("fix-login")
        self.press("Copy reconciliation summary")
        expect(self.page.get_by_role("status")).to_contain_text("Copied")
        copied = self.page.evaluate("navigator.clipboard.readText()")
        self.assertEqual(copied, self.tallybook("diagnose", "1"))
        self.assertEqual(self.tallybook("activity", "--json"), before)

        self.press("Accept")
        expect(self.page.locator("#stage")).to_have_text("done")
        self.follow("Go on with this task")
        self.page.get_by_text("Reopen this task").click()
        self.page.get_by_label("Reason").fill("The wrong tab")
        self.press("Reopen")
        self.expect_confirmation("The task is reopened")
        expect(self.page.locator("#stage")).to_have_text("inbox")
        expect(self.page.locator("dl")).to_contain_text("The wrong tab")

    def test_a_question_is_answered_and_a_note_is_added(self) -> None:
        self.dev("report", "1", "--outcome", "blocked", "--body", "Which currency?")
        self.page.reload()
        expect(self.page.get_by_role("heading", level=1)).to_have_text("1 task needs you")
        self.follow("Fix the login")
        expect(self.page.get_by_role("button", name="Accept")).to_have_count(0)
        self.page.get_by_text("Write a note").click()
        self.page.locator("#note").fill("Ask *finance*")
        self.double_click(self.page.get_by_role("button", name="Add the note"), 100)
        self.expect_confirmation("The note is added")
        expect(self.page.locator("#history article")).to_contain_text(["Note by an operator"])
        self.follow("Go on with this task")

        self.page.get_by_label("Your answer").fill(" ")
        self.press("Send the answer")
        expect(self.page.get_by_role("alert")).to_contain_text("empty")
        self.page.get_by_label("Your answer").fill("Euro")
        self.press("Send the answer")
        self.expect_confirmation("The answer is recorded")
        self.assertEqual([self.events("task.noted"), self.events("task.rejected")], [1, 0])
        self.assertIn("Euro", self.tallybook("--session", self.session, "task", "claim", "1"))

    def test_a_task_is_created_once_and_a_refused_one_keeps_its_text(self) -> None:
        self.follow("New task")
        self.page.get_by_label("Title").fill("x" * 1001)
        self.page.get_by_label("Description").fill("It fails\non Sundays")
        self.page.get_by_label("Checks").fill("make test\n\nmake lint")
        self.page.get_by_label("Link").fill("https://tracker.test/41")
        self.page.get_by_label("Priority").select_option("P0")
        self.press("Create the task")
        expect(self.page.get_by_role("alert")).to_contain_text("1000 characters")
        self.page.get_by_label("Title").fill("Fix the login")
        self.double_click(self.page.get_by_role("button", name="Create the task"), 150)
        self.expect_confirmation("Task #1 is open and has the same title")
        expect(self.page.locator("dl a")).to_have_attribute("href", "https://tracker.test/41")
        task = json.loads(self.tallybook("task", "show", "2", "--json"))
        made = [task["body"], task["checks"], task["priority"], self.events("task.created")]
        self.assertEqual(made, ["It fails\non Sundays", ["make lint", "make test"], "P0", 2])

    def test_output_is_shown_only_by_a_recorded_read_with_the_raw_scope(self) -> None:
        printed = rf"printf '\033[31m{MARKER}\033[0m <b>\n\033]0;title\007'; exit 3"
        self.dev("run", "--", "sh", "-c", printed, status=3)
        for path in ["/tasks/1", "/activity"]:
            self.page.goto(self.url + path)
            expect(self.page.locator(".events")).to_contain_text("failed, exit 3")
            expect(self.page.get_by_role("button", name="Show the output")).to_have_count(0)
        unscoped = self.page

        self.page = self.visitor(self.token("owner", "operator,raw"))
        self.page.goto(f"{self.url}/tasks/1")
        self.assertNotIn(MARKER, self.page.content())
        self.assertEqual(self.events("raw.read"), 0)
        button = self.page.get_by_role("button", name="Show the output")
        form = {"nonce": "1", "event_id": button.get_attribute("value")}
        self.double_click(button, 100)
        shown = f"{MARKER} <b>\n\\u{{1b}}]0;title\\u{{7}}"
        expect(self.page.locator("pre").first).to_have_text(shown)
        self.assertEqual(self.events("raw.read"), 1)

        send = """async (form) => {
            const reply = await fetch("/output", {method: "POST", body: new URLSearchParams(form)});
            return [reply.status, await reply.text()];
        }"""
        status, text = unscoped.evaluate(send, form)
        self.assertEqual([status, MARKER in text, self.events("raw.read")], [403, False, 1])

    def test_a_reader_gets_no_form_that_writes(self) -> None:
        self.hand_in()
        guest = self.visitor(self.token("guest", "read"))
        for path, words in [("/tasks/1", "the scope operator"), ("/new", "the scope write")]:
            guest.goto(self.url + path)
            expect(guest.locator("main")).to_contain_text(words)
            expect(guest.locator("form")).to_have_count(0)

    def test_markup_stays_text_and_markdown_loads_nothing(self) -> None:
        edit = ["--title", HOSTILE, "--body", f"a\u202eb {HOSTILE}", "--link", "javascript:1"]
        self.tallybook("task", "edit", "1", "--revision", "1", *edit)
        self.hand_in(f"{MARKDOWN}\n{HOSTILE}")
        for path in ["/", "/board", "/conflicts", "/activity", "/tasks/1"]:
            self.page.goto(self.url + path)
            expect(self.page.locator("main")).to_contain_text(HOSTILE)
            expect(self.page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)
            self.assertIsNone(self.page.evaluate("window.ran"))
        expect(self.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
        expect(self.page.locator("main")).to_contain_text("a\\u{202e}b")
        expect(self.page.locator("#report strong")).to_have_text("fixed")
        expect(self.page.locator("#report td")).to_have_text(["empty", "ok"])
        expect(self.page.locator("#report a")).to_have_text(["the guide", "a chart"])

    def test_an_address_cannot_make_a_confirmation_up(self) -> None:
        other = json.loads(self.tallybook("task", "create", "Another", "--json"))["event_id"]
        self.page.goto(f"{self.url}/tasks/1?recorded={other}")
        expect(self.page.locator("main")).to_contain_text("not_found")

    def test_long_text_does_not_make_a_page_wider_than_a_phone(self) -> None:
        self.tallybook("task", "edit", "1", "--revision", "1", "--title", "y" * 400)
        self.hand_in(f"{'x' * 400}\n\n{'|wide' * 40}|\n{'|-' * 40}|\n\n{'>' * 60} deep")
        self.page.set_viewport_size({"width": 360, "height": 740})
        for path in ["/", "/board", "/tasks/1", "/conflicts", "/activity", "/charts", "/new"]:
            self.page.goto(self.url + path)
            self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360, path)


class Project(PanelCase):
    def test_a_foreign_folder_is_shown_read_only_with_totals_and_files(self) -> None:
        self.serve("--project", str(REASONS / "action_ledger_task_mismatch"))
        expect(self.page.locator(".card").first).to_contain_text("fcop/_lifecycle/")
        for link, total in [("Reconciliation", "1 report"), ("Conflicts", "1 task")]:
            self.follow(link)
            expect(self.page.get_by_role("heading", level=1)).to_have_text(f"{link} {total}")
            expect(self.page.get_by_text("fcop/ledger/reports.jsonl").first).to_be_visible()
        self.follow("TASK-")
        expect(self.edge("report_to_task")).to_contain_text("Conflict")
        expect(self.page.get_by_text("dispatch-state.json").first).to_be_visible()
        expect(self.page.locator("form")).to_have_count(0)

    def test_a_foreign_task_is_shown_and_found_by_its_subject(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "project"
        shutil.copytree(REASONS / "action_ledger_task_mismatch", folder)
        for task in folder.glob("fcop/_lifecycle/*/TASK-*.md"):
            task.write_text(task.read_text().replace("---\n", "---\nsubject: Café <b>menu\n", 1))
        self.serve("--project", str(folder))
        self.page.get_by_role("searchbox").fill("menu cafe")
        self.page.get_by_role("searchbox").press("Enter")
        self.page.wait_for_url("**search=*")
        expect(self.page.locator(".card").first).to_contain_text("Café <b>menu")
        self.follow("Conflicts")
        expect(self.page.get_by_text("Café <b>menu").first).to_be_visible()


if __name__ == "__main__":
    unittest.main()
