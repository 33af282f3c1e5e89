"""The Python recipe of docs/api.md, taken from that page and run as it stands."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from served import WithLedger

REPOSITORY = Path(__file__).resolve().parents[2]
LOGIN_TEST = """import unittest

class Login(unittest.TestCase):
    def test_login(self):
        self.assertTrue({passes})
"""


def block(language: str) -> str:
    section = (REPOSITORY / "docs/api.md").read_text().split("\n## From Python\n")[1]
    return str(re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)[0])


class Recipe(WithLedger):
    def shell(self, script: str, login_passes: bool) -> subprocess.CompletedProcess[str]:
        (self.project / "test_login.py").write_text(LOGIN_TEST.format(passes=login_passes))
        return subprocess.run(
            ["sh", "-ec", script],
            cwd=self.project,
            env=self.env,
            text=True,
            capture_output=True,
            check=False,
        )

    def stage(self, task: int) -> str:
        return str(json.loads(self.tallybook(f"--json task show {task}"))["stage"])

    def test_a_generated_client_gets_passing_work_accepted_and_no_other(self) -> None:
        (self.scratch / "prove.py").write_text(block("python"))
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{self.env['PATH']}"
        self.env["URL"] = self.serve()

        commands = re.sub(r"(?m)^\$ ", "", block("console"))
        passed = self.shell(commands, login_passes=True)
        self.assertEqual(passed.returncode, 0, passed.stderr)
        # The generator leaves out what it cannot read, and only warns.
        self.assertNotIn("warning", (passed.stdout + passed.stderr).lower())
        self.assertEqual(passed.stdout.splitlines()[-2:], ["check_ran_on_reported_tree", "done"])
        self.assertEqual(self.stage(1), "done")

        self.env["WORKER"] = self.token("second-worker", "host")
        self.env["REVIEWER"] = self.token("second-reviewer", "operator")
        failed = self.shell("python ../prove.py", login_passes=False)
        self.assertEqual(failed.stdout, "report_contradicts_check\n", failed.stderr)
        self.assertIn("not_proven", failed.stderr)
        self.assertEqual(self.stage(2), "review")
        self.tallybook("verify")

        settings = ["--no-cache", "--config", str(REPOSITORY / "tests/ruff.toml")]
        for tool in [
            ["ruff", "check", *settings],
            ["ruff", "format", "--check", *settings],
            # The client's types apply, but the generator's own code is not ours to judge.
            ["mypy", "--strict", "--follow-imports=silent"],
        ]:
            subprocess.run([*tool, "prove.py"], cwd=self.scratch, env=self.env, check=True)
