//! Every read of a ledger as a value, so that it can be answered locally or sent to a server.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Evidence;
use crate::gate::{ChangeKey, Work};
use crate::id::Id;
use crate::outcome::Outcome;
use crate::projection::{Consumer, Event};
use crate::request::{EraseTarget, Origin};
use crate::stage::Stage;
use crate::time::Timestamp;
use crate::view::{
    Briefing, Column, ErasurePlan, EventPage, GateRecords, ListedTask, OpenAttempt, SessionView,
    Skills, StatusView, TaskCard, TaskView, Trace,
};

/// No answer holds more items than this, whatever limit was asked for.
pub const PAGE_ITEMS_MAX: usize = 1_000;

/// The journal position and the time at which a reader sees the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moment {
    /// The `seq` of the last entry.
    pub head: u64,
    /// The time at which leases are judged.
    pub now: Timestamp,
}

/// A read of a ledger. Each variant is answered by the [`Answer`] variant of the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Query {
    /// Asks for the reader's journal position and time.
    Moment {},
    /// Asks what needs the owner, and what is under way.
    Status {},
    /// Asks for one task in full.
    Task {
        /// The task's id or number.
        id: String,
        /// An attempt, report, review or EVAL whose text is wanted even if older texts are left out.
        text_of: Option<Id>,
    },
    /// Asks for a page of task summaries.
    Tasks {
        /// The conditions that the returned items must meet.
        filter: TaskFilter,
        /// The greatest number of items to return.
        limit: usize,
    },
    /// Asks for a page of task summaries that are already serialised as JSON.
    ListedTasks {
        /// The conditions that the returned items must meet.
        filter: TaskFilter,
        /// The greatest number of items to return.
        limit: usize,
    },
    /// Asks for a page of the tasks in one stage.
    Column(ColumnFilter),
    /// Asks for the input of the diagnostic.
    Evidence {
        /// The tasks to cover. If the list is empty, a page of the tasks that match `filter` is
        /// covered.
        ids: Vec<String>,
        /// The conditions that the returned items must meet.
        filter: TaskFilter,
        /// Whether to include every report, as a reconciliation needs.
        all_reports: bool,
    },
    /// Asks for the `seq` after which the selected events begin.
    ActivityStart {
        /// The conditions that the returned items must meet.
        filter: ActivityFilter,
        /// The `seq` of the last entry to consider.
        through: u64,
    },
    /// Asks for a page of projected events.
    Activity {
        /// The conditions that the returned items must meet.
        filter: ActivityFilter,
        /// The `seq` of the last entry to consider.
        through: u64,
    },
    /// Asks for a page of projected events, newest first.
    OlderEvents(EventSearch),
    /// Asks for a page of sessions.
    Sessions {
        /// The last session of the previous page.
        after: Option<Id>,
        /// The greatest number of items to return.
        limit: usize,
    },
    /// Asks how often each skill was used.
    Skills {
        /// The task whose records to count, or `None` for the whole ledger.
        task: Option<String>,
    },
    /// Asks for the result of an earlier write.
    Submission {
        /// The idempotency key of that write.
        key: String,
    },
    /// Asks what the caller's session is working on, or could claim.
    Briefing(Box<Origin>),
    /// Asks about the open attempt at a task or, with no task given, that of the caller's session.
    OpenAttempt {
        /// The task's id or number.
        task_id: Option<String>,
        /// The caller.
        origin: Box<Origin>,
    },
    /// Asks which attempts and approvals may have a part in a change.
    Traces(TraceFilter),
    /// Asks what is recorded of some tasks, and of the checks on a set of files.
    GateRecords {
        /// The tasks' ids or numbers. Their own checks are looked up too.
        tasks: Vec<String>,
        /// The files, their base, and the project's checks.
        work: Box<Work>,
    },
    /// Asks what an erasure would remove.
    ErasurePlan(EraseTarget),
}

/// The result of the [`Query`] variant of the same name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The reader's journal position and time.
    Moment(Moment),
    /// What needs the owner, and what is under way.
    Status(StatusView),
    /// One task in full.
    Task(Box<TaskView>),
    /// A page of task summaries.
    Tasks(Vec<TaskCard>),
    /// A page of task summaries as JSON.
    ListedTasks(Vec<ListedTask>),
    /// A page of the tasks in one stage.
    Column(Column),
    /// The input of the diagnostic.
    Evidence(Box<Evidence>),
    /// The `seq` after which the selected events begin.
    ActivityStart(u64),
    /// A page of projected events.
    Activity(Vec<Event>),
    /// A page of projected events, newest first.
    OlderEvents(EventPage),
    /// A page of sessions.
    Sessions(Vec<SessionView>),
    /// How often each skill was used.
    Skills(Skills),
    /// The result of the write that used the idempotency key.
    Submission(Box<Outcome>),
    /// What the session is working on, or could claim.
    Briefing(Box<Briefing>),
    /// The attempt, if there is an open one.
    OpenAttempt(Option<Box<OpenAttempt>>),
    /// The attempts and approvals that were found.
    Traces(Vec<Trace>),
    /// The records of the tasks and checks.
    GateRecords(Box<GateRecords>),
    /// What the erasure would remove.
    ErasurePlan(ErasurePlan),
}

/// The conditions that select tasks. The default selects every task, oldest first.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskFilter {
    /// Selects the tasks in this stage.
    pub stage: Option<Stage>,
    /// Selects the tasks that are addressed to this role.
    pub to: Option<String>,
    /// Selects the tasks that have this label.
    pub label: Option<String>,
    /// Selects only ready tasks, in the order in which they would be claimed.
    pub ready: bool,
    /// Selects the tasks that have each of these words in their id, title, labels, link, branch or
    /// body. Letter case and accents are ignored. A number matches whole, or as the task's number.
    pub search: Option<String>,
    /// The last task of the previous page.
    pub after: Option<String>,
}

/// The conditions that select a page of the tasks in one stage.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnFilter {
    /// The stage to list.
    pub stage: Stage,
    /// Text to search for, as in [`TaskFilter::search`].
    pub search: Option<String>,
    /// Selects only the tasks whose diagnosis has a conflict.
    pub in_conflict: bool,
    /// The [`Column::next`] of the previous page.
    pub after: Option<String>,
    /// The greatest number of items to return.
    pub limit: usize,
}

/// The conditions that select events. The default selects the latest 100.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct ActivityFilter {
    /// Selects the events of this task.
    pub task_id: Option<String>,
    /// The kind of reader for which the events are projected.
    pub consumer: Consumer,
    /// Selects the events that follow this `seq`. `None` selects the latest events.
    pub after: Option<u64>,
    /// The greatest number of items to return.
    pub limit: usize,
}

impl Default for ActivityFilter {
    fn default() -> Self {
        Self { task_id: None, consumer: Consumer::ActivityApi, after: None, limit: 100 }
    }
}

/// The conditions of a search backwards through the events.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventSearch {
    /// Selects the events of this task.
    pub task_id: Option<String>,
    /// Selects the events of this agent.
    pub agent: Option<String>,
    /// Selects only the actions, runs and skills that failed.
    pub failed: bool,
    /// The [`EventPage::next`] of the previous page.
    pub before: Option<u64>,
    /// The kind of reader for which the events are projected.
    pub consumer: Consumer,
    /// The greatest number of items to return.
    pub limit: usize,
}

/// The keys by which to look for the records of a change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TraceFilter {
    /// Selects the open attempts on these branches, and the reports and approvals of these trees or
    /// of these paths.
    Current {
        /// The branches that the change is known by.
        branches: Vec<ChangeKey>,
        /// The trees of its commits.
        trees: Vec<ChangeKey>,
        /// The paths that it touches.
        paths: Option<ChangeKey>,
    },
    /// Selects a page of the ended attempts and the approvals on a branch, newest first.
    Ended {
        /// The branch.
        branch: ChangeKey,
        /// The [`Trace::seq`] of the last item of the previous page.
        before: Option<u64>,
        /// The greatest number of items to return.
        limit: usize,
    },
}
