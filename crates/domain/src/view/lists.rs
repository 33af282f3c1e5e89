//! Views of several tasks or events.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TaskCard;
use crate::check::Instruction;
use crate::id::{Id, TaskId};
use crate::projection::Event;
use crate::stage::Stage;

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
    /// The number of tasks in the stage.
    pub count: usize,
    /// The last task that was examined, if the stage has more. A short or empty page can still be
    /// followed by another.
    pub next: Option<TaskId>,
}

impl Column {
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

/// What needs the owner, and what is under way. All lists but `ready` are complete.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct StatusView {
    /// Questions, unproven reports, doubts, conflicts and stuck tasks, most pressing first.
    pub needs_you: Vec<TaskCard>,
    /// Reports of `done` against which nothing speaks.
    pub ready_to_accept: Vec<TaskCard>,
    /// The other tasks that an agent holds.
    pub in_progress: Vec<TaskCard>,
    /// The first tasks that can be claimed, in the order in which they are handed out.
    pub ready: Vec<TaskCard>,
    /// Whether more tasks are ready than `ready` holds.
    pub more_ready: bool,
    /// The number of tasks in each stage.
    pub counts: BTreeMap<Stage, u64>,
}

impl StatusView {
    /// [`Self::ready`] holds no more tasks than this.
    pub const READY_MAX: usize = 10;

    /// Whether the ledger has any task, open or closed.
    pub fn has_tasks(&self) -> bool {
        self.counts.values().any(|&count| count > 0)
    }
}

/// A page of a search through the events.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EventPage {
    /// The events, newest first.
    pub events: Vec<Event>,
    /// The `seq` of the last event that was examined, if there are older ones. A short or empty
    /// page can still be followed by another.
    pub next: Option<u64>,
}

impl EventPage {
    /// One page looks at no more events than this.
    pub const EXAMINED_MAX: usize = 10_000;
}
