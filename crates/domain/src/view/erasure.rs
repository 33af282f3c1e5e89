//! The preview of an erasure.

use serde::{Deserialize, Serialize};

use crate::id::{Id, TaskId};
use crate::time::Timestamp;

/// What an erasure would remove.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ErasurePlan {
    /// The text, names, raw payload and request digest of one event would be removed.
    Event {
        /// The event's type, such as `command.run`.
        event_type: String,
        /// The id of the task.
        task_id: Option<TaskId>,
        /// The affected events. Those of one run go together, as do the tries of one report.
        events: Vec<Id>,
    },
    /// Every title, body and check that a task has had would be removed.
    Task {
        /// The id of the task.
        task_id: TaskId,
        /// The events that created and edited the task.
        events: Vec<Id>,
    },
    /// The raw payloads of a range of entries would be removed.
    Raw {
        /// The time by which all of those entries were recorded.
        cutoff: Timestamp,
        /// The `seq` of the first entry in the range.
        from: u64,
        /// The `seq` of the last entry in the range.
        through: u64,
    },
}
