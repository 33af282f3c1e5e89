//! A local file lock on the idempotency key of a once-only command. The ledger decides what the
//! lock proves.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tallybook_app::{random_name, store_error};
use tallybook_domain::Result;
use tallybook_domain::journal::Hash;
use tallybook_domain::request::KeyLock;
use tallybook_files::{create_private_folder, open_lock_file};
use tallybook_ports::StoreError;

use crate::location::LedgerLocation;

/// Holds the lock, if it was acquired, until this value is dropped or the process dies.
pub struct LockedKey {
    path: PathBuf,
    _file: File,
    pub state: KeyLock,
}

impl LockedKey {
    /// Returns `None` if a server's client cannot write to its own state folder, as in a sandbox.
    /// Only heartbeats then show that the run is alive.
    pub fn try_take(location: &LedgerLocation, key: &str) -> Result<Option<Self>> {
        let path =
            location.local_files().join("effects").join(Hash::of(key.as_bytes()).to_string());
        let failed = |error| store_error(StoreError::unavailable("lock the run's key", error));
        let taken = location.prepare_local_files().and_then(|()| Self::take(path).map_err(failed));
        match location {
            LedgerLocation::Folder(_) => taken.map(Some),
            LedgerLocation::Server { .. } => Ok(taken.ok()),
        }
    }

    fn take(path: PathBuf) -> io::Result<Self> {
        path.parent().map(create_private_folder).transpose()?;
        let mut file = open_lock_file(&path)?;
        let state = match file.try_lock() {
            Ok(()) => KeyLock { id: identify(&mut file, &path)?, contended: false },
            Err(TryLockError::WouldBlock) => KeyLock { id: random_name(), contended: true },
            Err(TryLockError::Error(error)) => return Err(error),
        };
        Ok(Self { path, _file: file, state })
    }

    /// Call this only once the run's end is recorded. Until then, every process must lock the same
    /// file.
    pub fn retire(&self) {
        _ = fs::remove_file(&self.path);
    }
}

/// The random content distinguishes this file from one at the same path on another machine. The
/// path and inode distinguish it from a copy.
fn identify(file: &mut File, path: &Path) -> io::Result<String> {
    let mut identity = Vec::new();
    if file.read_to_end(&mut identity)? == 0 {
        identity = random_name().into_bytes();
        file.write_all(&identity)?;
    }
    identity.extend(path.canonicalize()?.as_os_str().as_encoded_bytes());
    #[cfg(unix)]
    identity.extend(std::os::unix::fs::MetadataExt::ino(&file.metadata()?).to_le_bytes());
    Ok(format!("{:.32}", Hash::of(&identity)))
}
