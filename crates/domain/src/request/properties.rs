//! The properties of each command. Both matches here are exhaustive, so a new command does not
//! compile until each of its properties has been chosen.

use super::arguments::*;
use super::command::Command;
use super::scope::Scope;

struct Properties {
    name: &'static str,
    scope: Option<Scope>,
    session: SessionUse,
    worktree: WorktreeUse,
    resend: Resend,
}

#[derive(PartialEq)]
enum SessionUse {
    /// The command needs no session, and any session may retry it with the same idempotency key.
    Unbound,
    /// The command needs no session, but a retry must come from the same session.
    Bound,
    /// The command needs a session, and any session may retry it with the same idempotency key.
    NeededUnbound,
    /// The command needs a session, and a retry must come from the same session.
    NeededBound,
}

/// What the entry point must find out about the working tree.
#[derive(PartialEq)]
enum WorktreeUse {
    Unused,
    Place,
    /// The place, and the files there.
    Reported,
    /// The files in the working tree of the task's holder.
    LeftBehind,
}

/// Whose working files a command records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FilesOf {
    /// Those of the session that reports.
    Reporter,
    /// Those that the task's holder leaves behind, which show whether it changed anything.
    Holder,
}

/// Whether sending the command twice without an idempotency key does harm.
#[derive(PartialEq)]
enum Resend {
    Harmless,
    Duplicates,
}

impl Command {
    #[rustfmt::skip]
    fn properties(&self) -> Properties {
        use {Resend::*, Scope::*, SessionUse::*, WorktreeUse::*};
        const LOCAL_ONLY: Option<Scope> = None;
        let (name, scope, session, worktree, resend) = match self {
            Self::CreateTask(_)         => ("task create",     Some(Write),    Unbound,       Unused,        Duplicates),
            Self::EditTask(_)           => ("task edit",       Some(Write),    Unbound,       Unused,        Duplicates),
            Self::ClaimTask(_)          => ("task claim",      Some(Write),    NeededBound,   Place,         Duplicates),
            Self::ReleaseTask(_)        => ("task release",    Some(Write),    Bound,         LeftBehind,    Duplicates),
            Self::CancelTask(_)         => ("task cancel",     Some(Write),    Bound,         LeftBehind,    Duplicates),
            Self::ArchiveTask(_)        => ("task archive",    Some(Write),    Bound,         Unused,        Duplicates),
            Self::AcceptTask(_)         => ("task accept",     Some(Write),    Bound,         Unused,        Duplicates),
            Self::RejectTask(_)         => ("task reject",     Some(Write),    Bound,         Unused,        Duplicates),
            Self::AnswerTask(_)         => ("task answer",     Some(Write),    Bound,         Unused,        Duplicates),
            Self::NoteTask(_)           => ("task note",       Some(Write),    Bound,         Unused,        Duplicates),
            Self::ReopenTask(_)         => ("task reopen",     Some(Operator), Bound,         Unused,        Duplicates),
            Self::Approve(_)            => ("approve",         Some(Write),    Bound,         Unused,        Duplicates),
            Self::StartSession(_)       => ("session start",   Some(Write),    Unbound,       Unused,        Duplicates),
            Self::EndSession {}         => ("session end",     Some(Write),    NeededBound,   LeftBehind,    Duplicates),
            Self::SuspendSession {}     => ("session suspend", Some(Write),    NeededBound,   Unused,        Harmless),
            Self::ResumeSession {}      => ("session resume",  Some(Write),    NeededBound,   Unused,        Harmless),
            Self::RecordAction(_)       => ("record action",   Some(Write),    NeededBound,   Place,         Duplicates),
            Self::RecordSkill(_)        => ("record skill",    Some(Write),    NeededBound,   Place,         Duplicates),
            Self::StartRun(StartRun { check_dir: Some(_), .. })
                                        => ("run",             Some(Write),    Unbound,       Place,         Duplicates),
            Self::StartRun(_)           => ("run",             Some(Write),    NeededUnbound, Place,         Duplicates),
            Self::KeepAlive { .. }      => ("run keep-alive",  Some(Write),    Bound,         Unused,        Harmless),
            Self::FinishRun(_)          => ("run finish",      Some(Write),    Bound,         Unused,        Harmless),
            Self::RecordRunFiles { .. } => ("run files",       Some(Write),    Bound,         Unused,        Harmless),
            Self::RecordCheck(_)        => ("record check",    Some(Write),    NeededBound,   Place,         Duplicates),
            Self::ResolveEffect(_)      => ("effect resolve",  Some(Write),    Bound,         Unused,        Duplicates),
            Self::Report(_)             => ("report",          Some(Write),    NeededBound,   Reported,      Duplicates),
            Self::Review(_)             => ("review",          Some(Write),    Bound,         Unused,        Duplicates),
            Self::Eval(_)               => ("eval",            Some(Write),    Bound,         Unused,        Duplicates),
            Self::ReadRaw(ReadRaw { target: RawTarget::Export, .. })
                                        => ("raw",             LOCAL_ONLY,     Bound,         Unused,        Duplicates),
            Self::ReadRaw(_)            => ("raw",             Some(Raw),      Bound,         Unused,        Duplicates),
            Self::Erase(_)              => ("erase",           Some(Operator), Bound,         Unused,        Duplicates),
            Self::CreateToken(_)        => ("token create",    LOCAL_ONLY,     Bound,         Unused,        Duplicates),
            Self::RevokeToken { .. }    => ("token revoke",    LOCAL_ONLY,     Bound,         Unused,        Duplicates),
            Self::AcceptLoss { .. }     => ("repair",          LOCAL_ONLY,     Bound,         Unused,        Duplicates),
        };
        Properties { name, scope, session, worktree, resend }
    }

    /// Returns the name that is stored with an idempotency key and is part of the request's digest.
    pub fn name(&self) -> &'static str {
        self.properties().name
    }

    /// Returns the scope that a token needs, or `None` if the command needs direct access to the
    /// store.
    pub fn scope(&self) -> Option<Scope> {
        self.properties().scope
    }

    /// Returns whether sending the command without a session is an invalid claim.
    pub fn needs_session(&self) -> bool {
        matches!(self.properties().session, SessionUse::NeededBound | SessionUse::NeededUnbound)
    }

    /// Returns whether the session is part of the request's digest. If so, two agents that use one
    /// idempotency key never share a result. If not, a restarted agent can retry in a new session.
    pub fn is_in_own_name(&self) -> bool {
        matches!(self.properties().session, SessionUse::Bound | SessionUse::NeededBound)
    }

    /// Returns whether the command uses [`Origin::place`](super::Origin::place).
    pub fn uses_place(&self) -> bool {
        matches!(self.properties().worktree, WorktreeUse::Place | WorktreeUse::Reported)
    }

    /// Returns whose files must be looked at to fill in [`Origin::work`](super::Origin::work). It is
    /// `None` for a run and an approval, whose callers have looked already.
    pub fn records_files_of(&self) -> Option<FilesOf> {
        match self.properties().worktree {
            WorktreeUse::Reported => Some(FilesOf::Reporter),
            WorktreeUse::LeftBehind => Some(FilesOf::Holder),
            WorktreeUse::Unused | WorktreeUse::Place => None,
        }
    }

    /// Returns whether sending the command twice is harmless even without an idempotency key.
    pub fn is_safe_to_repeat(&self) -> bool {
        self.properties().resend == Resend::Harmless
    }

    /// The task under which the command is recorded if its session claim is invalid.
    pub fn task_id(&self) -> Option<&str> {
        match self {
            Self::EditTask(EditTask { task_id, .. })
            | Self::ReleaseTask(MoveTask { task_id, .. })
            | Self::CancelTask(MoveTask { task_id, .. })
            | Self::ArchiveTask(MoveTask { task_id, .. })
            | Self::AcceptTask(DecideTask { task_id, .. })
            | Self::RejectTask(DecideTask { task_id, .. })
            | Self::AnswerTask(AnswerTask { task_id, .. })
            | Self::NoteTask(NoteTask { task_id, .. })
            | Self::ReopenTask(MoveTask { task_id, .. })
            | Self::Report(SubmitReport { task_id, .. }) => Some(task_id),
            Self::ClaimTask(ClaimTask { task_id, .. })
            | Self::StartRun(StartRun { claims: Claims { task_id, .. }, .. })
            | Self::RecordAction(RecordAction { claims: Claims { task_id, .. }, .. })
            | Self::RecordSkill(RecordSkill { claims: Claims { task_id, .. }, .. }) => {
                task_id.as_deref()
            }
            Self::CreateTask(_)
            | Self::Approve(_)
            | Self::StartSession(_)
            | Self::EndSession {}
            | Self::SuspendSession {}
            | Self::ResumeSession {}
            | Self::KeepAlive { .. }
            | Self::FinishRun(_)
            | Self::RecordRunFiles { .. }
            | Self::RecordCheck(_)
            | Self::ResolveEffect(_)
            | Self::Review(_)
            | Self::Eval(_)
            | Self::ReadRaw(_)
            | Self::Erase(_)
            | Self::CreateToken(_)
            | Self::RevokeToken { .. }
            | Self::AcceptLoss { .. } => None,
        }
    }
}
