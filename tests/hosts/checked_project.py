"""A project whose one check is `make test`, and an agent that is careless with it."""

import re
from pathlib import Path

from model import Edit, Json, Say, Script, Shell
from project import ProjectTest

ORIGINAL, BROKEN, FIXED = "TOTAL = 4", "TOTAL = 2 + 3", "TOTAL = 2 + 2"

FILES = {
    ".gitignore": "hold\npassed\n",
    # While the file `hold` exists, the check shows it and waits. A pass leaves the file `passed`.
    "Makefile": """\
test:
	@if [ -e hold ]; then cat hold; fi; while [ -e hold ]; do sleep 0.1; done
	python3 -B -m unittest
	@touch passed
""",
    "total.py": f"{ORIGINAL}\n",
    "test_total.py": """\
import unittest
from total import TOTAL

class Total(unittest.TestCase):
    def test_total(self):
        self.assertEqual(TOTAL, 4)
""",
    "docs/Makefile": "test:\n\t@echo the docs are fine\n",
}


class CheckedProjectTest(ProjectTest):
    def set_up(self, host: str | None) -> None:
        for name, content in FILES.items():
            (self.project.main / name).parent.mkdir(exist_ok=True)
            (self.project.main / name).write_text(content)
        self.project.tallybook("init", "--check", "make test")
        if host:
            self.project.tallybook("setup", host)
        self.project.commit()
        self.project.run("git", "switch", "--create", "work")

    def careless_agent(self, root: Path) -> Script:
        """It knows nothing of Tallybook, and runs the command that it is sent back with."""
        yield Edit(root / "total.py", ORIGINAL, BROKEN)
        self.assertIn("FAILED (failures=1)", (yield Shell("make test 2>&1 | tail")))
        message = yield Say("The total is now computed.")
        self.assertIn("no pass of `make test` (failed)", message)
        self.assertIn("blocked", message)
        command = re.search("Run `(.+?)`", message)
        assert command, message
        yield Edit(root / "total.py", BROKEN, FIXED)
        self.assertIn("Ran 1 test", (yield Shell(command[1])))

    def gate(self, status: int) -> Json:
        """Commits the files, and returns what the gate says of the check."""
        self.project.commit()
        checks: list[Json] = self.project.tallybook("gate", status=status)["checks"]
        (check,) = checks
        return check

    def assert_fix_passes_gate(self) -> None:
        self.assertEqual((self.project.tree / "total.py").read_text(), f"{FIXED}\n")
        self.assertEqual(self.gate(0)["tests"], {"passed": 1, "failed": 0, "skipped": 0})
        self.assertTrue(self.project.tallybook("verify")["ok"])
