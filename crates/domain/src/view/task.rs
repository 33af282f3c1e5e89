//! One task, at a glance and in full.

use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::place::Place;
use crate::request::{Priority, Verdict, WorkOutcome};
use crate::stage::Stage;
use crate::time::Timestamp;

/// A task at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskCard {
    pub task_id: TaskId,
    pub title: String,
    pub stage: Stage,
    pub priority: Priority,
    pub revision: u32,
    pub from: Option<String>,
    pub to: Option<String>,
    pub thread_key: Option<String>,
    pub labels: Vec<String>,
    pub ready: bool,
    pub blocked_by: Vec<TaskId>,
    /// The agent that holds it, even if its lease has lapsed.
    pub holder: Option<String>,
    pub session_id: Option<Id>,
    pub expires_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskView {
    #[serde(flatten)]
    pub card: TaskCard,
    pub body: Option<String>,
    /// The entry that created it.
    pub event_id: Id,
    pub parent: Option<TaskId>,
    pub after: Vec<TaskId>,
    pub refs: Vec<TaskId>,
    pub checks: Vec<String>,
    pub current_attempt_id: Option<Id>,
    pub current_final_report_id: Option<Id>,
    /// Each list is oldest first.
    pub attempts: Vec<AttemptView>,
    pub reports: Vec<Writing>,
    pub reviews: Vec<Writing>,
    pub evals: Vec<Writing>,
    /// Older items were left out of these lists, or only their text was. `activity` has every item,
    /// and an export has every text.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttemptView {
    pub attempt_id: Id,
    pub session_id: Id,
    pub agent_id: String,
    pub lease_id: Id,
    pub revision: u32,
    pub started_at: Timestamp,
    #[serde(flatten)]
    pub place: Option<Place>,
    pub observed_actions: u64,
    pub self_reported_actions: u64,
    pub unfinished_runs: u64,
    pub report_id: Option<Id>,
    /// `None` while it is open.
    pub ended: Option<AttemptEnd>,
    /// What was said when it was rejected, released or cancelled.
    pub reason: Option<String>,
}

named_enum! {
    pub enum AttemptEnd {
        Reported = "reported",
        Accepted = "accepted",
        Rejected = "rejected",
        /// Its holder gave it up, or ended its session.
        Released = "released",
        /// Another session claimed the task, or an operator released it.
        Superseded = "superseded",
        /// Its holder claimed again after an edit.
        Revised = "revised",
        Cancelled = "cancelled",
    }
}

/// A report, review or EVAL.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writing {
    #[serde(flatten)]
    pub kind: WritingKind,
    pub at: Timestamp,
    pub session_id: Option<Id>,
    /// `None` for an operator.
    pub agent_id: Option<String>,
    pub body: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum WritingKind {
    Report {
        report_id: Id,
        attempt_id: Option<Id>,
        /// `None` for a progress report.
        outcome: Option<WorkOutcome>,
        late: bool,
        #[serde(flatten)]
        place: Option<Place>,
    },
    Review {
        review_id: Id,
        report_id: Id,
        verdict: Verdict,
        skills: Vec<String>,
    },
    Eval {
        eval_id: Id,
        review_id: Option<Id>,
    },
}
