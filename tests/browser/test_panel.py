"""The panel in headless Chromium, against a server on loopback.

Run it with `tallybook` and `chromium` on PATH: python -m unittest discover tests/browser
"""

import json
import subprocess
import unittest
from pathlib import Path

from harness import GIT, LedgerCase, PanelCase
from playwright.sync_api import expect

HOSTILE = '</title><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
MARKER = "secret-7f3a91"
SUITE = """import unittest
class Login(unittest.TestCase):
    def test_right_password(self): pass
    def test_wrong_password(self): self.fail()
"""
REASONS = Path(__file__).resolve().parents[2] / "fixtures" / "reasons"


class Ledger(LedgerCase):
    def test_a_task_goes_from_active_to_review_to_done(self) -> None:
        expect(self.page.locator(".lane.active")).to_contain_text("dev-1 · lease ends in")
        self.follow("Fix the login")
        expect(self.page.locator("#stage")).to_have_text("active")
        expect(self.edge("report_to_task")).to_contain_text("Not applicable")
        expect(self.page.get_by_role("button", name="Accept")).to_have_count(0)
        self.dev("run", "--", "true")
        self.hand_in()
        before = self.tallybook("activity", "--json")

        self.press("Recheck")
        expect(self.page.locator("#stage")).to_have_text("review")
        expect(self.edge("report_to_check")).to_contain_text("Linked")
        expect(self.edge("report_to_review")).to_contain_text("Missing")
        expect(self.page.locator("dl")).to_contain_text("fix-login")
        self.press("Copy reconciliation summary")
        expect(self.page.get_by_role("status")).to_contain_text("Copied")
        copied = self.page.evaluate("navigator.clipboard.readText()")
        self.assertEqual(copied, self.tallybook("diagnose", "1"))
        self.assertEqual(self.tallybook("activity", "--json"), before)

        self.press("Accept")
        expect(self.page.locator("#stage")).to_have_text("done")
        expect(self.edge("report_to_review")).to_contain_text("Linked")

    def test_a_form_sent_twice_writes_once(self) -> None:
        self.hand_in()
        self.follow("Fix the login")
        with self.page.expect_request(lambda it: it.method == "POST") as sent:
            self.press("Review: approve")
        expect(self.page.get_by_text("approves", exact=True)).to_have_count(1)
        resend = """async (form) =>
            (await fetch(location.pathname, {method: "POST", body: new URLSearchParams(form)})).ok"""
        self.assertTrue(self.page.evaluate(resend, sent.value.post_data))
        self.page.reload()
        expect(self.page.get_by_text("approves", exact=True)).to_have_count(1)

    def fail_a_test(self, outcome: str) -> None:
        """Reports on a change that edits an existing test, and whose check fails."""
        (self.project / "test_<b>.py").write_text("")
        (self.project / "tallybook.toml").write_text('[checks.test]\nrun = "python3 -Bm unittest"')
        (self.project / "test_login.py").write_text("")
        line = f"git add -A && {GIT} commit -qm tests && git branch main"
        subprocess.run(["sh", "-c", line], cwd=self.project, env=self.env, check=True)
        (self.project / "test_<b>.py").unlink()
        (self.project / "test_login.py").write_text(SUITE)
        line = f"{GIT} commit -qam edit"
        subprocess.run(["sh", "-c", line], cwd=self.project, env=self.env, check=True)
        self.dev("check", status=1)
        self.dev("report", "1", "--outcome", outcome)
        self.follow("Fix the login")

    def test_unproven_work_is_explained_and_accepted_only_with_a_reason(self) -> None:
        self.fail_a_test("done")
        for words in ["1 passed, 1 failed", "test_wrong_password"]:
            expect(self.page.locator("#checks")).to_contain_text(words)
        expect(self.page.locator("#findings")).to_contain_text("check_failed")
        edited = self.page.locator("#change li", has_text="existing test").locator("code")
        expect(edited).to_have_text(["test_<b>.py", "test_login.py"])
        self.press("Accept anyway")
        expect(self.page.get_by_role("alert")).to_contain_text("not_proven")
        expect(self.page.locator("#stage")).to_have_text("review")
        self.page.get_by_label("Reason").fill("It fails on main too")
        self.press("Accept anyway")
        expect(self.page.locator("#stage")).to_have_text("done")
        self.assertIn("because: It fails on main too", self.tallybook("gate"))

    def test_a_failed_check_has_no_tick_even_where_it_is_linked(self) -> None:
        self.fail_a_test("blocked")
        mark = "it => getComputedStyle(it, '::before').content"
        for command, wanted in [("unittest", "✗"), ("true", "✓")]:
            edge = self.edge("report_to_check").filter(has_text=f"{command} exited")
            expect(edge).to_contain_text("Linked")
            self.assertIn(wanted, edge.evaluate(mark))

    def test_a_report_that_was_not_shown_is_not_accepted(self) -> None:
        self.dev("run", "--", "true")
        self.hand_in()
        self.follow("Fix the login")
        self.page.get_by_label("Reason").fill("Looks\nright")
        self.tallybook("task", "reject", "1", "--reason", "Not yet")
        self.dev("task", "claim", "1")
        self.hand_in("A second try.")
        self.press("Accept")
        expect(self.page.get_by_role("alert")).to_contain_text("not the current final report")
        expect(self.page.locator("#stage")).to_have_text("review")
        expect(self.page.get_by_label("Reason")).to_have_value("Looks\nright")

    def test_a_reader_gets_no_form(self) -> None:
        self.hand_in()
        made = json.loads(self.tallybook("token", "create", "guest", "--scope", "read", "--json"))
        headers = {"Authorization": f"Bearer {made['token']}"}
        guest = self.enterContext(self.browser.new_context(extra_http_headers=headers)).new_page()
        guest.goto(f"{self.url}/tasks/1")
        expect(guest.locator("#stage")).to_have_text("review")
        expect(guest.locator("form")).to_have_count(0)

    def test_markup_stays_text(self) -> None:
        edit = ["--revision", "1", "--title", HOSTILE, "--body", f"a\u202eb {HOSTILE}"]
        self.tallybook("task", "edit", "1", *edit)
        self.hand_in(HOSTILE)
        self.page.reload()
        expect(self.page.locator(".card")).to_contain_text("in conflict")
        for path in ["/", "/conflicts", "/tasks/1"]:
            self.page.goto(self.url + path)
            expect(self.page.locator("main")).to_contain_text(HOSTILE)
            expect(self.page.locator("main img, main script")).to_have_count(0)
            self.assertIsNone(self.page.evaluate("window.ran"))
        expect(self.page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
        expect(self.page.locator("main")).to_contain_text("a\\u{202e}b")

    def test_search_and_paging_work_by_keyboard(self) -> None:
        for number in range(13):
            self.tallybook("task", "create", f"Chore & errand {number}")
        self.page.keyboard.press("Tab")
        expect(self.page.get_by_role("link", name="Skip to content")).to_be_focused()
        self.page.keyboard.press("Enter")
        self.page.keyboard.press("Tab")
        self.page.keyboard.type("chore & E\n")
        expect(self.page.locator(".card")).to_have_count(12)
        self.page.get_by_role("link", name="Search the rest of inbox").press("Enter")
        expect(self.page.locator(".card a")).to_have_text(["Chore & errand 12"])
        self.page.get_by_label("Search tasks").fill("1")
        self.page.keyboard.press("Enter")
        expect(self.page.locator(".banner")).to_contain_text("Fix the login")

    def test_a_failure_shows_live_and_in_the_charts_without_its_output(self) -> None:
        self.follow("Activity")
        expect(self.page.locator("#live")).to_have_text("Live")
        self.dev("run", "--", "sh", "-c", f"echo {MARKER}; exit 3", status=3)
        expect(self.page.locator("#feed li").first).to_contain_text("failed, exit 3")
        self.assertNotIn(MARKER, self.page.content())
        self.follow("Charts")
        expect(self.page.get_by_role("table", name="Failures")).to_have_text("command.run 1")

    def test_no_page_is_wider_than_a_phone(self) -> None:
        self.hand_in("x" * 400)
        self.page.set_viewport_size({"width": 360, "height": 740})
        for path in ["/", "/tasks/1", "/conflicts", "/activity", "/charts", "/tasks/9"]:
            self.page.goto(self.url + path)
            self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360, path)


class Project(PanelCase):
    def test_a_foreign_folder_is_shown_read_only(self) -> None:
        self.serve("--project", str(REASONS / "action_ledger_task_mismatch"))
        self.follow("Reconciliation")
        expect(self.page.locator(".report").first).to_contain_text("action_ledger_task_mismatch")
        self.follow("Conflicts")
        self.follow("TASK-")
        expect(self.edge("report_to_task")).to_contain_text("Conflict")
        expect(self.page.locator("form")).to_have_count(0)


if __name__ == "__main__":
    unittest.main()
