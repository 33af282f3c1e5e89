//! Lock files, and files that are left behind.

use std::fs::{self, DirEntry, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use crate::inherit_owner_of_open;

/// Opens a file that carries a kernel lock, for reading and writing. It is created if it is
/// missing, and its content is kept.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).write(true);
    match options.clone().create_new(true).open(path) {
        Ok(file) => inherit_owner_of_open(&file, path).map(|()| file),
        // The file may go again before it is opened, so this too may have to create it.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            options.create(true).truncate(false).open(path)
        }
        Err(error) => Err(error),
    }
}

/// Removes a file that was last written more than `age` ago. A failure leaves it to the next sweep.
pub fn remove_if_older(file: &DirEntry, age: Duration) {
    let modified = file.metadata().and_then(|it| it.modified());
    if modified.is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed > age)) {
        _ = fs::remove_file(file.path());
    }
}
