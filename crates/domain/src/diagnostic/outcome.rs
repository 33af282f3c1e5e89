//! What the diagnostic answers. These types serialise to the public JSON.

use std::fmt;

use serde::Serialize;

use super::reason::{Reason, Status};
use super::records::Problem;
use crate::stage::Stage;

/// Carried by every rendering.
pub const NOTICE: &str = "This describes evidence relationships only. \
                          It does not say that the work was delivered or is right.";

/// For each task, which records are connected.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    diagnostic_only: bool,
    notice: &'static str,
    /// Counts edges.
    pub summary: Summary,
    pub tasks: Vec<TaskDiagnosis>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TaskDiagnosis {
    pub task_id: String,
    pub stage: Stage,
    pub current_final_report_id: Option<String>,
    pub summary: Summary,
    /// In the order of [`EdgeKind::ALL`]: seven, then one for each check, by its command.
    pub edges: Vec<Edge>,
}

named_enum! {
    /// A link in the chain from a task to its EVAL, or from its report to a check.
    pub enum EdgeKind {
        TaskToAttempt = "task_to_attempt",
        AttemptToLease = "attempt_to_lease",
        AttemptToExecution = "attempt_to_execution",
        ExecutionToAction = "execution_to_action",
        ReportToTask = "report_to_task",
        ReportToReview = "report_to_review",
        EvalToReview = "eval_to_review",
        ReportToCheck = "report_to_check",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Edge {
    pub edge: EdgeKind,
    /// The command, on a `report_to_check` edge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    pub status: Status,
    pub reason_code: Reason,
    /// How that command's latest run in the current attempt ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    pub sources: Vec<Source>,
}

impl Edge {
    pub(super) fn new(edge: EdgeKind, Finding { reason, sources }: Finding) -> Self {
        let status = reason.status();
        Self { edge, check: None, status, reason_code: reason, exit_code: None, sources }
    }
}

/// For each report, which task owns it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Reconciliation {
    diagnostic_only: bool,
    notice: &'static str,
    /// Counts reports.
    pub summary: Summary,
    pub reports: Vec<ReportRow>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportRow {
    pub report_id: String,
    pub path: Option<String>,
    pub status: Status,
    pub reason_code: Reason,
    /// Present only when linked.
    pub task_id: Option<String>,
    pub sources: Vec<Source>,
}

/// A fact that a verdict rests on: the record at `location` gives `value` for `key`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Source {
    /// An event id or a file. Empty if the evidence did not say.
    pub location: String,
    pub key: String,
    /// `None` where the point is that the key is absent.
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
pub struct Summary {
    pub linked: u64,
    pub missing: u64,
    pub conflict: u64,
    pub not_applicable: u64,
    pub observer_only: u64,
}

impl Summary {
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
        /// Anything unproven: a missing edge, a conflict, a problem, or an action or a report's
        /// owner that is merely observed.
        Missing = "missing",
        Conflict = "conflict",
    }
}

impl FailOn {
    pub fn rejects(self, reason: Reason) -> bool {
        let unproven = reason.status() == Status::Missing
            || matches!(reason, Reason::ActionSelfReported | Reason::ReportCitesTaskOnly);
        reason.status() == Status::Conflict || (self == Self::Missing && unproven)
    }

    fn is_met(self, mut reasons: impl Iterator<Item = Reason>, problems: &[Problem]) -> bool {
        (self == Self::Missing && !problems.is_empty()) || reasons.any(|it| self.rejects(it))
    }
}
