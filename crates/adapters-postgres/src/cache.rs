//! Caches the rows and records of one state of the ledger, which a `Stamp` identifies.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;

use tallybook_domain::journal::{Parts, Record};
use tallybook_domain::state::{Changes, Row, Scan};
use tallybook_ports::Batch;

use crate::tables::{Prefetch, Stamp};

/// When the cache passes either bound, the entries that the bound counts are dropped.
const BYTES_MAX: usize = 4 << 20;
const EDGES_MAX: usize = 64;
const ITEM_OVERHEAD: usize = 96;

#[derive(Default)]
pub(crate) struct Cache {
    pub stamp: Stamp,
    /// `None` is a row that is known to be absent.
    rows: HashMap<String, Option<String>>,
    /// Scans that ask for a single row, with their results.
    edges: Vec<(Scan, Option<Row>)>,
    /// Records are cached without their parts, because parts can be erased.
    records: BTreeMap<u64, Record>,
    bytes: usize,
}

impl Cache {
    pub fn at(stamp: Stamp) -> Self {
        Self { stamp, ..Self::default() }
    }

    pub fn row(&self, key: &str) -> Option<Option<String>> {
        self.rows.get(key).cloned()
    }

    pub fn expecting(&self, mut keys: Vec<String>) -> Prefetch {
        keys.sort_by_key(|key| self.rows.contains_key(key));
        let unknown = keys.partition_point(|key| !self.rows.contains_key(key));
        Prefetch { keys, unknown, known_seq: self.stamp.head.seq }
    }

    pub fn edge(&self, scan: &Scan) -> Option<Option<Row>> {
        self.edges.iter().find(|(known, _)| known == scan).map(|(_, row)| row.clone())
    }

    pub fn record(&self, seq: u64) -> Option<Record> {
        self.records.get(&seq).cloned()
    }

    pub fn learn_row(&mut self, key: &str, value: Option<String>) {
        self.make_room(key.len() + value.as_ref().map_or(0, String::len));
        self.rows.insert(key.to_owned(), value);
    }

    pub fn learn_edge(&mut self, scan: Scan, row: Option<Row>) {
        if self.edges.len() == EDGES_MAX {
            self.edges.remove(0);
        }
        self.edges.push((scan, row));
    }

    pub fn learn_record(&mut self, record: Record) {
        if !self.records.contains_key(&record.seq) {
            self.make_room(record.entry.len());
            self.records.insert(record.seq, Record { parts: Parts::default(), ..record });
        }
    }

    /// Updates the cache with a batch that the database has accepted.
    pub fn apply(&mut self, batch: Batch) {
        if batch.clear_rows {
            *self = Self::at(self.stamp);
        }
        self.edges.retain_mut(|(scan, row)| follow(scan, row, &batch.changes));
        batch.changes.into_iter().for_each(|(key, value)| self.learn_row(&key, value));
        batch.records.into_iter().for_each(|record| self.learn_record(record));
    }

    fn make_room(&mut self, bytes: usize) {
        if self.bytes > BYTES_MAX {
            (self.rows, self.records, self.bytes) = Default::default();
        }
        self.bytes += bytes + ITEM_OVERHEAD;
    }
}

/// Updates the cached first row of `scan`, and returns whether that row is still known.
fn follow(scan: &Scan, first: &mut Option<Row>, changes: &Changes) -> bool {
    if first.as_ref().is_some_and(|(key, _)| changes.get(key) == Some(&None)) {
        return false;
    }
    let known = |_| Ok::<_, Infallible>(first.take().into_iter().collect());
    let Ok(mut rows) = scan.over(changes, known);
    *first = rows.pop();
    true
}
