//! The shape in which stores see derived state.

use std::collections::BTreeMap;

/// A key and its value. Neither holds a tab or a line break; a key is not empty and has at most
/// 2 KiB. Keys sort by their UTF-8 bytes.
pub type Row = (String, String);

/// New values by key; `None` deletes.
pub type Changes = BTreeMap<String, Option<String>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

/// The first `limit` rows, in `order`, with `start <= key < end`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Scan {
    pub start: String,
    pub end: String,
    pub order: Order,
    pub limit: usize,
}
