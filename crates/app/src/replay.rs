//! Deriving the rows of many entries in a row, as an import, a rebuild and `verify` do.
//!
//! Entries that are close together mostly change the same rows and refer to each other. So the
//! latest changes and records stay in memory, and the store gets only the last value of each row.

use std::mem::take;

use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Row, Scan};
use tallybook_domain::{Code, Result};
use tallybook_engine::journal::{Audit, Entry};
use tallybook_engine::state::{State, StateSource, replay};
use tallybook_ports::Batch;

use crate::write::Writer;

/// What is held in memory is staged once it has about this size.
const HELD_BYTES_MAX: usize = 2 << 20;
const ROW_OVERHEAD_BYTES: usize = 64;

/// Where the records that are replayed belong.
pub(crate) enum Records<'a> {
    /// They are new to the writer's store, and are staged in it.
    New,
    /// The writer's store has them.
    Stored,
    /// They stay in this other store, which answers the look-ups of older ones.
    Elsewhere(&'a dyn StateSource),
}

pub(crate) struct Replay<'a, 'w> {
    writer: &'a mut Writer<'w>,
    records: Records<'a>,
    held: Batch,
    held_bytes: usize,
    /// The `seq` of the last record that was replayed.
    reached: u64,
}

impl<'a, 'w> Replay<'a, 'w> {
    pub fn new(writer: &'a mut Writer<'w>, records: Records<'a>) -> Self {
        Self { writer, records, held: Batch::default(), held_bytes: 0, reached: 0 }
    }

    /// Replays a record that nobody has checked yet. What is wrong with it goes to `audit`.
    pub fn push_audited(&mut self, record: Record, audit: &mut Audit) -> Result<()> {
        let Some(entry) = audit.check(&record) else { return Ok(()) };
        match self.push(&entry, record) {
            Err(damage) if damage.code == Code::StoreDamaged => audit.reject(entry.seq),
            other => other?,
        }
        Ok(())
    }

    pub fn push(&mut self, entry: &Entry, record: Record) -> Result<()> {
        if self.held_bytes > HELD_BYTES_MAX {
            self.stage()?;
        }
        for (key, value) in replay(State(self), entry, &record)? {
            self.held_bytes +=
                key.len() + value.as_ref().map_or(0, String::len) + ROW_OVERHEAD_BYTES;
            self.held.changes.insert(key, value);
        }
        self.held_bytes += record.content_bytes();
        self.reached = record.seq;
        self.held.records.push(record);
        Ok(())
    }

    /// Has the store carry out the erasure that `entry` records, if it records one.
    pub fn erase_for(&mut self, entry: &Entry) -> Result<()> {
        let removals = entry.removals(State(self))?;
        self.held_bytes += size_of_val(&removals[..]);
        self.held.erase.extend(removals);
        Ok(())
    }

    /// Stages all that is still held. Without this call the last entries are not replayed.
    pub fn finish(mut self) -> Result<()> {
        if self.held == Batch::default() { Ok(()) } else { self.stage() }
    }

    fn stage(&mut self) -> Result<()> {
        let mut batch = take(&mut self.held);
        self.held_bytes = 0;
        if !matches!(self.records, Records::New) {
            batch.records.clear();
        }
        self.writer.stage(batch)
    }
}

impl StateSource for Replay<'_, '_> {
    fn row(&self, key: &str) -> Result<Option<String>> {
        self.held.changes.get(key).map_or_else(|| self.writer.stored.row(key), |it| Ok(it.clone()))
    }

    fn rows(&self, scan: &Scan) -> Result<Vec<Row>> {
        scan.over(&self.held.changes, |wider| self.writer.stored.rows(&wider))
    }

    fn records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let held = &self.held.records;
        let is_held = held.first().is_some_and(|first| (first.seq..=self.reached).contains(&from));
        match self.records {
            _ if is_held => {
                let asked = held[held.partition_point(|record| record.seq < from)..].iter();
                Ok(asked.take(limit).map(|record| record.with_only(parts)).collect())
            }
            Records::New | Records::Stored => self.writer.stored.records(from, limit, parts),
            // An entry that refers to a later one must not find it.
            Records::Elsewhere(_) if from > self.reached => Ok(Vec::new()),
            Records::Elsewhere(store) => store.records(from, limit, parts),
        }
    }
}
