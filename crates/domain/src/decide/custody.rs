//! What only an operator may do to what is stored: read raw, erase, and accept a loss.

use std::time::Duration;

use super::turn::{Draft, Turn};
use crate::id::Id;
use crate::journal::{Anchor, Entry, Fact};
use crate::projection::Registered;
use crate::request::{Erase, EraseTarget, RawTarget, ReadRaw};
use crate::state::{Order, State, Task, keys};
use crate::time::Timestamp;
use crate::{Error, Result};

pub fn read_raw(turn: &Turn<'_>, read: ReadRaw) -> Result<Draft> {
    turn.actor.require_operator("read raw")?;
    let event = match read.target {
        RawTarget::Event(id) => turn.state.find_entry("event", &id)?,
        RawTarget::Latest { task_id, failed } => latest_with_raw(turn.state, &task_id, failed)?,
        RawTarget::Export => return Ok(turn.draft(Fact::RawExported {}).saying(Some(read.reason))),
    };
    let draft = turn.draft(Fact::RawRead { event_id: event.id }).saying(Some(read.reason));
    Ok(Draft { task_id: event.task_id, thread_key: event.thread_key, ..draft })
}

/// The task's latest event that has raw, or its latest such failure.
fn latest_with_raw(state: State<'_>, task: &str, failed: bool) -> Result<Entry> {
    let task_id = state.find_task(task)?.task_id;
    for seq in state.list(&keys::events_of(task_id), Order::Descending).numbers() {
        let entry = state.entry(seq?)?;
        let has_failed = entry.fact.registered().and_then(Registered::succeeded) == Some(false);
        if entry.beside.raw.is_some() && (has_failed || !failed) && !entry.by.is_invalid_claim() {
            return Ok(entry);
        }
    }
    let kind = if failed { "failed event" } else { "event" };
    let hint = format!("`tallybook activity --task {}` lists its events.", task_id.number);
    Err(Error::not_found(format!("{task_id} has no {kind} with a raw payload")).hint(hint))
}

pub fn erase(turn: &Turn<'_>, erase: Erase) -> Result<Draft> {
    turn.actor.require_operator("erase")?;
    let draft = match erase.target {
        EraseTarget::Event(id) if id.parse::<Id>().is_ok() => {
            erase_event(turn, turn.state.find_entry("event", &id)?)?
        }
        EraseTarget::Event(task) => erase_definition(turn, &turn.state.find_task(&task)?)?,
        EraseTarget::RawOlderThan { seconds } => {
            let from = turn.state.raw_erased_through()?.min(turn.head.seq) + 1;
            let cutoff = turn.at.minus(Duration::from_secs(seconds));
            let through = last_by(turn.state, cutoff, from - 1, turn.head.seq)?;
            turn.draft(Fact::RawErased { from, through })
        }
    };
    Ok(draft.saying(Some(erase.reason)))
}

pub fn accept_loss(turn: &Turn<'_>, mark: Anchor) -> Result<Draft> {
    turn.actor.require_operator("accept a loss")?;
    Ok(turn.draft(Fact::LossAccepted { mark }))
}

/// Both entries of a run hold its arguments, so they go together.
fn erase_event(turn: &Turn<'_>, event: Entry) -> Result<Draft> {
    if event.beside.is_empty() {
        return Err(Error::invalid(format!("event {} has no text or raw to erase", event.id))
            .hint("Only titles, bodies, reasons and payloads can be erased."));
    }
    let other_end = match event.fact {
        Fact::RunStarted { .. } => turn.state.run_end(event.id)?.map(|end| end.id),
        Fact::RunFinished { run, .. } => Some(run),
        _ => None,
    };
    let redefines = matches!(event.fact, Fact::TaskCreated(_) | Fact::TaskEdited { .. });
    let events = [event.id].into_iter().chain(other_end).collect();
    let draft = turn.draft(Fact::Erased { events, redefines });
    Ok(Draft { task_id: event.task_id, thread_key: event.thread_key, ..draft })
}

/// Every title and body that the task has had.
fn erase_definition(turn: &Turn<'_>, task: &Task) -> Result<Draft> {
    let mut events = vec![task.event_id];
    for seq in turn.state.list(&keys::events_of(task.task_id), Order::Ascending).numbers() {
        let entry = turn.state.entry(seq?)?;
        events.extend(matches!(entry.fact, Fact::TaskEdited { .. }).then_some(entry.id));
    }
    Ok(turn.draft(Fact::Erased { events, redefines: true }).about(task))
}

/// The last entry in `low..=high` that is no later than `cutoff`, or else `low`.
fn last_by(state: State<'_>, cutoff: Timestamp, mut low: u64, mut high: u64) -> Result<u64> {
    while low < high {
        let middle = high - (high - low) / 2;
        if state.entry(middle)?.at <= cutoff { low = middle } else { high = middle - 1 }
    }
    Ok(low)
}
