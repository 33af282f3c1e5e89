"""A small shop's project, whose tasks can be brought into any situation."""

import json

from harness import GIT, PanelCase

CHECK = "python3 -Bm unittest"
SUITE = """import os, unittest, shop
class Checkout(unittest.TestCase):
    def test_empty_basket(self): pass
    def test_rounding(self): self.assertEqual(shop.CENTS, 100)
    def test_timeout(self): self.assertNotIn("SLOW", os.environ)
"""
REPORT = """The total is now rounded **once**, after tax, and no longer for each line.

- `shop.py` keeps amounts in cents
- `test_shop.py` covers a basket of three odd prices
"""
BODIES = {
    "question": "The prices in the feed have no unit.\n\nWhich currency should the export use?",
    "gave_up": "The payment sandbox refuses every card.",
}
VERBS = ["Round", "Export", "Cache", "Translate", "Validate"]
NOUNS = [
    "the basket's total",
    "invoices for the tax office",
    "delivery prices",
    "the order history",
    "gift card balances",
    "refunds in other currencies",
    "the stock feed",
    "saved addresses",
]
# Forty tasks, in the order of their numbers. Stuck and waiting ones follow what they depend on.
CROWD = (
    ["accepted", "accepted", "accepted_despite", "cancelled"]
    + ["proven", "unproven", "question", "working", "ready", "unchecked"] * 4
    + ["doubtful", "conflict", "gave_up", "review_rejected", "stuck", "waiting"] * 2
)


class ShopCase(PanelCase):
    """Nothing is served until a test asks for it."""

    def setUp(self) -> None:
        super().setUp()
        (self.project / "shop.py").write_text("CENTS = 100\n")
        (self.project / "test_shop.py").write_text(SUITE)
        self.shell(f"git init -qb main && git add -A && {GIT} commit -qm start")
        self.shell("git switch -qc rounding")
        self.tallybook("init")
        self.numbers: dict[str, str] = {}
        self.count = 0

    def start_session(self, agent: str) -> list[str]:
        started = json.loads(self.tallybook("session", "start", "--agent", agent, "--json"))
        return ["--session", started["session_id"]]

    def add_crowd(self) -> None:
        for situation in CROWD:
            self.add(situation)

    def add(self, situation: str) -> str:
        """Creates a task, brings it into `situation`, and returns its number."""
        title = f"{VERBS[self.count % 5]} {NOUNS[self.count % 8]}"
        self.count += 1
        task = self.numbers[situation] = str(self.count)
        options = [] if situation == "unchecked" else ["--check", CHECK]
        if before := {"stuck": "cancelled", "waiting": "working"}.get(situation):
            options += ["--after", self.numbers[before]]
        self.tallybook("task", "create", title, *options)
        if situation == "cancelled":
            self.tallybook("task", "cancel", task)
        if situation in ("cancelled", "ready", "stuck", "waiting"):
            return task
        agent = self.start_session(f"dev-{self.count % 3 + 1}")
        self.tallybook(*agent, "task", "claim", task)
        if situation == "conflict":
            self.tallybook("task", "edit", task, "--revision", "1", "--body", "Also for returns.")
        if situation != "working":
            self.finish(agent, task, situation)
        return task

    def finish(self, agent: list[str], task: str, situation: str) -> None:
        is_broken = situation in ("unproven", "accepted_despite")
        (self.project / "shop.py").write_text(f"CENTS = {99 if is_broken else 100}  # {task}\n")
        (self.project / "test_shop.py").write_text(f"{SUITE}# {task}\n")
        if situation == "doubtful":
            self.execute("env", "SLOW=1", "tallybook", *agent, "check", status=1)
        if situation not in ("unchecked", *BODIES):
            self.tallybook(*agent, "check", "--force", status=int(is_broken))
        outcome = {"question": "blocked", "gave_up": "failed"}.get(situation, "done")
        report = ["report", task, "--outcome", outcome, "--body", BODIES.get(situation, REPORT)]
        report_id = json.loads(self.tallybook(*agent, *report, "--json"))["report_id"]
        if situation == "review_rejected":
            review = ["review", report_id, "--verdict", "reject", "--body", "It ignores discounts."]
            self.tallybook(*self.start_session("reviewer"), *review)
        if situation == "accepted":
            self.tallybook("task", "accept", task)
        if situation == "accepted_despite":
            self.tallybook("task", "accept", task, "--despite", "It fails on main too.")
