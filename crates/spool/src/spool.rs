//! Events that the store could not take at once: a synced file each, recorded in order later.
//!
//! The folder exists only while something waits, so an empty spool is one failed look-up.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tallybook_app::{Service, store_error};
use tallybook_domain::{Class, Code, Error, Result};
use tallybook_files::{
    create_private_folder, inherit_owner_of_open, open_lock_file, remove_if_older, sync_folder,
};
use tallybook_ports::StoreError;
use tempfile::NamedTempFile;

use crate::Observation;

const EVENTS_PER_COMMIT: usize = 64;
const LOCK_POLL: Duration = Duration::from_millis(2);
/// A draft as old as this is that of a process that was killed.
const DRAFT_LIFETIME: Duration = Duration::from_secs(60);
const EXTENSION: &str = "json";
/// The subfolder for what is known of runs. A format 1 program that is still running would delete
/// such a file from the spool itself, because it cannot read it.
const RUNS: &str = "runs";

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

    /// How long each event has waited. It takes no lock and changes nothing.
    pub fn ages(&self) -> Result<Vec<Duration>> {
        let mut ages = Vec::new();
        for folder in self.folders() {
            let listing = match fs::read_dir(folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                listing => listing.map_err(read_failed)?,
            };
            let events = listing.flatten().map(|file| file.path());
            let events = events.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
            // A file that is gone by now has been recorded.
            let times = events.filter_map(|path| path.metadata().ok()?.modified().ok());
            ages.extend(times.map(|at| at.elapsed().unwrap_or_default()));
        }
        Ok(ages)
    }

    /// Returns once the event is durable.
    pub fn put(&self, event: &Observation) -> Result<()> {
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
        let waiting = self.waiting().map_err(read_failed)?;
        for paths in waiting.chunks(EVENTS_PER_COMMIT).take(max) {
            self.record(ledger, paths).await?;
        }
        // This fails, as it should, when another event has come meanwhile.
        self.folders().iter().for_each(|folder| _ = fs::remove_dir(folder));
        Ok(waiting.len().div_ceil(EVENTS_PER_COMMIT) <= max)
    }

    /// Records the events at `paths` in one commit, and removes their files.
    async fn record(&self, ledger: &dyn Service, paths: &[PathBuf]) -> Result<()> {
        let (mut sent, mut requests, mut unrecordable) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            match serde_json::from_slice::<Observation>(&fs::read(path).map_err(read_failed)?) {
                Ok(event) => {
                    sent.push(path);
                    requests.push(event.request());
                }
                Err(_) => unrecordable.push((path, "its file is damaged".to_owned())),
            }
        }
        let mut awaiting_repair = Vec::new();
        for (path, answer) in sent.into_iter().zip(ledger.execute_batch(requests).await) {
            let Err(refusal) = answer else { continue };
            match refusal.code {
                // One damaged task must neither lose its events nor block every other write.
                Code::StoreDamaged => awaiting_repair.push((path, refusal.message)),
                code if code.class() == Class::Store => return Err(refusal),
                Code::Unauthorized | Code::InsufficientScope => {
                    return Err(self.blocked_by_token(refusal));
                }
                // The ledger has this call already, or has kept it as a bad claim.
                Code::SubmissionConflict | Code::InvalidClaim => {}
                _ => unrecordable.push((path, refusal.message)),
            }
        }
        if let Some(tell) = self.tell {
            // These go once told of, since they must not block every later write.
            for (_, why) in unrecordable.drain(..) {
                tell(&format!("an event that was left waiting was not recorded: {why}"));
            }
            if let Some((_, why)) = awaiting_repair.first() {
                tell(&format!(
                    "events wait in {} until this is mended: {why}",
                    self.folder.display()
                ));
            }
        }
        let mut kept = unrecordable.iter().chain(&awaiting_repair);
        let is_done = |path: &&PathBuf| kept.clone().all(|(kept, _)| kept != path);
        paths.iter().filter(is_done).try_for_each(fs::remove_file).map_err(read_failed)?;
        // Or a power cut could bring back a copy of what has since been erased.
        self.folders()
            .iter()
            .try_for_each(|folder| sync_unless_gone(folder))
            .map_err(read_failed)?;
        kept.find(|_| self.tell.is_none()).map_or(Ok(()), |(_, why)| Err(Error::invalid(why)))
    }

    /// The inner one first.
    fn folders(&self) -> [PathBuf; 2] {
        [self.folder.join(RUNS), self.folder.clone()]
    }

    /// The fault is the token's, and not the events'.
    fn blocked_by_token(&self, refusal: Error) -> Error {
        let message =
            format!("{}; events still wait in {}", refusal.message, self.folder.display());
        refusal.with_message(message)
    }

    fn write(&self, event: &Observation) -> io::Result<()> {
        let folder = if event.is_of_run() { self.folder.join(RUNS) } else { self.folder.clone() };
        let mut draft = loop {
            create_private_folder(&self.folder)?;
            match create_private_folder(&folder).and_then(|()| NamedTempFile::new_in(&folder)) {
                // A drainer has just removed the empty folder.
                Err(error) if error.kind() == ErrorKind::NotFound && !folder.is_symlink() => {}
                draft => break draft?,
            }
        };
        inherit_owner_of_open(draft.as_file(), draft.path())?;
        draft.write_all(&serde_json::to_vec(event)?)?;
        draft.as_file().sync_all()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        draft.persist(folder.join(format!("{now:024}-{}.{EXTENSION}", std::process::id())))?;
        let made = folder.ancestors().take_while(|it| it.starts_with(&self.folder));
        made.chain(self.folder.parent()).try_for_each(sync_unless_gone)
    }

    /// Oldest first.
    fn waiting(&self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for folder in self.folders() {
            let listing = match fs::read_dir(folder) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                listing => listing?,
            };
            for file in listing {
                let file = file?;
                if file.path().extension().is_some_and(|it| it == EXTENSION) {
                    paths.push(file.path());
                } else {
                    remove_if_older(&file, DRAFT_LIFETIME);
                }
            }
        }
        paths.sort_by(|a, b| a.file_name().cmp(&b.file_name()));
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
        let file = open_lock_file(&self.folder.with_extension(extension)).map_err(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failed(error)),
        }
    }
}

/// One that is gone was drained.
fn sync_unless_gone(folder: &Path) -> io::Result<()> {
    match sync_folder(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        synced => synced,
    }
}

fn read_failed(error: io::Error) -> Error {
    unavailable("read the events that wait", error)
}

fn unavailable(action: &str, error: io::Error) -> Error {
    store_error(StoreError::unavailable(action, error))
}
