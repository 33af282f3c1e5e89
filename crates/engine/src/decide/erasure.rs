//! What only an operator may do to what is stored: read raw, erase, and accept a loss.

use tallybook_domain::journal::Anchor;
use tallybook_domain::query::Moment;
use tallybook_domain::request::{Erase, RawTarget, ReadRaw};
use tallybook_domain::state::Order;
use tallybook_domain::view::ErasurePlan;
use tallybook_domain::{Error, NextStep, Result};

use super::context::{DecisionContext, Draft};
use crate::journal::{Entry, Fact};
use crate::query::erasure_plan;
use crate::state::{State, keys};

/// One commit of an erasure by age covers at most this many entries.
const RAW_STEP_ENTRIES: u64 = 1_000;

pub fn read_raw(context: &DecisionContext<'_>, read: ReadRaw) -> Result<Draft> {
    context.actor.require_operator("read raw")?;
    let event = match read.target {
        RawTarget::Event(id) => context.state.find_entry("event", &id)?,
        RawTarget::Latest { task_id, failed } => latest_with_raw(context.state, &task_id, failed)?,
        RawTarget::Export => {
            return Ok(context.draft(Fact::RawExported {}).with_body(Some(read.reason)));
        }
    };
    let draft = context.draft(Fact::RawRead { event_id: event.id }).with_body(Some(read.reason));
    Ok(Draft { task_id: event.task_id, thread_key: event.thread_key, ..draft })
}

/// The task's latest event that has raw, or its latest such failure.
fn latest_with_raw(state: State<'_>, task: &str, failed: bool) -> Result<Entry> {
    let task_id = state.find_task(task)?.task_id;
    let list = if failed { keys::failures_of(Some(task_id)) } else { keys::events_of(task_id) };
    for seq in state.list(&list, Order::Descending).numbers() {
        let entry = state.entry(seq?)?;
        if entry.beside.raw.is_some() && !entry.by.is_invalid_claim() {
            return Ok(entry);
        }
    }
    let kind = if failed { "failed event" } else { "event" };
    let list = NextStep::ListEvents { task_id: Some(task_id.number.to_string()) };
    Err(Error::not_found(format!("{task_id} has no {kind} with a raw payload")).next(list))
}

pub fn erase(context: &DecisionContext<'_>, erase: Erase) -> Result<Draft> {
    context.actor.require_operator("erase")?;
    let moment = Moment { head: context.head.seq, now: context.at };
    let draft = match erasure_plan(context.state, moment, &erase.target)? {
        ErasurePlan::Event { events, .. } => {
            let event = context.state.entry(events[0].seq())?;
            let redefines = matches!(event.fact, Fact::TaskCreated(_) | Fact::TaskEdited { .. });
            let draft = context.draft(Fact::Erased { events, redefines });
            Draft { task_id: event.task_id, thread_key: event.thread_key, ..draft }
        }
        ErasurePlan::Task { task_id, events } => {
            let task = context.state.task(task_id.number)?;
            context.draft(Fact::Erased { events, redefines: true }).about(&task)
        }
        ErasurePlan::Raw { from, through, .. } => {
            context.draft(next_raw_step(context, from, through)?)
        }
    };
    Ok(draft.with_body(Some(erase.reason)))
}

/// A long erasure goes in steps, so that other writers get their turns in between.
fn next_raw_step(context: &DecisionContext<'_>, from: u64, goal: u64) -> Result<Fact> {
    let through = goal.min(from + RAW_STEP_ENTRIES - 1);
    let mut payloads = context.state.get(keys::RAW_ERASED_SO_FAR)?.unwrap_or(0);
    for entry in context.state.entries(from..=through) {
        payloads += usize::from(entry?.beside.raw.is_some());
    }
    Ok(Fact::RawErased { from, through, payloads: Some(payloads), unfinished: through < goal })
}

pub fn accept_loss(context: &DecisionContext<'_>, mark: Anchor) -> Result<Draft> {
    context.actor.require_operator("accept a loss")?;
    Ok(context.draft(Fact::LossAccepted { mark }))
}
