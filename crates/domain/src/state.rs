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
