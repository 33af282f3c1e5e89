//! The preview of an erasure.

use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::time::Timestamp;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ErasurePlan {
    /// The text, names, raw and request digest of one event. A run has two, and so has a report
    /// that was late and was then retried with success.
    Event { event_type: String, task_id: Option<TaskId>, events: Vec<Id> },
    /// Every title, body and check that a task has had. `events` gave them to it.
    Task { task_id: TaskId, events: Vec<Id> },
    /// The raw of the entries `from..=through`, which were recorded by `cutoff`.
    Raw { cutoff: Timestamp, from: u64, through: u64 },
}
