//! Lists a working tree as `git add --all` would stage it, without storing anything.
//!
//! The index describes most files already, so only the rest are read.

use std::collections::{BTreeMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::git::{self, both, input_of};
use crate::hash_cache::{HashCache, is_large};
use crate::index::{Content, find};
use crate::index_file::Staged;
use crate::left_out::LeftOut;
use crate::listing::{Listing, list};
use crate::scratch::{LazyScratch, Scratch};
use crate::tree::{Entry, SUBMODULE};
use crate::worktree::{Worktree, is_repository};

/// The settings that decide which mode and id git gives a file.
const CONVERSION_SETTINGS: &str =
    r"^(core\.(autocrlf|eol|filemode|symlinks)$|filter\.|extensions\.objectformat$)";

pub(crate) struct Scan {
    /// The files and links, in no particular order.
    pub files: Vec<(Vec<u8>, Entry)>,
    pub nested: Vec<Nested>,
}

/// A submodule, or another repository inside the working tree. The scan does not enter it.
pub(crate) struct Nested {
    pub path: Vec<u8>,
    pub folder: PathBuf,
    /// The commit that the index has for it, if it is a submodule.
    pub staged: Option<Entry>,
}

/// A path that the index may not describe.
#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    Tracked,
    Untracked,
}

/// `meanwhile` is given the paths that may have changed, and runs while their files are read.
pub(crate) fn scan(
    scratch: &LazyScratch,
    left_out: &LeftOut,
    cache: &mut HashCache,
    meanwhile: impl FnOnce(&[&[u8]]) + Send,
) -> io::Result<Scan> {
    let Listing { staged, touched, untracked } = list(scratch, left_out)?;
    let mut suspects = suspects(scratch.worktree, &staged, &touched, &untracked)?;
    suspects.retain(|path, _| !left_out.is_in_ledger(path));

    let (mut to_hash, mut nested) = (Vec::new(), Vec::new());
    for (&path, &suspect) in &suspects {
        match scratch.worktree.look_at(path)? {
            Some((folder, it)) if it.is_dir() => {
                let staged = find(&staged, path).filter(|it| it.mode == SUBMODULE).cloned();
                if staged.is_some() || is_repository(&folder) {
                    nested.push(Nested { path: path.to_vec(), folder, staged });
                }
            }
            Some((_, it)) if suspect == Suspect::Untracked && left_out.covers(path, &it) => {}
            Some((_, it)) if it.is_file() || it.is_symlink() => to_hash.push((path, it)),
            // The path is gone, or is something that git cannot store, such as a device.
            _ => {}
        }
    }
    let doubted: Vec<_> = suspects.into_keys().collect();
    let hashed = match doubted.is_empty() {
        true => Vec::new(),
        false => both(|| meanwhile(&doubted), || entries_of(scratch, &to_hash, &staged, cache)).1?,
    };
    let doubted: Vec<_> = doubted.into_iter().map(<[u8]>::to_vec).collect();
    // A file or a nested repository may stand in place of a folder that a sparse checkout left out.
    let taken: HashSet<_> = hashed
        .iter()
        .map(|it| it.0.clone())
        .chain(nested.iter().map(|it| it.path.clone()))
        .collect();
    let is_displaced = |it: &Staged| {
        it.is_skipped && it.path.find_iter("/").any(|slash| taken.contains(&it.path[..slash]))
    };
    // Both lists are in order, so one pass finds the doubted entries.
    let mut doubted = doubted.iter().peekable();
    let described = staged.into_iter().filter(|it| {
        while doubted.next_if(|&path| *path < it.path).is_some() {}
        doubted.peek() != Some(&&it.path) && !is_displaced(it)
    });
    // Collected alone, the long list keeps its memory.
    let mut files: Vec<_> = described.map(|it| (it.path, it.entry)).collect();
    files.extend(hashed);
    Ok(Scan { files, nested })
}

/// The paths that the index may not describe.
fn suspects<'a>(
    worktree: &Worktree,
    staged: &'a [Staged],
    touched: &'a [Vec<u8>],
    untracked: &'a [Vec<u8>],
) -> io::Result<BTreeMap<&'a [u8], Suspect>> {
    let unwatched = staged.iter().filter(|it| it.is_flagged() || it.entry.mode == SUBMODULE);
    // A file that a sparse checkout leaves out is as the index has it. Without a sparse checkout,
    // an absent file was deleted, whatever its flags say.
    let is_sparse = staged.iter().any(|it| it.is_skipped) && crate::sparse::is_sparse(worktree)?;
    let mut tracked: Vec<_> = touched.iter().map(Vec::as_slice).collect();
    for it in unwatched {
        if !(is_sparse && it.is_skipped) || worktree.look_at(&it.path)?.is_some() {
            tracked.push(&it.path);
        }
    }
    // Git lists a nested repository with a slash at its end.
    let untracked = untracked.iter().map(|path| path.strip_suffix(b"/").unwrap_or(path));
    let tracked = tracked.into_iter().map(|path| (path, Suspect::Tracked));
    Ok(tracked.chain(untracked.map(|path| (path, Suspect::Untracked))).collect())
}

/// The mode and id of each of `files`, which are in order of path. A large file that the cache
/// knows is not read.
fn entries_of(
    scratch: &LazyScratch,
    files: &[(&[u8], Metadata)],
    staged: &[Staged],
    cache: &mut HashCache,
) -> io::Result<Vec<(Vec<u8>, Entry)>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let scratch = scratch.get()?;
    scratch.narrow_index(staged, &files.iter().map(|it| it.0).collect::<Vec<_>>())?;
    let (large, small): (Vec<_>, Vec<_>) = files.iter().cloned().partition(|it| is_large(&it.1));
    let mut unknown: Vec<_> = small.iter().map(|it| it.0).collect();
    let (mut entries, mut uncached) = (Vec::new(), Vec::new());
    for ((path, metadata), context) in large.iter().zip(cache_contexts(scratch, &large, staged)?) {
        match cache.get(&context, metadata) {
            Some(entry) => entries.push((path.to_vec(), entry)),
            None => {
                unknown.push(path);
                uncached.push((path, metadata, context));
            }
        }
    }
    if !unknown.is_empty() {
        scratch.hash(&unknown, Content::Discard)?;
        let hashed = scratch.staged()?;
        for (path, metadata, context) in uncached {
            find(&hashed, path).inspect(|entry| cache.put(&context, metadata, entry));
        }
        let entry = |path: &&[u8]| Some((path.to_vec(), find(&hashed, path)?.clone()));
        entries.extend(unknown.iter().filter_map(entry));
    }
    Ok(entries)
}

/// For each large file, all that decides its id apart from its content: git's settings, the file's
/// attributes, and its staged version, whose line ends can turn conversion off.
fn cache_contexts(
    scratch: &Scratch,
    large: &[(&[u8], Metadata)],
    staged: &[Staged],
) -> io::Result<Vec<Vec<u8>>> {
    if large.is_empty() {
        return Ok(Vec::new());
    }
    let (settings, attributes) = both(
        || {
            git::ask_if_any(
                scratch.worktree.root(),
                &["config", "--get-regexp", CONVERSION_SETTINGS],
            )
        },
        || {
            scratch.feed(
                &["check-attr", "-z", "--all", "--stdin"],
                &input_of(large.iter().map(|it| it.0)),
            )
        },
    );
    let (settings, attributes) = (settings?.unwrap_or_default(), attributes?);
    // Git prints a path, an attribute and its value, for each attribute of each file.
    let attributes: Vec<_> = attributes.split_str("\0").collect();
    let context = |path: &[u8]| {
        let own = attributes.chunks(3).filter(|fields| fields[0] == path).flatten().copied();
        let staged =
            find(staged, path).map(|it| format!("{:o} {}", it.mode, it.id)).unwrap_or_default();
        input_of([path, &settings, staged.as_bytes()].into_iter().chain(own))
    };
    Ok(large.iter().map(|(path, _)| context(path)).collect())
}
