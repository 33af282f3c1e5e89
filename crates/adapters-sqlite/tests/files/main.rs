//! What the port cannot show: the files themselves, and what happens when they are harmed.

mod damage;
mod erasure;
mod log;
mod opening;
mod scratch;
mod upgrade;

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_domain::journal::{Anchor, Parts, Record};
use tallybook_ports::{Batch, Progress, Store, StoreError};
use tempfile::TempDir;

struct Ledger(TempDir);

impl Ledger {
    async fn with_records(count: u64) -> Self {
        let dir = TempDir::new().unwrap();
        append(&SqliteStore::create(dir.path()).unwrap(), count).await;
        Self(dir)
    }

    /// Returns an empty ledger of version 1. Write to it with [`Self::shell`] to avoid upgrading
    /// it.
    fn of_version_1() -> Self {
        let ledger = Self(TempDir::new().unwrap());
        let tables = "PRAGMA journal_mode = WAL;
            CREATE TABLE journal (seq INTEGER PRIMARY KEY, hash BLOB NOT NULL, entry TEXT NOT NULL,
                request TEXT, text TEXT, raw TEXT);
            CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
            PRAGMA user_version = 1";
        ledger.shell().execute_batch(tables).unwrap();
        ledger
    }

    /// The one number that `select` gives.
    fn number(&self, select: &str) -> i64 {
        self.shell().query_row(select, [], |row| row.get(0)).unwrap()
    }

    fn open(&self) -> SqliteStore {
        SqliteStore::open(self.0.path()).unwrap()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.file(name)).unwrap()
    }

    /// Opens a plain connection, like SQLite's shell. Closing it moves the log into the database.
    fn shell(&self) -> Connection {
        Connection::open(self.file("ledger.db")).unwrap()
    }

    async fn progress(&self) -> Progress {
        self.open().read().await.unwrap().progress()
    }
}

/// One record, and one row whose key is its `seq`.
fn batch_after(head: Anchor) -> Batch {
    let entry = format!(r#"{{"entry":"{:0400}"}}"#, head.seq + 1);
    let Anchor { seq, hash } = head.followed_by(&entry);
    let parts = Parts { text: Some("{}".to_owned()), ..Parts::default() };
    let changes = [(seq.to_string(), Some("value".to_owned()))].into();
    Batch { records: vec![Record { seq, hash, entry, parts }], changes, ..Batch::default() }
}

/// Makes `commits` commits of one record each.
async fn append(store: &SqliteStore, commits: u64) {
    for _ in 0..commits {
        commit(store, batch_after).await;
    }
}

async fn commit(store: &SqliteStore, batch: impl FnOnce(Anchor) -> Batch) -> Progress {
    let mut transaction = store.write().await.unwrap();
    transaction.stage(batch(transaction.progress().head)).unwrap();
    transaction.commit().await.unwrap()
}

#[track_caller]
fn assert_damaged<T>(result: Result<T, StoreError>, at: Option<u64>) {
    let error = result.err();
    assert!(matches!(error, Some(StoreError::Damaged { seq, .. }) if seq == at), "{error:?}");
}

#[track_caller]
fn assert_unavailable<T>(result: Result<T, StoreError>, saying: &str) {
    let error = result.err().expect("a refusal");
    assert!(matches!(error, StoreError::Unavailable { .. }), "{error:?}");
    assert!(error.to_string().contains(saying), "{error}");
}
