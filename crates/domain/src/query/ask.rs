//! Every read as a value, so that it can be answered here or sent to a server.

use serde::{Deserialize, Serialize};

use super::{
    ActivityFilter, Briefing, Column, ColumnFilter, ErasurePlan, ListedTask, SessionView, Skills,
    TaskCard, TaskFilter, TaskView,
};
use crate::Result;
use crate::diagnostic::Evidence;
use crate::id::Id;
use crate::outcome::Outcome;
use crate::projection::Event;
use crate::request::{EraseTarget, Origin, Request};
use crate::state::{State, Task};
use crate::time::Timestamp;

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
    TreeToSee(Box<Request>),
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
    TreeToSee(Option<String>),
    ErasurePlan(ErasurePlan),
}

pub fn answer(state: State<'_>, moment: Moment, query: Query) -> Result<Answer> {
    let Moment { head, now } = moment;
    Ok(match query {
        Query::Moment {} => Answer::Moment(moment),
        Query::Task { id, text_of } => Answer::Task(super::task(state, now, &id, text_of)?.into()),
        Query::Tasks { filter, limit } => {
            let card = |task| TaskCard::of(task, now);
            Answer::Tasks(super::tasks(state, now, &filter, limit.min(PAGE_ITEMS_MAX), card)?)
        }
        Query::ListedTasks { filter, limit } => Answer::ListedTasks(super::listed_tasks(
            state,
            now,
            &filter,
            limit.min(PAGE_ITEMS_MAX),
        )?),
        Query::Column(filter) => Answer::Column(super::column(state, now, &filter)?),
        Query::Evidence { ids, filter, all_reports } => {
            let tasks = match ids.as_slice() {
                [] => super::tasks(state, now, &filter, PAGE_ITEMS_MAX, |task| task)?,
                ids => named(state, ids)?,
            };
            Answer::Evidence(super::evidence(state, now, &tasks, all_reports)?.into())
        }
        Query::ActivityStart { filter, through } => {
            Answer::ActivityStart(filter.start(state, through.min(head))?)
        }
        Query::Activity { mut filter, through } => {
            filter.limit = filter.limit.min(PAGE_ITEMS_MAX);
            let mut events = super::activity(state, through.min(head), &filter)?;
            events.retain(|event| event.seq <= through);
            Answer::Activity(events)
        }
        Query::Sessions { after, limit } => {
            Answer::Sessions(super::sessions(state, after, limit.min(PAGE_ITEMS_MAX))?)
        }
        Query::Skills { task } => Answer::Skills(super::skills(state, task.as_deref())?),
        Query::Submission { key } => {
            Answer::Submission(Outcome::of_submission(state, &key)?.into())
        }
        Query::Briefing(mut origin) => {
            origin.canonicalize()?;
            Answer::Briefing(super::briefing(state, now, &origin)?.into())
        }
        Query::ErasurePlan(target) => {
            Answer::ErasurePlan(super::erasure_plan(state, moment, &target)?)
        }
        Query::TreeToSee(mut request) => {
            request.origin.canonicalize()?;
            Answer::TreeToSee(super::tree_to_see(state, &request)?)
        }
    })
}

fn named(state: State<'_>, ids: &[String]) -> Result<Vec<Task>> {
    let numbers = crate::limits::set("tasks", ids, |id| Ok(state.find_task(id)?.task_id.number))?;
    numbers.into_iter().map(|number| state.task(number)).collect()
}
