//! The `report_to_check` edges: whether each check ran on the files that were reported.

use super::current_report::ReportChoice;
use super::keys::{Groups, differ};
use super::outcome::{Edge, EdgeKind, Finding, Source};
use super::ownership::Owners;
use super::reason::Reason;
use super::records::{Check, CheckRun, Report};

/// Judges the latest run of a check against a final report. The run counts only if it belongs to
/// the report's attempt.
///
/// A linked result means that the check ran on the reported files. It does not always mean that the
/// check passed, because a failed check is consistent with a report of blocked or failed work.
pub fn judge_check(run: Option<&CheckRun>, report: Option<&Report>) -> Reason {
    let Some(report) = report else { return Reason::ReportNotAvailable };
    let Some(run) = run.filter(|run| run.counts_for(report.attempt_id.as_deref())) else {
        return Reason::CheckNotRun;
    };
    if run.exit_code.is_none() && !run.failed {
        return Reason::CheckOutcomeUnknown;
    }
    let has_failed_tests = run.tests.is_some_and(|counts| counts.failed > 0);
    if report.done && (run.exit_code != Some(0) || has_failed_tests) {
        return Reason::ReportContradictsCheck;
    }
    match (&run.tree_before, &run.tree_after, &report.tree) {
        (Some(before), Some(after), Some(reported)) if before == after && after == reported => {
            Reason::CheckRanOnReportedTree
        }
        (Some(_), Some(_), Some(_)) => Reason::CheckStale,
        _ => Reason::CheckTreeUnseen,
    }
}

impl CheckRun {
    fn counts_for(&self, attempt_id: Option<&str>) -> bool {
        !differ(self.attempt_id.as_deref(), attempt_id)
    }
}

pub(super) struct Checks<'a> {
    owners: &'a Owners<'a>,
    by_task: Groups<usize, &'a Check>,
}

impl<'a> Checks<'a> {
    pub fn new(owners: &'a Owners<'a>) -> Self {
        let by_task = Groups::new(&owners.evidence.checks, |it| owners.tasks.find_one(&it.task_id));
        Self { owners, by_task }
    }

    pub fn edges(&self, at: usize, attempt_id: Option<&str>, choice: &ReportChoice) -> Vec<Edge> {
        let report = match *choice {
            ReportChoice::Current(report) | ReportChoice::Best(report) => {
                Some(self.owners.reports.all[report])
            }
            ReportChoice::None | ReportChoice::Rivals(_) => None,
        };
        let under_way = self.owners.tasks.all[at].is_under_way();
        let edge = |check: &Check| {
            let run = check.run.as_ref().filter(|run| {
                let reported_in = report.and_then(|it| it.attempt_id.as_deref());
                under_way && run.counts_for(attempt_id.or(reported_in))
            });
            Edge {
                check: Some(check.check.clone()),
                exit_code: run.and_then(|run| run.exit_code),
                tests: Some(run.and_then(|run| run.tests)),
                failed_tests: run.map(|run| run.failed_tests.clone()).unwrap_or_default(),
                ..Edge::new(EdgeKind::ReportToCheck, finding(run, report))
            }
        };
        self.by_task.get(Some(at)).map(edge).collect()
    }
}

fn finding(run: Option<&CheckRun>, report: Option<&Report>) -> Finding {
    let reason = judge_check(run, report);
    let Some((run, report)) = run.zip(report) else { return reason.without_sources() };
    let exit_code = Source::stated(&run.source, "exit_code", run.exit_code);
    let trees = [
        Source::stated(&run.source, "tree_before", run.tree_before.as_ref()),
        Source::stated(&run.source, "tree_after", run.tree_after.as_ref()),
        Source::stated(report.location(), "tree", report.tree.as_ref()),
    ];
    match reason {
        Reason::CheckOutcomeUnknown => reason.citing([exit_code]),
        Reason::ReportContradictsCheck => {
            reason.citing([Source::new(report.location(), "done", true), exit_code])
        }
        Reason::CheckTreeUnseen => reason.citing(trees.into_iter().filter(|it| it.value.is_none())),
        _ => reason.citing(trees),
    }
}
