//! A store in memory: for tests, and the shortest example of the contract.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use rpds::{RedBlackTreeMapSync, VectorSync};
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Order, Row, Scan};

use crate::{Batch, JournalPage, Progress, Snapshot, Store, StoreError, Transaction};

/// A ledger that lasts as long as its handles. A clone is another handle onto the same ledger.
#[derive(Debug, Clone)]
pub struct MemoryStore {
    committed: Arc<Mutex<Ledger>>,
    write_lock: Arc<tokio::sync::Mutex<()>>,
    lock_wait: Duration,
}

/// Persistent collections share structure, so a copy costs the same at any size.
#[derive(Debug, Clone, Default)]
struct Ledger {
    records: VectorSync<Record>,
    rows: RedBlackTreeMapSync<String, String>,
}

/// A private copy of the ledger and, in a transaction, the right to replace the shared one.
struct Draft<'a> {
    store: &'a MemoryStore,
    ledger: Ledger,
    start: Progress,
    _write_lock: Option<tokio::sync::MutexGuard<'a, ()>>,
}

impl Default for MemoryStore {
    fn default() -> Self {
        let lock_wait = Duration::from_secs(10);
        Self { committed: Arc::default(), write_lock: Arc::default(), lock_wait }
    }
}

impl MemoryStore {
    /// How long [`Store::write`] waits for another writer; 10 seconds unless set.
    pub fn with_lock_wait(self, lock_wait: Duration) -> Self {
        Self { lock_wait, ..self }
    }

    fn committed(&self) -> MutexGuard<'_, Ledger> {
        self.committed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn draft<'a>(&'a self, lock: Option<tokio::sync::MutexGuard<'a, ()>>) -> Box<Draft<'a>> {
        let ledger = self.committed().clone();
        Box::new(Draft { store: self, start: ledger.progress(), ledger, _write_lock: lock })
    }
}

impl Ledger {
    fn progress(&self) -> Progress {
        let head = self.records.last().map(Record::anchor).unwrap_or_default();
        Progress { head, rows: head.seq, views: None, mark: None }
    }
}

fn index_of(seq: u64) -> Option<usize> {
    seq.checked_sub(1)?.try_into().ok()
}

#[async_trait]
impl Store for MemoryStore {
    async fn read(&self) -> Result<Box<dyn Snapshot + '_>, StoreError> {
        Ok(self.draft(None))
    }

    async fn write(&self) -> Result<Box<dyn Transaction + '_>, StoreError> {
        // Only a writer that has to wait needs a runtime with a timer.
        let lock = match self.write_lock.try_lock() {
            Ok(lock) => lock,
            Err(_) => tokio::time::timeout(self.lock_wait, self.write_lock.lock())
                .await
                .map_err(|_| StoreError::Busy { waited: self.lock_wait })?,
        };
        Ok(self.draft(Some(lock)))
    }

    async fn scrub(&self) -> Result<(), StoreError> {
        Ok(())
    }
}

impl Snapshot for Draft<'_> {
    fn progress(&self) -> Progress {
        self.start
    }

    fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        Ok(self.ledger.rows.get(key).cloned())
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Row>, StoreError> {
        if scan.start >= scan.end {
            return Ok(Vec::new());
        }
        let rows = self.ledger.rows.range(scan.start.clone()..scan.end.clone());
        let owned = |(key, value): (&String, &String)| (key.clone(), value.clone());
        Ok(match scan.order {
            Order::Ascending => rows.take(scan.limit).map(owned).collect(),
            Order::Descending => rows.rev().take(scan.limit).map(owned).collect(),
        })
    }

    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>, StoreError> {
        let mut page = JournalPage::new(limit);
        let stored =
            (from.max(1)..=u64::MAX).map_while(|seq| self.ledger.records.get(index_of(seq)?));
        for record in stored {
            if page.is_full() {
                break;
            }
            page.push(record.with_only(parts));
        }
        Ok(page.into_records())
    }
}

#[async_trait]
impl Transaction for Draft<'_> {
    fn stage(&mut self, batch: Batch) -> Result<(), StoreError> {
        let Ledger { records, rows } = &mut self.ledger;
        if batch.clear_rows {
            *rows = RedBlackTreeMapSync::default();
        }
        records.extend(batch.records);
        for (key, value) in batch.changes {
            match value {
                Some(value) => rows.insert_mut(key, value),
                None => _ = rows.remove_mut(&key),
            }
        }
        for (seq, part) in batch.erase {
            if let Some(record) = index_of(seq).and_then(|index| records.get_mut(index)) {
                record.parts[part] = None;
            }
        }
        Ok(())
    }

    async fn commit(self: Box<Self>) -> Result<Progress, StoreError> {
        *self.store.committed() = self.ledger.clone();
        Ok(self.ledger.progress())
    }
}
