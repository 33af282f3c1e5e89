"""On each host, an agent that stops on failing code is sent back, and then passes the gate."""

import drivers
from checked_project import BROKEN, FIXED, ORIGINAL, CheckedProjectTest
from model import Edit, HostTool, Say, Script, Shell


class SentBack(CheckedProjectTest):
    def test_claude_code(self) -> None:
        self.play("claude-code", drivers.claude_code)

    def test_codex(self) -> None:
        self.play("codex", drivers.codex)

    def test_copilot(self) -> None:
        self.play("copilot", drivers.copilot)

    def test_copilot_with_the_settings_of_claude_code_and_a_subagent(self) -> None:
        def agent() -> Script:
            brief = {"name": "total", "description": "Total", "prompt": "Do it.", "mode": "sync"}
            yield HostTool("task", brief | {"agent_type": "general-purpose"})
            yield Edit(self.project.main / "total.py", ORIGINAL, BROKEN)
            self.assertNotIn("Tallybook", (yield Say("The subagent is done.")))
            self.assertIn("no pass of `make test`", (yield Say("So is its parent.")))
            yield Edit(self.project.main / "total.py", BROKEN, FIXED)
            yield Shell("make test")

        self.set_up("claude-code")
        drivers.copilot(self.project, agent())
        self.assert_fix_passes_gate()

    def test_gemini(self) -> None:
        self.play("gemini", drivers.gemini)

    def play(self, host: str, driver: drivers.Driver) -> None:
        self.set_up(host)
        driver(self.project, self.careless_agent(self.project.main))
        self.assert_fix_passes_gate()
        (session,) = self.project.tallybook("session", "list")["sessions"]
        self.assertRegex(session["agent_id"], f"^{host}-")
