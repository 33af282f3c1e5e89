//! Creating and syncing folders.

use std::fs::{DirBuilder, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use crate::inherit_owner;

/// Makes the names in a folder survive a power cut. It does nothing outside Unix, where a folder
/// cannot be opened as a file.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Creates a folder that only its owner can use, and calls [`inherit_owner`] on it. A folder that
/// exists already is left as it is.
///
/// A missing parent is `NotFound`, so a ledger that was moved away is never made again.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let builder = &mut DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    match builder.create(path) {
        Ok(()) => inherit_owner(path),
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_folder_of_a_path_is_created() {
        let dir = tempfile::tempdir().unwrap();
        let (parent, leaf) = (dir.path().join("ledger"), dir.path().join("ledger/spool"));
        assert_eq!(create_private_folder(&leaf).unwrap_err().kind(), ErrorKind::NotFound);
        assert!(!parent.exists());
        for path in [&parent, &leaf, &leaf] {
            create_private_folder(path).unwrap();
        }
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&leaf.metadata().unwrap()) & 0o777, 0o700);
    }

    #[test]
    fn a_file_is_not_taken_for_the_folder() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let error = create_private_folder(file.path()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::AlreadyExists);
    }
}
