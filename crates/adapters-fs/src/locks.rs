//! The kernel locks by which processes share a store. Each lasts as long as its open file.

use std::time::{Duration, Instant};

use tallybook_ports::StoreError;

use crate::Result;
use crate::disk::{Access, Lock};
use crate::folder::{File, Folder};

/// A writer holds this lock exclusively for a whole transaction.
const WRITE: &str = "locks/write";
/// Readers share this lock, each for a whole snapshot.
const READ: &str = "locks/read";
/// A writer holds this lock exclusively while its commit is the only reason that the journal is
/// ahead of the log.
const COMMIT: &str = "locks/commit";

const RETRY_AFTER: Duration = Duration::from_micros(500);

pub fn create(folder: &Folder) -> Result<()> {
    [WRITE, READ, COMMIT].into_iter().try_for_each(|name| folder.open_or_create(name).map(drop))
}

pub async fn write(folder: &Folder, since: Instant, timeout: Duration) -> Result<File> {
    wait(folder.open_or_create(WRITE)?, Lock::Exclusive, since, timeout).await
}

/// Takes the read lock, waiting only for the instant that [`no_readers`] holds it. Returns `None`
/// if the lock file is missing, so that a copy made without empty files can still be read.
pub async fn read(folder: &Folder, timeout: Duration) -> Result<Option<File>> {
    let Some(file) = folder.open(READ, Access::Read)? else { return Ok(None) };
    wait(file, Lock::Shared, Instant::now(), timeout).await.map(Some)
}

pub fn no_readers(folder: &Folder) -> Result<bool> {
    match folder.open(READ, Access::Write)? {
        Some(file) => file.try_lock(Lock::Exclusive),
        None => folder.open_or_create(READ).map(|_| false),
    }
}

/// This lock only spares readers a sync and a replay, so a commit does not wait long for it.
pub fn announce_commit(folder: &Folder) -> Result<Option<File>> {
    let file = folder.open_or_create(COMMIT)?;
    for _ in 0..1000 {
        if file.try_lock(Lock::Exclusive)? {
            return Ok(Some(file));
        }
        std::thread::yield_now();
    }
    Ok(None)
}

pub fn commit_under_way(folder: &Folder) -> Result<bool> {
    folder.open(COMMIT, Access::Read)?.map_or(Ok(false), |file| Ok(!file.try_lock(Lock::Shared)?))
}

async fn wait(file: File, lock: Lock, since: Instant, timeout: Duration) -> Result<File> {
    while !file.try_lock(lock)? {
        if since.elapsed() >= timeout {
            return Err(StoreError::Busy { waited: timeout });
        }
        tokio::time::sleep(RETRY_AFTER).await;
    }
    Ok(file)
}
