//! A store keeps a journal, rows derived from it and, if it likes, readable files. It holds no
//! rules: it never looks inside an entry, a part or a row.
//!
//! Waiting (for a lock, a connection, a sync) is async. Look-ups inside a snapshot are short and
//! synchronous, so that the rules that need them stay plain functions.
//!
//! # Versions
//!
//! A store that outlives its process records the version of its own layout, and compares versions
//! by their order.
//!
//! - A newer version is refused, and nothing is written to it.
//! - An older version is read as it is. Opening it, reading it, and dropping a transaction that
//!   was not committed change nothing.
//! - The first commit that stages anything takes each step up to the current version, atomically
//!   with its own effects. From then on an older program refuses the store and writes nothing,
//!   even if it had the store open already.

use async_trait::async_trait;
use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::state::{Changes, Row, Scan};

use crate::StoreError;

/// The storage of one ledger. Many handles, in many processes, may share that ledger.
#[async_trait]
pub trait Store: Send + Sync {
    /// A view of every commit acknowledged so far, by any process, which later commits do not
    /// change (erased parts may vanish from it). It shows only what is synced, even if the
    /// writer died before its sync. It neither waits for a transaction nor holds one up.
    ///
    /// It may hold up [`Self::scrub`], so drop it before waiting for anything, such as output.
    async fn read(&self) -> Result<Box<dyn Snapshot + '_>, StoreError>;

    /// Takes the ledger's one write lock, across threads and processes, or fails with
    /// [`StoreError::Busy`]. The lock dies with its process.
    async fn write(&self) -> Result<Box<dyn Transaction + '_>, StoreError>;

    /// As [`Self::write`], by a caller who is about to get the rows at `keys`. A distant store can
    /// fetch them along with the lock.
    async fn write_expecting(
        &self,
        _keys: Vec<String>,
    ) -> Result<Box<dyn Transaction + '_>, StoreError> {
        self.write().await
    }

    /// Completes the erasures committed so far. Once it returns, no file of the store holds a copy
    /// of an erased part, or of any earlier value of a row that the erasing commit changed or
    /// removed. That includes logs, free pages and torn tails.
    ///
    /// Its cost should follow what was erased, not the size of the ledger. It may wait for open
    /// snapshots, and fail with [`StoreError::Busy`] if they stay, but it holds up no writer while
    /// it waits. It is safe to repeat: an interrupted erasure is finished, by any process, by
    /// committing the same `erase` with no row changes and scrubbing again.
    async fn scrub(&self) -> Result<(), StoreError>;

    /// Returns the notices that have arisen since the last call.
    fn take_notices(&self) -> Vec<Notice> {
        Vec::new()
    }
}

/// A consistent, read-only state of the journal and the rows.
pub trait Snapshot: Send {
    /// Returns how far the store had come when this snapshot or transaction began.
    fn progress(&self) -> Progress;

    /// Returns the value of the row with this row key, if there is such a row.
    fn get(&self, key: &str) -> Result<Option<String>, StoreError>;

    /// Returns the rows in a range. Fewer than `scan.limit` rows means that the range has no more.
    fn scan(&self, scan: &Scan) -> Result<Vec<Row>, StoreError>;

    /// Up to `limit` records in stored order, from the first whose `seq` is at least `from`, with
    /// only the named `parts` loaded. It stops early once it holds about 4 MiB, and is empty only
    /// at the end. Hashes are not checked. An unreadable record ends the page before it, and is
    /// [`StoreError::Damaged`] with its `seq` when it would come first, or when a later page
    /// could pass over it.
    fn journal(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>, StoreError>;

    /// Compares `view` with its file. A store that keeps no such files returns `None`.
    fn view_state(&self, _view: &View) -> Result<Option<ViewState>, StoreError> {
        Ok(None)
    }
}

/// Holds the write lock. Its reads see the rows and records that it has staged. Dropping it, or
/// dying, before `commit` leaves nothing of them.
#[async_trait]
pub trait Transaction: Snapshot {
    /// Adds `batch` to the commit. Records and rows staged over many calls may exceed memory.
    fn stage(&mut self, batch: Batch) -> Result<(), StoreError>;

    /// Makes all that was staged visible at once, and its records durable with one sync. Staging
    /// anything declares that the rows now reflect the whole journal; with nothing staged, a
    /// commit writes and syncs nothing.
    ///
    /// After an error the commit is whole or absent. Once the records are durable, a failure to
    /// keep rows or views is no error: it shows in the [`Progress`] returned.
    async fn commit(self: Box<Self>) -> Result<Progress, StoreError>;
}

/// Changes to stage in a [`Transaction`]. A store applies them in the order of the fields.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Batch {
    /// Drop every row first. This works even when the rows are damaged.
    pub clear_rows: bool,
    /// These continue the journal: the first has the next `seq`.
    pub records: Vec<Record>,
    /// The rows to write or delete.
    pub changes: Changes,
    /// Parts to remove; one that is already gone is no error. Entries and hashes stay.
    pub erase: Vec<(u64, Part)>,
    /// Put in place after the records are durable. Of two with one path, the later wins.
    pub views: Vec<View>,
    /// The new [`Progress::views`], once `views` are in place. It may be lower than before.
    pub views_through: Option<u64>,
}

/// How far each layer of a store has come. A store that commits all layers together reports the
/// head for each. One that syncs only its journal may fall behind after a crash; the service then
/// replays the entries it missed, erasures included.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Progress {
    /// The last record.
    pub head: Anchor,
    /// The rows reflect the journal up to this `seq`.
    pub rows: u64,
    /// The views can be trusted up to this `seq`; `None` on a store that keeps none.
    pub views: Option<u64>,
    /// The last head that the store noted apart from its journal, without a sync, if it has one.
    /// It may lag. If it is beyond `head`, the journal has lost its end; it then stays as it is
    /// until a commit appends a record.
    pub mark: Option<Anchor>,
}

/// A file for people to read, derived from the journal.
///
/// A store replaces only what it wrote itself, and may end the file with a line by which it knows
/// it. A file that holds anything else is moved aside, with a [`Notice`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    /// Relative to the ledger's folder, with `/` between names.
    pub path: String,
    /// The whole text of the file.
    pub content: String,
    /// Earlier content was erased, so copies of this file are deleted, not kept aside.
    pub purge: bool,
}

/// How a stored file compares with a [`View`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewState {
    /// The file has the view's content.
    Current,
    /// The file does not exist.
    Missing,
    /// The file has other content.
    Differs,
}

/// Tells the user of something that a store did unasked, such as moving a file aside.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    /// A stable name, such as `torn_tail_set_aside` or `task_file_set_aside`.
    pub code: &'static str,
    /// What happened, worded for a person.
    pub message: String,
}
