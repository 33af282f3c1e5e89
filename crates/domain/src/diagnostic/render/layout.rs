//! What the text, Markdown and JSON formats have in common.

use super::totals::{RowFinding, Subject, Totals};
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

    /// A check's command and exit status, not yet escaped.
    pub(super) fn command(&self) -> Option<String> {
        let exit = self.exit_code.map(|code| format!(" (exit {code})")).unwrap_or_default();
        Some(format!("{}{exit}", self.check.as_ref()?))
    }
}
