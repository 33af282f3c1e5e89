//! One page of a list.

use tallybook_domain::projection::Event;
use tallybook_domain::query::ActivityFilter;
use tallybook_domain::view::TaskCard;
use tallybook_domain::{Code, Error, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Sent back as `cursor`, it gives the next page. `None` on the last.
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    /// `items` are the result of asking for one more than `size`, which shows whether more follow.
    pub fn of(mut items: Vec<T>, size: usize, cursor: impl FnOnce(&T) -> String) -> Self {
        let more = items.len() > size;
        items.truncate(size);
        Self { next_cursor: items.last().filter(|_| more).map(cursor), items }
    }
}

impl Page<TaskCard> {
    /// `list` returns at most the given number of tasks.
    pub fn of_tasks(
        size: usize,
        list: impl FnOnce(usize) -> Result<Vec<TaskCard>>,
    ) -> Result<Self> {
        Ok(Self::of(list(size + 1)?, size, |card| card.task_id.to_string()))
    }
}

impl Page<Event> {
    /// The filter's limit is the page's size.
    pub fn of_events(
        filter: ActivityFilter,
        list: impl FnOnce(&ActivityFilter) -> Result<Vec<Event>>,
    ) -> Result<Self> {
        let size = filter.limit;
        // Without a cursor the latest events are returned. Nothing follows them, so no extra event
        // is fetched.
        let limit = size + usize::from(filter.after.is_some());
        let events = list(&ActivityFilter { limit, ..filter })?;
        Ok(Self::of(events, size, |event| event.seq.to_string()))
    }
}

pub(crate) fn size(limit: Option<usize>) -> Result<usize> {
    const DEFAULT: usize = 20;
    const MAX: usize = 100;
    match limit.unwrap_or(DEFAULT) {
        0 => Err(Error::invalid(format!("`limit` must be from 1 to {MAX}"))),
        size @ ..=MAX => Ok(size),
        _ => Err(Error::new(Code::LimitExceeded, format!("a page holds at most {MAX} items"))
            .hint("Lower `limit`, and send each `next_cursor` back as `cursor`.")),
    }
}
