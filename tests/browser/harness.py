"""A project, its server on loopback, and a browser that is signed in to it.

A test class runs in Chromium. To run it elsewhere too, derive from it with a mixin first:

    class FeedInFirefox(InFirefox, Feed): pass

`.ci/browsers` installs the programs. With `tallybook` on PATH: python -m unittest discover tests/browser
"""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import Browser, Locator, expect, sync_playwright

GIT = "git -c user.name=d -c user.email=d@example.com"


class PanelCase(unittest.TestCase):
    browser: Browser

    @classmethod
    def setUpClass(cls) -> None:
        chromium = shutil.which("chromium")
        if chromium is None:
            raise FileNotFoundError("chromium is not on PATH")
        playwright = cls.enterClassContext(sync_playwright())
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        cls.browser = cls.enterClassContext(launched)

    def setUp(self) -> None:
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.project)}
        self.context = self.enterContext(self.browser.new_context())
        self.context.grant_permissions(["clipboard-read", "clipboard-write"])
        # A script error, or a breach of the content security policy, fails any test.
        self.complaints: list[str] = []
        self.context.on("weberror", lambda it: self.complaints.append(str(it.error)))
        self.context.on("console", lambda it: self.note(it.text))
        self.addCleanup(lambda: self.assertEqual(self.complaints, []))
        self.page = self.context.new_page()

    def note(self, message: str) -> None:
        if "Content Security Policy" in message:
            self.complaints.append(message)

    def tallybook(self, *words: str, status: int = 0) -> str:
        done = subprocess.run(
            ["tallybook", *words],
            cwd=self.project,
            env=self.env,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def serve(self, *words: str) -> None:
        """Starts a server, and signs in by the link that it prints."""
        server = subprocess.Popen(
            ["tallybook", "serve", "--listen", "127.0.0.1:0", "--json", *words],
            cwd=self.project,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.enterContext(server)
        self.addCleanup(server.kill)
        assert server.stdout is not None and server.stderr is not None
        self.url: str = json.loads(server.stdout.readline())["url"]
        self.page.goto(server.stderr.readline().split()[-1])
        expect(self.page.get_by_role("heading", name="Board")).to_be_visible()

    def edge(self, name: str) -> Locator:
        return self.page.locator(f"[data-edge={name}]")

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).click()

    def follow(self, link: str) -> None:
        self.page.get_by_role("link", name=link).first.click()


class LedgerCase(PanelCase):
    def setUp(self) -> None:
        super().setUp()
        line = f"git init -qb fix-login && {GIT} commit -qm start --allow-empty"
        subprocess.run(["sh", "-c", line], cwd=self.project, env=self.env, check=True)
        self.tallybook("init")
        self.tallybook("task", "create", "Fix the login", "--check", "true")
        started = json.loads(self.tallybook("session", "start", "--agent", "dev-1", "--json"))
        self.session: str = started["session_id"]
        self.dev("task", "claim", "1")
        self.serve()

    def dev(self, *words: str, status: int = 0) -> None:
        self.tallybook("--session", self.session, *words, status=status)

    def hand_in(self, body: str = "It works now.") -> None:
        self.dev("report", "1", "--outcome", "done", "--body", body)
