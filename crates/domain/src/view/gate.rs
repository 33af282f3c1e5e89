//! What a ledger knows that the gate needs. Git adds the rest.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::files::{Change, Files};
use crate::gate::{Approval, CheckEvidence, CheckId, InvolvedTask, RequiredCheck, Work};
use crate::id::TaskId;

/// An attempt that has not ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenAttempt {
    /// The id of the task.
    pub task_id: TaskId,
    /// The task's own checks.
    pub checks: Vec<RequiredCheck>,
    /// The root of the working tree in which the task was claimed.
    pub claimed_in: Option<String>,
    /// The commit that was checked out there.
    pub claimed_at: Option<String>,
    /// The root of the working tree in which the attempt last ran a check.
    pub last_checked_in: Option<String>,
    /// For each check whose latest run in this attempt passed, the tree on which it did.
    pub passed_on: BTreeMap<CheckId, String>,
}

/// An attempt or an approval that may have a part in a change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace {
    /// Its position in the list in which it was found.
    pub seq: u64,
    /// The kind of key that led to it.
    pub found_by: FoundBy,
    /// The task of an attempt.
    pub task_id: Option<TaskId>,
    /// What became of it.
    pub state: TraceState,
    /// Whether the attempt has a final report.
    pub is_reported: bool,
    /// Whether the attempt went on to work on another branch than the one that led to it.
    pub moved_on: bool,
    /// The commit that was checked out when the task was claimed.
    pub claimed_at: Option<String>,
    /// The files that were reported, approved or left behind, if they were seen.
    pub work: Option<Work>,
}

named_enum! {
    /// The kind of key that led to a [`Trace`].
    pub enum FoundBy {
        /// It was made on the branch.
        Branch = "branch",
        /// It is about the tree of one of the commits.
        Tree = "tree",
        /// It is about a change to the same paths, which may be another change.
        Paths = "paths",
    }
}

/// What became of a [`Trace`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TraceState {
    /// The attempt is being worked on, or waits for its review.
    Open,
    /// The attempt was rejected, released, cancelled or superseded.
    Abandoned {
        /// Whether it recorded no action at all, and the task has been claimed again since.
        was_idle_and_replaced: bool,
        /// The change with which a later attempt finished the task.
        accepted_instead: Option<Change>,
    },
    /// The attempt was accepted, or the commit was approved. The approval is not yet compared with
    /// any commit, so it covers none.
    Approved(Approval),
}

/// What is recorded of some tasks, and of the checks on one set of files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateRecords {
    /// The tasks, in order of id.
    pub tasks: Vec<InvolvedTask>,
    /// The acceptance of each task that was accepted, with the change that it approved.
    pub acceptances: Vec<(Approval, Change)>,
    /// What is known of each check on the files.
    pub checks: BTreeMap<CheckId, CheckEvidence>,
    /// For each check with no run on the files, the other files on which it passed lately.
    pub passed_nearby: BTreeMap<CheckId, Vec<Files>>,
}
