//! Errors of the file system and of git, with the path that they concern.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tallybook_domain::Error;

/// The oldest git whose `merge-tree` has `--stdin`.
pub(crate) const GIT_VERSION_MIN: (u32, u32) = (2, 39);

/// Words a failure to read the files or the repository for the user.
pub(crate) fn unreadable(error: io::Error) -> Error {
    let (major, minor) = GIT_VERSION_MIN;
    let hint = match error.kind() {
        ErrorKind::Unsupported => {
            &format!("Install git {major}.{minor} or later, and put it on the PATH.")
        }
        _ => "Make sure that the files can be read and that `git status` works, then try again.",
    };
    Error::invalid(error.to_string()).hint(hint).caused_by(error)
}

pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map_err(|error| at(path, error))
}

/// Turns "there is no such file" into `None`, and names `path` in any other error.
pub(crate) fn if_present<T>(result: io::Result<T>, path: &Path) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(at(path, error)),
    }
}

/// Adds to an error the path that it concerns.
pub(crate) fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
