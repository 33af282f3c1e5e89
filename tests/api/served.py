"""A ledger in a temporary folder, and its server on loopback."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path


class WithLedger(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.project = self.scratch / "project"
        self.project.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.scratch)}
        self.output("git", "init", "--quiet")
        self.tallybook("init")

    def output(self, *command: str) -> str:
        return subprocess.check_output(command, cwd=self.project, env=self.env, text=True)

    def tallybook(self, line: str) -> str:
        return self.output("tallybook", *line.split())

    def token(self, name: str, scopes: str) -> str:
        made = self.tallybook(f"--json token create {name} --scope {scopes}")
        return str(json.loads(made)["token"])

    def serve(self) -> str:
        server = subprocess.Popen(
            ["tallybook", "--json", "serve", "--listen", "127.0.0.1:0"],
            cwd=self.project,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=self.enterContext((self.scratch / "log").open("w")),
        )
        self.enterContext(server)
        self.addCleanup(server.terminate)
        assert server.stdout
        return str(json.loads(server.stdout.readline())["url"])
