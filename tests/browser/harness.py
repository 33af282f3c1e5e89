"""A project, its server on loopback, and a browser that is signed in to it.

A class of tests runs in Chromium. To run it in Firefox or through TLS too, derive from it:

    class FeedInFirefox(InFirefox, Feed): pass

Run `.ci/browsers` once. Then, with `tallybook` on PATH: python -m unittest discover tests/browser
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from playwright.sync_api import (
    Browser,
    BrowserContext,
    Locator,
    Page,
    Playwright,
    expect,
    sync_playwright,
)

GIT = "git -c user.name=d -c user.email=d@example.com"
WAIT_S = 20
UNPACKED = Path(__file__).resolve().parents[2] / "target" / "caddy" / "usr" / "bin"

# Neither browser may look a name up, so neither reaches anything but loopback.
CHROMIUM_FLAGS = [
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES: dict[str, str | float | bool] = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
}

PROXY_HOST = "panel.localhost"
CADDYFILE = """{{
    admin off
    auto_https off
    ocsp_stapling off
    servers {{
        protocols h1 h2
    }}
}}
{url} {{
    bind 127.0.0.1
    tls certificate.pem key.pem
    reverse_proxy {server}
}}
"""

expect.set_options(timeout=WAIT_S * 1000)


def program(name: str) -> str:
    found = shutil.which(name) or shutil.which(name, path=UNPACKED)
    if found is None:
        raise FileNotFoundError(f"{name} is missing: run .ci/browsers")
    return found


def wait_for(pattern: str, log: Path) -> str:
    """Returns the first group of `pattern`, once the log holds it."""
    deadline = time.monotonic() + WAIT_S
    while not (found := re.search(pattern, log.read_text())):
        if time.monotonic() > deadline:
            raise TimeoutError(f"no {pattern} in: {log.read_text()}")
        time.sleep(0.02)
    return found[1]


class PanelCase(unittest.TestCase):
    browser: Browser
    permissions: tuple[str, ...] = ("clipboard-read", "clipboard-write")

    @classmethod
    def launch(cls, playwright: Playwright) -> Browser:
        return playwright.chromium.launch(executable_path=program("chromium"), args=CHROMIUM_FLAGS)

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(cls.launch(cls.enterClassContext(sync_playwright())))

    def setUp(self) -> None:
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.project)}
        # A script error, or a breach of the content security policy, fails any test.
        self.complaints: list[str] = []
        self.addCleanup(lambda: self.assertEqual(self.complaints, []))
        self.context = self.new_profile()
        self.page = self.context.new_page()

    def new_profile(self) -> BrowserContext:
        context = self.browser.new_context(ignore_https_errors=True, permissions=self.permissions)
        context.set_default_timeout(WAIT_S * 1000)
        context.on("weberror", lambda it: self.complaints.append(str(it.error)))
        context.on("console", lambda it: self.note(it.text))
        return self.enterContext(context)

    def note(self, message: str) -> None:
        if re.search("Content.Security.Policy", message):
            self.complaints.append(message)

    def execute(self, *words: str, status: int = 0) -> str:
        done = subprocess.run(
            words,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=WAIT_S,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def tallybook(self, *words: str, status: int = 0) -> str:
        return self.execute("tallybook", *words, status=status)

    def shell(self, line: str) -> str:
        return self.execute("sh", "-c", line)

    def spawn(self, words: list[str], folder: Path, log: Path) -> subprocess.Popen[bytes]:
        """Starts a program that ends with the test, at the latest."""
        with log.open("w") as output:
            env = self.env | {"HOME": str(folder)}
            process = subprocess.Popen(
                words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.addCleanup(process.wait, WAIT_S)
        self.addCleanup(process.kill)
        return process

    def serve(self, *words: str) -> None:
        """Starts a server, and signs in by the link that it prints."""
        self.options, self.address = words, "127.0.0.1:0"
        self.start()
        self.url = self.expose()
        self.sign_in(self.link_token)

    def expose(self) -> str:
        """Returns the URL at which browsers reach the server."""
        return f"http://{self.address}"

    def start(self) -> None:
        log = self.scratch / "server.log"
        words = ["tallybook", "serve", "--listen", self.address, *self.options]
        self.server = self.spawn(words, self.project, log)
        self.address = wait_for(r"Listening on http://(\S+)\n", log)
        self.link_token = wait_for(r"/sign-in\?token=(\S+)\n", log)

    def stop(self) -> None:
        self.server.terminate()
        self.assertEqual(self.server.wait(WAIT_S), 0)

    def restart(self) -> None:
        self.stop()
        self.start()

    def token(self, name: str, scopes: str) -> str:
        made = self.tallybook("token", "create", name, "--scope", scopes, "--json")
        return str(json.loads(made)["token"])

    def sign_in(self, secret: str, page: Page | None = None) -> Page:
        page = page or self.page
        page.goto(f"{self.url}/sign-in?token={secret}")
        expect(page).to_have_url(f"{self.url}/")
        return page

    def visitor(self, secret: str) -> Page:
        """Signs in with another browser profile."""
        return self.sign_in(secret, self.new_profile().new_page())

    def edge(self, name: str) -> Locator:
        return self.page.locator(f"[data-edge={name}]")

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).click()

    def follow(self, link: str) -> None:
        self.page.get_by_role("link", name=link).first.click()

    def double_click(self, target: Locator, apart_ms: int) -> None:
        """Clicks one point twice. The second click lands on whatever is there by then."""
        target.hover()
        mouse = target.page.mouse
        mouse.down()
        began = time.monotonic()
        mouse.up()
        time.sleep(max(0, began + apart_ms / 1000 - time.monotonic()))
        mouse.down()
        mouse.up()


class LedgerCase(PanelCase):
    """A git project in which dev-1 holds task 1."""

    def setUp(self) -> None:
        super().setUp()
        self.shell(f"git init -qb fix-login && {GIT} commit -qm start --allow-empty")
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


class InFirefox(PanelCase):
    """Drives an ordinary Firefox, over WebDriver BiDi. Tests cannot read its clipboard."""

    permissions = ()

    @classmethod
    def launch(cls, playwright: Playwright) -> Browser:
        home = cls.enterClassContext(tempfile.TemporaryDirectory())
        return playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=program("firefox-esr"),
            firefox_user_prefs=FIREFOX_PREFERENCES,
            env={"PATH": os.environ["PATH"], "HOME": home},
        )


class ThroughProxy(PanelCase):
    """Reaches the server through Caddy, by HTTPS under a name of its own."""

    def serve(self, *words: str) -> None:
        super().serve("--allow-host", PROXY_HOST, *words)

    def expose(self) -> str:
        with socket.create_server(("127.0.0.1", 0)) as free:
            url = f"https://{PROXY_HOST}:{free.getsockname()[1]}"
        self.shell(
            f"cd '{self.scratch}' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
            f" -nodes -keyout key.pem -out certificate.pem -subj /CN={PROXY_HOST}"
            f" -addext subjectAltName=DNS:{PROXY_HOST}"
        )
        (self.scratch / "Caddyfile").write_text(CADDYFILE.format(url=url, server=self.address))
        log = self.scratch / "proxy.log"
        self.spawn([program("caddy"), "run"], self.scratch, log)
        wait_for("(serving initial configuration)", log)
        return url
