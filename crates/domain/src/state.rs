//! The ordered rows in which a store keeps the state that is derived from the journal.

use std::collections::BTreeMap;

/// A row key and its value. Neither contains a tab or a line break. A row key is not empty and has
/// at most 2 KiB. Row keys sort by their UTF-8 bytes.
pub type Row = (String, String);

/// New values by row key. `None` deletes the row.
pub type Changes = BTreeMap<String, Option<String>>;

/// The direction of a [`Scan`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// The smallest row key comes first.
    Ascending,
    /// The largest row key comes first.
    Descending,
}

/// A request for the first `limit` rows, in `order`, with `start <= row key < end`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scan {
    /// The inclusive lower bound of the row keys.
    pub start: String,
    /// The exclusive upper bound of the row keys.
    pub end: String,
    /// The direction in which to read.
    pub order: Order,
    /// The greatest number of items to return.
    pub limit: usize,
}

impl Scan {
    /// Answers this scan as if `changes` had been applied to the rows that `stored` scans.
    pub fn over<E>(
        &self,
        changes: &Changes,
        stored: impl FnOnce(Self) -> Result<Vec<Row>, E>,
    ) -> Result<Vec<Row>, E> {
        if self.start >= self.end || self.limit == 0 {
            return Ok(Vec::new());
        }
        let mut puts = 0;
        let bears = |(_, value): &(&String, &Option<String>)| {
            let is_wanted = puts < self.limit;
            puts += usize::from(value.is_some());
            is_wanted
        };
        let inside = changes.range::<String, _>(&self.start..&self.end);
        let changes: Vec<_> = match self.order {
            Order::Ascending => inside.take_while(bears).collect(),
            Order::Descending => inside.rev().take_while(bears).collect(),
        };
        let removed = changes.iter().filter(|(_, value)| value.is_none()).count();
        let stored = stored(Self { limit: self.limit.saturating_add(removed), ..self.clone() })?;
        if changes.is_empty() {
            return Ok(stored);
        }
        let mut rows = BTreeMap::from_iter(stored);
        for (key, value) in changes {
            match value {
                Some(value) => rows.insert(key.clone(), value.clone()),
                None => rows.remove(key),
            };
        }
        Ok(match self.order {
            Order::Ascending => rows.into_iter().take(self.limit).collect(),
            Order::Descending => rows.into_iter().rev().take(self.limit).collect(),
        })
    }
}
