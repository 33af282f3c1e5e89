//! Answering a query from one snapshot.

use tallybook_domain::Result;
use tallybook_domain::query::{Answer, Moment, PAGE_ITEMS_MAX, Query};

use crate::canonical::Canonicalize;
use crate::state::{State, TaskState};
use crate::{Config, outcome, query};

pub fn answer(state: State<'_>, config: &Config, moment: Moment, query: Query) -> Result<Answer> {
    let Moment { head, now } = moment;
    Ok(match query {
        Query::Moment {} => Answer::Moment(moment),
        Query::Status {} => Answer::Status(query::status(state, now)?),
        Query::Task { id, text_of } => Answer::Task(query::task(state, now, &id, text_of)?.into()),
        Query::Tasks { filter, limit } => {
            let tasks = query::tasks(state, now, &filter, limit.min(PAGE_ITEMS_MAX))?;
            Answer::Tasks(query::cards(state, now, tasks)?)
        }
        Query::ListedTasks { filter, limit } => Answer::ListedTasks(query::listed_tasks(
            state,
            now,
            &filter,
            limit.min(PAGE_ITEMS_MAX),
        )?),
        Query::Column(filter) => Answer::Column(query::column(state, now, &filter)?),
        Query::Evidence { ids, filter, all_reports } => {
            let tasks = match ids.as_slice() {
                [] => query::tasks(state, now, &filter, PAGE_ITEMS_MAX)?,
                ids => named(state, ids)?,
            };
            Answer::Evidence(query::evidence(state, now, &tasks, all_reports)?.into())
        }
        Query::ActivityStart { filter, through } => {
            Answer::ActivityStart(query::activity_start(state, through.min(head), &filter)?)
        }
        Query::Activity { mut filter, through } => {
            filter.limit = filter.limit.min(PAGE_ITEMS_MAX);
            let mut events = query::activity(state, through.min(head), &filter)?;
            events.retain(|event| event.seq <= through);
            Answer::Activity(events)
        }
        Query::OlderEvents(mut search) => {
            search.limit = search.limit.min(PAGE_ITEMS_MAX);
            Answer::OlderEvents(query::older_events(state, head, &search)?)
        }
        Query::Sessions { after, limit } => {
            Answer::Sessions(query::sessions(state, after, limit.min(PAGE_ITEMS_MAX))?)
        }
        Query::Skills { task } => Answer::Skills(query::skills(state, task.as_deref())?),
        Query::Submission { key } => {
            Answer::Submission(outcome::of_submission(state, config, &key)?.into())
        }
        Query::Briefing(mut origin) => {
            origin.canonicalize(state)?;
            Answer::Briefing(query::briefing(state, config, now, &origin)?.into())
        }
        Query::ErasurePlan(target) => {
            Answer::ErasurePlan(query::erasure_plan(state, moment, &target)?)
        }
        Query::OpenAttempt { task_id, mut origin } => {
            origin.canonicalize(state)?;
            Answer::OpenAttempt(
                query::open_attempt(state, task_id.as_deref(), &origin)?.map(Box::new),
            )
        }
        Query::Traces(filter) => Answer::Traces(query::traces(state, &filter)?),
        Query::GateRecords { tasks, work } => {
            crate::validate::work(&work)?;
            let tasks = named(state, &tasks)?;
            Answer::GateRecords(query::gate_records(state, now, &tasks, &work)?.into())
        }
    })
}

fn named(state: State<'_>, ids: &[String]) -> Result<Vec<TaskState>> {
    let numbers = crate::validate::set("tasks", ids, |id| Ok(state.find_task(id)?.task_id.number))?;
    numbers.into_iter().map(|number| state.task(number)).collect()
}
