//! What is done with the small files in a ledger's folder.

use std::fs::{self, DirBuilder, DirEntry};
use std::io;
use std::path::Path;
use std::time::Duration;

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.recursive(true).create(path)
}

/// Makes the names in it durable. Only Unix can open a folder to sync it.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(path)?.sync_all() } else { Ok(()) }
}

/// A failure leaves the file to the next sweep.
pub fn remove_if_older(file: &DirEntry, age: Duration) {
    let modified = file.metadata().and_then(|it| it.modified());
    if modified.is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed > age)) {
        _ = fs::remove_file(file.path());
    }
}
