//! The output of the gate.

use serde::Serialize;

use super::envelopes::ReceiptUse;
use super::facts::Approval;
use super::finding::GateFinding;
use super::standing::CheckStanding;
use crate::files::ListedFile;
use crate::id::Id;
use crate::stage::Stage;

/// Whether a commit may be merged, and all that the answer rests on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GateVerdict {
    /// Whether the commit may be merged. It is true exactly if there are no `findings`.
    pub passed: bool,
    /// The commit that was judged, or `None` for files that are not committed.
    pub commit: Option<String>,
    /// The id of its tree.
    pub tree: String,
    /// The commit of the base, or `None` for a project's first commit.
    pub base: Option<String>,
    /// The name of the base, such as `origin/main` or `HEAD^`.
    pub base_name: Option<String>,
    /// The commit where the change begins.
    pub merge_base: Option<String>,
    /// How many files the change touches.
    pub changed_count: usize,
    /// The first [`Files::LISTED_MAX`](crate::files::Files::LISTED_MAX) of them.
    pub changed_files: Vec<ListedFile>,
    /// Each required check.
    pub checks: Vec<CheckStanding>,
    /// Each involved task.
    pub tasks: Vec<GatedTask>,
    /// An approval that covers the commit and is of the kind that the policy asks for: the latest
    /// person's, or else the latest agent's.
    pub approved_by: Option<Approver>,
    /// If the gate was given receipts, whose counted and which were ignored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipts: Option<ReceiptUse>,
    /// The reasons to refuse.
    pub findings: Vec<GateFinding>,
    /// The findings that a person chose to let pass.
    pub overridden: Vec<Overridden>,
}

/// An involved task, as a verdict shows it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GatedTask {
    /// The id of the task.
    pub task_id: String,
    /// The task's title.
    pub title: String,
    /// The task's stage.
    pub stage: Stage,
    /// Where it stands, in one sentence. It is only the stage's name if no more is known.
    pub sentence: String,
    /// The agent of its latest attempt.
    pub agent_id: Option<String>,
    /// Who accepted it, if that is known.
    pub accepted_by: Option<Approver>,
}

/// Who gave an approval.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Approver {
    /// The agent, or `None` for a person.
    pub agent_id: Option<String>,
    /// The event that recorded the approval.
    pub event_id: Option<Id>,
}

impl From<&Approval> for Approver {
    fn from(approval: &Approval) -> Self {
        Self { agent_id: approval.agent_id.clone(), event_id: approval.event_id }
    }
}

/// A finding that no longer stops the commit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overridden {
    /// The finding.
    #[serde(flatten)]
    pub finding: GateFinding,
    /// The reason that the person gave, or `None` once it has been erased.
    pub reason: Option<String>,
    /// The event that recorded the override.
    pub event_id: Option<Id>,
}

impl std::fmt::Display for Approver {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.agent_id.as_deref().unwrap_or("a person"))
    }
}
