//! The answer to a write.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::check::{Instruction, Standing};
use crate::creation::{CreationState, Disposition};
use crate::gate::{CheckStanding, GateFinding, Override};
use crate::id::{Id, TaskId};
use crate::journal::Hash;
use crate::session::{Binding, BindingReason, EvidenceSource};
use crate::stage::Stage;
use crate::time::Timestamp;
use crate::view::{AttemptView, Handover};

/// The answer to a write that succeeded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Outcome {
    /// Whether the write was new or a retry.
    pub disposition: Disposition,
    /// Whether this request wrote anything. It is false for a retry.
    pub action_taken: bool,
    /// The id of the event.
    pub event_id: Id,
    /// The task that the write concerned, if any.
    pub task_id: Option<TaskId>,
    /// The task's current stage. After a retry, it may be later than the stage in the first answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// The fields that depend on the command.
    #[serde(flatten)]
    pub detail: Detail,
}

/// The part of an [`Outcome`] that depends on the command.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Detail {
    /// A task was created.
    Creation {
        /// The path of the task's file, or `None` if the store keeps no task files.
        task_path: Option<String>,
        /// The request's idempotency key, if it had one.
        client_submission_id: Option<String>,
        /// The digest that is stored with the idempotency key.
        request_digest: Option<Hash>,
        /// How far the creation has come.
        state: CreationState,
        /// An older open task with the same title, which may be the same work.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        same_title_as: Option<TaskId>,
    },
    /// A task was claimed.
    Claim {
        /// The id of the session.
        session_id: Id,
        /// The id of the attempt.
        attempt_id: Id,
        /// The id of the lease.
        lease_id: Id,
        /// When the lease expires unless it is renewed.
        expires_at: Timestamp,
        /// The task's title.
        title: String,
        /// The task's revision, which each edit increases.
        revision: u32,
        /// The task's checks, and how to run each.
        checks: Vec<Instruction>,
        /// The attempts that were made at the task before this claim.
        earlier_attempts: Vec<AttemptView>,
        /// What others left for the new holder.
        #[serde(flatten)]
        handover: Box<Handover>,
    },
    /// A step in the run of a command was recorded.
    Run {
        /// The lifetime of the lease, if the run belongs to an attempt. Renew well within this
        /// time.
        lease_ttl_seconds: Option<u64>,
        /// Whether the run counts as a check, so that the files must be fingerprinted after it.
        #[serde(default)]
        is_check: bool,
        /// Whether the command is a check that does not count, because it ran outside the root of
        /// the working tree.
        misplaced_check: bool,
        /// The command's exit status. It is 0 for a run that was resolved as having happened.
        exit_code: Option<i64>,
    },
    /// An action or a use of a skill was recorded.
    Record {
        /// Whether the session was verified.
        session_binding: Binding,
        /// The reason for the verdict on the session.
        binding_reason: BindingReason,
        /// Who saw the event happen.
        evidence_source: EvidenceSource,
    },
    /// A task was edited.
    Edit {
        /// The task's revision, which each edit increases.
        revision: u32,
    },
    /// A session was started or changed state.
    Session {
        /// The id of the session.
        session_id: Id,
    },
    /// A report was filed.
    Report {
        /// The id of the report.
        report_id: Id,
        /// Whether each check's latest run in this attempt is linked to the report.
        checks: Vec<Standing>,
        /// How each check stands on the reported files.
        check_results: Vec<CheckStanding>,
        /// If the report says `done`, what would stop its acceptance.
        findings: Vec<GateFinding>,
    },
    /// A task was accepted, or a commit was approved.
    Approval {
        /// The commit that was approved, if all of the change was committed.
        commit: Option<String>,
        /// The tree that was approved, if the files were seen.
        tree: Option<String>,
        /// The findings that were overridden.
        overridden: Vec<Override>,
    },
    /// A review was filed.
    Review {
        /// The id of the review.
        review_id: Id,
    },
    /// An EVAL was filed.
    Eval {
        /// The id of the EVAL.
        eval_id: Id,
    },
    /// A note was added.
    Note {
        /// The id of the note.
        note_id: Id,
    },
    /// A raw payload was read. [`Outcome::event_id`] is the event that the payload belongs to.
    Raw {
        /// The event that records this reading.
        read_event_id: Id,
        /// The raw payload.
        raw: Value,
    },
    /// Data was erased.
    Erasure {
        /// The number of events whose text or raw payload was removed.
        erased: usize,
    },
    /// The command has no further result.
    None {},
}
