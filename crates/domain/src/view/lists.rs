//! Views of several tasks.

use serde::{Deserialize, Serialize};

use super::TaskCard;
use crate::check::Instruction;
use crate::id::{Id, TaskId};

/// A task summary that is already serialised, so that a long list can be printed without parsing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedTask {
    /// The task's number.
    pub number: u64,
    /// A [`TaskCard`] as JSON.
    #[serde(deserialize_with = "only_json")]
    pub card: String,
}

/// Checks that the text is a valid [`TaskCard`]. The text may come from a server, and is later
/// printed without escaping.
fn only_json<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<String, D::Error> {
    let text = String::deserialize(from)?;
    serde_json::from_str::<TaskCard>(&text).map(|_| text).map_err(serde::de::Error::custom)
}

/// A page of the tasks in one stage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The tasks, oldest first in an open stage and newest first in a closed stage.
    pub cards: Vec<TaskCard>,
    /// The number of tasks in the stage. Counting stops one past [`Self::COUNTED_MAX`].
    pub count: usize,
    /// The last task that was examined, if the stage has more. A short or empty page can still be
    /// followed by another.
    pub next: Option<TaskId>,
}

impl Column {
    /// The largest [`Self::count`] that is exact.
    pub const COUNTED_MAX: usize = 1_000;
    /// One page looks at no more tasks than this.
    pub const EXAMINED_MAX: usize = 2_000;
}

/// What a session is working on, or could claim.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Briefing {
    /// The id of the session.
    pub session_id: Option<Id>,
    /// The task that the session holds. A subagent that holds no task gets its parent's task.
    pub held: Option<TaskCard>,
    /// The checks of the held task, and how to run each.
    pub checks: Vec<Instruction>,
    /// The first few tasks that the session could claim, if it holds no task.
    pub ready: Vec<TaskCard>,
}
