use std::num::NonZeroU64;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tallybook_ports::{Notice, Snapshot, Store, StoreError, Transaction};
use tokio::sync::Mutex;

use crate::disk::{Disk, OsDisk};
use crate::folder::{Folder, JOURNAL, LOCKS, STATE};
use crate::layout::{self, Layout};
use crate::rows::HandleCache;
use crate::snapshot::FsSnapshot;
use crate::transaction::FsTransaction;
use crate::write_lock::WriteLock;
use crate::{Result, locks, scrub};

/// A scrub leaves the lock free this long between its steps, so that waiting writers get it.
const SCRUB_PAUSE: Duration = Duration::from_millis(5);

/// A ledger in a folder of text files. Any number of handles and processes may share one.
///
/// Every async method (`read`, `write`, `scrub` and a transaction's `commit`) blocks the calling
/// thread for its file I/O, including syncs. Waiting for a lock yields instead, and needs a Tokio
/// runtime with time enabled.
pub struct FsStore {
    folder: Folder,
    cache: HandleCache,
    /// Writers of this handle queue on this mutex. Writers of other handles poll the file lock.
    writers: Mutex<()>,
    lock_wait: Duration,
}

impl FsStore {
    /// Durably lays out a store in `dir`, which exists. A store that is there already is kept.
    pub fn create(dir: &Path) -> Result<Self> {
        require_trusted_locks(dir)?;
        Self::create_on(Arc::new(OsDisk), dir)
    }

    /// Opens the store in `dir`, writing nothing.
    pub fn open(dir: &Path) -> Result<Self> {
        require_trusted_locks(dir)?;
        Self::open_on(Arc::new(OsDisk), dir)
    }

    /// Works like [`Self::create`], on the given disk.
    pub fn create_on(disk: Arc<dyn Disk>, dir: &Path) -> Result<Self> {
        let folder = Folder::new(disk.clone(), dir);
        locks::create(&folder)?;
        folder.sync_dir(LOCKS)?;
        if !folder.exists(JOURNAL)? && !folder.exists(STATE)? {
            layout::raise(&folder)?;
        }
        folder.create_dir(JOURNAL)?;
        folder.sync_name(JOURNAL)?;
        Self::open_on(disk, dir)
    }

    /// Works like [`Self::open`], on the given disk.
    pub fn open_on(disk: Arc<dyn Disk>, dir: &Path) -> Result<Self> {
        let mut folder = Folder::new(disk, dir);
        if !folder.exists(JOURNAL)? {
            let action = format!("open {}", folder.path(JOURNAL).display());
            return Err(StoreError::unavailable(action, "there is no such folder"));
        }
        folder.pin()?;
        let lock_wait = Duration::from_secs(10);
        Ok(Self { folder, cache: HandleCache::default(), writers: Mutex::new(()), lock_wait })
    }

    /// Sets how long to wait for the write lock before [`StoreError::Busy`]. The default is 10
    /// seconds.
    #[must_use]
    pub fn with_lock_wait(self, lock_wait: Duration) -> Self {
        Self { lock_wait, ..self }
    }

    /// Starts segments, checkpoints, spills to temporary files and syncs views `factor` times
    /// sooner, so that a small test gets that far. The format stays the same.
    #[must_use]
    pub fn with_thresholds_divided_by(mut self, factor: NonZeroU64) -> Self {
        self.folder.shrink = factor;
        self
    }

    async fn lock(&self) -> Result<WriteLock<'_>> {
        let since = Instant::now();
        let turn = match self.writers.try_lock() {
            Ok(turn) => turn,
            Err(_) => tokio::time::timeout(self.lock_wait, self.writers.lock())
                .await
                .map_err(|_| StoreError::Busy { waited: self.lock_wait })?,
        };
        let folder = &self.folder;
        let file = locks::write(folder, since, self.lock_wait).await?;
        folder.require_in_place()?;
        Ok(WriteLock { folder, layout: Layout::of(folder)?, _file: file, _queue_guard: turn })
    }

    fn snapshot_under(&self, lock: &WriteLock) -> Result<FsSnapshot<'_>> {
        FsSnapshot::for_writer(&self.folder, &self.cache, lock.layout)
    }
}

fn require_trusted_locks(dir: &Path) -> Result<()> {
    tallybook_files::require_trusted_locks(dir)
        .map_err(|cause| StoreError::unavailable(format!("open {}", dir.display()), cause))
}

#[async_trait]
impl Store for FsStore {
    async fn read(&self) -> Result<Box<dyn Snapshot + '_>> {
        let lock = locks::read(&self.folder, self.lock_wait).await?;
        let snapshot = FsSnapshot::for_reader(&self.folder, &self.cache, lock);
        self.folder.require_in_place()?;
        Ok(Box::new(snapshot?))
    }

    async fn write(&self) -> Result<Box<dyn Transaction + '_>> {
        let lock = self.lock().await?;
        Ok(Box::new(FsTransaction::new(self.snapshot_under(&lock)?, lock)))
    }

    async fn scrub(&self) -> Result<()> {
        let mut lock = self.lock().await?;
        let mut wipe = scrub::begin(self.snapshot_under(&lock)?)?;
        lock.layout = Layout::Current;
        while !wipe.step(&self.snapshot_under(&lock)?.rows)? {
            drop(lock);
            tokio::time::sleep(SCRUB_PAUSE).await;
            lock = self.lock().await?;
        }
        Ok(())
    }

    fn take_notices(&self) -> Vec<Notice> {
        self.folder.take_notices()
    }
}
