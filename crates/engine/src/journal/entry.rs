//! What an entry says. This is the stored format: fields may be added, never renamed.

use serde::{Deserialize, Serialize};
use tallybook_domain::gate::{ChangeKey, Work};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::{Hash, Parts, Record};
use tallybook_domain::request::WorkOutcome;
use tallybook_domain::session::{Binding, BindingReason, EvidenceSource};
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Code, Error, Result};

use super::Fact;

/// The version that new entries get. Entries of every earlier version stay readable as they are.
pub const ENTRY_VERSION: u32 = 2;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub v: u32,
    pub seq: u64,
    pub id: Id,
    pub at: Timestamp,
    pub fact: Fact,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task_id: Option<TaskId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_key: Option<String>,
    /// The attempt that the entry belongs to, which need not be at `task_id`: a holder may, say,
    /// create another task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt_id: Option<Id>,
    /// The branch on which a claim, a run, a report or an edit of a file was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<ChangeKey>,
    /// The files that the entry is about, without any name. The whole is part of its erasable text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Box<Work>>,
    pub by: Actor,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submission: Option<Submission>,
    /// The digest of each salted part that was written beside the entry.
    #[serde(default, skip_serializing_if = "Parts::is_empty")]
    pub beside: Parts<Hash>,
}

/// Who wrote an entry, and how far that was checked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    pub caller: String,
    pub reason: BindingReason,
    pub source: EvidenceSource,
    /// Only ever a verified session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_id: Option<String>,
    /// What an invalid claim said, if that is shaped like an id. Format 1 kept any text here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_session_id: Option<String>,
}

impl Actor {
    pub(crate) fn is_operator(&self) -> bool {
        self.reason == BindingReason::OperatorCommand
    }

    pub fn is_invalid_claim(&self) -> bool {
        self.reason.binding() == Binding::InvalidClaim
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submission {
    pub key: String,
    pub command: String,
}

impl Entry {
    /// Fails with `format_unsupported` on an entry of a newer version, else with `store_damaged`.
    pub fn parse(record: &Record) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            v: u32,
        }
        let seq = record.seq;
        let parsed = serde_json::from_str::<Self>(&record.entry);
        let version = match &parsed {
            Ok(entry) => Some(entry.v),
            Err(_) => serde_json::from_str(&record.entry).ok().map(|it: Versioned| it.v),
        };
        if let Some(version) = version.filter(|&version| version > ENTRY_VERSION) {
            let message =
                format!("entry {seq} has version {version}; this program knows {ENTRY_VERSION}");
            return Err(Error::new(Code::FormatUnsupported, message));
        }
        let entry = parsed
            .ok()
            .filter(|entry| entry.v > 0 && entry.seq == seq && entry.id.time() == entry.at);
        entry.ok_or_else(|| Error::damaged(format_args!("entry {seq} cannot be read")))
    }

    /// The task of an entry whose fact is about one.
    pub(crate) fn task(&self) -> Result<TaskId> {
        self.task_id.ok_or_else(|| self.lacks("task"))
    }

    /// The branches on which the entry was made.
    pub(crate) fn branches(&self) -> Vec<ChangeKey> {
        let in_format_1 = match &self.fact {
            Fact::TaskClaimed { place, .. } | Fact::Reported { place, .. } if self.v == 1 => {
                place.as_ref().and_then(|place| place.branch.as_deref())
            }
            _ => None,
        };
        let of_commit = self.work.iter().flat_map(|work| work.branches.clone());
        match self.branch.clone().or(in_format_1.map(ChangeKey::of_branch)) {
            Some(branch) => vec![branch],
            None => of_commit.collect(),
        }
    }

    /// How a final report says that the work ended. Any other entry has no outcome.
    pub(crate) fn reported_outcome(&self) -> Option<WorkOutcome> {
        match self.fact {
            Fact::Reported { outcome, .. } => outcome,
            _ => None,
        }
    }

    /// The session of an entry whose fact needs one.
    pub(crate) fn session(&self) -> Result<Id> {
        self.by.session_id.ok_or_else(|| self.lacks("session"))
    }

    fn lacks(&self, what: &str) -> Error {
        Error::damaged(format_args!("entry {} has no {what}", self.seq))
    }
}
