use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::Connection;
use tallybook_domain::journal::Anchor;
use tallybook_ports::StoreError;
use tokio::time::{Instant, sleep};

use crate::error::{BUSY, ErrorContext};
use crate::folder::{self, Folder};
use crate::pool::{Pool, PooledConnection};
use crate::{LOCK_WAIT, log, mark, vacuum};

/// The interval is constant, since backing off would favour new writers over those that have waited
/// longest.
const LOCK_POLL: Duration = Duration::from_millis(1);

/// A ledger in one SQLite database.
///
/// Every async method (`read`, `write`, `scrub` and a transaction's `commit`) blocks the calling
/// thread while SQLite works, including syncs and vacuums. Waiting for a lock yields instead, and
/// needs a Tokio runtime with time enabled.
///
/// Drop the store before the process exits, so that it shortens the write-ahead log after many
/// commits.
#[derive(Debug)]
pub struct SqliteStore {
    /// The ledger's folder, or `None` for a scratch store.
    pub(crate) folder: Option<Folder>,
    pool: Pool,
    lock_wait: Duration,
    commits: AtomicU64,
    /// The last head that differed from the head mark, and for which this handle synced the log.
    synced: Mutex<Anchor>,
}

impl SqliteStore {
    /// Opens the ledger in `dir`, an existing folder, after durably creating it if there is none.
    /// Any number of processes may do so at once.
    pub fn create(dir: &Path) -> Result<Self, StoreError> {
        Folder::at(dir)?.create_database()?;
        Self::open(dir)
    }

    /// Opens the ledger in `dir`. A ledger that is missing, emptied or of a newer format is refused
    /// and left as it is. A ledger of an older format is upgraded by the first commit.
    pub fn open(dir: &Path) -> Result<Self, StoreError> {
        Self::open_waiting(dir, LOCK_WAIT)
    }

    /// Works like [`Self::open`] followed by [`Self::with_lock_wait`], but `lock_wait` also limits
    /// the opening.
    pub fn open_waiting(dir: &Path, lock_wait: Duration) -> Result<Self, StoreError> {
        let folder = Folder::at(dir)?;
        let connection = folder.connect(lock_wait).map_err(|error| match error {
            StoreError::Busy { .. } => StoreError::Busy { waited: lock_wait },
            other => other,
        })?;
        Ok(Self::new(Some(folder), connection).with_lock_wait(lock_wait))
    }

    /// An empty, private, unsynced store of any size in bounded memory, which is gone when it is
    /// dropped or its process dies. It serves one snapshot or transaction at a time.
    pub fn scratch() -> Result<Self, StoreError> {
        Ok(Self::new(None, folder::connect_to_scratch().context("create a temporary database")?))
    }

    /// Sets how long to wait for a lock before [`StoreError::Busy`]. The default is 10 seconds.
    pub fn with_lock_wait(mut self, lock_wait: Duration) -> Self {
        self.lock_wait = lock_wait;
        self
    }

    fn new(folder: Option<Folder>, connection: Connection) -> Self {
        Self {
            folder,
            pool: Pool::of(connection),
            lock_wait: LOCK_WAIT,
            commits: AtomicU64::new(0),
            synced: Mutex::default(),
        }
    }

    /// Repeats `attempt` while it finds a lock taken, leaving the thread free in between.
    pub(crate) async fn retry_while_busy<'a, T>(
        &'a self,
        attempt: impl Fn(PooledConnection<'a>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let connect = || self.folder.as_ref().ok_or(BUSY)?.connect(Duration::ZERO);
        let started = Instant::now();
        loop {
            match self.pool.acquire(connect).and_then(&attempt) {
                Err(StoreError::Busy { .. }) => {}
                outcome => return outcome,
            }
            if started.elapsed() >= self.lock_wait {
                return Err(StoreError::Busy { waited: self.lock_wait });
            }
            sleep(LOCK_POLL).await;
        }
    }

    pub(crate) fn read_mark(&self) -> Option<Anchor> {
        mark::read(&self.folder.as_ref()?.mark)
    }

    /// Returns whether the head mark was written. The commit stands either way, since the mark may
    /// lag.
    pub(crate) fn write_mark(&self, head: Anchor) -> bool {
        self.folder.as_ref().is_some_and(|folder| mark::write(&folder.mark, head).is_ok())
    }

    /// A writer updates the head mark only after its sync. If a writer died before syncing, SQLite
    /// still recovers the commit from the log, so the handle that finds the commit must sync it.
    pub(crate) fn ensure_synced(
        &self,
        head: Anchor,
        mark: Option<Anchor>,
    ) -> Result<(), StoreError> {
        if let Some(folder) = &self.folder
            && head != mark.unwrap_or_default()
        {
            let mut synced = self.synced.lock().unwrap_or_else(PoisonError::into_inner);
            if *synced != head {
                folder.sync_log()?;
                *synced = head;
            }
        }
        Ok(())
    }

    /// Call this after a commit that may have requested a vacuum, so that no erasure has to wait
    /// for one. If the vacuum fails, the commit stands and the next scrub tries again.
    pub(crate) async fn vacuum_if_due(&self) {
        let vacuum = |connection: PooledConnection<'_>| {
            vacuum::run_if_due(&connection).map(|()| log::shorten(&connection))
        };
        _ = self.retry_while_busy(vacuum).await;
    }

    /// Most handles commit once and exit, perhaps without being dropped, so the first commit
    /// shortens the log. A handle that goes on does so again only when it is dropped.
    pub(crate) fn shorten_log_on_first_commit(&self, connection: &Connection) {
        if self.commits.fetch_add(1, Ordering::Relaxed) == 0 {
            log::shorten(connection);
        }
    }
}

impl Drop for SqliteStore {
    fn drop(&mut self) {
        if *self.commits.get_mut() > 1
            && let Some(connection) = self.pool.idle().last()
        {
            log::shorten(connection);
        }
    }
}
