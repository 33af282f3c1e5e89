//! How one check stands on one tree, and what the gate holds against it.

use serde::{Deserialize, Serialize};

use super::facts::{GateFacts, Obstacle};
use super::finding::{GateCode, GateFinding, first_few};
use super::policy::CheckId;
use super::requirements::RequiredCheck;
use super::runs::{Baseline, BaselineSource, CheckEvidence, CheckResult, FinishedRun};
use crate::NextStep;
use crate::files::{FileStatus, holds_tests};
use crate::id::Id;
use crate::test_results::TestCounts;
use crate::text::counted;

/// A check as every view shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CheckStanding {
    /// The identity of the check, which is the subject of its findings.
    pub id: CheckId,
    /// Its name in the settings, if it has one.
    pub name: Option<String>,
    /// Its command, followed by its folder unless that is the root.
    pub check: String,
    /// How it stands on these files.
    pub result: CheckResult,
    /// The event that recorded the end of its latest run on these files.
    pub event_id: Option<Id>,
    /// The exit status of that run.
    pub exit_code: Option<i64>,
    /// The counts of that run, or `None` where they are unknown.
    pub tests: Option<TestCounts>,
    /// The names of the first tests that failed in it.
    pub failed_tests: Vec<String>,
    /// The counts that a pass is compared with.
    pub baseline: Option<Baseline>,
    /// For a stale check, the files that make the difference.
    pub differing: Vec<String>,
}

impl CheckStanding {
    /// Shows `check` in the light of `evidence`.
    pub fn of(check: &RequiredCheck, evidence: &CheckEvidence) -> Self {
        let run = evidence.runs.latest.as_ref();
        let differing = evidence.changed_during_run.as_ref().or(evidence.differing.as_ref());
        Self {
            id: check.id.clone(),
            name: check.spec.as_ref().and_then(|spec| spec.name.clone()),
            check: check.label(),
            result: evidence.result(),
            event_id: run.and_then(|run| run.event_id),
            exit_code: run.filter(|run| !run.status_unseen).map(|run| run.exit_code),
            tests: run.and_then(|run| run.tests.counts),
            failed_tests: run
                .filter(|run| run.result() == CheckResult::Failed)
                .map(|run| run.tests.failed.clone())
                .unwrap_or_default(),
            baseline: evidence.baseline,
            differing: differing.filter(|_| run.is_none()).cloned().unwrap_or_default(),
        }
    }

    /// What backs the result, such as `210 passed, 2 failed: test_a, test_b`. It may be empty.
    pub fn details(&self) -> String {
        let exit = self.exit_code.filter(|&code| code != 0).map(|code| format!("exit {code}"));
        let counts = self.tests.filter(|counts| exit.is_none() || counts.failed > 0);
        let details = counts.map(|counts| counts.to_string()).or(exit).unwrap_or_default();
        match (self.failed_tests.as_slice(), self.differing.as_slice()) {
            ([], []) => details,
            ([], files) => format!("these files differ: {}", first_few(files)),
            (names, _) => format!("{details}: {}", first_few(names)),
        }
    }
}

/// What the gate holds against `check`, given the `evidence` on the tree of `facts`.
pub(super) fn findings(
    check: &RequiredCheck,
    evidence: &CheckEvidence,
    facts: &GateFacts,
) -> Vec<GateFinding> {
    let (label, scope) = (format!("`{}`", check.label()), Box::new(facts.scope.clone()));
    let mut found = match &evidence.runs.latest {
        None => vec![not_run(check, &label, evidence, facts)],
        Some(run) if run.result() == CheckResult::Passed => {
            let mut doubts = doubts(&label, run, evidence, facts);
            doubts.extend(deleted_test_files(check, &label, evidence, facts));
            doubts
        }
        Some(run) => vec![not_passed(&label, run).next(match facts.obstacle {
            // The fix may be there already.
            Some(Obstacle::Uncommitted { .. }) => NextStep::CommitAndCheck(scope.clone()),
            _ => NextStep::FixAndCheck(scope.clone()),
        })],
    };
    let is_unrunnable = check.spec.is_none() && evidence.runs.latest.is_none();
    if check.dropped && evidence.runs.latest.is_some() || is_unrunnable {
        // Nobody can be expected to repair a check that the change removes, or whose text is gone.
        found.iter_mut().for_each(|it| it.next_step = NextStep::ApproveDespite(scope.clone()));
    }
    found.into_iter().map(|finding| finding.about(&check.id)).collect()
}

fn not_run(
    check: &RequiredCheck,
    label: &str,
    evidence: &CheckEvidence,
    facts: &GateFacts,
) -> GateFinding {
    let finding = |message: String| GateFinding::new(GateCode::CheckNotRun, message);
    let scope = Box::new(facts.scope.clone());
    if let Some(changed) = &evidence.changed_during_run {
        return finding(format!("{label} exited 0, but the files changed while it ran"))
            .naming(": ", changed)
            .next(NextStep::IgnoreGeneratedFiles(scope));
    }
    if let (Some(Obstacle::Sparse { absent }), Some(spec)) = (&facts.obstacle, &check.spec)
        && let lacking @ [_, ..] = &spec.in_its_folder(absent)[..]
    {
        return finding(format!("{label} has not run on all of these files"))
            .naming(". This sparse checkout lacks ", lacking)
            .next(NextStep::WidenCheckoutAndCheck(scope));
    }
    let (next_step, uncommitted) = match &facts.obstacle {
        None | Some(Obstacle::Sparse { .. }) => (NextStep::RunChecks(scope), &[][..]),
        Some(Obstacle::Uncommitted { paths, .. }) => (NextStep::CommitAndCheck(scope), &paths[..]),
        Some(Obstacle::NotCheckedOut) => (NextStep::CheckOutAndCheck(scope), &[][..]),
    };
    match &evidence.differing {
        Some(files) => finding(format!("{label} passed on other files, and has not run on these"))
            .naming(". They differ in ", files),
        None => finding(format!("{label} has not run on these files"))
            .naming(". The working files differ from them in ", uncommitted),
    }
    .next(next_step)
}

fn not_passed(label: &str, run: &FinishedRun) -> GateFinding {
    let counts = run.tests.counts.unwrap_or_default();
    match (run.result(), &run.tests.unreadable) {
        (CheckResult::Unreadable, Some(why)) => GateFinding::new(
            GateCode::CheckResultsUnreadable,
            format!("{label} exited 0, but its results cannot be read: {why}"),
        ),
        (CheckResult::RanNoTests, _) => {
            let what = match counts.skipped {
                0 => "ran no tests".into(),
                skipped => format!("no test passed: {skipped} skipped"),
            };
            GateFinding::new(GateCode::CheckRanNoTests, format!("{label} exited 0, but {what}"))
        }
        _ => {
            let how = match run.exit_code {
                _ if run.status_unseen => "failed".into(),
                code if run.signalled => format!("was stopped by a signal (exit {code})"),
                0 => "exited 0, but".into(),
                code => format!("failed (exit {code})"),
            };
            let joint = if run.exit_code == 0 && !run.signalled { "" } else { ":" };
            let tests = match counts.failed {
                0 => String::new(),
                failed => format!("{joint} {failed} of {} failed", counted(counts.total(), "test")),
            };
            let names = match run.tests.failed.as_slice() {
                [] => String::new(),
                names => format!(" ({})", first_few(names)),
            };
            GateFinding::new(GateCode::CheckFailed, format!("{label} {how}{tests}{names}"))
        }
    }
}

/// With no baseline, the counts cannot show that tests are gone, but deleted test files can.
fn deleted_test_files(
    check: &RequiredCheck,
    label: &str,
    evidence: &CheckEvidence,
    facts: &GateFacts,
) -> Option<GateFinding> {
    let runs_tests = evidence.runs.latest.as_ref().is_some_and(|run| run.tests.counts.is_some());
    if !runs_tests || evidence.baseline.is_some() {
        return None;
    }
    let (spec, merge_base) = (check.spec.as_ref()?, facts.merge_base.as_ref()?);
    let tests = |status| {
        let files = facts.changed.iter().filter(|it| it.status == status && holds_tests(&it.path));
        spec.in_its_folder(&files.map(|file| file.path.clone()).collect::<Vec<_>>())
    };
    // A file that was moved counts as one deleted and one added.
    let deleted = tests(FileStatus::Deleted);
    (deleted.len() > tests(FileStatus::Added).len()).then(|| {
        let message =
            format!("{label} has no baseline for its counts, and test files were deleted");
        let cure = NextStep::GetBaseline { commit: format!("{merge_base:.10}") };
        GateFinding::new(GateCode::FewerTests, message).naming(": ", &deleted).next(cure)
    })
}

fn doubts(
    label: &str,
    pass: &FinishedRun,
    evidence: &CheckEvidence,
    facts: &GateFacts,
) -> Vec<GateFinding> {
    let (scope, mut doubts) = (Box::new(facts.scope.clone()), Vec::new());
    if let times @ 1.. = evidence.runs.passes_needed() {
        let failures = counted(evidence.runs.failures, "time");
        let message = format!("{label} passed, but it also failed {failures} on these same files");
        let repeat = NextStep::RepeatChecks { scope: scope.clone(), times };
        doubts.push(GateFinding::new(GateCode::PassedOnRetry, message).next(repeat));
    }
    let Some(Baseline { source, counts: before }) = evidence.baseline else { return doubts };
    let there = match (source, &facts.base) {
        (BaselineSource::FirstRun, _) => "in its first run on this branch".into(),
        (BaselineSource::MergeBase, Some(base)) => format!("on {}", base.name),
        (BaselineSource::MergeBase, None) => "on the base".into(),
    };
    if pass.output_unseen {
        let message = format!(
            "{label} exited 0, but its counts were out of sight, so they cannot be compared with those {there}"
        );
        doubts
            .push(GateFinding::new(GateCode::FewerTests, message).next(NextStep::RunChecks(scope)));
        return doubts;
    }
    let mut doubt = |code, message| {
        doubts.push(GateFinding::new(code, message).next(NextStep::ApproveDespite(scope.clone())));
    };
    let Some(now) = pass.tests.counts else {
        let had = counted(before.total(), "test");
        doubt(GateCode::FewerTests, format!("{label} shows no tests, but it had {had} {there}"));
        return doubts;
    };
    if let fewer @ 1.. = before.total().saturating_sub(now.total()) {
        let passed = counted(now.passed, "test");
        let skipped =
            if now.skipped > 0 { format!(" and {} skipped", now.skipped) } else { String::new() };
        let message = format!("{label}: {passed} passed{skipped}, {fewer} fewer than {there}");
        doubt(GateCode::FewerTests, message);
    }
    if let more @ 1.. = now.skipped.saturating_sub(before.skipped) {
        let skipped = counted(now.skipped, "test");
        doubt(
            GateCode::MoreSkipped,
            format!("{label}: {skipped} skipped, {more} more than {there}"),
        );
    }
    doubts
}
