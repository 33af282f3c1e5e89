"""schemathesis, against the server's own OpenAPI document, on loopback.

Run it with `tallybook` on PATH: python -m unittest discover tests/api
"""

import json
import os
import subprocess
import sys

from served import WithLedger

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


class OpenApi(WithLedger):
    def test_answers_are_as_described_and_never_5xx(self) -> None:
        for title in ["One", "Two", "Three"]:
            self.tallybook(f"task create {title}")
        token = self.token("fuzz", "operator,host,raw")
        url = self.serve()
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"]
        command += ["--header", f"Authorization: Bearer {token}"]
        command += ["--checks", ",".join(CHECKS), "--phases", "coverage,fuzzing"]
        command += ["--max-examples", os.environ.get("EXAMPLES", "20"), "--seed", "1"]
        # A stream has no end to wait for.
        command += ["--exclude-operation-id", "events"]
        # Made-up ids end most requests at a 404, so the second run names a task that exists.
        for settings in ["", 'parameters = { "path.id" = "1" }']:
            (self.project / "schemathesis.toml").write_text(settings)
            self.assertEqual(subprocess.call(command, cwd=self.project, env=self.env), 0)

        log = [json.loads(line) for line in (self.scratch / "log").read_text().splitlines()[1:]]
        self.assertLessEqual({200, 201, 400, 404, 409}, {line.get("status") for line in log})
        self.tallybook("verify")
