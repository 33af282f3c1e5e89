"""A throwaway git project and home, and programs run in them with nothing inherited."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from contextlib import AbstractContextManager
from pathlib import Path

from model import Json
from terminal import PATIENCE_SECONDS, Terminal, open_terminal


class Project:
    def __init__(self, folder: Path) -> None:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("hosts run only where there is no network; use tests/hosts/run")
        self.home = folder / "home"
        self.main = folder / "project"
        self.tree = self.main
        """The worktree in which programs start."""
        programs, temporary = folder / "bin", folder / "tmp"
        for new in (self.home, self.main, programs, temporary):
            new.mkdir(mode=0o700)
        for name in ("tallybook", "claude", "codex", "copilot", "gemini", "node", "git"):
            found = shutil.which(name)
            if found is None:
                raise RuntimeError(f"{name} is not on PATH")
            (programs / name).symlink_to(Path(found).resolve())
        (programs / "python3").symlink_to(Path(sys.executable).resolve())
        path = f"{programs}:{os.defpath}"
        self.environment = {
            "HOME": str(self.home),
            "PATH": path,
            "SHELL": "/bin/bash",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # Hosts keep sockets in these folders, and a network namespace does not hide those.
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(temporary)),
        }
        # A login shell resets PATH, and a user's profile puts their programs back.
        (self.home / ".profile").write_text(f"export PATH={path}\n")
        self.run("git", "init", "--initial-branch", "main")

    def run(self, *command: str, status: int = 0, variables: dict[str, str] | None = None) -> str:
        done = subprocess.run(
            command,
            cwd=self.tree,
            env=self.environment | (variables or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )
        assert done.returncode == status, f"{command}: {done.stdout}\n{done.stderr}"
        return done.stdout

    def terminal(
        self, command: list[str], variables: dict[str, str]
    ) -> AbstractContextManager[Terminal]:
        return open_terminal(command, self.tree, self.environment | variables)

    def tallybook(self, *arguments: str, status: int = 0) -> Json:
        answer: Json = json.loads(self.run("tallybook", "--json", *arguments, status=status))
        return answer

    def commit(self) -> None:
        self.run("git", "add", "--all")
        author = ("-c", "user.name=t", "-c", "user.email=t@example.com")
        self.run("git", *author, "commit", "--allow-empty", "-m", "c")

    def move_to_new_worktree(self) -> None:
        linked = self.main.with_name("linked")
        self.run("git", "worktree", "add", str(linked))
        self.tree = linked


class ProjectTest(unittest.TestCase):
    def setUp(self) -> None:
        # Not in /tmp, all of which Codex's sandbox leaves writable.
        folder = self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp"))
        self.project = Project(Path(folder).resolve())
