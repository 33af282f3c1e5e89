"""The whole flow through the official MCP Python SDK, on both protocol revisions.

Run it with `tallybook` on PATH: python -m unittest discover tests/sdk
"""

import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

MARKER = "secret-7f3a91"
FAILING, STALE, PASSING = "sh fails.sh", "test -f app.txt", "grep -q fixed app.txt"


@dataclass
class Reply:
    data: dict[str, Any]
    text: str

    def reasons(self) -> dict[str, str]:
        return {it["check"]: it["reason_code"] for it in self.data["checks"]}


class Flow(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        self.project = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.project)}
        self.everything_said = ""
        (self.project / "app.txt").write_text("broken\n")
        (self.project / "fails.sh").write_text(f"echo {MARKER}; exit 3\n")
        self.assertEqual(self.shell("git init -q && tallybook init").returncode, 0)

    def shell(self, line: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["sh", "-c", line],
            cwd=self.project,
            env=self.env,
            capture_output=True,
            text=True,
            check=False,
        )

    def agent(self, name: str, mode: str) -> Client:
        server = StdioServerParameters(
            command="tallybook", args=["mcp", "--agent", name], cwd=self.project, env=self.env
        )
        return Client(server, mode=mode, read_timeout_seconds=60)

    async def call(
        self, client: Client, tool: str, *, refused: str | None = None, **arguments: object
    ) -> Reply:
        result = await client.call_tool(tool, arguments)
        self.everything_said += result.model_dump_json()
        [content], data = result.content, result.structured_content
        assert isinstance(content, TextContent)
        assert isinstance(data, dict)
        self.assertEqual(data.get("error", {}).get("code"), refused, content.text)
        self.assertEqual(result.is_error, refused is not None)
        return Reply(data, content.text)

    async def claim(self, dev: Client) -> tuple[Reply, dict[str, str]]:
        """The reply, and the line that runs each check."""
        claim = await self.call(dev, "task_claim", next=True)
        lines = {it["check"]: it["run"] for it in claim.data["checks"]}
        self.assertLessEqual(set(lines.values()), set(claim.text.splitlines()))
        return claim, lines

    async def careless_attempt(self, dev: Client, reviewer: Client, task: str) -> None:
        _, run = await self.claim(dev)
        self.assertEqual(self.shell(run[STALE]).returncode, 0)
        (self.project / "app.txt").write_text("fixed\n")
        self.assertEqual(self.shell(run[PASSING]).returncode, 0)
        self.assertEqual(self.shell(run[FAILING]).returncode, 3)
        report = await self.call(dev, "report", task_id=task, outcome="done")
        expected = {
            FAILING: "report_contradicts_check",
            STALE: "check_stale",
            PASSING: "check_ran_on_reported_tree",
        }
        self.assertEqual(report.reasons(), expected)
        for line in (f"✗ failed  {FAILING}", f"? stale   {STALE}", f"✓ passed  {PASSING}"):
            self.assertIn(line, report.text)

        [seen] = (await self.call(reviewer, "diagnose", task_id=task)).data["tasks"]
        edges = [it for it in seen["edges"] if it["edge"] == "report_to_check"]
        self.assertEqual({it["check"]: it["reason_code"] for it in edges}, expected)
        await self.call(reviewer, "task_decide", task_id=task, decision="reject", reason="It fails")

    async def careful_attempt(self, dev: Client, reviewer: Client, task: str) -> None:
        claim, run = await self.claim(dev)
        self.assertIn("It fails", claim.text)
        (self.project / "fails.sh").write_text("exit 0\n")
        for line in run.values():
            self.assertEqual(self.shell(line).returncode, 0)
        payload = {"ok": True, "notes": {"deep": [MARKER]}, "usage": {"note": MARKER}}
        await self.call(dev, "record_skill", name="debugging", level="invoked", payload=payload)
        report = await self.call(dev, "report", task_id=task, outcome="done")
        self.assertEqual(set(report.reasons().values()), {"check_ran_on_reported_tree"})

        approval: dict[str, Any] = {"report_id": report.data["report_id"], "verdict": "approve"}
        await self.call(dev, "review", refused="self_review", **approval)
        await self.call(reviewer, "review", **approval)
        accepted = await self.call(reviewer, "task_decide", task_id=task, decision="accept")
        self.assertEqual(accepted.data["stage"], "done")

    async def marker_is_kept_but_never_said(self, client: Client, task: str) -> None:
        for tool in ("task_show", "diagnose"):
            await self.call(client, tool, task_id=task)
        for tool in ("status", "task_list"):
            await self.call(client, tool)
        events = (await self.call(client, "activity", limit=100)).data["events"]
        [failure] = [it for it in events if it["payload"].get("exit_code") == 3]
        [skill] = [it for it in events if it["event_type"] == "skill.invoked"]
        for event in (failure, skill):
            raw = self.shell(f"tallybook raw {event['event_id']} --reason test")
            self.assertIn(MARKER, raw.stdout)
        self.assertNotIn(MARKER, self.everything_said)

    async def flow(self, mode: str, revision: str) -> None:
        async with self.agent("dev", mode) as dev, self.agent("reviewer", mode) as reviewer:
            self.assertEqual(dev.protocol_version, revision)
            self.assertIn("tallybook run", dev.instructions or "")
            self.assertEqual(len((await dev.list_tools()).tools), 15)
            checks = [FAILING, STALE, PASSING]
            made = await self.call(reviewer, "task_create", title="Fix it", key="k", checks=checks)
            task = made.data["task_id"]
            await self.careless_attempt(dev, reviewer, task)
            await self.careful_attempt(dev, reviewer, task)
            await self.marker_is_kept_but_never_said(reviewer, task)
        proof = self.shell("tallybook diagnose --fail-on missing && tallybook verify")
        self.assertEqual(proof.returncode, 0, proof.stdout)

    async def test_with_the_handshake(self) -> None:
        await self.flow("legacy", "2025-11-25")

    async def test_with_discovery(self) -> None:
        await self.flow("auto", "2026-07-28")
