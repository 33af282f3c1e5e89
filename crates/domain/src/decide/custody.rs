//! What only an operator may do to what is stored: read raw, erase, and accept a loss.

use super::turn::{Draft, Turn};
use crate::journal::{Anchor, Entry, Fact};
use crate::projection::Registered;
use crate::query::{ErasurePlan, Moment, erasure_plan};
use crate::request::{Erase, RawTarget, ReadRaw};
use crate::state::{Order, State, keys};
use crate::{Error, Result};

/// One commit of an erasure by age covers at most this many entries.
const RAW_STEP_ENTRIES: u64 = 1_000;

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
    let moment = Moment { head: turn.head.seq, now: turn.at };
    let draft = match erasure_plan(turn.state, moment, &erase.target)? {
        ErasurePlan::Event { events, .. } => {
            let event = turn.state.entry(events[0].seq())?;
            let redefines = matches!(event.fact, Fact::TaskCreated(_) | Fact::TaskEdited { .. });
            let draft = turn.draft(Fact::Erased { events, redefines });
            Draft { task_id: event.task_id, thread_key: event.thread_key, ..draft }
        }
        ErasurePlan::Task { task_id, events } => {
            let task = turn.state.task(task_id.number)?;
            turn.draft(Fact::Erased { events, redefines: true }).about(&task)
        }
        ErasurePlan::Raw { from, through, .. } => turn.draft(next_raw_step(turn, from, through)?),
    };
    Ok(draft.saying(Some(erase.reason)))
}

/// A long erasure goes in steps, so that other writers get their turns in between.
fn next_raw_step(turn: &Turn<'_>, from: u64, goal: u64) -> Result<Fact> {
    let through = goal.min(from + RAW_STEP_ENTRIES - 1);
    let mut payloads = turn.state.get(keys::RAW_ERASED_SO_FAR)?.unwrap_or(0);
    for entry in turn.state.entries(from..=through) {
        payloads += usize::from(entry?.beside.raw.is_some());
    }
    Ok(Fact::RawErased { from, through, payloads: Some(payloads), unfinished: through < goal })
}

pub fn accept_loss(turn: &Turn<'_>, mark: Anchor) -> Result<Draft> {
    turn.actor.require_operator("accept a loss")?;
    Ok(turn.draft(Fact::LossAccepted { mark }))
}
