//! The journal, as consumers see it.

use tallybook_domain::Result;
use tallybook_domain::journal::Part;
use tallybook_domain::projection::Event;
use tallybook_domain::query::ActivityFilter;
use tallybook_domain::state::Order;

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
