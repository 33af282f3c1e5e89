//! The creation contract: one idempotency key makes one task, however often the request is retried
//! and wherever the process dies.
//!
//! Your storage keeps one [`Receipt`] for each idempotency key. To create a task, hold a lock on
//! the key and take these steps:
//!
//! 1. Digest the request with [`RequestDigest::of`].
//! 2. If the key has a receipt, call [`Receipt::check_retry`]. Otherwise choose the task's id, call
//!    [`Receipt::reserve`], and store the receipt durably.
//! 3. Carry out each [`CreationState::pending_step`], and store the receipt after each. The state
//!    goes from `reserved` through `task_created` to `committed`.
//!
//! A retry after a crash takes the same steps, and so finishes the task under the same id.
//!
//! - A key has 1 to 255 visible ASCII characters, and so no spaces.
//! - Task ids must be unique across keys. If you lock each key by itself, take ids from a sequence
//!   or make them at random.
//! - A retry is [`Disposition::Reused`] even when it finishes the work of a crashed request. A
//!   conflict is an error, with the code [`Code::SubmissionConflict`].
//! - To return a failure of your own storage, use [`Error::new`] with [`Code::StoreUnavailable`],
//!   and keep its cause with [`Error::caused_by`].
//!
//! ```
//! use std::collections::HashMap;
//!
//! use serde_json::json;
//! use tallybook_domain::creation::{CreationState, CreationStep, Disposition, Receipt};
//! use tallybook_domain::request::RequestDigest;
//! use tallybook_domain::{Code, Result, text};
//!
//! #[derive(Default)]
//! struct Tracker {
//!     receipts: HashMap<String, Receipt>,
//!     titles: HashMap<String, String>,
//! }
//!
//! impl Tracker {
//!     /// Finds or stores the key's receipt. Here `&mut self` serves as the lock.
//!     fn reserve(&mut self, key: &str, title: &str) -> Result<(Receipt, Disposition)> {
//!         let request = json!({"title": text::canonical(title)});
//!         let digest = RequestDigest::of("create", None, &request)?;
//!         if let Some(receipt) = self.receipts.get(key) {
//!             receipt.check_retry("create", &digest)?;
//!             return Ok((receipt.clone(), Disposition::Reused));
//!         }
//!         let task_id = format!("T-{}", self.receipts.len() + 1);
//!         let receipt = Receipt::reserve(key, "create", digest, &task_id)?;
//!         self.receipts.insert(key.into(), receipt.clone());
//!         Ok((receipt, Disposition::Created))
//!     }
//!
//!     fn create(&mut self, key: &str, title: &str) -> Result<(String, Disposition)> {
//!         let (mut receipt, disposition) = self.reserve(key, title)?;
//!         while let Some(step) = receipt.state.pending_step() {
//!             match step {
//!                 // A crash can repeat this step, so an existing task is left alone.
//!                 CreationStep::CreateTask => {
//!                     self.titles.entry(receipt.task_id.clone()).or_insert(title.into());
//!                 }
//!                 // Storing the receipt below is all that this tracker needs to commit.
//!                 CreationStep::Commit => {}
//!             }
//!             receipt.state = step.leads_to();
//!             self.receipts.insert(key.into(), receipt.clone());
//!         }
//!         Ok((receipt.task_id, disposition))
//!     }
//! }
//!
//! fn main() -> Result<()> {
//!     let mut tracker = Tracker::default();
//!     assert_eq!(tracker.create("login", "Fix login")?, ("T-1".into(), Disposition::Created));
//!     assert_eq!(tracker.create("login", "Fix login")?, ("T-1".into(), Disposition::Reused));
//!
//!     // A different request with the same key is a conflict, which names the fields that differ.
//!     let conflict = tracker.create("login", "Fix logout").unwrap_err();
//!     assert_eq!(conflict.code, Code::SubmissionConflict);
//!     assert_eq!(conflict.details["fields"], json!(["title"]));
//!
//!     // The process dies after reserving. The retry finishes the task under the reserved id.
//!     tracker.reserve("docs", "Write docs")?;
//!     assert_eq!(tracker.receipts["docs"].state, CreationState::Reserved);
//!     assert_eq!(tracker.create("docs", "Write docs")?.0, "T-2");
//!     assert_eq!(tracker.receipts["docs"].state, CreationState::Committed);
//!     assert_eq!(tracker.titles.len(), 2);
//!     Ok(())
//! }
//! ```

use serde::{Deserialize, Serialize};

use crate::limits::{KEY_CHARS_MAX, exceeded};
use crate::request::{Replay, RequestDigest};
use crate::{Code, Error, Result};

named_enum! {
    /// How a request relates to earlier requests with the same idempotency key.
    pub enum Disposition {
        /// The key was new, and the write happened.
        Created = "created",
        /// The key was already used for this same request, so the first result applies.
        Reused = "reused",
        /// The key was used for a different request.
        Conflict = "conflict",
    }
}

named_enum! {
    /// How far a creation has come. With transactions, all three states can be reached in one
    /// commit.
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
    /// Returns the state of a reserved creation, given which of its steps are known to be done.
    pub fn reached(task_created: bool, committed: bool) -> Self {
        match (task_created, committed) {
            (true, true) => Self::Committed,
            (true, false) => Self::TaskCreated,
            (false, _) => Self::Reserved,
        }
    }

    /// Returns the next step, or `None` once the creation is committed.
    pub fn pending_step(self) -> Option<CreationStep> {
        match self {
            Self::Reserved => Some(CreationStep::CreateTask),
            Self::TaskCreated => Some(CreationStep::Commit),
            Self::Committed => None,
        }
    }
}

impl CreationStep {
    /// Returns the state to store once this step is done.
    pub fn leads_to(self) -> CreationState {
        CreationState::reached(true, self == Self::Commit)
    }
}

/// The record that is stored for an idempotency key. It serialises, so it can be stored as JSON.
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
    /// Makes the receipt for the first request with an idempotency key. `command` must be the name
    /// that was passed to [`RequestDigest::of`]. Fails if [`check_key`] refuses the key.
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

    /// Builds the `submission_conflict` error. Its detail `fields` names the fields that differ,
    /// and never their values.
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
