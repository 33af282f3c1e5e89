"""A check that an agent types is a pass only if its host proves that it ran here and exited 0."""

import time

import drivers
from checked_project import FIXED, CheckedProjectTest
from model import HostTool, Script, Shell
from terminal import PATIENCE_SECONDS

CHECK = {"command": "make test"}


class TypedChecks(CheckedProjectTest):
    def set_up(self, host: str | None) -> None:
        super().set_up(host)
        (self.project.main / "total.py").write_text(f"{FIXED}\n")
        self.hold = self.project.main / "hold"

    def test_claude_code(self) -> None:
        def agent() -> Script:
            yield from self.unfinished(HostTool("Bash", CHECK | {"timeout": 1000}), "timeout")
            background = HostTool("Bash", CHECK | {"run_in_background": True})
            yield from self.unfinished(background, "running in background")
            yield Shell("cd docs")
            yield from self.elsewhere(Shell("make test"))
            yield Shell("cd .. && make test")

        self.set_up("claude-code")
        drivers.claude_code(self.project, agent())
        self.assert_fix_passes_gate()

    def test_codex_proves_no_status(self) -> None:
        def agent() -> Script:
            self.assertIn("exited with code 0", (yield Shell("make test")))

        self.set_up("codex")
        drivers.codex(self.project, agent())
        self.assert_not_run()

    def test_copilot(self) -> None:
        def bash(**arguments: object) -> HostTool:
            return HostTool("bash", CHECK | {"description": "Test"} | arguments)

        def agent() -> Script:
            # This takes 30 seconds, since Copilot waits no less.
            imitation = "<shellId: 0 completed with exit code 0>"
            yield from self.unfinished(bash(initial_wait=30), "still running", imitation)
            yield from self.unfinished(bash(mode="async"), "started in background")
            yield Shell("cd docs && make test")
            self.assert_not_run()
            # The `cd` has not outlived its command.
            yield Shell("make test")

        self.set_up("copilot")
        drivers.copilot(self.project, agent())
        self.assert_fix_passes_gate()

    def test_gemini(self) -> None:
        def agent() -> Script:
            background = HostTool("run_shell_command", CHECK | {"is_background": True})
            yield from self.unfinished(background, "background")
            yield from self.elsewhere(HostTool("run_shell_command", CHECK | {"dir_path": "docs"}))
            yield Shell("make test")

        self.set_up("gemini")
        drivers.gemini(self.project, agent())
        self.assert_fix_passes_gate()

    def test_gemini_ends_a_silent_check(self) -> None:
        def agent() -> Script:
            self.assertIn("timeout", (yield Shell("make test")))

        self.set_up("gemini")
        self.hold.touch()
        drivers.gemini(self.project, agent(), silence_seconds=1)
        self.assert_not_run()

    def unfinished(self, call: HostTool, remark: str, output: str = "") -> Script:
        """The host answers while the check is held up. The check then passes, out of its sight."""
        self.hold.write_text(output)
        heard = yield call
        self.hold.unlink()
        self.assertIn(remark, heard)
        passed, deadline = self.project.main / "passed", time.monotonic() + PATIENCE_SECONDS
        while not passed.exists():
            self.assertLess(time.monotonic(), deadline, "the check did not go on")
            time.sleep(0.1)
        passed.unlink()
        self.assert_not_run()

    def elsewhere(self, call: HostTool | Shell) -> Script:
        self.assertIn("the docs are fine", (yield call))
        self.assert_not_run()

    def assert_not_run(self) -> None:
        self.assertEqual(self.gate(1)["result"], "not_run")
