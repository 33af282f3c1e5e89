//! Events that the store could not take at once: a synced file each, recorded in order later.
//!
//! The folder exists only while something waits, so an empty spool is one failed look-up.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tallybook_app::{Service, store_error};
use tallybook_domain::{Class, Code, Error, Result};
use tallybook_ports::StoreError;

use crate::files;
use crate::hook::Event;

const EVENTS_PER_COMMIT: usize = 64;
const LOCK_POLL: Duration = Duration::from_millis(2);
/// A draft as old as this is that of a hook that was killed.
const DRAFT_LIFETIME: Duration = Duration::from_secs(60);
const EXTENSION: &str = "json";

#[derive(Debug, Clone)]
pub struct Spool {
    folder: PathBuf,
    tell: Option<fn(&str)>,
}

impl Spool {
    /// `tell` hears of each event that can never be recorded, and is dropped. With nobody to tell,
    /// such an event stays, and draining stops with an error.
    pub fn of(ledger_folder: &Path, tell: Option<fn(&str)>) -> Self {
        Self { folder: ledger_folder.join("spool"), tell }
    }

    pub fn is_empty(&self) -> bool {
        !self.folder.exists()
    }

    /// Returns once the event is durable.
    pub fn put(&self, event: &Event) -> Result<()> {
        self.write(event).map_err(|error| unavailable("keep the event for later", error))
    }

    /// Records all that waits. `patience` is how long to wait for another process that does so.
    pub async fn drain(&self, ledger: &dyn Service, patience: Duration) -> Result<()> {
        self.drain_commits(ledger, patience, usize::MAX).await.map(drop)
    }

    /// As [`Self::drain`], in one commit at most. Says whether that took in everything.
    pub async fn drain_some(&self, ledger: &dyn Service, patience: Duration) -> Result<bool> {
        self.drain_commits(ledger, patience, 1).await
    }

    /// The right to be the one process that waits for the store, for as long as it is kept.
    pub fn watch(&self) -> Result<Option<File>> {
        self.try_lock("watch")
    }

    async fn drain_commits(
        &self,
        ledger: &dyn Service,
        patience: Duration,
        max: usize,
    ) -> Result<bool> {
        if self.is_empty() {
            return Ok(true);
        }
        // A start or stop has no key, and replayed by a second drainer it could undo a later one.
        let _alone = self.lock(patience).await?;
        let waiting = self.waiting().map_err(unread)?;
        for paths in waiting.chunks(EVENTS_PER_COMMIT).take(max) {
            self.record(ledger, paths).await?;
        }
        // This fails, as it should, when another event has come meanwhile.
        _ = fs::remove_dir(&self.folder);
        Ok(waiting.len().div_ceil(EVENTS_PER_COMMIT) <= max)
    }

    /// Records the events at `paths` in one commit, and removes their files.
    async fn record(&self, ledger: &dyn Service, paths: &[PathBuf]) -> Result<()> {
        let (mut sent, mut requests, mut hopeless) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            match serde_json::from_slice::<Event>(&fs::read(path).map_err(unread)?) {
                Ok(event) => {
                    sent.push(path);
                    requests.push(event.request());
                }
                Err(_) => hopeless.push((path, "its file is damaged".to_owned())),
            }
        }
        for (path, answer) in sent.into_iter().zip(ledger.execute_batch(requests).await) {
            let Err(refusal) = answer else { continue };
            match refusal.code {
                code if code.class() == Class::Store => return Err(refusal),
                Code::Unauthorized | Code::InsufficientScope => return Err(self.held_up(refusal)),
                // The ledger has this call already, or has kept it as a bad claim.
                Code::SubmissionConflict | Code::InvalidClaim => {}
                _ => hopeless.push((path, refusal.message)),
            }
        }
        // They go once told of, since they must not block every later write.
        if let Some(tell) = self.tell {
            for (_, why) in hopeless.drain(..) {
                tell(&format!("an event that a hook left waiting was not recorded: {why}"));
            }
        }
        let is_done = |path: &&PathBuf| hopeless.iter().all(|(kept, _)| kept != path);
        paths.iter().filter(is_done).try_for_each(fs::remove_file).map_err(unread)?;
        // Or a power cut could bring back a copy of what has since been erased.
        sync_unless_gone(&self.folder).map_err(unread)?;
        hopeless.pop().map_or(Ok(()), |(_, why)| Err(Error::invalid(why)))
    }

    /// The fault is the token's, and not the events'.
    fn held_up(&self, refusal: Error) -> Error {
        let message =
            format!("{}; events of hooks still wait in {}", refusal.message, self.folder.display());
        Error { message, ..refusal }
    }

    fn write(&self, event: &Event) -> io::Result<()> {
        let mut draft = loop {
            files::create_private_folder(&self.folder)?;
            match tempfile::NamedTempFile::new_in(&self.folder) {
                // A drainer has just removed the empty folder.
                Err(error) if error.kind() == ErrorKind::NotFound && !self.folder.is_symlink() => {}
                draft => break draft?,
            }
        };
        draft.write_all(&serde_json::to_vec(event)?)?;
        draft.as_file().sync_all()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        draft.persist(self.folder.join(format!("{now:024}-{}.{EXTENSION}", std::process::id())))?;
        self.folder.ancestors().take(2).try_for_each(sync_unless_gone)
    }

    /// Oldest first.
    fn waiting(&self) -> io::Result<Vec<PathBuf>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let mut paths = Vec::new();
        for file in listing {
            let file = file?;
            if file.path().extension().is_some_and(|it| it == EXTENSION) {
                paths.push(file.path());
            } else {
                files::remove_if_older(&file, DRAFT_LIFETIME);
            }
        }
        paths.sort();
        Ok(paths)
    }

    async fn lock(&self, patience: Duration) -> Result<File> {
        let started = Instant::now();
        loop {
            if let Some(lock) = self.try_lock("lock")? {
                return Ok(lock);
            }
            if started.elapsed() >= patience {
                return Err(store_error(StoreError::Busy { waited: patience }));
            }
            tokio::time::sleep(LOCK_POLL).await;
        }
    }

    fn try_lock(&self, extension: &str) -> Result<Option<File>> {
        let failed = |error| unavailable("lock the events that wait", error);
        let file = File::create(self.folder.with_extension(extension)).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }
}

/// One that is gone was drained.
fn sync_unless_gone(folder: &Path) -> io::Result<()> {
    match files::sync_folder(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        synced => synced,
    }
}

fn unread(error: io::Error) -> Error {
    unavailable("read the events that wait", error)
}

fn unavailable(action: &str, error: io::Error) -> Error {
    store_error(StoreError::unavailable(action, error))
}
