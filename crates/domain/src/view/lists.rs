//! Several tasks at once.

use serde::{Deserialize, Serialize};

use super::TaskCard;
use crate::check::Instruction;
use crate::id::{Id, TaskId};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedTask {
    pub number: u64,
    /// A [`TaskCard`] as JSON.
    #[serde(deserialize_with = "only_json")]
    pub card: String,
}

/// A card is printed as it is, so one from a server must be nothing else.
fn only_json<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<String, D::Error> {
    let text = String::deserialize(from)?;
    serde_json::from_str::<TaskCard>(&text).map(|_| text).map_err(serde::de::Error::custom)
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Oldest first in an open stage, newest first in a closed one.
    pub cards: Vec<TaskCard>,
    /// All tasks of the stage, counted no further than one past [`Self::COUNTED_MAX`].
    pub count: usize,
    /// The last task that was looked at, if the stage has more. A page can be short, or empty,
    /// and still have a next.
    pub next: Option<TaskId>,
}

impl Column {
    pub const COUNTED_MAX: usize = 1_000;
    /// One page looks at no more tasks than this.
    pub const EXAMINED_MAX: usize = 2_000;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Briefing {
    pub session_id: Option<Id>,
    /// The task that the session holds or, for a subagent that holds none, its parent's.
    pub held: Option<TaskCard>,
    pub checks: Vec<Instruction>,
    /// With no task, the first few that it could take.
    pub ready: Vec<TaskCard>,
}
