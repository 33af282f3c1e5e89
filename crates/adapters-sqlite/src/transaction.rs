//! One SQLite transaction, as a snapshot or as a writer.

use async_trait::async_trait;
use rusqlite::Connection;
use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::state::{Changes, Row, Scan};
use tallybook_ports::{Batch, Progress, Snapshot, StoreError, Transaction};

use crate::error::ErrorContext;
use crate::pool::PooledConnection;
use crate::{SqliteStore, folder, schema, tables};

const READ_ROWS: &str = "read the ledger's state";
const WRITE: &str = "write to the ledger";
/// Only an import, a rebuild or a very large batch of requests changes this many rows.
const MANY_ROWS: usize = 4096;

pub(crate) struct SqliteTransaction<'a> {
    store: &'a SqliteStore,
    connection: PooledConnection<'a>,
    /// The version of the database when the transaction began.
    version: usize,
    start: Progress,
    /// The last record, counting those staged.
    head: Anchor,
    batches: usize,
    changed_rows: usize,
    cleared_rows: bool,
    /// The changes of the last batch, which a writer often reads back at once.
    last_changes: Changes,
    /// Whether a batch may have been applied only in part.
    spoiled: bool,
}

fn progress(head: Anchor, mark: Option<Anchor>) -> Progress {
    Progress { head, rows: head.seq, views: None, mark }
}

impl<'a> SqliteTransaction<'a> {
    /// Runs `begin`, and fixes the snapshot by reading from it.
    pub fn begin(
        store: &'a SqliteStore,
        connection: PooledConnection<'a>,
        begin: &str,
    ) -> Result<Self, StoreError> {
        // The mark is read first. A later read could see the mark of a commit that the snapshot
        // does not show.
        let mark = store.read_mark();
        connection.run(begin).context("lock the ledger")?;
        let version = schema::check_version(&connection)?;
        let head = tables::head(&connection)?;
        store.ensure_synced(head, mark)?;
        Ok(Self {
            store,
            connection,
            version,
            start: progress(head, mark),
            head,
            batches: 0,
            changed_rows: 0,
            cleared_rows: false,
            last_changes: Changes::new(),
            spoiled: false,
        })
    }

    /// After some errors SQLite rolls back by itself, and would commit each further statement alone.
    fn connection(&self) -> Result<&Connection, StoreError> {
        if self.spoiled || self.connection.is_autocommit() {
            return Err(StoreError::unavailable("continue", "an earlier step of this work failed"));
        }
        Ok(&self.connection)
    }
}

fn apply(connection: &Connection, batch: &Batch) -> rusqlite::Result<()> {
    if batch.clear_rows {
        schema::clear_rows(connection)?;
    }
    batch.records.iter().try_for_each(|record| tables::append(connection, record))?;
    tables::change(connection, &batch.changes)?;
    batch.erase.iter().try_for_each(|&(seq, part)| tables::erase(connection, seq, part))
}

impl Snapshot for SqliteTransaction<'_> {
    fn progress(&self) -> Progress {
        self.start
    }

    fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        let connection = self.connection()?;
        match self.last_changes.get(key) {
            Some(value) => Ok(value.clone()),
            None => tables::get(connection, key).context(READ_ROWS),
        }
    }

    fn scan(&self, scan: &Scan) -> Result<Vec<Row>, StoreError> {
        tables::scan(self.connection()?, scan).context(READ_ROWS)
    }

    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>, StoreError> {
        tables::journal(self.connection()?, from, limit, parts)
    }
}

#[async_trait]
impl Transaction for SqliteTransaction<'_> {
    fn stage(&mut self, batch: Batch) -> Result<(), StoreError> {
        self.batches += 1;
        let was_small = self.changed_rows < MANY_ROWS;
        self.changed_rows += batch.changes.len();
        if was_small && self.changed_rows >= MANY_ROWS {
            folder::enlarge_cache(self.connection()?).context(WRITE)?;
        }
        let connection = self.connection()?;
        let upgraded = match self.batches {
            1 if self.version < schema::VERSION => schema::upgrade(connection, self.version),
            _ => Ok(()),
        };
        let applied = upgraded.and_then(|()| apply(connection, &batch));
        self.cleared_rows |= batch.clear_rows;
        self.spoiled = applied.is_err();
        self.head = batch.records.last().map_or(self.head, Record::anchor);
        self.last_changes = batch.changes;
        applied.context(WRITE)
    }

    async fn commit(self: Box<Self>) -> Result<Progress, StoreError> {
        self.connection()?;
        self.connection.run("COMMIT").context(WRITE)?;
        let appended = self.head != self.start.head;
        let marked = appended && self.store.write_mark(self.head);
        if self.batches > 0 {
            self.store.shorten_log_on_first_commit(&self.connection);
        }
        let committed = progress(self.head, if marked { Some(self.head) } else { self.start.mark });
        if self.cleared_rows || (self.batches > 0 && self.version < schema::VERSION) {
            let store = self.store;
            drop(self);
            store.vacuum_if_due().await;
        }
        Ok(committed)
    }
}
