"""The steps of action.yml, run as a runner would run them.

Run it with `tallybook`, `actionlint` and `shellcheck` on PATH:
python -m unittest discover tests/pull_requests
"""

import re
import shutil
from pathlib import Path

import yaml
from forge import REPOSITORY, Finished, Forge, recipe

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


class Action(Forge):
    def act(
        self,
        clone: Path | None = None,
        *,
        body: str = "",
        base: str = "main",
        event: str = "pull_request",
        inputs: dict[str, str] | None = None,
        source: Path = REPOSITORY,
    ) -> Finished:
        clone = clone or self.open_pull_request(base)
        defaults = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        given = defaults | {"binary": "tallybook"} | (inputs or {})
        context = {f"inputs.{name}": value for name, value in given.items()} | {
            "github.event.pull_request.head.sha": self.sh("git rev-parse work"),
            "github.event.pull_request.base.ref": base,
            "github.event.pull_request.body": body,
        }
        (step,) = ACTION["runs"]["steps"]
        self.assertEqual(step["shell"], "bash")
        self.assertNotIn("${{", step["run"])
        env = {
            name: re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], value)
            for name, value in step["env"].items()
        }
        summary = self.home / "summary.md"
        summary.write_text("")
        finished = self.attempt(
            step["run"],
            clone,
            GITHUB_ACTION_PATH=str(source),
            GITHUB_EVENT_NAME=event,
            GITHUB_STEP_SUMMARY=str(summary),
            GITHUB_WORKSPACE=str(clone),
            RUNNER_TEMP=str(self.home),
            **env,
        )
        self.summary = summary.read_text()
        return finished

    def assert_passes(self, finished: Finished) -> None:
        self.exits(0, finished)
        self.assertIn("Passed", self.summary)
        self.assertIn(self.sh("git rev-parse work")[:10], self.summary)

    def assert_refuses(self, code: str, finished: Finished) -> None:
        self.exits(1, finished)
        self.assertIn("Refused", self.summary)
        self.assertIn(code, self.summary)

    def assert_stops(self, cause: str, finished: Finished) -> None:
        self.assertIn(cause, self.exits(2, finished))
        self.assertIn("no verdict", self.summary)

    def move_base(self, script: str) -> None:
        self.sh(
            f"""
            git switch -q main
            {script}
            git add -A
            git commit -qm Move
            git push -q origin main
            git switch -q work
            """
        )

    def test_a_note_passes_and_nothing_runs(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        self.assert_passes(self.act())
        self.assertEqual(self.runs(), 1)

    def test_pasted_text_with_crlf_passes(self) -> None:
        self.commit("greeting.txt", "hello, world")
        body = f"Greets everyone.\n\n{self.receipt('--format markdown')}\n\nThanks!"
        self.assert_passes(self.act(body=body.replace("\n", "\r\n")))

    def test_no_receipt_is_refused(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.assert_refuses("receipt_untrusted", self.act(body="The tests pass."))
        self.assertEqual(self.runs(), 0)

    def test_an_edit_after_the_receipt_is_refused(self) -> None:
        self.commit("greeting.txt", "hello, world")
        body = self.receipt("--format markdown")
        self.commit("greeting.txt", "goodbye")
        self.assert_refuses("receipt_stale", self.act(body=body))

    def test_several_commits_pass_on_a_base_that_moved(self) -> None:
        fork = self.sh("git rev-parse main")
        for name in ["one.txt", "two.txt", "three.txt"]:
            self.commit(name, name)
        self.receipt("--push")
        for name in ["four.txt", "five.txt"]:
            self.move_base(f"echo more >{name}")
        self.assert_passes(self.act())
        self.assertIn(fork[:10], self.summary)
        self.assertIn("one.txt", self.summary)
        self.assertNotIn("four.txt", self.summary)

    def test_a_key_that_the_base_dropped_after_the_checkout_is_refused(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        clone = self.open_pull_request()
        self.move_base("sed -i /^signers/d tallybook.toml")
        self.assert_refuses("receipt_untrusted", self.act(clone))

    def test_a_whole_clone_passes(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        clone = self.open_pull_request()
        self.sh("git fetch -q --unshallow origin refs/pull/1/merge", clone)
        self.assert_passes(self.act(clone))

    def test_the_body_and_the_branch_name_stay_text(self) -> None:
        base = "a'\"$(touch${IFS}ran)"
        self.sh('git push -q origin "main:refs/heads/$BASE"', BASE=base)
        self.commit("greeting.txt", "hello, world")
        body = "'\"; $(touch ran) `touch ran`\n" + self.receipt("--format markdown")
        self.assert_passes(self.act(body=body, base=base))
        self.assertEqual(list(self.home.rglob("ran")), [])

    def test_a_ledger_in_the_checkout_proves_nothing(self) -> None:
        self.commit("greeting.txt", "hello, world")
        clone = self.open_pull_request()
        self.sh("tallybook init && tallybook run -- sh test.sh", clone)
        self.assert_refuses("check_not_run", self.act(clone))

    def test_run_checks_skips_what_a_receipt_proves(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        self.move_base("echo more >more.txt")
        self.assert_passes(self.act(inputs={"run-checks": "true"}))
        self.assertEqual(self.runs(), 1)
        self.assertNotIn("only this job's runs", self.summary)

    def test_run_checks_adds_a_check_that_the_receipt_lacks(self) -> None:
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        self.move_base("tallybook init --check 'grep -q world greeting.txt'")
        self.assert_refuses("check_not_run", self.act())
        self.assert_passes(self.act(inputs={"run-checks": "true"}))
        self.assertEqual(self.runs(), 1)

    def test_run_checks_keeps_a_receipts_unfinished_task(self) -> None:
        self.sh("tallybook task create Greet")
        self.sh('tallybook task claim 1 --session "$(tallybook session start --agent author)"')
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        self.assert_refuses("task_not_accepted", self.act(inputs={"run-checks": "true"}))

    def test_run_checks_with_no_receipt_runs_them_on_the_head(self) -> None:
        self.commit("notes.txt", "Greets everyone.")
        # The check would fail on the merge commit.
        self.move_base("echo goodbye >greeting.txt")
        self.assert_passes(self.act(inputs={"run-checks": "true"}))
        self.assertEqual(self.runs(), 1)
        self.assertIn("only this job's runs", self.summary)

    def test_run_checks_reports_a_failure(self) -> None:
        self.commit("greeting.txt", "goodbye")
        self.assert_refuses("check_failed", self.act(inputs={"run-checks": "true"}))

    def test_run_checks_does_not_replace_an_approval(self) -> None:
        self.move_base("echo 'approval = \"agent\"' >>tallybook.toml")
        self.commit("greeting.txt", "hello, world")
        self.assert_refuses("approval_missing", self.act(inputs={"run-checks": "true"}))

    def test_mistakes_in_the_workflow_are_named(self) -> None:
        self.commit("greeting.txt", "hello, world")
        clone = self.open_pull_request()
        self.assert_stops("needs a pull_request", self.act(clone, base="", event="push"))
        self.assert_stops("true or false", self.act(clone, inputs={"run-checks": "yes"}))
        self.assert_stops("names no program", self.act(clone, inputs={"binary": "absent"}))
        self.assert_stops("could not be fetched", self.act(clone, base="absent"))
        self.assert_stops(
            "secrets", self.act(clone, event="pull_request_target", inputs={"run-checks": "true"})
        )
        self.assertEqual(self.runs(), 0)

    def test_a_copy_of_the_tool_in_the_checkout_is_refused(self) -> None:
        self.commit("greeting.txt", "hello, world")
        clone = self.open_pull_request()
        shutil.copytree(REPOSITORY / "scripts", clone / "scripts")
        self.assert_stops("the action is inside", self.act(clone, source=clone))
        self.assert_stops(
            "the binary is inside", self.act(clone, inputs={"binary": "scripts/wheel"})
        )

    def test_with_no_binary_cargo_is_started_in_the_actions_folder(self) -> None:
        cargo = self.home / "bin/cargo"
        cargo.parent.mkdir()
        cargo.write_text(
            '#!/bin/bash\necho "$PWD $*" >~/built\n'
            'mkdir "${!#}/bin" && ln -s "$(command -v tallybook)" "${!#}/bin/"\n'
        )
        cargo.chmod(0o755)
        self.env["PATH"] = f"{cargo.parent}:{self.env['PATH']}"
        self.commit("greeting.txt", "hello, world")
        self.receipt("--push")
        self.assert_passes(self.act(inputs={"binary": ""}))
        built = (self.home / "built").read_text()
        self.assertIn(f"{REPOSITORY} install --locked --debug --path crates/cli --root", built)

    def test_actionlint_accepts_the_manuals_workflow_with_the_action(self) -> None:
        # actionlint reads an action's inputs and metadata only if the action is local.
        text = recipe("GitHub Actions").replace("OWNER/tallybook@COMMIT", "./")
        shutil.copy(REPOSITORY / "action.yml", self.author)
        workflow = self.author / ".github/workflows/gate.yml"
        workflow.parent.mkdir(parents=True)
        workflow.write_text(text)
        self.sh("actionlint")
        workflow.write_text(text.replace("run-checks", "run-tests"))
        self.assertIn('"run-tests" is not defined', self.exits(1, self.attempt("actionlint")))
