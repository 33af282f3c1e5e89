//! The answer to a write.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{Instruction, Standing};
use crate::creation::{CreationState, Disposition};
use crate::id::{Id, TaskId};
use crate::journal::Hash;
use crate::session::{Binding, BindingReason, EvidenceSource};
use crate::stage::Stage;
use crate::time::Timestamp;
use crate::view::AttemptView;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub disposition: Disposition,
    pub action_taken: bool,
    pub event_id: Id,
    pub task_id: Option<TaskId>,
    /// The task's stage now, which for a retry may be later than the first answer's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Detail {
    Creation {
        /// `None` on a store that keeps no task files.
        task_path: Option<String>,
        client_submission_id: Option<String>,
        request_digest: Option<Hash>,
        state: CreationState,
    },
    Claim {
        session_id: Id,
        attempt_id: Id,
        lease_id: Id,
        expires_at: Timestamp,
        title: String,
        revision: u32,
        checks: Vec<Instruction>,
        earlier_attempts: Vec<AttemptView>,
    },
    Run {
        /// Renew well within this, if the run belongs to an attempt.
        lease_ttl_seconds: Option<u64>,
        /// It counts as one of the task's checks, so the files must be seen again after it.
        #[serde(default)]
        is_check: bool,
        /// It is one of the task's checks, but does not count since it is not at the root.
        misplaced_check: bool,
        /// The status that it ended with; 0 if it was only said to have happened.
        exit_code: Option<i64>,
    },
    Record {
        session_binding: Binding,
        binding_reason: BindingReason,
        evidence_source: EvidenceSource,
    },
    Edit {
        revision: u32,
    },
    Session {
        session_id: Id,
    },
    Report {
        report_id: Id,
        /// How each check stands; for a progress report, how it would under `done`.
        checks: Vec<Standing>,
    },
    Review {
        review_id: Id,
    },
    Eval {
        eval_id: Id,
    },
    /// `event_id` is the event that was read, and `read_event_id` the record of reading it.
    Raw {
        read_event_id: Id,
        raw: Value,
    },
    Erasure {
        /// How many events had their text or raw removed.
        erased: usize,
    },
    None {},
}
