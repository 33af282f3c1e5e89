//! What the diagnostic answers. These types serialise to the public JSON.

use std::fmt;

use serde::Serialize;

use super::reason::{Reason, Status};
use super::records::Problem;
use crate::stage::Stage;
use crate::test_results::TestCounts;

/// The disclaimer that every rendered result includes.
pub const NOTICE: &str = "This describes evidence relationships only. \
                          It does not say that the work was delivered or is right.";

/// The result of [`diagnose`](super::diagnose()): for each task, which records are connected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Diagnosis {
    diagnostic_only: bool,
    notice: &'static str,
    /// The number of edges with each status, over all tasks.
    pub summary: Summary,
    /// The result for each task, in order of id.
    pub tasks: Vec<TaskDiagnosis>,
    /// The parts of the evidence that could not be read.
    pub problems: Vec<Problem>,
}

/// The result for one task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TaskDiagnosis {
    /// The id of the task.
    pub task_id: String,
    /// The task's stage.
    pub stage: Stage,
    /// The report that the evidence marks as current, if exactly one is marked.
    pub current_final_report_id: Option<String>,
    /// The number of this task's edges with each status.
    pub summary: Summary,
    /// The seven edges that every task has, in the order of [`EdgeKind::ALL`], followed by one edge
    /// for each check, sorted by command.
    pub edges: Vec<Edge>,
}

named_enum! {
    /// A link in the chain from a task to its EVAL, or from its report to a check.
    pub enum EdgeKind {
        /// The task has a current attempt.
        TaskToAttempt = "task_to_attempt",
        /// The attempt has a lease.
        AttemptToLease = "attempt_to_lease",
        /// A session ran for the attempt.
        AttemptToExecution = "attempt_to_execution",
        /// That session's actions were observed.
        ExecutionToAction = "execution_to_action",
        /// A final report belongs to the task.
        ReportToTask = "report_to_task",
        /// That report was reviewed.
        ReportToReview = "report_to_review",
        /// An EVAL names that review.
        EvalToReview = "eval_to_review",
        /// A check ran on the files that were reported.
        ReportToCheck = "report_to_check",
    }
}

/// The verdict on one expected connection between two records.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Edge {
    /// The connection that was judged.
    pub edge: EdgeKind,
    /// The command, on a `report_to_check` edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// Whether the records are connected.
    pub status: Status,
    /// The reason for the status.
    pub reason_code: Reason,
    /// The exit status of the check's latest run in the current attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// On a `report_to_check` edge, the counts of that run. The inner `None` means that they are
    /// unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<Option<TestCounts>>,
    /// The names of the first tests that failed in that run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_tests: Vec<String>,
    /// The facts on which the status rests.
    pub sources: Vec<Source>,
}

impl Edge {
    pub(super) fn new(edge: EdgeKind, Finding { reason, sources }: Finding) -> Self {
        let status = reason.status();
        let (check, exit_code, tests, failed_tests) = Default::default();
        Self { edge, check, status, reason_code: reason, exit_code, tests, failed_tests, sources }
    }
}

/// The result of [`reconcile`](super::reconcile): for each report, which task owns it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Reconciliation {
    diagnostic_only: bool,
    notice: &'static str,
    /// The number of reports with each status.
    pub summary: Summary,
    /// The result for each report.
    pub reports: Vec<ReportRow>,
    /// The parts of the evidence that could not be read.
    pub problems: Vec<Problem>,
}

/// The verdict on which task owns one report.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ReportRow {
    /// The id of the report.
    pub report_id: String,
    /// The report's file, if it has one.
    pub path: Option<String>,
    /// Whether the records are connected.
    pub status: Status,
    /// The reason for the status.
    pub reason_code: Reason,
    /// The task that owns the report. It is present only if the status is `linked`.
    pub task_id: Option<String>,
    /// The facts on which the status rests.
    pub sources: Vec<Source>,
}

/// A fact that a verdict rests on: the record at `location` gives `value` for `key`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Source {
    /// An event id or a file. Empty if the evidence did not say.
    pub location: String,
    /// The name of the record's field.
    pub key: String,
    /// The field's value, or `None` if the finding is that the field is absent.
    pub value: Option<String>,
}

impl Source {
    pub(super) fn new(location: &str, key: &str, value: impl ToString) -> Self {
        Self { value: Some(value.to_string()), ..Self::absent(location, key) }
    }

    pub(super) fn stated(location: &str, key: &str, value: Option<impl ToString>) -> Self {
        Self { value: value.map(|it| it.to_string()), ..Self::absent(location, key) }
    }

    pub(super) fn absent(location: &str, key: &str) -> Self {
        Self { location: location.into(), key: key.into(), value: None }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "{} = {value}", self.key)?,
            None => write!(f, "no {}", self.key)?,
        }
        if self.location.is_empty() { Ok(()) } else { write!(f, " in {}", self.location) }
    }
}

/// A reason, with the facts behind it.
pub(super) struct Finding {
    pub reason: Reason,
    pub sources: Vec<Source>,
}

impl Reason {
    pub(super) fn citing(self, sources: impl IntoIterator<Item = Source>) -> Finding {
        Finding { reason: self, sources: sources.into_iter().collect() }
    }

    pub(super) fn without_sources(self) -> Finding {
        self.citing([])
    }
}

/// The number of edges or reports with each [`Status`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Summary {
    /// The count of [`Status::Linked`].
    pub linked: u64,
    /// The count of [`Status::Missing`].
    pub missing: u64,
    /// The count of [`Status::Conflict`].
    pub conflict: u64,
    /// The count of [`Status::NotApplicable`].
    pub not_applicable: u64,
    /// The count of [`Status::ObserverOnly`].
    pub observer_only: u64,
}

impl Summary {
    /// Returns the count of `status`.
    pub fn count(mut self, status: Status) -> u64 {
        *self.slot(status)
    }

    fn slot(&mut self, status: Status) -> &mut u64 {
        match status {
            Status::Linked => &mut self.linked,
            Status::Missing => &mut self.missing,
            Status::Conflict => &mut self.conflict,
            Status::NotApplicable => &mut self.not_applicable,
            Status::ObserverOnly => &mut self.observer_only,
        }
    }

    pub(super) fn add(&mut self, status: Status) {
        *self.slot(status) += 1;
    }

    pub(super) fn of(statuses: impl Iterator<Item = Status>) -> Self {
        let mut summary = Self::default();
        statuses.for_each(|status| summary.add(status));
        summary
    }
}

impl Diagnosis {
    pub(super) fn new(tasks: Vec<TaskDiagnosis>, problems: &[Problem]) -> Self {
        let summary = Summary::of(tasks.iter().flat_map(|task| &task.edges).map(|it| it.status));
        Self { diagnostic_only: true, notice: NOTICE, summary, tasks, problems: sorted(problems) }
    }

    /// Returns whether the result has a gap that `on` treats as a failure.
    pub fn fails(&self, on: FailOn) -> bool {
        let edges = self.tasks.iter().flat_map(|task| &task.edges);
        on.is_met(edges.map(|edge| edge.reason_code), &self.problems)
    }
}

impl Reconciliation {
    pub(super) fn new(reports: Vec<ReportRow>, problems: &[Problem]) -> Self {
        let summary = Summary::of(reports.iter().map(|row| row.status));
        Self { diagnostic_only: true, notice: NOTICE, summary, reports, problems: sorted(problems) }
    }

    /// Returns whether the result has a gap that `on` treats as a failure.
    pub fn fails(&self, on: FailOn) -> bool {
        on.is_met(self.reports.iter().map(|row| row.reason_code), &self.problems)
    }
}

fn sorted(problems: &[Problem]) -> Vec<Problem> {
    let mut problems = problems.to_vec();
    problems.sort_unstable();
    problems
}

named_enum! {
    /// What makes a result count as a failure. A paged result fails if any page does.
    #[non_exhaustive]
    pub enum FailOn {
        /// Anything unproven fails: a missing edge, a conflict, unreadable evidence, a
        /// self-reported action, or a report that only cites its task.
        Missing = "missing",
        /// Only a conflict fails.
        Conflict = "conflict",
    }
}

impl FailOn {
    /// Returns whether an edge or report with this reason counts as a failure.
    pub fn rejects(self, reason: Reason) -> bool {
        let unproven = reason.status() == Status::Missing
            || matches!(reason, Reason::ActionSelfReported | Reason::ReportCitesTaskOnly);
        reason.status() == Status::Conflict || (self == Self::Missing && unproven)
    }

    fn is_met(self, mut reasons: impl Iterator<Item = Reason>, problems: &[Problem]) -> bool {
        (self == Self::Missing && !problems.is_empty()) || reasons.any(|it| self.rejects(it))
    }
}
