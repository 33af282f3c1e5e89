//! Remembers the blob ids of large files, so that an unchanged file is read only once.
//!
//! The cache is one small file for each working tree, in the ledger's folder. It holds neither
//! paths nor content. If it cannot be read or written, the files are simply hashed again.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::head::is_object_id;
use crate::tree::{Entry, digest};

/// A smaller file is hashed faster than git can be asked whether its cached id still holds.
const LARGE_BYTES: u64 = 1 << 20;

pub(crate) fn is_large(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.len() >= LARGE_BYTES
}

#[derive(Default)]
pub(crate) struct HashCache {
    path: Option<PathBuf>,
    stored: BTreeMap<String, Entry>,
    /// The entries that were used or made this time. The others are dropped on saving.
    current: BTreeMap<String, Entry>,
    /// The next version of the cache. It is created before any file is hashed, so its own time
    /// tells when the hashing began by the file system's clock.
    draft: Option<NamedTempFile>,
}

impl HashCache {
    pub fn open(ledger: Option<&Path>, root: &Path) -> Self {
        let name = format!("hashes-{}.cache", digest(root.as_os_str().as_encoded_bytes()));
        let path = ledger.map(|ledger| ledger.join(name));
        let text = path.as_ref().and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
        let stored =
            text.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
                [key, mode, id, "."] if is_object_id(id) => {
                    Some((key.into(), Entry::parse(mode.as_bytes(), id.as_bytes())?))
                }
                _ => None,
            });
        Self { stored: stored.collect(), path, ..Self::default() }
    }

    /// The entry of a file that has not changed. `context` is the file's path and everything else
    /// that decides its id, such as its git attributes.
    pub fn get(&mut self, context: &[u8], metadata: &Metadata) -> Option<Entry> {
        let key = key(context, metadata)?;
        let found = self.stored.get(&key).cloned();
        match &found {
            Some(entry) => drop(self.current.insert(key, entry.clone())),
            None if self.draft.is_none() => {
                self.draft =
                    NamedTempFile::with_prefix_in("hashes-", self.path.as_ref()?.parent()?).ok();
            }
            None => {}
        }
        found
    }

    /// Remembers a file that was hashed after [`Self::get`] missed, with the same arguments.
    pub fn put(&mut self, context: &[u8], metadata: &Metadata, entry: &Entry) {
        let began = self.draft.as_ref().and_then(|draft| draft.as_file().metadata().ok());
        if began.is_some_and(|began| changed_before(metadata, &began)) {
            self.current.extend(key(context, metadata).map(|key| (key, entry.clone())));
        }
    }

    pub fn save(self) {
        let (Some(mut draft), Some(path)) = (self.draft, self.path) else { return };
        // The dot at the end of a line shows that a crash has not cut the line short.
        let lines =
            self.current.iter().map(|(key, it)| format!("{key} {:o} {} .\n", it.mode, it.id));
        if draft.write_all(lines.collect::<String>().as_bytes()).is_ok() {
            let _ = draft.persist(path);
        }
    }
}

/// The key includes the time of the last change to the inode, which no program can set back.
#[cfg(unix)]
fn key(context: &[u8], file: &Metadata) -> Option<String> {
    use std::os::unix::fs::MetadataExt;
    let times = (file.ctime(), file.ctime_nsec(), file.mtime(), file.mtime_nsec());
    let stat = format!("{:?}", (file.dev(), file.ino(), file.mode(), file.len(), times));
    Some(digest(&[stat.as_bytes(), context].concat()))
}

/// A file that changed in the same tick of the clock as the hashing began could change again and
/// keep its times, so it is not cached. Another file system may have ticks of up to two seconds.
#[cfg(unix)]
fn changed_before(file: &Metadata, began: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let margin = if file.dev() == began.dev() { 0 } else { 2 };
    (file.ctime() + margin, file.ctime_nsec()) < (began.ctime(), began.ctime_nsec())
}

/// Other systems offer no time that an edit is sure to change, so nothing is cached there.
#[cfg(not(unix))]
fn key(_: &[u8], _: &Metadata) -> Option<String> {
    None
}

#[cfg(not(unix))]
fn changed_before(_: &Metadata, _: &Metadata) -> bool {
    false
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_not_older_than_the_hashing_is_not_cached() {
        let folder = tempfile::tempdir().unwrap();
        let open = || HashCache::open(Some(folder.path()), Path::new("root"));
        let mut cache = open();
        assert_eq!(cache.get(b"other", &folder.path().metadata().unwrap()), None);
        let young = fs::File::create(folder.path().join("young")).unwrap().metadata().unwrap();
        cache.put(b"young", &young, &Entry { mode: 0o100644, id: "a".repeat(40) });
        cache.save();
        assert_eq!(open().get(b"young", &young), None);
    }
}
