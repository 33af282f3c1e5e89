//! What a task's new holder is told of the work before its own.

use serde::{Deserialize, Serialize};

use super::task::Writing;
use crate::id::TaskId;
use crate::place::Place;

/// What others left for the session that claims a task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Handover {
    /// The latest report with any text that was filed before the claim, such as the progress of an
    /// agent that died.
    pub last_report: Option<Writing>,
    /// The latest notes and answers, oldest first.
    pub notes: Vec<Writing>,
    /// The tasks that this one comes after.
    pub builds_on: Vec<EarlierWork>,
}

/// Where the work of an accepted task lies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct EarlierWork {
    /// The id of the task.
    pub task_id: TaskId,
    /// The task's title.
    pub title: String,
    /// The working tree, branch and commit of its final report, if they are known.
    #[serde(flatten)]
    pub place: Option<Place>,
}
