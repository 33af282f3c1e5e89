//! Creating and editing tasks.

use std::collections::BTreeSet;

use tallybook_domain::id::TaskId;
use tallybook_domain::request::{EditTask, OptionalField, TaskFields};
use tallybook_domain::stage::Stage;
use tallybook_domain::{Code, Error, Result};

use super::context::{DecisionContext, Draft};
use super::require_stage;
use crate::journal::{Fact, TaskSpec, Text};
use crate::state::State;

pub fn create(context: &DecisionContext<'_>, fields: TaskFields) -> Result<Draft> {
    let task_id =
        TaskId { number: context.state.last_task_number()? + 1, date: context.at.date_digits() };
    let discovered_from = context.actor.served_task.as_ref().map(|task| task.task_id);
    let mut spec = TaskSpec { discovered_from, ..TaskSpec::default() };
    let text = set(&mut spec, fields)?;
    let thread_key = spec.thread.clone();
    Ok(Draft { task_id: Some(task_id), thread_key, text, ..context.draft(Fact::TaskCreated(spec)) })
}

pub fn edit(context: &DecisionContext<'_>, edit: EditTask) -> Result<Draft> {
    let mut task = context.state.find_task(&edit.task_id)?;
    let id = task.task_id;
    require_stage(&task, "edited", &[Stage::Inbox, Stage::Active])?;
    if edit.revision != task.revision {
        let message = format!("{id} is at revision {}, not {}", task.revision, edit.revision);
        return Err(Error::new(Code::StaleRevision, message).detail("revision", task.revision));
    }
    let (relinked, reparented) = (!edit.set.after.is_empty(), edit.set.parent.is_some());
    let new_checks = !edit.set.checks.is_empty() || edit.clear.contains(&OptionalField::Checks);
    if new_checks && !task.checks.iter().all(|check| edit.set.checks.contains(check)) {
        context.actor.require_operator("drop or change a task's checks")?;
    }
    edit.clear.iter().for_each(|&field| clear(&mut task.spec, field));
    let text = set(&mut task.spec, edit.set)?;
    if relinked && reaches(context.state, &task.spec, id, |spec| &spec.after)? {
        return Err(cycle(format!("{id} would come after itself")));
    }
    if reparented && reaches(context.state, &task.spec, id, |spec| spec.parent.as_slice())? {
        return Err(cycle(format!("{id} would be its own ancestor")));
    }
    let fact = Fact::TaskEdited {
        revision: task.revision.saturating_add(1),
        spec: task.spec.clone(),
        new_title: text.title.is_some(),
        new_body: text.body.is_some() || edit.clear.contains(&OptionalField::Body),
        new_checks,
        new_link: text.link.is_some() || edit.clear.contains(&OptionalField::Link),
    };
    Ok(Draft { text, ..context.draft(fact).about(&task) })
}

/// Puts the given fields into `spec`, and returns the free text among them.
fn set(spec: &mut TaskSpec, fields: TaskFields) -> Result<Text> {
    fn replace_list<T>(list: &mut Vec<T>, given: Vec<T>) {
        if !given.is_empty() {
            *list = given;
        }
    }
    let ids = |ids: Vec<String>| ids.iter().map(|id| id.parse()).collect::<Result<Vec<TaskId>>>();
    spec.priority = fields.priority.unwrap_or(spec.priority);
    spec.from = fields.from.or(spec.from.take());
    spec.to = fields.to.or(spec.to.take());
    spec.thread = fields.thread.or(spec.thread.take());
    spec.parent = fields.parent.map(|id| id.parse()).transpose()?.or(spec.parent);
    replace_list(&mut spec.after, ids(fields.after)?);
    replace_list(&mut spec.refs, ids(fields.refs)?);
    replace_list(&mut spec.labels, fields.labels);
    if !fields.checks.is_empty() {
        spec.checks = fields.checks.len();
    }
    let TaskFields { title, body, checks, link, .. } = fields;
    Ok(Text { title, body, checks, link, ..Text::default() })
}

fn clear(spec: &mut TaskSpec, field: OptionalField) {
    match field {
        OptionalField::Body | OptionalField::Link => {}
        OptionalField::From => spec.from = None,
        OptionalField::To => spec.to = None,
        OptionalField::Thread => spec.thread = None,
        OptionalField::Parent => spec.parent = None,
        OptionalField::After => spec.after.clear(),
        OptionalField::Refs => spec.refs.clear(),
        OptionalField::Labels => spec.labels.clear(),
        OptionalField::Checks => spec.checks = 0,
    }
}

/// Whether following `links` from `start` ever arrives at `goal`.
fn reaches(
    state: State<'_>,
    start: &TaskSpec,
    goal: TaskId,
    links: impl Fn(&TaskSpec) -> &[TaskId],
) -> Result<bool> {
    let (mut pending, mut seen) = (links(start).to_vec(), BTreeSet::new());
    while let Some(id) = pending.pop() {
        if id == goal {
            return Ok(true);
        }
        if seen.insert(id) {
            pending.extend(links(&state.task(id.number)?.spec));
        }
    }
    Ok(false)
}

fn cycle(message: String) -> Error {
    Error::invalid(message).hint("Remove one of the links between those tasks first.")
}
