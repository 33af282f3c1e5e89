"""A bare repository that stands in for a forge, and an author's clone of it."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

Finished = subprocess.CompletedProcess[str]


def recipe(heading: str) -> str:
    """The first code block under a heading of the manual's page."""
    page = (REPOSITORY / "docs/pull-requests.md").read_text()
    found = re.search(rf"^## {heading}\n.*?^```\w+\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert found, heading
    return found[1]


class Forge(unittest.TestCase):
    """`main` requires one check and trusts `key`. The author is on the branch `work`."""

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self.origin = self.home / "origin.git"
        self.author = self.home / "author"
        self.key = self.home / "key"
        self.author.mkdir()
        # Each run of the check adds a line to ~/runs.
        (self.author / "test.sh").write_text("echo >>~/runs\ngrep -q hello greeting.txt\n")
        self.sh(
            """
            git config --global user.name demo
            git config --global user.email demo@example.org
            git config --global init.defaultBranch main
            ssh-keygen -q -t ed25519 -N '' -C '' -f ~/key
            git init -q --bare ~/origin.git
            git init -q
            git remote add origin "file://$HOME/origin.git"
            echo hello >greeting.txt
            tallybook init --check 'sh test.sh'
            printf '[gate]\nsigners = ["box %s"]\n' "$(cut -d ' ' -f 1,2 ~/key.pub)" >>tallybook.toml
            git add -A
            git commit -qm 'Require the test'
            git push -q origin main
            git switch -qc work
            """
        )

    def attempt(self, script: str, cwd: Path | None = None, **env: str) -> Finished:
        return subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=cwd or self.author,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def exits(self, status: int, finished: Finished) -> str:
        """Asserts the status, and returns all that was printed."""
        printed = finished.stdout + finished.stderr
        self.assertEqual(finished.returncode, status, printed)
        return printed

    def sh(self, script: str, cwd: Path | None = None, **env: str) -> str:
        finished = self.attempt(script, cwd, **env)
        self.exits(0, finished)
        return finished.stdout.strip()

    def commit(self, name: str, text: str) -> str:
        (self.author / name).write_text(text + "\n")
        return self.sh("git add -A && git commit -qm Edit && git rev-parse HEAD")

    def receipt(self, options: str = "") -> str:
        return self.sh(f"tallybook check >&2 && tallybook receipt --signer ~/key {options}")

    def runs(self) -> int:
        log = self.home / "runs"
        return log.read_text().count("\n") if log.exists() else 0

    def open_pull_request(self, base: str = "main") -> Path:
        """Returns a job's clone, which has the merge commit at depth 1 and nothing else.

        The head is on no branch of the forge, as when it comes from a fork.
        """
        self.sh(
            """
            git switch -q --detach "refs/remotes/origin/$BASE"
            git merge -q --no-ff -m Merge work
            git push -qf origin work:refs/pull/1/head HEAD:refs/pull/1/merge
            git switch -q work
            """,
            BASE=base,
        )
        clone = Path(tempfile.mkdtemp(dir=self.home))
        self.sh(
            """
            git init -q
            git remote add origin "file://$HOME/origin.git"
            git fetch -q --no-tags --depth 1 origin refs/pull/1/merge:refs/remotes/pull/1/merge
            git checkout -q --detach refs/remotes/pull/1/merge
            """,
            clone,
        )
        return clone
