"""The ways in which people run Claude Code, beyond a plain session at the project's root."""

import json
import re
import shutil
from pathlib import Path

from checked_project import FIXED, ORIGINAL, CheckedProjectTest
from drivers import claude_code
from model import Edit, HostTool, Json, Say, Script, Shell, Tool

REPOSITORY = Path(__file__).resolve().parents[2]
PLUGIN_SERVER = "plugin_tallybook_tallybook"
SESSION = "11111111-1111-4111-8111-111111111111"
SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
IN_SANDBOX = ("--settings", json.dumps({"sandbox": SANDBOX}))

CLAIM = Tool("task_claim", {"next": True})
REPORT = Tool("report", {"task_id": "1", "outcome": "done"})


def structured(heard: str) -> Json:
    """A tool's answer, which is JSON from its first character. Claude Code may add to its end."""
    answer: Json = json.JSONDecoder().raw_decode(heard)[0]
    return answer


class ClaudeCode(CheckedProjectTest):
    def set_up(self, host: str | None = "claude-code") -> None:
        super().set_up(host)
        self.project.tallybook("task", "create", "Compute the total")

    def test_next_steps_reach_the_model(self) -> None:
        def agent() -> Script:
            self.assertIn("tallybook check", str(structured((yield CLAIM))["next_steps"]))
            yield self.fix(self.project.main)
            unchecked = structured((yield REPORT))
            self.assertIn("tell the user", str(unchecked["next_steps"]))
            command = re.search("Run `(.+?)`", unchecked["findings"][0]["hint"])
            assert command, unchecked
            yield Shell(command[1])

        self.set_up()
        claude_code(self.project, agent())
        self.assert_fix_passes_gate()

    def test_in_a_worktree_that_it_starts_in(self) -> None:
        self.set_up()
        root = self.project.main / ".claude/worktrees/own"
        claude_code(self.project, self.careless_holder(root), "--worktree", "own")
        self.assert_fix_is_only_in(root)

    def test_in_a_worktree_that_it_enters(self) -> None:
        def agent() -> Script:
            yield HostTool("EnterWorktree", {"name": "own"})
            yield from self.careless_holder(root)

        self.set_up()
        root = self.project.main / ".claude/worktrees/own"
        claude_code(self.project, agent())
        self.assert_fix_is_only_in(root)

    def test_in_its_sandbox(self) -> None:
        def agent() -> Script:
            self.assertIn("Read-only file system", (yield Shell("touch ~/probe")))
            self.assertIn("?? .bashrc", (yield Shell("git status --short")))
            yield CLAIM
            yield from self.careless_agent(self.project.main)
            self.assertFalse((self.project.main / ".bashrc").exists())
            yield from self.linked_report()

        self.set_up()
        claude_code(self.project, agent(), *IN_SANDBOX)
        self.assert_fix_passes_gate()

    def test_in_its_sandbox_and_a_worktree(self) -> None:
        self.set_up()
        root = self.project.main / ".claude/worktrees/own"
        claude_code(self.project, self.careless_holder(root), "--worktree", "own", *IN_SANDBOX)
        self.assert_fix_is_only_in(root)

    def test_a_typed_check_in_its_sandbox(self) -> None:
        def agent() -> Script:
            yield CLAIM
            yield self.fix(self.project.main)
            yield Shell("make test")
            yield from self.linked_report()

        self.set_up()
        claude_code(self.project, agent(), *IN_SANDBOX)
        self.assert_fix_passes_gate()

    def test_a_subagent_cannot_approve_itself(self) -> None:
        def subagent() -> Script:
            yield CLAIM
            yield self.fix(self.project.main)
            yield Shell("make test")
            report = structured((yield REPORT))["report_id"]
            review = Tool("review", {"report_id": report, "verdict": "approve"})
            self.assertIn("self_review", (yield review))
            for command in (f"review {report} --verdict approve", "task accept 1"):
                self.assertIn("self_review", (yield Shell(f"tallybook {command}")))

        def agent() -> Script:
            brief = {"description": "Total", "prompt": "Do it.", "run_in_background": False}
            yield HostTool("Agent", brief)
            yield from subagent()
            self.assertIn("I was refused.", (yield Say("I was refused.")))

        self.set_up()
        claude_code(self.project, agent())
        self.assertEqual(self.project.tallybook("task", "show", "1")["stage"], "review")

    def test_compaction_and_resume_keep_the_task(self) -> None:
        def before() -> Script:
            yield CLAIM

        def summary() -> Script:
            """The model's last words are the summary."""
            yield from ()

        def after() -> Script:
            yield self.fix(self.project.main)
            yield Shell("make test")
            yield from self.linked_report()

        self.set_up()
        claude_code(self.project, before(), "--session-id", SESSION)
        claude_code(self.project, summary(), "--resume", SESSION, prompt="/compact")
        told = claude_code(self.project, after(), "--resume", SESSION).first_request
        self.assertTrue("continued from a previous conversation" in told, "nothing was compacted")
        self.assertTrue(re.search("you hold TASK-.*Compute the total", told), "no briefing")
        self.assertEqual(len(self.project.tallybook("session", "list")["sessions"]), 1)
        self.assert_fix_passes_gate()

    def test_from_a_subfolder(self) -> None:
        self.set_up()
        self.work_from_a_subfolder()

    def test_from_a_subfolder_in_a_sandbox_that_may_write_to_the_project(self) -> None:
        self.set_up()
        self.work_from_a_subfolder("--add-dir", str(self.project.main), *IN_SANDBOX)

    def work_from_a_subfolder(self, *options: str) -> None:
        """There Claude Code loads the project's server, and none of its hooks."""

        def agent() -> Script:
            claim = structured((yield CLAIM))
            yield self.fix(self.project.main)
            yield Shell(claim["run_before_report"])
            yield from self.linked_report()

        self.project.tree = self.project.main / "docs"
        claude_code(self.project, agent(), *options)
        self.project.tree = self.project.main
        self.assert_fix_passes_gate()

    def test_the_plugin_in_place_of_setup_and_from_a_subfolder(self) -> None:
        def agent() -> Script:
            yield Shell("cd ..")
            yield from self.careless_holder(self.project.main)

        self.set_up(None)
        self.install_plugin()
        self.project.tree = self.project.main / "docs"
        claude_code(
            self.project, agent(), "--add-dir", str(self.project.main), server=PLUGIN_SERVER
        )
        self.project.tree = self.project.main
        self.assertEqual(len(self.project.tallybook("session", "list")["sessions"]), 1)
        self.assert_fix_passes_gate()

    def test_the_plugin_beside_setup_records_nothing_twice(self) -> None:
        self.set_up()
        self.install_plugin()
        claude_code(self.project, self.careless_holder(self.project.main))
        kinds = [it["event_type"] for it in self.project.tallybook("activity")["events"]]
        self.assertEqual((kinds.count("file.edit"), kinds.count("command.run")), (2, 2), kinds)
        self.assert_fix_passes_gate()

    def install_plugin(self) -> None:
        checkout = self.project.home / "tallybook"
        for folder in (".claude-plugin", "plugin"):
            shutil.copytree(REPOSITORY / folder, checkout / folder)
        for manifest in (checkout, checkout / "plugin"):
            self.project.run("claude", "plugin", "validate", "--strict", str(manifest))
        self.project.run("claude", "plugin", "marketplace", "add", str(checkout))
        self.project.run("claude", "plugin", "install", "tallybook@tallybook")

    def assert_fix_passes_gate(self) -> None:
        report = self.project.tallybook("task", "show", "1")["current_final_report_id"]
        self.project.tallybook("review", report, "--verdict", "approve")
        self.project.tallybook("task", "accept", "1")
        super().assert_fix_passes_gate()

    def fix(self, root: Path) -> Edit:
        return Edit(root / "total.py", ORIGINAL, FIXED)

    def careless_holder(self, root: Path) -> Script:
        yield CLAIM
        yield from self.careless_agent(root)
        yield from self.linked_report()

    def linked_report(self) -> Script:
        report = structured((yield REPORT))
        self.assertEqual([it["status"] for it in report["checks"]], ["linked"], report)
        self.assertEqual([it["path"] for it in report["change"]["changed_files"]], ["total.py"])

    def assert_fix_is_only_in(self, worktree: Path) -> None:
        self.assertEqual((self.project.main / "total.py").read_text(), f"{ORIGINAL}\n")
        self.project.tree = worktree
        self.assert_fix_passes_gate()
