//! The creation contract: one idempotency key makes one task, however often it is retried and
//! wherever the process dies.
//!
//! Your storage keeps one [`Receipt`] for each key. To create a task, under a lock on the key:
//!
//! 1. Digest the request with [`RequestDigest::of`].
//! 2. If the key has a receipt, call [`Receipt::check_retry`]. If it has none, choose the task's id,
//!    call [`Receipt::reserve`], and store the receipt durably.
//! 3. Carry out each [`CreationState::pending_step`], and store the receipt after each.
//!
//! A retry after a crash goes through the same steps, and so finishes the task under the same id.

use serde::{Deserialize, Serialize};

use crate::limits::{KEY_CHARS_MAX, exceeded};
use crate::request::{Replay, RequestDigest};
use crate::{Code, Error, Result};

named_enum! {
    /// What a request under an idempotency key turned out to be.
    pub enum Disposition {
        /// The key was new, and the write happened.
        Created = "created",
        /// The key was used for this same request, and nothing new was written.
        Reused = "reused",
        /// The key was used for a different request.
        Conflict = "conflict",
    }
}

named_enum! {
    /// How far a creation has come. On a database all three happen in one transaction.
    pub enum CreationState {
        /// The receipt is durable, which fixes the task's id and the request's digest.
        Reserved = "reserved",
        /// The task itself is in place.
        TaskCreated = "task_created",
        /// The creation is marked as complete.
        Committed = "committed",
    }
}

/// What remains to be done for a creation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CreationStep {
    /// Write the task under the receipt's id. A crash can make this step run twice, so it must
    /// accept a task that is already there.
    CreateTask,
    /// Mark the creation as complete.
    Commit,
}

impl CreationState {
    /// The state of a reserved creation, given which of its steps are known to be done.
    pub fn reached(task_created: bool, committed: bool) -> Self {
        match (task_created, committed) {
            (true, true) => Self::Committed,
            (true, false) => Self::TaskCreated,
            (false, _) => Self::Reserved,
        }
    }

    /// The next step, or `None` once the creation is committed.
    pub fn pending_step(self) -> Option<CreationStep> {
        match self {
            Self::Reserved => Some(CreationStep::CreateTask),
            Self::TaskCreated => Some(CreationStep::Commit),
            Self::Committed => None,
        }
    }
}

impl CreationStep {
    /// The state to store once this step is done.
    pub fn leads_to(self) -> CreationState {
        CreationState::reached(true, self == Self::Commit)
    }
}

/// What an idempotency key remembers. It serialises, so it can be stored as JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The idempotency key.
    pub key: String,
    /// The name of the command that first used the key.
    pub command: String,
    /// The digest of the first request. Set it to `None` when you erase that request's text, since
    /// a digest confirms a guess. Any retry of the same command then counts as the same request.
    pub digest: Option<RequestDigest>,
    /// The id of the task that the first request made or concerned. It is empty if there is none.
    pub task_id: String,
    /// How far the creation has come.
    pub state: CreationState,
}

impl Receipt {
    /// The receipt for a key's first request. It fails if [`check_key`] refuses the key.
    pub fn reserve(key: &str, command: &str, digest: RequestDigest, task_id: &str) -> Result<Self> {
        check_key(key)?;
        let (key, command, task_id) = (key.into(), command.into(), task_id.into());
        Ok(Self { key, command, digest: Some(digest), task_id, state: CreationState::Reserved })
    }

    /// Accepts a retry of the first request, and refuses any other with [`Self::conflict`].
    pub fn check_retry(&self, command: &str, retry: &RequestDigest) -> Result<()> {
        let replay = match &self.digest {
            Some(first) => first.replay(retry)?,
            None if command == self.command => Replay::Reused,
            None => Replay::Conflict { fields: vec!["command".into()] },
        };
        match replay {
            Replay::Reused => Ok(()),
            Replay::Conflict { fields } => Err(self.conflict(&fields)),
        }
    }

    /// The `submission_conflict` error. Its detail `fields` names what differs, and never the values.
    pub fn conflict(&self, fields: &[String]) -> Error {
        let Self { key, command, task_id, .. } = self;
        let task = if task_id.is_empty() { String::new() } else { format!(" ({task_id})") };
        let differs = fields.join(", ");
        let message =
            format!("key `{key}` was used for `{command}`{task}; this differs in: {differs}");
        Error::new(Code::SubmissionConflict, message)
            .detail("fields", fields)
            .answering("disposition", Disposition::Conflict)
            .answering("action_taken", false)
    }
}

/// Accepts an idempotency key of 1 to 255 visible ASCII characters.
pub fn check_key(key: &str) -> Result<()> {
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::invalid(
            "a key is one or more visible ASCII characters, with no spaces",
        ));
    }
    if key.len() > KEY_CHARS_MAX {
        return Err(exceeded("the key", KEY_CHARS_MAX, "characters"));
    }
    Ok(())
}
