//! What the text, Markdown and JSON formats have in common.

use super::totals::{RowFinding, Subject, Totals};
use crate::diagnostic::Status;
use crate::diagnostic::outcome::{Edge, EdgeKind, ReportRow, TaskDiagnosis};
use crate::diagnostic::records::Problem;

/// One way of writing results. Every method appends to `out`.
pub(super) trait Layout: Send + Sync {
    /// Writes whatever precedes the rows.
    fn open(&self, _subject: Subject, _out: &mut String) {}
    fn task_in_detail(&self, task: &TaskDiagnosis, first: bool, out: &mut String);
    fn task(&self, task: &TaskDiagnosis, first: bool, out: &mut String);
    fn report(&self, row: &ReportRow, first: bool, out: &mut String);
    /// Receives every problem, whereas [`Totals`] keeps only the first few.
    fn problem(&mut self, _problem: &Problem) {}
    /// Writes whatever follows the rows.
    fn close(&self, totals: &Totals, out: &mut String);
    /// Writes a summary in place of the rows and [`close`](Self::close) of a large result. A layout
    /// that always writes every row does not need this method.
    fn overview(&self, _totals: &Totals, _out: &mut String) {}
}

impl EdgeKind {
    /// Returns the heading of this kind's table column. Checks have none, since their number varies.
    fn column(self) -> Option<&'static str> {
        match self {
            Self::TaskToAttempt => Some("attempt"),
            Self::AttemptToLease => Some("lease"),
            Self::AttemptToExecution => Some("execution"),
            Self::ExecutionToAction => Some("action"),
            Self::ReportToTask => Some("report"),
            Self::ReportToReview => Some("review"),
            Self::EvalToReview => Some("eval"),
            Self::ReportToCheck => None,
        }
    }
}

impl TaskDiagnosis {
    /// Returns the headings of the edges that every task has.
    pub(super) fn columns(&self) -> impl Iterator<Item = &'static str> {
        self.edges.iter().filter_map(|edge| edge.edge.column())
    }

    /// Separates the edges that have a column from the edges of the task's checks.
    pub(super) fn chain_and_checks(&self) -> (Vec<&Edge>, Vec<&Edge>) {
        self.edges.iter().partition(|edge| edge.edge.column().is_some())
    }
}

impl Edge {
    pub(super) fn verdict(&self) -> RowFinding<'_> {
        RowFinding { reason: self.reason_code, command: self.command(), sources: &self.sources }
    }

    /// How the check's run ended, in the gate's words, if it ended and was no pass.
    ///
    /// Such an edge may still be linked, since a failed check agrees with a `blocked` report. No
    /// view may then mark it as it marks a pass.
    pub fn check_failure(&self) -> Option<&'static str> {
        // A hook may see tests fail and not see the exit status.
        let has_failed_tests = self.tests.flatten().is_some_and(|counts| counts.failed > 0);
        match (self.exit_code.or(has_failed_tests.then_some(1))?, self.tests.flatten()) {
            (0, None) => None,
            (0, Some(counts)) if counts.failed == 0 => {
                (counts.passed == 0).then_some("ran no tests")
            }
            _ => Some("failed"),
        }
    }

    /// The run's counts and failed tests, as in `2 passed, 1 failed: test_a`, not yet escaped.
    pub fn test_summary(&self) -> Option<String> {
        let counts = self.tests.flatten().map(|counts| counts.to_string());
        let names = (!self.failed_tests.is_empty()).then(|| self.failed_tests.join(", "));
        counts.into_iter().chain(names).reduce(|counts, names| format!("{counts}: {names}"))
    }

    /// The failure of a linked check, which its status alone would hide.
    pub(super) fn linked_failure(&self) -> Option<&'static str> {
        self.check_failure().filter(|_| self.status == Status::Linked)
    }

    /// A check's command, exit status and tests, not yet escaped.
    pub(super) fn command(&self) -> Option<String> {
        let tests = self.test_summary().map(|tests| format!("; {tests}")).unwrap_or_default();
        let exit = self.exit_code.map(|code| format!(" (exit {code}{tests})")).unwrap_or_default();
        Some(format!("{}{exit}", self.check.as_ref()?))
    }
}
