"""A task from creation to report, through real hosts that `tallybook setup` has prepared."""

import json
import re
from functools import partial

import drivers
from model import Script, Shell, Tool
from project import ProjectTest

CHECK = "grep -q fixed answer.txt"


class Flow(ProjectTest):
    def setUp(self) -> None:
        super().setUp()
        self.project.tallybook("init")
        (self.project.main / "answer.txt").write_text("broken\n")

    def test_codex_in_the_main_worktree(self) -> None:
        self.set_up("codex")
        self.play(drivers.codex)

    def test_codex_in_a_worktree_made_after_setup(self) -> None:
        self.set_up("codex")
        self.project.move_to_new_worktree()
        self.play(drivers.codex)

    def test_gemini_in_a_worktree_made_after_setup(self) -> None:
        self.set_up("gemini")
        self.project.move_to_new_worktree()
        self.play(partial(drivers.gemini, at_terminal=True))

    def set_up(self, host: str) -> None:
        self.host = host
        self.project.tallybook("setup", host)
        self.project.commit()

    def play(self, host: drivers.Driver) -> None:
        self.project.tallybook("task", "create", "Waiting for a taker", "--priority", "P3")
        model = host(self.project, self.agent())
        self.assertTrue("Waiting for a taker" in model.first_request, "no briefing was given")
        # Tallybook's own commands record themselves, and hooks record the others.
        commands = [call.command for call in model.calls if isinstance(call, Shell)]
        self.check_ledger(sum(not it.startswith("tallybook ") for it in commands))

    def agent(self) -> Script:
        if self.host == "codex":
            probe = self.project.main / ".git/probe"
            self.assertIn("Read-only file system", (yield Shell(f"touch {probe}")))
        for case, before, after, told, verdict in (
            ("failing", None, None, "check_failed", "report_contradicts_check"),
            (
                "stale",
                "echo fixed > answer.txt",
                "echo more >> answer.txt",
                "They differ",
                "check_stale",
            ),
            ("passing", None, None, "passed", "check_ran_on_reported_tree"),
        ):
            yield Tool("task_create", {"title": case, "key": case, "checks": [CHECK]})
            claim = yield Tool("task_claim", {"next": True})
            line = re.search(rf"tallybook run .*?--task (\S+) -- {CHECK}", claim)
            assert line, claim
            if before:
                yield Shell(before)
            ran = yield Shell(f"{line[0]}; echo status=$?")
            self.assertIn(f"status={int(case == 'failing')}", ran)
            if after:
                yield Shell(after)
            self.assertIn(told, (yield Tool("report", {"task_id": line[1], "outcome": "done"})))
            self.assertIn(verdict, self.project.run("tallybook", "diagnose", "--json", line[1]))
        # This names no session. Codex gives its shell a key that joins it; Gemini gives none.
        bare = yield Shell("tallybook run -- true; echo status=$?")
        self.assertIn("status=0" if self.host == "codex" else "session_missing", bare)
        raw = yield Shell("tallybook raw --task 2 --reason curious; echo status=$?")
        self.assertIn("status=4", raw)
        self.assertIn("operator_only", raw)

    def check_ledger(self, shell_calls: int) -> None:
        (session,) = self.project.tallybook("session", "list")["sessions"]
        events = self.project.tallybook("activity", "--limit", "1000")["events"][1:]
        shown = json.dumps(events)
        joined = int(self.host == "codex")
        apart = [it["event_type"] for it in events if it["session_id"] != session["session_id"]]
        self.assertEqual(apart, ["session.started"] + ([] if joined else ["session.claim_refused"]))
        kinds = [(it["event_type"], it["evidence_source"]) for it in events]
        self.assertEqual(kinds.count(("task.claimed", "runtime_internal")), 3, kinds)
        self.assertEqual(kinds.count(("command.run", "wrapped_run")), 3 + joined, kinds)
        self.assertEqual(kinds.count(("command.run", "sdk_tool_call")), shell_calls, kinds)
        self.assertEqual(kinds[-1][0], "session.suspended")
        self.assertNotIn("answer.txt", shown)
        self.assertNotIn("raw.read", shown)
        self.assertTrue(self.project.tallybook("verify")["ok"])
        self.assertIn(
            "answer.txt", str(self.project.tallybook("raw", "--task", "2", "--reason", "r"))
        )
