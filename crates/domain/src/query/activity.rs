//! The journal, as consumers see it.

use crate::Result;
use crate::journal::{Entry, Part};
use crate::projection::{Consumer, Event};
use crate::state::{Order, State, keys};

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct ActivityFilter {
    pub task_id: Option<String>,
    pub consumer: Consumer,
    /// The events that follow this `seq`. Without it, the latest.
    pub after: Option<u64>,
    pub limit: usize,
}

impl Default for ActivityFilter {
    fn default() -> Self {
        Self { task_id: None, consumer: Consumer::ActivityApi, after: None, limit: 100 }
    }
}

impl ActivityFilter {
    /// The `seq` after which the selected events begin, in a journal that ends at `head`.
    pub fn start(&self, state: State<'_>, head: u64) -> Result<u64> {
        match (self.after, &self.task_id) {
            (Some(after), _) => Ok(after),
            (None, None) => Ok(head.saturating_sub(self.limit as u64)),
            (None, Some(task)) => {
                let task = state.find_task(task)?;
                let later = state.list(&keys::events_of(task.task_id), Order::Descending).numbers();
                let mut newest_first = later.chain([Ok(task.event_id.seq())]);
                Ok(newest_first.nth(self.limit).transpose()?.unwrap_or(0))
            }
        }
    }
}

/// Oldest first.
pub fn activity(state: State<'_>, head: u64, filter: &ActivityFilter) -> Result<Vec<Event>> {
    let from = filter.start(state, head)?.min(head) + 1;
    let project = |entry: Result<Entry>| Ok(filter.consumer.project(&entry?));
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
