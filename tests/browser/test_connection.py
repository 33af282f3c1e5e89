"""Signing in, and what the panel does when the server or the network goes away."""

import os
import pty
import re
import select
import signal
import subprocess
import threading
import time
import unittest
from functools import partial
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from harness import WAIT_S, InFirefox, LedgerCase, ThroughProxy
from playwright.sync_api import Locator, Page, expect

REASON = "Read it <twice>,\nand it holds"


class ConnectionCase(LedgerCase):
    def open_feed(self, page: Page) -> Page:
        page.goto(f"{self.url}/activity")
        expect(page.locator("#live")).to_have_text("Live")
        return page

    def fail_with(self, status: int) -> None:
        self.dev("run", "--", "sh", "-c", f"exit {status}", status=status)

    def expect_failures(self, page: Page, *newest_first: int) -> None:
        rows = page.locator("#feed li", has_text="failed, exit")
        expect(rows).to_have_text([re.compile(rf"exit {it}\b") for it in newest_first])
        expect(page.locator("#live")).to_have_text("Live")

    def type_a_reason(self) -> Locator:
        self.dev("run", "--", "true")
        self.hand_in()
        self.page.goto(f"{self.url}/tasks/1")
        accept = self.page.get_by_role("button", name="Accept", exact=True)
        field = self.page.locator("form", has=accept).locator("textarea[data-keep]")
        field.fill(REASON)
        return field

    def give_token(self, secret: str) -> None:
        self.page.get_by_label("Token or link").fill(secret)
        self.press("Sign in")


class Feed(ConnectionCase):
    def test_a_stored_token_lasts_through_a_restart_until_it_is_revoked(self) -> None:
        self.sign_in(self.token("owner", "operator"))
        self.open_feed(self.page)
        self.fail_with(3)
        self.expect_failures(self.page, 3)
        self.stop()
        expect(self.page.locator("#live")).to_have_text("Not live: reconnecting")
        self.fail_with(4)
        self.start()
        self.expect_failures(self.page, 4, 3)

        self.tallybook("token", "revoke", "owner")
        self.fail_with(5)
        expect(self.page.locator("#live")).to_have_text("Not live: signed out")
        expect(self.page.locator("#feed")).not_to_contain_text("exit 5")
        self.page.reload()
        expect(self.page.get_by_role("alert")).to_contain_text("You were signed out")

    def test_the_feed_catches_up_after_two_seconds_offline(self) -> None:
        self.open_feed(self.page)
        self.context.set_offline(True)
        self.fail_with(3)
        self.fail_with(4)
        time.sleep(2)
        expect(self.page.locator("#live")).to_have_text("Not live: reconnecting")
        self.context.set_offline(False)
        self.expect_failures(self.page, 4, 3)

    def test_seven_tabs_stay_live_and_the_panel_still_answers(self) -> None:
        tabs = [self.context.new_page() for _ in range(7)]
        for tab in tabs:
            self.open_feed(tab)
        self.fail_with(3)
        self.page.goto(f"{self.url}/tasks/1")
        expect(self.page.locator("#stage")).to_have_text("active")
        for tab in tabs:
            self.expect_failures(tab, 3)


class FeedInFirefox(InFirefox, Feed):
    pass


class FeedThroughProxy(ThroughProxy, Feed):
    def test_the_cookie_is_for_tls_only(self) -> None:
        self.assertEqual([it["secure"] for it in self.context.cookies()], [True])


class Outage(ConnectionCase):
    def test_a_server_that_hangs_is_not_called_live(self) -> None:
        self.open_feed(self.page)
        self.server.send_signal(signal.SIGSTOP)
        expect(self.page.locator("#live")).to_have_text("Not live: reconnecting")
        self.server.send_signal(signal.SIGCONT)
        self.fail_with(3)
        self.expect_failures(self.page, 3)

    def test_new_events_leave_the_focus_where_it_is(self) -> None:
        link = self.open_feed(self.page).locator("#feed a").last
        link.focus()
        self.fail_with(3)
        self.expect_failures(self.page, 3)
        expect(link).to_be_focused()

    def test_the_feed_resumes_when_another_tab_opens_the_new_link(self) -> None:
        self.open_feed(self.page)
        self.restart()
        self.fail_with(3)
        expect(self.page.locator("#live")).to_have_text("Not live: signed out")
        self.sign_in(self.link_token, self.context.new_page())
        self.expect_failures(self.page, 3)

    def test_a_reason_sent_to_a_stopped_server_is_there_on_going_back(self) -> None:
        secret = self.token("owner", "operator")
        self.sign_in(secret)
        field = self.type_a_reason()
        self.stop()
        with self.page.expect_event("requestfailed"):
            self.press("Accept")
        expect(field).to_have_count(0)
        self.start()
        self.page.go_back()
        expect(field).to_have_value(REASON)
        self.page.reload()
        expect(field).to_have_value(REASON)

        readable = "JSON.stringify([document.cookie, localStorage, sessionStorage, location.href])"
        self.assertNotRegex(self.page.evaluate(readable), "tb_|tallybook_")
        self.assertNotIn(secret.removeprefix("tb_"), str(self.context.cookies()))
        self.press("Accept")
        expect(self.page.locator("#stage")).to_have_text("done")


class Drafts(ConnectionCase):
    def test_a_reason_outlasts_signing_in_again_and_goes_once_it_is_recorded(self) -> None:
        field = self.type_a_reason()
        self.restart()
        self.press("Accept")
        expect(self.page.get_by_role("alert")).to_contain_text("nothing was recorded")
        self.give_token(f"http://{self.address}/sign-in?token={self.link_token}")
        expect(self.page.locator("#stage")).to_have_text("review")
        expect(field).to_have_value(REASON)
        self.press("Accept")
        expect(self.page.locator("#stage")).to_have_text("done")
        self.assertIn("and it holds", self.tallybook("task", "show", "1"))
        self.page.wait_for_load_state()
        self.assertEqual(self.page.evaluate("Object.keys(sessionStorage)"), [])


class DraftsInFirefox(InFirefox, Drafts):
    pass


class DraftsThroughProxy(ThroughProxy, Drafts):
    pass


class Arrival(ConnectionCase):
    def visit_another_site(self, html: str) -> None:
        (self.scratch / "index.html").write_text(html)
        site = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=self.scratch))
        self.addCleanup(site.server_close)
        threading.Thread(target=site.serve_forever, daemon=True).start()
        self.addCleanup(site.shutdown)
        self.page.goto(f"http://other.localhost:{site.server_port}/")

    def test_a_link_from_another_site_opens_the_page(self) -> None:
        self.visit_another_site(f'<a href="{self.url}/tasks/1">The task</a>')
        self.follow("The task")
        expect(self.page.locator("#stage")).to_have_text("active")

    def test_the_panels_own_form_writes_nothing_from_another_site(self) -> None:
        form = self.type_a_reason().evaluate(
            "({ form }) => { form.setAttribute('action', form.action); return form.outerHTML }"
        )
        before = self.tallybook("activity", "--json")
        self.visit_another_site(form)
        self.press("Accept")
        expect(self.page.locator("body")).to_contain_text("comes from another site's page")
        self.assertEqual(self.tallybook("activity", "--json"), before)

    def test_a_wrong_token_is_explained_and_a_right_one_leads_to_the_page_asked_for(self) -> None:
        self.context.clear_cookies()
        self.page.set_viewport_size({"width": 360, "height": 740})
        asked = f"{self.url}/tasks/1"
        self.page.goto(asked)
        expect(self.page.get_by_role("alert")).to_have_count(0)
        expect(self.page.locator(".sheet")).to_have_css("border-top-style", "solid")
        for secret, words in [("tb_0", "not known"), (self.token("logs", "raw"), "scope “read”")]:
            self.give_token(secret)
            expect(self.page.get_by_role("alert")).to_contain_text(words)
            self.assertNotIn("tb_", self.page.url)
            self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 360)
        self.give_token(self.token("guest", "read"))
        expect(self.page.locator("#stage")).to_have_text("active")
        expect(self.page).to_have_url(asked)

    def test_an_old_link_is_explained_and_leaves_the_address_bar(self) -> None:
        old = self.link_token
        self.restart()
        self.page.goto(f"{self.url}/sign-in?token={old}")
        expect(self.page.get_by_role("alert")).to_contain_text("until its server stops")
        self.assertNotIn(old, self.page.url)

    def test_an_unknown_address_is_a_page_with_a_way_back(self) -> None:
        self.page.goto(f"{self.url}/nope")
        expect(self.page.locator("main")).to_contain_text("no page at this address")
        self.follow("Tallybook")
        expect(self.page.locator("main")).to_contain_text("Fix the login")

    def link_printed_at_a_terminal(self, env: dict[str, str]) -> tuple[str, str]:
        """Returns the address and the token of one more server."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        words = ["tallybook", "serve", "--listen", "127.0.0.1:0"]
        server = subprocess.Popen(
            words, cwd=self.project, env=env, stdin=terminal, stdout=terminal, stderr=terminal
        )
        self.addCleanup(server.wait, WAIT_S)
        self.addCleanup(server.kill)
        shown = ""
        while not (link := re.search(r"http://(\S+)/sign-in\?token=(tb_\w{64})", shown)):
            self.assertTrue(select.select([screen], [], [], WAIT_S)[0], shown)
            shown += os.read(screen, 4096).decode()
        return link[1], link[2]

    def test_only_a_link_that_an_operator_gets_at_a_terminal_reads_raw(self) -> None:
        self.fail_with(3)
        for (address, secret), status in [
            (self.link_printed_at_a_terminal(self.env), 200),
            (self.link_printed_at_a_terminal(self.env | {"CODEX_THREAD_ID": "t"}), 403),
            ((self.address, self.link_token), 403),
        ]:
            client = HTTPConnection(address, timeout=WAIT_S)
            self.addCleanup(client.close)
            headers = {"Authorization": f"Bearer {secret}"}
            client.request("POST", "/v1/events/1/raw", '{"reason": "to debug"}', headers)
            self.assertEqual(client.getresponse().status, status)


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


if __name__ == "__main__":
    unittest.main()
