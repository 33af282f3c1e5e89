//! Definitions and dependencies.

use tallybook_domain::id::TaskId;
use tallybook_domain::limits::LIST_ITEMS_MAX;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;
use tallybook_domain::{Error, Result};

use crate::journal::{ERASED, Entry, TaskSpec, Text};
use crate::state::draft::Draft;
use crate::state::{State, TaskState, keys};

pub fn require_in_turn(state: State<'_>, entry: &Entry) -> Result<()> {
    if entry.task()?.number != state.last_task_number()? + 1 {
        return Err(Error::damaged(format_args!("entry {} numbers a task out of turn", entry.seq)));
    }
    Ok(())
}

pub fn create(draft: &mut Draft<'_>, entry: &Entry, spec: &TaskSpec, text: Text) -> Result<()> {
    let mut task = TaskState {
        task_id: entry.task()?,
        title: None,
        stage: Stage::Inbox,
        revision: 1,
        spec: spec.clone(),
        blocked_by: unfinished(draft.before, &spec.after)?,
        lease: None,
        last_attempt: None,
        current_final_report_id: None,
        event_id: entry.id,
        title_seq: entry.seq,
        body_seq: None,
        checks: Vec::new(),
        checks_seq: None,
    };
    rewrite(&mut task, entry.seq, text, [true; 3]);
    draft.add_task(task);
    Ok(())
}

pub fn redefine(
    draft: &mut Draft<'_>,
    entry: &Entry,
    revision: u32,
    spec: &TaskSpec,
) -> Result<()> {
    let blocked_by = unfinished(draft.before, &spec.after)?;
    let task = draft.task(entry.task()?)?;
    (task.revision, task.spec, task.blocked_by) = (revision, spec.clone(), blocked_by);
    Ok(())
}

/// Takes from `text` those of the title, the body and the checks that are new.
pub fn rewrite(task: &mut TaskState, seq: u64, text: Text, [title, body, checks]: [bool; 3]) {
    if title {
        (task.title, task.title_seq) = (text.title, seq);
    }
    if body {
        task.body_seq = text.body.map(|_| seq);
    }
    if checks {
        task.checks = text.checks;
        task.checks.resize(task.spec.checks.min(LIST_ITEMS_MAX), ERASED.into());
        task.checks_seq = (!task.checks.is_empty()).then_some(seq);
    }
}

pub fn unblock_dependents(draft: &mut Draft<'_>, done: TaskId) -> Result<()> {
    for number in draft.before.list(&keys::waiting_for(done), Order::Ascending).numbers() {
        let waiting = draft.before.task(number?)?.task_id;
        draft.task(waiting)?.blocked_by.retain(|&blocker| blocker != done);
    }
    Ok(())
}

fn unfinished(state: State<'_>, after: &[TaskId]) -> Result<Vec<TaskId>> {
    let mut open = Vec::new();
    for &id in after {
        if !state.task(id.number)?.stage.is_finished() {
            open.push(id);
        }
    }
    Ok(open)
}
