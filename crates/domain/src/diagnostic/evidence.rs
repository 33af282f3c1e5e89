//! The input of the diagnostic.

use serde::{Deserialize, Serialize};

use super::records::{
    Action, Attempt, Check, Eval, Execution, Lease, Pin, Problem, Report, Review, Task, Witness,
    is_default,
};

/// Everything a source knows, as flat lists of records in any order.
///
/// The default describes a source that keeps every kind of record. In JSON, empty fields are left
/// out and unknown ones are refused, so that a typo cannot turn into a verdict.
///
/// ```
/// use tallybook_domain::diagnostic::Evidence;
///
/// let evidence: Evidence = serde_json::from_str(r#"{
///     "tasks": [{"task_id": "T-1", "stage": "active"}],
///     "attempts": [{"attempt_id": "A-1", "task_id": "T-1", "session_id": "S-1"}]
/// }"#)?;
/// assert_eq!(evidence.eval_roles, ["PM"]);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evidence {
    /// The kinds of record that the source never keeps. Do not list a kind that merely could not be
    /// read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_recorded: Vec<RecordKind>,
    /// How the source marks a task's current report.
    #[serde(skip_serializing_if = "is_default")]
    pub current_report: CurrentReport,
    /// The places, besides the report itself, that are expected to state each report's task.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub report_witnesses: Vec<Witness>,
    /// A finished task addressed to one of these roles needs an EVAL. By default `PM`.
    #[serde(skip_serializing_if = "are_default_eval_roles")]
    pub eval_roles: Vec<String>,
    /// The tasks to diagnose.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<Task>,
    /// The attempts at those tasks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// The leases of those attempts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leases: Vec<Lease>,
    /// The signs that sessions ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub executions: Vec<Execution>,
    /// What verified sessions did.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<Action>,
    /// The progress reports and final reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<Report>,
    /// The tasks' checks, each with its latest run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// The digests that reports had when they were relied on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
    /// The reviews of reports.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reviews: Vec<Review>,
    /// The observations about reviews, reports and tasks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evals: Vec<Eval>,
    /// The parts of the evidence that could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
}

named_enum! {
    /// A kind of record that a source may have no notion of.
    #[non_exhaustive]
    pub enum RecordKind {
        /// [`Attempt`] records.
        Attempts = "attempts",
        /// [`Lease`] records.
        Leases = "leases",
        /// [`Execution`] records.
        Executions = "executions",
        /// [`Action`] records.
        Actions = "actions",
        /// [`Review`] records that name a report. If the source has any after all, they are still
        /// linked.
        Reviews = "reviews",
        /// [`Eval`] records.
        Evals = "evals",
    }
}

named_enum! {
    /// How a source says which of a task's reports is the current one.
    #[derive(Default)]
    pub enum CurrentReport {
        /// The task names its current report in `current_final_report_id`.
        #[default]
        Anchored = "anchored",
        /// The current report is the current attempt's final report that no other report replaces.
        Unreplaced = "unreplaced",
        /// The source marks no report, so the best connected report represents the task.
        Unmarked = "unmarked",
    }
}

const DEFAULT_EVAL_ROLES: [&str; 1] = ["PM"];

fn are_default_eval_roles(roles: &[String]) -> bool {
    roles == DEFAULT_EVAL_ROLES
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            not_recorded: Vec::new(),
            current_report: CurrentReport::default(),
            report_witnesses: Vec::new(),
            eval_roles: DEFAULT_EVAL_ROLES.map(String::from).into(),
            tasks: Vec::new(),
            attempts: Vec::new(),
            leases: Vec::new(),
            executions: Vec::new(),
            actions: Vec::new(),
            reports: Vec::new(),
            checks: Vec::new(),
            pins: Vec::new(),
            reviews: Vec::new(),
            evals: Vec::new(),
            problems: Vec::new(),
        }
    }
}

impl Evidence {
    /// Adds another page of the same source. The page's settings replace the present ones, so pages
    /// can be gathered into `Evidence::default()`.
    pub fn append(&mut self, part: Evidence) {
        self.not_recorded = part.not_recorded;
        self.current_report = part.current_report;
        self.report_witnesses = part.report_witnesses;
        self.eval_roles = part.eval_roles;
        self.tasks.extend(part.tasks);
        self.attempts.extend(part.attempts);
        self.leases.extend(part.leases);
        self.executions.extend(part.executions);
        self.actions.extend(part.actions);
        self.reports.extend(part.reports);
        self.checks.extend(part.checks);
        self.pins.extend(part.pins);
        self.reviews.extend(part.reviews);
        self.evals.extend(part.evals);
        self.problems.extend(part.problems);
    }

    /// Whether the source keeps this kind of record.
    pub fn keeps(&self, kind: RecordKind) -> bool {
        !self.not_recorded.contains(&kind)
    }
}
