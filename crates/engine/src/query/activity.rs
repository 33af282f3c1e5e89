//! The journal, as consumers see it.

use tallybook_domain::Result;
use tallybook_domain::journal::Part;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{ActivityFilter, EventSearch};
use tallybook_domain::session::same_agent;
use tallybook_domain::state::Order;
use tallybook_domain::view::EventPage;

use super::event::event_of;
use crate::journal::Entry;
use crate::state::{State, keys};

/// The `seq` after which the selected events begin, in a journal that ends at `head`.
pub fn activity_start(state: State<'_>, head: u64, filter: &ActivityFilter) -> Result<u64> {
    match (filter.after, &filter.task_id) {
        (Some(after), _) => Ok(after),
        (None, None) => Ok(head.saturating_sub(filter.limit as u64)),
        (None, Some(task)) => {
            let task = state.find_task(task)?;
            let later = state.list(&keys::events_of(task.task_id), Order::Descending).numbers();
            let mut newest_first = later.chain([Ok(task.event_id.seq())]);
            Ok(newest_first.nth(filter.limit).transpose()?.unwrap_or(0))
        }
    }
}

/// Oldest first.
pub fn activity(state: State<'_>, head: u64, filter: &ActivityFilter) -> Result<Vec<Event>> {
    let from = activity_start(state, head, filter)?.min(head) + 1;
    let project = |entry: Result<Entry>| Ok(filter.consumer.project(event_of(entry?)));
    if let Some(task) = &filter.task_id {
        let task = state.find_task(task)?;
        let list = keys::events_of(task.task_id);
        let later = state.range(keys::item(&list, from), keys::end_of(&list), Order::Ascending);
        let first = Some(task.event_id.seq()).filter(|&seq| seq >= from);
        let seqs = first.map(Ok).into_iter().chain(later.numbers());
        return seqs.take(filter.limit).map(|seq| project(state.named_entry(seq?))).collect();
    }
    let last = head.min((from - 1).saturating_add(filter.limit as u64));
    state.records(from..=last, &[Part::Text]).map(|record| project(state.named(&record?))).collect()
}

/// Newest first. A task and failures have indexes, and an agent's events are picked from the rest.
pub fn older_events(state: State<'_>, head: u64, search: &EventSearch) -> Result<EventPage> {
    let before = search.before.unwrap_or(u64::MAX).min(head + 1);
    let task = search.task_id.as_deref().map(|id| state.find_task(id)).transpose()?;
    let listed = |list: String| {
        let end = keys::item(&list, before);
        state.range(list, end, Order::Descending).numbers()
    };
    let seqs: Box<dyn Iterator<Item = Result<u64>>> = match task {
        task if search.failed => Box::new(listed(keys::failures_of(task.map(|it| it.task_id)))),
        Some(task) => {
            let first = Some(task.event_id.seq()).filter(|&seq| seq < before);
            Box::new(listed(keys::events_of(task.task_id)).chain(first.map(Ok)))
        }
        None => Box::new((1..before).rev().map(Ok)),
    };
    let (mut events, mut last) = (Vec::new(), before);
    for (examined, seq) in seqs.enumerate() {
        if events.len() >= search.limit || examined == EventPage::EXAMINED_MAX {
            return Ok(EventPage { events, next: Some(last) });
        }
        last = seq?;
        let entry = state.named_entry(last)?;
        let is_by =
            |agent: &str| entry.by.agent_id.as_ref().is_some_and(|it| same_agent(it, agent));
        if search.agent.as_deref().is_none_or(is_by) {
            events.push(search.consumer.project(event_of(entry)));
        }
    }
    Ok(EventPage { events, next: None })
}
