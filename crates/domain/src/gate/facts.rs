//! The input of the gate.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::envelopes::ReceiptUse;
use super::finding::Override;
use super::policy::CheckId;
use super::range::Base;
use super::requirements::RequiredCheck;
use super::runs::CheckEvidence;
use crate::GateScope;
use crate::diagnostic::Reason;
use crate::files::ChangedFile;
use crate::id::Id;
use crate::stage::Stage;

/// What is known of one commit, or of working files. The default knows nothing, and never passes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateFacts {
    /// What the caller asked about. The next steps of the findings repeat it.
    pub scope: GateScope,
    /// The commit, or `None` for files that are not committed.
    pub commit: Option<String>,
    /// The id of its tree.
    pub tree: String,
    /// What it is to be merged into, if that is known.
    pub base: Option<Base>,
    /// The commit where the change begins.
    pub merge_base: Option<String>,
    /// The files that the change touches. They are shown, and with no baseline they tell whether
    /// tests were deleted.
    pub changed: Vec<ChangedFile>,
    /// The protected paths among them, from [`protected_paths`](super::protected_paths).
    pub protected: Vec<String>,
    /// What is known of each check on this tree. A check with no entry never ran.
    pub checks: BTreeMap<CheckId, CheckEvidence>,
    /// The tasks that are involved.
    pub tasks: Vec<InvolvedTask>,
    /// The approvals on this branch or of this change that are not yet part of the base.
    pub approvals: Vec<Approval>,
    /// Why running a check here would not prove this commit, if it would not.
    pub obstacle: Option<Obstacle>,
    /// If the gate was given receipts, what became of them. See [`pool_receipts`](super::pool_receipts).
    pub receipts: Option<ReceiptUse>,
}

/// How the working files differ from the commit that is judged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    /// The commit is checked out, with uncommitted changes.
    Uncommitted {
        /// The tree of the working files.
        tree: String,
        /// The paths that differ from the commit.
        paths: Vec<String>,
    },
    /// Another commit is checked out.
    NotCheckedOut,
    /// The commit is checked out, in a sparse checkout.
    Sparse {
        /// The paths that are left out.
        absent: Vec<String>,
    },
}

/// A task that has a part in the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct InvolvedTask {
    /// The id of the task.
    pub task_id: String,
    /// The event that created it, which tells it from a task of another ledger with the same id.
    pub event_id: Option<Id>,
    /// The task's title.
    pub title: String,
    /// The task's stage.
    pub stage: Stage,
    /// Where it stands, as [`TaskProgress::describe`](crate::status::TaskProgress::describe) says it. It is
    /// empty if that is not known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub sentence: String,
    /// The agent of its latest attempt.
    pub agent_id: Option<String>,
    /// Whether its current final report says `done`.
    pub is_reported_done: bool,
    /// The reasons of the conflicts in its diagnosis.
    pub conflicts: Vec<Reason>,
    /// Its own checks.
    pub checks: Vec<RequiredCheck>,
}

/// An approval of one change: the acceptance of a task, or an approval of a commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    /// A number that is higher for a later approval.
    pub order: u64,
    /// The event that recorded it, if it is in a ledger.
    pub event_id: Option<Id>,
    /// The task that it accepted, if any.
    pub task_id: Option<String>,
    /// The agent that gave it, or `None` if a person did.
    pub agent_id: Option<String>,
    /// The tree that was approved.
    pub tree: String,
    /// Whether the approved change, applied to the commit's merge base, gives the commit's tree.
    pub covers: bool,
    /// If it does not, the paths that differ, as far as they are known.
    pub departures: Vec<String>,
    /// Whether it accepted a task whose work is neither in the commit nor in the base, and nobody
    /// has approved the commit since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_left_out: bool,
    /// The findings that it overrode.
    pub overrides: Vec<Override>,
    /// The person's reason for overriding them.
    pub despite: Option<String>,
    /// The checks of the base that the change drops, and that the person agreed to give up.
    pub retired: Vec<CheckId>,
}

impl Approval {
    pub(super) fn is_by_person(&self) -> bool {
        self.agent_id.is_none()
    }
}
