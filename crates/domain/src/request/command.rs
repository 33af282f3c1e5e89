//! The writes that a ledger accepts.
//!
//! Field names are part of request digests, so renaming a field needs a new digest version.

use serde::{Deserialize, Serialize};

use super::arguments::*;
use crate::id::Id;
use crate::journal::Anchor;

/// A write to a ledger, with its arguments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Command {
    /// Creates a task in the inbox.
    CreateTask(TaskFields),
    /// Changes a task's fields, which makes a new revision.
    EditTask(EditTask),
    /// Starts an attempt at a task, and gives the session a lease on the task. The author of a
    /// report can claim its task back from review, until someone has reviewed it.
    ClaimTask(ClaimTask),
    /// Gives up a claimed task, so that another session can claim it.
    ReleaseTask(MoveTask),
    /// Withdraws a task.
    CancelTask(MoveTask),
    /// Archives a task that is done.
    ArchiveTask(MoveTask),
    /// Accepts a task's final report.
    AcceptTask(DecideTask),
    /// Rejects a task's final report.
    RejectTask(DecideTask),
    /// Answers the question in a `blocked` report, and puts the task back in the inbox.
    AnswerTask(AnswerTask),
    /// Adds a note to a task in any stage, and moves nothing.
    NoteTask(NoteTask),
    /// Puts an accepted or cancelled task back in the inbox. Its acceptance no longer counts.
    ReopenTask(MoveTask),
    /// Approves a commit that has no task, or that changed after its task was accepted.
    Approve(ApproveCommit),
    /// Opens a session for an agent.
    StartSession(StartSession),
    /// Ends the caller's session.
    EndSession {},
    /// Records that the session's host quit or its subagent stopped. The session keeps its lease,
    /// but another session can take the task over by claiming it by id.
    SuspendSession {},
    /// Makes a suspended session active again.
    ResumeSession {},
    /// Records something that an agent did.
    RecordAction(RecordAction),
    /// Records a use of a skill.
    RecordSkill(RecordSkill),
    /// Records that a command is about to run.
    StartRun(StartRun),
    /// Renews the lease of the attempt in which `run` started.
    KeepAlive {
        /// The event that recorded the start of the run.
        run: Id,
    },
    /// Records how a command ended.
    FinishRun(FinishRun),
    /// Records the files after a check.
    RecordRunFiles {
        /// The event that recorded the start of the check.
        run: Id,
        /// The id of their tree.
        tree: String,
        /// The paths that changed while the check ran.
        changed: Vec<String>,
    },
    /// Records a whole run of a check, which an agent's host ran and a hook saw.
    RecordCheck(RecordCheck),
    /// Records whether a run with no recorded end took effect.
    ResolveEffect(ResolveEffect),
    /// Files a progress report or a final report.
    Report(SubmitReport),
    /// Files a review of a report.
    Review(SubmitReview),
    /// Files an EVAL, which is an observation about a review or a task.
    Eval(SubmitEval),
    /// Reads a raw payload. This is a write because every such reading is recorded.
    ReadRaw(ReadRaw),
    /// Permanently removes text or raw payloads.
    Erase(Erase),
    /// Creates an access token.
    CreateToken(CreateToken),
    /// Revokes an access token.
    RevokeToken {
        /// The token's name.
        name: String,
    },
    /// Accepts that the journal's last entries are lost, so that writing can continue.
    AcceptLoss {
        /// The furthest position that the journal is known to have reached.
        mark: Anchor,
    },
}
