//! Wraps a [`Disk`] so that paths are relative to the ledger's folder, and errors name the path.

use std::io::{self, ErrorKind};
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tallybook_ports::{Notice, StoreError};

use crate::Result;
use crate::disk::{Access, Disk, DiskFile, Lock, PinnedFolder};

pub const JOURNAL: &str = "journal";
pub const DERIVED: &str = "derived";
/// The file with the layout's version. In layout 1 it is the folder of the rows.
pub const STATE: &str = "state";
pub const LOCKS: &str = "locks";
pub const ASIDE: &str = "aside";

pub struct Folder {
    disk: Arc<dyn Disk>,
    root: PathBuf,
    /// The `journal/` that was opened. There is none while the store is being created.
    journal: Option<Box<dyn PinnedFolder>>,
    /// Whether this process has checked that no power cut damaged the views.
    pub views_checked: AtomicBool,
    notices: Mutex<Vec<Notice>>,
    /// The first `seq` of each segment, as last listed. It may be out of date.
    pub segments_seen: Mutex<Vec<u64>>,
    /// The divisor of every size threshold. Tests raise it to reach the thresholds sooner.
    pub shrink: NonZeroU64,
}

impl Folder {
    pub fn new(disk: Arc<dyn Disk>, root: &Path) -> Self {
        let (journal, views_checked, notices, segments_seen) = Default::default();
        let (root, shrink) = (root.into(), NonZeroU64::MIN);
        Self { disk, root, journal, views_checked, notices, segments_seen, shrink }
    }

    /// After this call, creating, renaming or removing a file fails if the ledger has left its
    /// path.
    pub fn pin(&mut self) -> Result<()> {
        let path = self.path(JOURNAL);
        self.journal = Some(self.disk.pin(&path).map_err(failed("open", &path))?);
        Ok(())
    }

    pub fn require_in_place(&self) -> Result<()> {
        let Some(journal) = &self.journal else { return Ok(()) };
        if journal.is_in_place().map_err(failed("look for", &self.root))? {
            return Ok(());
        }
        Err(StoreError::unavailable(
            format!("use the ledger at {}", self.root.display()),
            "it was moved, deleted or replaced after this process opened it; start the process again",
        ))
    }

    pub fn identity(&self) -> Option<&str> {
        self.journal.as_ref().map(|journal| journal.identity())
    }

    pub fn threshold(&self, usual: u64) -> u64 {
        usual.div_ceil(self.shrink.get())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Returns `None` if the file does not exist or, for [`Access::Create`], if it exists already.
    pub fn open(&self, name: &str, access: Access) -> Result<Option<File>> {
        let path = self.path(name);
        if access == Access::Create {
            self.require_in_place()?;
        }
        let mut opened = self.disk.open(&path, access);
        if access == Access::Create && is(&opened, ErrorKind::NotFound) {
            self.create_dir(parent(name))?;
            opened = self.disk.open(&path, access);
        }
        let none =
            if access == Access::Create { ErrorKind::AlreadyExists } else { ErrorKind::NotFound };
        if is(&opened, none) {
            return Ok(None);
        }
        Ok(Some(File { inner: opened.map_err(failed("open", &path))?, path }))
    }

    pub fn open_or_create(&self, name: &str) -> Result<File> {
        // The third attempt opens the file if another process won the race to create it.
        for access in [Access::Write, Access::Create, Access::Write] {
            if let Some(file) = self.open(name, access)? {
                return Ok(file);
            }
        }
        let action = format!("open {}", self.path(name).display());
        Err(StoreError::unavailable(action, "it leads nowhere"))
    }

    /// Replaces any file at `name` with a new, empty one. The old file is never truncated, because
    /// a reader may have it open, and a half-persisted rename may have left it under a second name.
    pub fn create(&self, name: &str) -> Result<File> {
        if let Some(file) = self.open(name, Access::Create)? {
            return Ok(file);
        }
        self.remove(name)?;
        let file = self.open(name, Access::Create)?;
        file.ok_or_else(|| failed("create", &self.path(name))(ErrorKind::AlreadyExists.into()))
    }

    pub fn exists(&self, name: &str) -> Result<bool> {
        let path = self.path(name);
        self.disk.exists(&path).map_err(failed("look for", &path))
    }

    pub fn is_dir(&self, name: &str) -> bool {
        self.disk.list(&self.path(name)).is_ok()
    }

    /// Creates the missing folders of `name`, but never the ledger's own.
    pub fn create_dir(&self, name: &str) -> Result<()> {
        if name.is_empty() {
            return self.require_in_place();
        }
        self.create_dir(parent(name))?;
        let path = self.path(name);
        self.disk.create_dir(&path).map_err(failed("create", &path))
    }

    pub fn remove_dir(&self, name: &str) -> Result<()> {
        self.require_in_place()?;
        let path = self.path(name);
        self.disk.remove_dir(&path).map_err(failed("remove", &path))
    }

    /// Lists a folder. A missing folder counts as empty.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let path = self.path(name);
        unless(self.disk.list(&path), ErrorKind::NotFound).map_err(failed("list", &path))
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.require_in_place()?;
        let (source, target) = (self.path(from), self.path(to));
        let mut renamed = self.disk.rename(&source, &target);
        if is(&renamed, ErrorKind::NotFound) {
            self.create_dir(parent(to))?;
            renamed = self.disk.rename(&source, &target);
        }
        renamed.map_err(failed("put in place", &target))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.require_in_place()?;
        let path = self.path(name);
        unless(self.disk.remove(&path), ErrorKind::NotFound).map_err(failed("remove", &path))
    }

    /// Durably removes the files of `dir` whose names match `should_remove`, and counts them.
    pub fn sweep(&self, dir: &str, should_remove: impl Fn(&str) -> bool) -> Result<usize> {
        let mut names = self.list(dir)?;
        names.retain(|name| should_remove(name));
        names.iter().try_for_each(|name| self.remove(&format!("{dir}/{name}")))?;
        // The folder is synced even if nothing was removed, since an earlier sweep may have died
        // before its sync.
        if self.exists(dir)? {
            self.sync_dir(dir)?;
        }
        Ok(names.len())
    }

    pub fn sync_dir(&self, name: &str) -> Result<()> {
        let path = self.path(name);
        self.disk.sync_dir(&path).map_err(failed("sync", &path))
    }

    /// Makes a name durable, with those of the folders above it.
    pub fn sync_name(&self, mut name: &str) -> Result<()> {
        while !name.is_empty() {
            name = parent(name);
            self.sync_dir(name)?;
        }
        Ok(())
    }

    pub fn sync_everything(&self) -> Result<()> {
        self.disk.sync_tree(&self.root).map_err(failed("sync", &self.root))
    }

    pub fn boot_id(&self) -> Option<String> {
        self.disk.boot_id()
    }

    /// Returns an unused name of the form `aside/STEM.N`. The caller holds the write lock.
    pub fn aside_name(&self, stem: &str) -> Result<String> {
        let mut number = 0;
        loop {
            number += 1;
            let name = format!("{ASIDE}/{stem}.{number}");
            if !self.exists(&name)? {
                return Ok(name);
            }
        }
    }

    pub fn notify(&self, code: &'static str, message: String) {
        locked(&self.notices).push(Notice { code, message });
    }

    pub fn take_notices(&self) -> Vec<Notice> {
        std::mem::take(&mut locked(&self.notices))
    }
}

/// Bytes that can be read at any offset.
pub trait Source {
    /// Reads some bytes, and returns their count. The count is zero only at the end.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize>;

    /// Reads `length` bytes, or fewer if the source ends first.
    fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length as usize];
        let mut filled = 0;
        while filled < bytes.len() {
            match self.read_at(&mut bytes[filled..], offset + filled as u64)? {
                0 => bytes.truncate(filled),
                count => filled += count,
            }
        }
        Ok(bytes)
    }
}

pub struct File {
    inner: Box<dyn DiskFile>,
    path: PathBuf,
}

impl File {
    pub fn write(&self, bytes: &[u8], offset: u64) -> Result<()> {
        self.inner.write_at(bytes, offset).map_err(failed("write", &self.path))
    }

    pub fn size(&self) -> Result<u64> {
        self.inner.size().map_err(failed("measure", &self.path))
    }

    pub fn truncate(&self, size: u64) -> Result<()> {
        self.inner.truncate(size).map_err(failed("truncate", &self.path))
    }

    pub fn sync(&self) -> Result<()> {
        self.inner.sync().map_err(failed("sync", &self.path))
    }

    pub fn sync_with_folder(&self) -> Result<()> {
        self.inner.sync_with_folder().map_err(failed("sync", &self.path))
    }

    pub fn try_lock(&self, lock: Lock) -> Result<bool> {
        self.inner.try_lock(lock).map_err(failed("lock", &self.path))
    }
}

impl Source for File {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        self.inner.read_at(buffer, offset).map_err(failed("read", &self.path))
    }
}

pub fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// No mutex here guards anything that a panic could leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is<T>(result: &io::Result<T>, kind: ErrorKind) -> bool {
    result.as_ref().is_err_and(|error| error.kind() == kind)
}

fn unless<T: Default>(result: io::Result<T>, harmless: ErrorKind) -> io::Result<T> {
    if is(&result, harmless) { Ok(T::default()) } else { result }
}

fn failed(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |error| StoreError::unavailable(format!("{verb} {}", path.display()), error)
}
