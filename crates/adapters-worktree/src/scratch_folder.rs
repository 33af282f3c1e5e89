//! A temporary folder that is removed even if its owner is killed.

use std::fs::{self, DirEntry, File};
use std::path::Path;
use std::{env, io};

use tempfile::TempDir;

use crate::watchdog::Watchdog;

const PREFIX: &str = "tallybook-index-";
/// The process that owns a folder holds a lock on this file for as long as it lives.
const OWNER: &str = "owner";

/// The fields are dropped in this order, so the watchdog outlasts the folder.
pub(crate) struct ScratchFolder {
    _lock: File,
    folder: TempDir,
    pub watchdog: Watchdog,
}

impl ScratchFolder {
    /// Creates a private folder. It also removes any folder that was left behind because its
    /// process was killed together with its watchdog.
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(PREFIX).tempdir()?;
        let watchdog = Watchdog::over(folder.path());
        // The file gets its name only once it is locked, so that no sweep takes it for abandoned.
        let unnamed = folder.path().join("new-owner");
        let lock = File::create(&unnamed)?;
        lock.lock()?;
        fs::rename(unnamed, folder.path().join(OWNER))?;
        sweep(folder.path());
        Ok(Self { _lock: lock, folder, watchdog })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes abandoned scratch folders. A folder that cannot be removed is left to the next sweep.
fn sweep(own: &Path) {
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        let is_scratch = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
        if is_scratch && is_abandoned(&entry, own).unwrap_or(false) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn is_abandoned(entry: &DirEntry, own: &Path) -> io::Result<bool> {
    let found = entry.metadata()?;
    // The temporary folder is shared, and what another user put there is never opened.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if found.uid() != own.metadata()?.uid() {
            return Ok(false);
        }
    }
    let is_other_folder = found.is_dir() && own.file_name() != Some(&entry.file_name());
    Ok(is_other_folder && File::open(entry.path().join(OWNER))?.try_lock().is_ok())
}
