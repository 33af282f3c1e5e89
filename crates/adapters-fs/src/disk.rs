//! The file-system interface through which the store does all its I/O.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use same_file::Handle;

/// A file system. Nothing is assumed to survive a power cut until it is synced: a file's bytes
/// and length by [`DiskFile::sync`], its name by [`Disk::sync_dir`].
pub trait Disk: Send + Sync {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn DiskFile>>;

    fn exists(&self, path: &Path) -> io::Result<bool>;

    /// Creates a folder that only its owner can access. The folder may exist already; its parent
    /// must.
    fn create_dir(&self, path: &Path) -> io::Result<()>;

    /// The names in a folder, in any order.
    fn list(&self, path: &Path) -> io::Result<Vec<String>>;

    /// Replaces `to` atomically. Files that are open keep their content.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Removes a folder that is empty.
    fn remove_dir(&self, path: &Path) -> io::Result<()>;

    /// Remembers which folder is at `path` now, so that a later move or replacement can be
    /// detected.
    fn pin(&self, path: &Path) -> io::Result<Box<dyn PinnedFolder>>;

    fn sync_dir(&self, path: &Path) -> io::Result<()>;

    /// Syncs every file and folder under `path`. The store needs this only on a disk that has a
    /// boot id.
    fn sync_tree(&self, path: &Path) -> io::Result<()>;

    /// Returns an id that changes whenever unsynced data may have been lost, or `None` if the
    /// system has no such id.
    fn boot_id(&self) -> Option<String>;
}

pub trait PinnedFolder: Send + Sync {
    /// Returns whether the pinned path still leads to this folder.
    fn is_in_place(&self) -> io::Result<bool>;

    /// Returns a value that distinguishes the folder from a copy, and survives a move or a reboot.
    fn identity(&self) -> &str;
}

pub trait DiskFile: Send + Sync {
    /// Reads some bytes, and returns their count. The count is zero only at the end of the file.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Writes all of `bytes`, or fails having written any prefix of them.
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;

    fn size(&self) -> io::Result<u64>;

    fn truncate(&self, size: u64) -> io::Result<()>;

    fn sync(&self) -> io::Result<()>;

    /// Works like [`Self::sync`], but may take effect only with the next [`Disk::sync_dir`].
    fn sync_with_folder(&self) -> io::Result<()> {
        self.sync()
    }

    /// Takes a lock that lasts until this file is dropped. Returns false if another open file, in
    /// any process, holds a conflicting lock.
    fn try_lock(&self, lock: Lock) -> io::Result<bool>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// Read and write a file that exists.
    Write,
    /// Create a file that only its owner can access. This fails with `AlreadyExists` if the name is
    /// taken.
    Create,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    Shared,
    Exclusive,
}

/// The machine's own file system.
#[derive(Debug, Clone, Copy, Default)]
pub struct OsDisk;

impl Disk for OsDisk {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn DiskFile>> {
        let mut options = File::options();
        options.read(true).write(access != Access::Read).create_new(access == Access::Create);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(path)?;
        if access == Access::Create {
            tallybook_files::inherit_owner_of_open(&file, path)?;
        }
        Ok(Box::new(OsFile(file)))
    }

    fn exists(&self, path: &Path) -> io::Result<bool> {
        path.try_exists()
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        tallybook_files::create_private_folder(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn pin(&self, path: &Path) -> io::Result<Box<dyn PinnedFolder>> {
        let handle = Handle::from_path(path)?;
        let metadata = handle.as_file().metadata()?;
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        // The device's number is left out, because a reboot can change it.
        #[cfg(unix)]
        let inode = handle.ino();
        #[cfg(not(unix))]
        let inode = 0;
        let identity = format!("{inode:x}-{:x}", born.unwrap_or_default().as_micros());
        Ok(Box::new(OsFolder { path: path.into(), handle, identity }))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        tallybook_files::sync_folder(path)
    }

    #[cfg(target_os = "linux")]
    fn sync_tree(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::syncfs(File::open(path)?)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn sync_tree(&self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn boot_id(&self) -> Option<String> {
        static ID: OnceLock<Option<String>> = OnceLock::new();
        let read =
            || Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().into());
        if cfg!(target_os = "linux") { ID.get_or_init(read).clone() } else { None }
    }
}

struct OsFolder {
    path: PathBuf,
    /// While this handle is open, no other folder can be given the same inode.
    handle: Handle,
    identity: String,
}

impl PinnedFolder for OsFolder {
    fn is_in_place(&self) -> io::Result<bool> {
        // Every commit asks this several times, and one `stat` costs less than a second handle.
        #[cfg(unix)]
        let is_same = self.path.metadata().map(|found| {
            use std::os::unix::fs::MetadataExt;
            (found.dev(), found.ino()) == (self.handle.dev(), self.handle.ino())
        });
        #[cfg(not(unix))]
        let is_same = Handle::from_path(&self.path).map(|found| found == self.handle);
        match is_same {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            answer => answer,
        }
    }

    fn identity(&self) -> &str {
        &self.identity
    }
}

struct OsFile(File);

impl DiskFile for OsFile {
    #[cfg(unix)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::unix::fs::FileExt::read_at(&self.0, buffer, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        std::os::windows::fs::FileExt::seek_read(&self.0, buffer, offset)
    }

    #[cfg(unix)]
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::write_all_at(&self.0, bytes, offset)
    }

    #[cfg(windows)]
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        io::Seek::seek(&mut &self.0, io::SeekFrom::Start(offset))?;
        io::Write::write_all(&mut &self.0, bytes)
    }

    fn size(&self) -> io::Result<u64> {
        // Unlike `stat`, a seek does not make Linux give the next write a fresh timestamp.
        io::Seek::seek(&mut &self.0, io::SeekFrom::End(0))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.0.set_len(size)
    }

    fn sync(&self) -> io::Result<()> {
        self.0.sync_data()
    }

    /// A plain `fsync` leaves the drive's cache to be flushed once, by the folder's full sync.
    #[cfg(target_os = "macos")]
    fn sync_with_folder(&self) -> io::Result<()> {
        Ok(rustix::fs::fsync(&self.0)?)
    }

    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        let attempt = match lock {
            Lock::Shared => self.0.try_lock_shared(),
            Lock::Exclusive => self.0.try_lock(),
        };
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
