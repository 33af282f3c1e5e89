//! Every read of a ledger as a value, so that it can be answered locally or sent to a server.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Evidence;
use crate::id::Id;
use crate::outcome::Outcome;
use crate::projection::{Consumer, Event};
use crate::request::{EraseTarget, Origin, Request};
use crate::stage::Stage;
use crate::time::Timestamp;
use crate::view::{
    Briefing, Column, ErasurePlan, ListedTask, SessionView, Skills, TaskCard, TaskView,
};

/// No answer holds more items than this, whatever limit was asked for.
pub const PAGE_ITEMS_MAX: usize = 1_000;

/// Where a ledger stands for a reader.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// The `seq` of the last entry.
    pub head: u64,
    /// The time at which leases are judged.
    pub now: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    Moment {},
    Task {
        id: String,
        /// An attempt, report, review or EVAL whose text is wanted even if older texts are left out.
        text_of: Option<Id>,
    },
    Tasks {
        filter: TaskFilter,
        limit: usize,
    },
    ListedTasks {
        filter: TaskFilter,
        limit: usize,
    },
    Column(ColumnFilter),
    /// For the named tasks or, with none, for a page of those that pass `filter`.
    Evidence {
        ids: Vec<String>,
        filter: TaskFilter,
        all_reports: bool,
    },
    /// The `seq` after which the selected events begin.
    ActivityStart {
        filter: ActivityFilter,
        through: u64,
    },
    Activity {
        filter: ActivityFilter,
        through: u64,
    },
    Sessions {
        after: Option<Id>,
        limit: usize,
    },
    Skills {
        task: Option<String>,
    },
    Submission {
        key: String,
    },
    Briefing(Box<Origin>),
    WorktreeToFingerprint(Box<Request>),
    ErasurePlan(EraseTarget),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Moment(Moment),
    Task(Box<TaskView>),
    Tasks(Vec<TaskCard>),
    ListedTasks(Vec<ListedTask>),
    Column(Column),
    Evidence(Box<Evidence>),
    ActivityStart(u64),
    Activity(Vec<Event>),
    Sessions(Vec<SessionView>),
    Skills(Skills),
    Submission(Box<Outcome>),
    Briefing(Box<Briefing>),
    WorktreeToFingerprint(Option<String>),
    ErasurePlan(ErasurePlan),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskFilter {
    pub stage: Option<Stage>,
    pub to: Option<String>,
    pub label: Option<String>,
    /// Only ready tasks, in the order in which they would be claimed. Otherwise oldest first.
    pub ready: bool,
    /// Found in the id, title, labels or body, in any letter case.
    pub search: Option<String>,
    /// The last task of the page before.
    pub after: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnFilter {
    pub stage: Stage,
    /// As in [`TaskFilter`].
    pub search: Option<String>,
    /// Only tasks whose diagnosis has a conflict.
    pub in_conflict: bool,
    /// [`Column::next`] of the page before.
    pub after: Option<String>,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct ActivityFilter {
    pub task_id: Option<String>,
    pub consumer: Consumer,
    /// The events that follow this `seq`. Without it, the latest.
    pub after: Option<u64>,
    pub limit: usize,
}

impl Default for ActivityFilter {
    fn default() -> Self {
        Self { task_id: None, consumer: Consumer::ActivityApi, after: None, limit: 100 }
    }
}
