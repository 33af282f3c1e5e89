//! The writes, and what sets each apart.
//!
//! Field names enter request digests, so renaming one needs a new digest version.

use serde::{Deserialize, Serialize};

use super::arguments::*;
use crate::id::Id;
use crate::journal::Anchor;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Command {
    CreateTask(TaskFields),
    EditTask(EditTask),
    ClaimTask(ClaimTask),
    ReleaseTask(MoveTask),
    CancelTask(MoveTask),
    ArchiveTask(MoveTask),
    AcceptTask(DecideTask),
    RejectTask(DecideTask),
    StartSession(StartSession),
    EndSession {},
    /// The host quit, or the subagent stopped. The lease stays, but a claim by name takes it over.
    SuspendSession {},
    ResumeSession {},
    RecordAction(RecordAction),
    RecordSkill(RecordSkill),
    StartRun(StartRun),
    /// Renews the lease of the attempt in which `run` started.
    KeepAlive {
        run: Id,
    },
    FinishRun(FinishRun),
    /// Records the request's `tree` as the files after the check that started at `run`.
    RecordRunFiles {
        run: Id,
    },
    ResolveEffect(ResolveEffect),
    Report(SubmitReport),
    Review(SubmitReview),
    Eval(SubmitEval),
    ReadRaw(ReadRaw),
    Erase(Erase),
    CreateToken(CreateToken),
    RevokeToken {
        name: String,
    },
    /// Goes on from a journal that has lost its end; `mark` is how far it once reached.
    AcceptLoss {
        mark: Anchor,
    },
}
