//! What root creates in a user's folder must belong to that user, or it would lock the user out.

use std::fs::File;
use std::io;
use std::path::Path;

/// If this process is root, gives the file or folder that it has just made at `path` to the owner
/// and group of the folder that holds it. For any other user it touches no file.
///
/// A symbolic link is not followed. The file is not opened, so its POSIX locks are kept.
pub fn inherit_owner(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return unix::inherit(path, |user, group| std::os::unix::fs::lchown(path, user, group));
    #[cfg(not(unix))]
    {
        let _ = path;
        Ok(())
    }
}

/// [`inherit_owner`] for a file that is still open. Prefer this, because nobody can swap an open
/// file for another.
pub fn inherit_owner_of_open(file: &File, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return unix::inherit(path, |user, group| std::os::unix::fs::fchown(file, user, group));
    #[cfg(not(unix))]
    {
        let _ = (file, path);
        Ok(())
    }
}

#[cfg(unix)]
mod unix {
    use std::io::{self, ErrorKind};
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    pub fn inherit(
        path: &Path,
        chown: impl FnOnce(Option<u32>, Option<u32>) -> io::Result<()>,
    ) -> io::Result<()> {
        if !rustix::process::geteuid().is_root() {
            return Ok(());
        }
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let folder = parent.unwrap_or(Path::new(".")).metadata()?;
        if folder.uid() == 0 {
            return Ok(());
        }
        chown(Some(folder.uid()), Some(folder.gid())).or_else(|error| match error.kind() {
            // The root of a container may lack the right to give files away, or an id for the
            // owner. It is then an ordinary user of this folder.
            ErrorKind::PermissionDenied | ErrorKind::InvalidInput => Ok(()),
            _ => Err(error),
        })
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{MetadataExt, chown, symlink};

    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn what_root_makes_goes_to_the_owner_of_the_folder_and_a_link_is_not_followed() {
        let (dir, target) = (tempfile::tempdir().unwrap(), tempfile::NamedTempFile::new().unwrap());
        chown(&dir, Some(4242), Some(4343)).unwrap();
        let [file, folder, link] = ["file", "folder", "link"].map(|name| dir.path().join(name));
        inherit_owner_of_open(&File::create(&file).unwrap(), &file).unwrap();
        crate::create_private_folder(&folder).unwrap();
        symlink(&target, &link).unwrap();
        inherit_owner(&link).unwrap();
        for path in [file, folder, link] {
            let made = path.symlink_metadata().unwrap();
            assert_eq!((made.uid(), made.gid()), (4242, 4343));
        }
        assert_eq!(target.path().metadata().unwrap().uid(), 0);
    }
}
