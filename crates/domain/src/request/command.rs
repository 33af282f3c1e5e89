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
    Report(Report),
    Review(Review),
    Eval(Eval),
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

impl Command {
    pub fn name(&self) -> &'static str {
        match self {
            Self::CreateTask(_) => "task create",
            Self::EditTask(_) => "task edit",
            Self::ClaimTask(_) => "task claim",
            Self::ReleaseTask(_) => "task release",
            Self::CancelTask(_) => "task cancel",
            Self::ArchiveTask(_) => "task archive",
            Self::AcceptTask(_) => "task accept",
            Self::RejectTask(_) => "task reject",
            Self::StartSession(_) => "session start",
            Self::EndSession {} => "session end",
            Self::SuspendSession {} => "session suspend",
            Self::ResumeSession {} => "session resume",
            Self::ResolveEffect(_) => "effect resolve",
            Self::RecordAction(_) => "record action",
            Self::RecordSkill(_) => "record skill",
            Self::StartRun(_) => "run",
            Self::KeepAlive { .. } => "run keep-alive",
            Self::FinishRun(_) => "run finish",
            Self::RecordRunFiles { .. } => "run files",
            Self::Report(_) => "report",
            Self::Review(_) => "review",
            Self::Eval(_) => "eval",
            Self::ReadRaw(_) => "raw",
            Self::Erase(_) => "erase",
            Self::CreateToken(_) => "token create",
            Self::RevokeToken { .. } => "token revoke",
            Self::AcceptLoss { .. } => "repair",
        }
    }

    /// Whether the session is part of what is asked. Where it is not, a restarted agent can retry
    /// under a new session; where it is, two agents with one key never share a result.
    pub(crate) fn is_in_own_name(&self) -> bool {
        !matches!(
            self,
            Self::CreateTask(_) | Self::EditTask(_) | Self::StartSession(_) | Self::StartRun(_)
        )
    }

    /// Whether [`Origin::place`](super::Origin::place) plays a part, and so is worth finding out.
    pub fn uses_place(&self) -> bool {
        matches!(
            self,
            Self::ClaimTask(_)
                | Self::StartRun(_)
                | Self::Report(_)
                | Self::RecordAction(_)
                | Self::RecordSkill(_)
        )
    }

    /// Whether [`tree_to_see`](crate::query::tree_to_see) could name one, and so is worth asking.
    pub fn may_need_tree(&self) -> bool {
        matches!(self, Self::StartRun(_) | Self::Report(_))
    }

    /// Whether sending it twice does no harm even without a key.
    pub fn is_safe_to_repeat(&self) -> bool {
        matches!(
            self,
            Self::KeepAlive { .. }
                | Self::FinishRun(_)
                | Self::RecordRunFiles { .. }
                | Self::SuspendSession {}
                | Self::ResumeSession {}
        )
    }

    /// The task that the command names.
    pub(crate) fn task_id(&self) -> Option<&str> {
        match self {
            Self::EditTask(EditTask { task_id, .. })
            | Self::ReleaseTask(MoveTask { task_id, .. })
            | Self::CancelTask(MoveTask { task_id, .. })
            | Self::ArchiveTask(MoveTask { task_id, .. })
            | Self::AcceptTask(DecideTask { task_id, .. })
            | Self::RejectTask(DecideTask { task_id, .. })
            | Self::Report(Report { task_id, .. }) => Some(task_id),
            Self::ClaimTask(claim) => claim.task_id.as_deref(),
            Self::StartRun(run) => run.claims.task_id.as_deref(),
            _ => None,
        }
    }

    pub(crate) fn needs_session(&self) -> bool {
        matches!(
            self,
            Self::ClaimTask(_)
                | Self::EndSession {}
                | Self::SuspendSession {}
                | Self::ResumeSession {}
                | Self::RecordAction(_)
                | Self::RecordSkill(_)
                | Self::StartRun(_)
                | Self::Report(_)
        )
    }
}
