"""Real answers of every route, and real problems, against the server's OpenAPI document."""

import json
import uuid
from typing import Any

import httpx
import jsonschema_rs
from served import WithLedger

TREE = "a" * 40


def closed(schema: Any) -> Any:
    """The schema, refusing any member that it does not name. The document itself allows them, so
    that a later version can add some."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    inner = {name: closed(value) for name, value in schema.items()}
    return {"additionalProperties": False, **inner} if "properties" in schema else inner


class Answers(WithLedger):
    def setUp(self) -> None:
        super().setUp()
        (self.project / "tallybook.toml").write_text('[checks.lint]\nrun = "lint"\n')
        self.tokens = {
            "dev": self.token("dev", "host"),
            "qa": self.token("qa", "write"),
            "op": self.token("op", "operator,raw"),
            "stranger": "tb_0",
        }
        self.url = self.serve()
        self.http = self.enterContext(httpx.Client(base_url=self.url, trust_env=False))
        self.document = self.http.get("/openapi.json").json()
        self.operations = {
            operation["operationId"]: (method, path, operation["responses"])
            for path, methods in self.document["paths"].items()
            for method, operation in methods.items()
            if not operation.get("x-internal")
        }
        self.components = closed(self.document["components"])
        self.succeeded: set[str] = set()

    def validate(self, schema: dict[str, Any], answer: object) -> None:
        root = {**schema, "components": self.components}
        jsonschema_rs.validate(root, answer, validate_formats=True)

    def call(
        self,
        who: str,
        name: str,
        id: object = "",
        /,
        status: int = 0,
        key: str = "",
        **arguments: Any,
    ) -> Any:
        """Returns the validated answer. With no `status`, the call must succeed."""
        method, path, responses = self.operations[name]
        key = key or str(uuid.uuid4())
        response = self.http.request(
            method,
            path.format(id=id, key=id),
            headers={"Authorization": f"Bearer {self.tokens[who]}", "Idempotency-Key": key},
            params=arguments if method == "get" else None,
            json=None if method == "get" else arguments,
        )
        expected = status or int(min(responses))
        self.assertEqual(response.status_code, expected, response.text)
        content = responses["4XX" if status else str(expected)]["content"]
        self.validate(content[response.headers["content-type"]]["schema"], response.json())
        if not status:
            self.succeeded.add(name)
        return response.json()

    def start(self, who: str) -> dict[str, Any]:
        return {"session_id": self.call(who, "session_start", agent=who)["session_id"]}

    def read_everything(self) -> None:
        for name in ["task_list", "diagnosis", "reconciliation", "session_list", "skills"]:
            self.call("qa", name)
        self.call("qa", "status")
        self.assertIsNotNone(self.call("qa", "task_list", limit=1)["next_cursor"])
        self.call("qa", "activity", limit=100)
        for task in [1, 2, 3]:
            self.call("qa", "task_show", task)
            self.call("qa", "task_diagnosis", task)

    def follow_events(self) -> None:
        _, path, responses = self.operations["events"]
        schema = responses["200"]["content"]["text/event-stream"]["schema"]["x-event-data"]
        last = self.call("qa", "activity")["events"][-1]["seq"]
        headers = {"Authorization": f"Bearer {self.tokens['qa']}"}
        with self.http.stream("GET", path, params={"after": 0}, headers=headers) as stream:
            for line in stream.iter_lines():
                if line.startswith("data:"):
                    event = json.loads(line.removeprefix("data:"))
                    self.validate(schema, event)
                    if event["seq"] == last:
                        self.succeeded.add("events")
                        return

    def report_from_a_shell(self) -> None:
        """Only a report from a working tree has a place, a base and changed files."""
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        self.output("git", "add", "tallybook.toml")
        self.output("git", *author, "commit", "--quiet", "--message", "Start")
        (self.project / "new.txt").write_text("new\n")
        session = json.loads(self.tallybook("--json session start --agent shell"))["session_id"]
        self.tallybook(f"task claim 3 --session {session}")
        self.tallybook(f"report 3 --outcome done --session {session}")
        shown = self.call("qa", "task_show", 3)
        self.assertIn("new.txt", [file["path"] for file in shown["change"]["changed_files"]])
        self.assertIn("worktree", shown["reports"][0])

    def ask_and_answer(self, dev: dict[str, Any]) -> None:
        """The last claim is handed a report, an answer, a note and the work of task 1."""
        call = self.call
        call("dev", "task_claim", 2, **dev)
        self.assertTrue(call("dev", "task_create", title="Three", **dev)["same_title_as"])
        self.assertTrue(call("qa", "task_show", 4)["discovered_from"])
        call("dev", "report", 2, outcome="blocked", body="Which currency?", **dev)
        self.assertTrue(call("qa", "status")["needs_you"])
        call("op", "task_answer", 2, text="Euros")
        call("dev", "task_note", 2, text="See prices.py", **dev)
        claim = call("dev", "task_claim", 2, **dev)
        self.assertTrue(claim["last_report"] and claim["notes"] and claim["builds_on"])

    def test_every_route_answers_as_described(self) -> None:
        call = self.call
        call("stranger", "health")
        call("stranger", "openapi")
        call("dev", "task_create", key="first", title="One", checks=["test"], labels=["a"])
        call("dev", "task_create", key="first", title="One", checks=["test"], labels=["a"])
        call("dev", "task_create", title="Two", after=["1"], parent="1", to="dev", thread="t")
        call("dev", "task_create", title="Three", link="SHOP-41")
        call("dev", "task_edit", 1, revision=1, body="More")
        call("qa", "submission_show", "first")
        self.report_from_a_shell()

        dev, qa = self.start("dev"), self.start("qa")
        call("dev", "task_claim_next", **dev)
        call("dev", "task_release", 1, reason="Later", **dev)
        self.assertTrue(call("dev", "task_claim", 1, **dev)["earlier_attempts"])
        payload = {"tool": "edit", "path": "a.py", "model": "m", "usage": {"input_tokens": 1}}
        action = call("dev", "record_action", type="tool.call", payload=payload, **dev)
        call("dev", "record_skill", name="review", level="invoked", **dev)
        run = {"tree_before": TREE, "tree_after": TREE, **dev}
        call("dev", "record_check", argv=["test"], exit_code=1, passed=2, failed=1, **run)
        call("dev", "report", 1, progress=True, **dev)
        self.read_everything()

        report = call("dev", "report", 1, key="reported", outcome="done", tree=TREE, **dev)
        self.assertTrue(report["findings"])
        call("qa", "submission_show", "reported")
        review = call("qa", "review", report["report_id"], verdict="approve", **qa)
        call("op", "eval", subject=review["review_id"], body="Hasty")
        self.assertTrue(call("op", "task_accept", 1, status=409)["findings"])
        self.read_everything()

        self.assertTrue(call("op", "task_accept", 1, despite="Known")["overridden"])
        call("op", "task_archive", 1)
        call("op", "task_reject", 3, reason="No")
        self.ask_and_answer(dev)
        call("op", "task_cancel", 2)
        call("op", "task_reopen", 2, reason="By mistake")
        call("dev", "session_end", dev["session_id"])
        call("op", "raw", action["event_id"], reason="To debug")
        call("op", "erase", action["event_id"], reason="A secret")
        call("op", "erase_old_raw", older_than="30d", reason="Old")
        self.read_everything()
        self.follow_events()
        self.assertEqual(self.succeeded, set(self.operations))

    def test_problems_are_as_described(self) -> None:
        call = self.call
        call("dev", "task_create", key="first", title="One")
        dev, qa = self.start("dev"), self.start("qa")
        call("dev", "task_claim", 1, **dev)
        problems = {
            "invalid_input": call("dev", "task_create", status=400),
            "unauthorized": call("stranger", "task_list", status=401),
            "insufficient_scope": call("dev", "raw", 1, status=403, reason="To see"),
            "invalid_claim": call("qa", "record_action", status=403, type="tool.call", **dev),
            "not_found": call("dev", "task_show", 9, status=404),
            "lease_held": call("qa", "task_claim", 1, status=409, **qa),
            "wrong_stage": call("op", "task_archive", 1, status=409),
            "limit_exceeded": call("dev", "task_list", status=413, limit=101),
            "submission_conflict": call("dev", "task_create", status=422, key="first", title="2"),
        }
        self.assertEqual(list(problems), [problem["code"] for problem in problems.values()])

    def test_a_wrong_answer_would_be_noticed(self) -> None:
        self.call("dev", "task_create", title="One")
        task = self.call("dev", "task_show", 1)
        untitled = {name: value for name, value in task.items() if name != "title"}
        for wrong in [untitled, task | {"stage": "x"}, task | {"x": 1}, task | {"created_at": "x"}]:
            with self.assertRaises(jsonschema_rs.ValidationError):
                self.validate({"$ref": "#/components/schemas/TaskView"}, wrong)
