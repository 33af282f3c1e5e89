//! Lists a folder without git, by reading every file that no `.gitignore` rules out.

use std::fs::{self, File, Metadata};
use std::io::{self, BufReader};
use std::path::Path;

use bstr::ByteVec;
use ignore::WalkBuilder;

use crate::errors::at;
use crate::hash_cache::{HashCache, is_large};
use crate::left_out::{LeftOut, git_path};
use crate::tree::{EXECUTABLE, Entry, FILE, LINK, blob_id};

/// The files under `root`, in order of path. A repository inside it counts as its working files.
pub(crate) fn list(
    root: &Path,
    left_out: &LeftOut,
    cache: &mut HashCache,
) -> io::Result<Vec<(Vec<u8>, Entry)>> {
    let relative = |root: &Path, path: &Path| git_path(path.strip_prefix(root).unwrap_or(path));
    let (top, rules) = (root.to_owned(), left_out.clone());
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(true).git_exclude(true).require_git(false);
    walk.filter_entry(move |entry| {
        entry.file_name() != ".git" && !rules.is_in_ledger(&relative(&top, entry.path()))
    });
    let mut files = Vec::new();
    for found in walk.build() {
        let full = found.map_err(io::Error::other)?.into_path();
        let path = relative(root, &full);
        let metadata = fs::symlink_metadata(&full).map_err(|error| at(&full, error))?;
        if !(metadata.is_file() || metadata.is_symlink()) || left_out.covers(&path, &metadata) {
            continue;
        }
        let cached = is_large(&metadata).then(|| cache.get(&path, &metadata)).flatten();
        let entry =
            cached.map_or_else(|| hash(&full, &metadata), Ok).map_err(|error| at(&full, error))?;
        if is_large(&metadata) {
            cache.put(&path, &metadata, &entry);
        }
        files.push((path, entry));
    }
    files.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(files)
}

/// The mode and id that git would give a file or link, with no filters.
fn hash(path: &Path, metadata: &Metadata) -> io::Result<Entry> {
    if metadata.is_symlink() {
        let target = Vec::from_path_lossy(&fs::read_link(path)?).into_owned();
        return Ok(Entry { mode: LINK, id: blob_id(target.len() as u64, &target[..])? });
    }
    let id = blob_id(metadata.len(), BufReader::with_capacity(1 << 16, File::open(path)?))?;
    Ok(Entry { mode: if is_executable(metadata) { EXECUTABLE } else { FILE }, id })
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
