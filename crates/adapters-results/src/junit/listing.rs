//! Finds the files that a pattern matches, and tells one version of a file from the next.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use globset::GlobBuilder;
use walkdir::WalkDir;

/// The longest steps of a file's time: where it has fractions of a second, and on FAT.
const FINE_TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

pub(super) type Listing = BTreeMap<PathBuf, Version>;

/// Versions are compared with each other and never with the clock, so a stale file stays stale
/// whatever its time says.
#[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Version {
    bytes: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl From<Metadata> for Version {
    fn from(metadata: Metadata) -> Self {
        Self {
            bytes: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(&metadata),
        }
    }
}

/// Lists regular files only, since opening a named pipe could wait for ever.
pub(super) fn list(dir: &Path, pattern: &str) -> Result<Listing, globset::Error> {
    // The search starts below the folders that the pattern spells out.
    let pattern = pattern.replace('\\', "/");
    let literal = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
    let (folders, glob) = pattern.split_at(pattern[..literal].rfind('/').map_or(0, |at| at + 1));
    let matcher = GlobBuilder::new(glob).literal_separator(true).build()?.compile_matcher();
    let depth = if glob.contains("**") { usize::MAX } else { glob.split('/').count() };
    let root = dir.join(folders);
    let entries = WalkDir::new(&root).min_depth(1).max_depth(depth).into_iter();
    Ok(entries
        .filter_entry(|entry| entry.file_name() != ".git")
        .filter_map(|entry| Some(entry.ok()?.into_path()))
        .filter(|path| path.strip_prefix(&root).is_ok_and(|path| matcher.is_match(path)))
        .filter_map(|path| {
            let metadata = path.metadata().ok().filter(Metadata::is_file)?;
            Some((path, metadata.into()))
        })
        .collect())
}

/// Returns once a write to any of the files would give it another time.
pub(super) fn wait_for_next_tick(listing: &Listing) {
    let waits = listing.values().filter_map(|version| {
        let modified = version.modified?;
        let is_coarse = modified.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0;
        let tick = if is_coarse { COARSE_TICK } else { FINE_TICK };
        tick.checked_sub(modified.elapsed().ok()?)
    });
    thread::sleep(waits.max().unwrap_or_default());
}
