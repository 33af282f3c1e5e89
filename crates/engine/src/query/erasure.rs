//! What an erasure would take. The erasure itself and its preview both start here.

use std::time::Duration;

use tallybook_domain::id::Id;
use tallybook_domain::journal::Part;
use tallybook_domain::query::Moment;
use tallybook_domain::request::{EraseTarget, RequestDigest};
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::ErasurePlan;
use tallybook_domain::{Error, Result};

use crate::journal::{Entry, Fact};
use crate::state::{Head, State, keys};

pub fn erasure_plan(state: State<'_>, moment: Moment, target: &EraseTarget) -> Result<ErasurePlan> {
    match target {
        EraseTarget::Event(id) if id.parse::<Id>().is_ok() => {
            of_event(state, &state.find_entry("event", id)?)
        }
        EraseTarget::Event(task) => of_task(state, task),
        &EraseTarget::RawOlderThan { seconds } => {
            let from = state.raw_erased_through()?.min(moment.head) + 1;
            let cutoff = moment.now.minus(Duration::from_secs(seconds));
            Ok(ErasurePlan::Raw {
                cutoff,
                from,
                through: last_expired_seq(state, moment, cutoff, from)?,
            })
        }
    }
}

/// The entries of a run share its arguments and paths, so they go together.
fn of_event(state: State<'_>, event: &Entry) -> Result<ErasurePlan> {
    if event.beside.is_empty() && !event.has_names_inside() {
        return Err(Error::invalid(format!("event {} has no text or raw to erase", event.id))
            .hint("Only titles, bodies, reasons, payloads, paths and names can be erased."));
    }
    let run = match event.fact {
        Fact::RunStarted { .. } => Some(event.id),
        Fact::RunFinished { run, .. } | Fact::RunFilesSeen { run, .. } => Some(run),
        _ => None,
    };
    let mut events = vec![event.id];
    if let Some(run) = run {
        let files = state.run_files(run)?.filter(|files| !files.beside.is_empty());
        let later = state.run_end(run)?.into_iter().chain(files).map(|entry| entry.id);
        events.extend([run].into_iter().chain(later).filter(|&id| id != event.id));
    }
    events.extend(other_tries(state, event)?);
    Ok(ErasurePlan::Event {
        event_type: event.fact.event_type().into(),
        task_id: event.task_id,
        events,
    })
}

/// A late report does not use up its key, so a retry can store the same text a second time.
fn other_tries(state: State<'_>, report: &Entry) -> Result<Vec<Id>> {
    let (Fact::Reported { .. }, Some(task_id), Some(_)) =
        (&report.fact, report.task_id, &report.submission)
    else {
        return Ok(Vec::new());
    };
    let digest_of = |seq| -> Result<_> {
        Ok(state.part::<RequestDigest>(seq, Part::Request)?.map(|it| it.digest))
    };
    let (digest, mut tries) = (digest_of(report.seq)?, Vec::new());
    for seq in state.list(&keys::writings_of(task_id), Order::Ascending).numbers() {
        let other = state.entry(seq?)?;
        if other.seq != report.seq
            && other.submission == report.submission
            && other.by.session_id == report.by.session_id
            && digest_of(other.seq)? == digest
        {
            tries.push(other.id);
        }
    }
    Ok(tries)
}

fn of_task(state: State<'_>, given: &str) -> Result<ErasurePlan> {
    let task = state.find_task(given)?;
    let edits = state.list(&keys::edits_of(task.task_id), Order::Ascending).values();
    let events = [Ok(task.event_id)].into_iter().chain(edits).collect::<Result<_>>()?;
    Ok(ErasurePlan::Task { task_id: task.task_id, events })
}

/// The last entry from `from` on that is surely no younger than `cutoff`, or else `from - 1`.
///
/// Times rise between two steps of the clock. Entries dated in the future are misdated, so they do
/// not stop the search, and they go once a later entry is old. An entry dated before an earlier
/// one may be misdated too, so it proves nothing to be old.
fn last_expired_seq(state: State<'_>, moment: Moment, cutoff: Timestamp, from: u64) -> Result<u64> {
    let time_of = |seq| if seq == 0 { Ok(Timestamp::default()) } else { Ok(state.entry(seq)?.at) };
    let is_future = |at| Head::is_in_future(at, moment.now);
    let steps = state.range(
        keys::item(keys::CLOCK_STEPS, from + 1),
        keys::end_of(keys::CLOCK_STEPS),
        Order::Ascending,
    );
    let (mut through, mut start, mut latest) = (from - 1, from, time_of(from - 1)?);
    if is_future(latest) {
        latest = Timestamp::default();
    }
    for next_start in steps.numbers().chain([Ok(moment.head + 1)]) {
        let end = next_start? - 1;
        let last = last_seq_no_later_than(time_of, cutoff, start - 1, end)?;
        if last >= start && time_of(last)? >= latest {
            (through, latest) = (last, time_of(last)?);
        }
        if last < end && !is_future(time_of(last + 1)?) {
            break;
        }
        start = end + 1;
    }
    Ok(through)
}

/// The last entry in `low + 1..=high` that is no later than `cutoff`, or else `low`.
fn last_seq_no_later_than(
    time_of: impl Fn(u64) -> Result<Timestamp>,
    cutoff: Timestamp,
    mut low: u64,
    mut high: u64,
) -> Result<u64> {
    while low < high {
        let middle = high - (high - low) / 2;
        if time_of(middle)? <= cutoff { low = middle } else { high = middle - 1 }
    }
    Ok(low)
}
