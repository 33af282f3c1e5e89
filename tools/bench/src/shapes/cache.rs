//! Drops one folder's files from the page cache. Programs, folders and inodes stay cached.

use std::fs::{self, File};
use std::io;
use std::path::Path;

pub const CAN_EVICT: bool = cfg!(any(target_os = "linux", target_os = "freebsd"));

pub fn evict(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            evict(&entry.path())?;
        } else {
            let file = File::open(entry.path())?;
            // A dirty page would stay in the cache, so the file is synced first.
            file.sync_data()?;
            forget(&file)?;
        }
    }
    Ok(())
}

#[cfg(any(target_os = "linux", target_os = "freebsd"))]
#[expect(unsafe_code, reason = "the standard library gives no advice on caching")]
fn forget(file: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    // SAFETY: the call takes no pointers, and the descriptor is open.
    match unsafe { libc::posix_fadvise(file.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) } {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(code)),
    }
}

#[cfg(not(any(target_os = "linux", target_os = "freebsd")))]
fn forget(_: &File) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
