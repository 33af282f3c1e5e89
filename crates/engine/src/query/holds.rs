//! What keeps a task from being handed out, among the tasks around it.

use std::collections::BTreeSet;

use tallybook_domain::Result;
use tallybook_domain::id::TaskId;
use tallybook_domain::request::WorkOutcome;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Hold;

use crate::journal::Entry;
use crate::state::{State, TaskState};

/// Only the nearest so many ancestors can hold a task up, so that a deep tree stays cheap to list.
const ANCESTORS_MAX: usize = 32;

pub fn hold_on<'a>(state: State<'_>, task: &'a TaskState) -> Result<Option<Hold<'a>>> {
    if task.is_stranded {
        for &id in &task.blocked_by {
            if state.task(id.number)?.stage == Stage::Cancelled {
                return Ok(Some(Hold::CancelledDependency(id)));
            }
        }
        return Ok(task.spec.parent.map(Hold::CancelledParent));
    }
    if !task.blocked_by.is_empty() {
        return Ok(Some(Hold::Dependencies(&task.blocked_by)));
    }
    let mut next = task.spec.parent;
    for _ in 0..ANCESTORS_MAX {
        let ancestor = next.map(|id| state.task(id.number)).transpose()?;
        let Some(ancestor) = ancestor.filter(|it| !it.stage.is_finished()) else { break };
        if holds_its_children(state, &ancestor)? {
            return Ok(task.spec.parent.map(Hold::BlockedParent));
        }
        next = ancestor.spec.parent;
    }
    Ok(None)
}

/// A parent holds its children if it is cancelled, has asked a question, or waits for other work.
fn holds_its_children(state: State<'_>, parent: &TaskState) -> Result<bool> {
    let report = state.final_report(parent)?;
    let asks = report.as_ref().and_then(Entry::reported_outcome) == Some(WorkOutcome::Blocked);
    if asks || parent.stage == Stage::Cancelled {
        return Ok(true);
    }
    for &awaited in &parent.blocked_by {
        if !may_wait_for(state, awaited, parent.task_id)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `start` leads to `goal` through parents and unfinished dependencies. A parent often waits
/// for its own children, and holding those for its sake would stop all of them for ever.
fn may_wait_for(state: State<'_>, start: TaskId, goal: TaskId) -> Result<bool> {
    let (mut pending, mut seen) = (vec![start], BTreeSet::new());
    while let Some(id) = pending.pop() {
        if id == goal {
            return Ok(true);
        }
        if seen.insert(id) {
            let task = state.task(id.number)?;
            pending.extend(task.blocked_by.into_iter().chain(task.spec.parent));
        }
    }
    Ok(false)
}
