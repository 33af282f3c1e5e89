"""The manual's GitLab job and pre-push hook, run as they are printed."""

import yaml
from forge import Finished, Forge, recipe


class GitLab(Forge):
    def job(self, *, merged_results: bool) -> Finished:
        job = yaml.safe_load(recipe("GitLab CI"))["gate"]
        clone, head = self.open_pull_request(), self.sh("git rev-parse work")
        self.assertEqual(job["variables"], {"GIT_DEPTH": "0"})
        self.sh("git fetch -q --unshallow origin refs/pull/1/merge", clone)
        if not merged_results:
            self.sh(f"git checkout -q {head}", clone)
        return self.attempt(
            "\n".join(job["script"]),
            clone,
            TMPDIR=str(self.home),
            CI_COMMIT_SHA=self.sh("git rev-parse HEAD", clone),
            CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=head if merged_results else "",
            CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        )

    def test_the_job_passes_only_with_a_note_on_the_head(self) -> None:
        head = self.commit("greeting.txt", "hello, world")
        self.assertIn("Refused", self.exits(1, self.job(merged_results=False)))
        self.receipt("--push")
        for merged_results in [False, True]:
            printed = self.exits(0, self.job(merged_results=merged_results))
            self.assertIn(f"Passed: {head[:10]}", printed)


class PrePush(Forge):
    def setUp(self) -> None:
        super().setUp()
        hook = self.author / ".git/hooks/pre-push"
        hook.write_text(recipe("A pre-push hook"))
        hook.chmod(0o755)
        self.sh("git config tallybook.signer ~/key")
        self.commit("greeting.txt", "hello, world")

    def test_shellcheck_accepts_it(self) -> None:
        self.sh("shellcheck .git/hooks/pre-push")

    def test_an_unproven_branch_is_not_pushed(self) -> None:
        self.assertIn("check_not_run", self.exits(1, self.attempt("git push origin work")))
        self.assertEqual(self.sh("git ls-remote origin work 'refs/notes/*'"), "")

    def test_a_proven_branch_arrives_with_its_receipt(self) -> None:
        # The hook must judge what is pushed, and not what is checked out.
        self.sh("tallybook check && git switch -q main && git push origin work")
        self.sh("git clone -q --branch work origin.git job", self.home)
        self.assertIn("Passed", self.sh("tallybook gate --receipt notes", self.home / "job"))

    def test_a_missing_key_is_named(self) -> None:
        self.sh("tallybook check && git config --unset tallybook.signer")
        self.assertIn("tallybook.signer", self.exits(1, self.attempt("git push origin work")))

    def test_tags_and_deletions_need_no_proof(self) -> None:
        self.sh("git push --no-verify origin work && git tag v1")
        self.sh("git push origin v1 :work")
        self.assertEqual(
            self.sh("git ls-remote origin | cut -f 2 | grep -v 'HEAD\\|main'"), "refs/tags/v1"
        )
