//! Lists a working tree as `git add --all` would stage it, without storing anything.
//!
//! The index describes most files already. Git hashes the rest itself, so line-end conversion and
//! filters treat them just as staging would.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata};
use std::io;
use std::path::PathBuf;

use bstr::ByteSlice;

use crate::errors::if_present;
use crate::git::{self, both, input_of, records};
use crate::hash_cache::{HashCache, is_large};
use crate::left_out::LeftOut;
use crate::scratch::Scratch;
use crate::tree::{Entry, SUBMODULE};
use crate::worktree::is_repository;

const STAGED: [&str; 4] = ["ls-files", "-z", "--stage", "-v"];
const UNTRACKED: [&str; 4] = ["ls-files", "-z", "--others", "--exclude-standard"];
const CHANGED: [&str; 4] = ["diff-files", "-z", "--name-status", "--ignore-submodules"];
/// `--info-only` computes object ids and writes no objects.
const HASH: [&str; 7] =
    ["update-index", "-z", "--add", "--remove", "--replace", "--info-only", "--stdin"];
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

/// Why the index may not describe a path.
#[derive(Clone, Copy, PartialEq)]
enum Suspect {
    Changed,
    Deleted,
    Submodule,
    Untracked,
}

pub(crate) fn scan(
    scratch: &Scratch,
    left_out: &LeftOut,
    cache: &mut HashCache,
) -> io::Result<Scan> {
    scratch.copy_index()?;
    let (mut changed, (untracked, staged)) = both(
        || scratch.ask(&CHANGED),
        || both(|| scratch.ask(&UNTRACKED), || scratch.ask(&STAGED).map(|it| parse_index(&it))),
    );
    let (mut staged, untracked) = (staged?, untracked?);
    let outside_checkout = outside_sparse_checkout(scratch, &staged)?;
    let flagged =
        staged.iter().filter(|it| it.is_flagged() && !outside_checkout.contains(&it.path));
    if clear_flags(scratch, flagged)? {
        changed = scratch.ask(&CHANGED);
    }
    let changed = changed?;

    let submodules = staged
        .iter()
        .filter(|it| it.entry.mode == SUBMODULE && !outside_checkout.contains(&it.path));
    let mut suspects: BTreeMap<_, _> =
        submodules.map(|it| (&it.path[..], Suspect::Submodule)).collect();
    let mut fields = records(&changed);
    while let Some((status, path)) = fields.next().zip(fields.next()) {
        suspects.entry(path).or_insert(if status == b"D" {
            Suspect::Deleted
        } else {
            Suspect::Changed
        });
    }
    for path in records(&untracked) {
        // Git lists a nested repository with a slash at its end.
        suspects.insert(path.strip_suffix(b"/").unwrap_or(path), Suspect::Untracked);
    }

    let (mut to_hash, mut large, mut nested) = (Vec::new(), Vec::new(), Vec::new());
    let mut not_from_index = HashSet::new();
    for (path, suspect) in suspects.into_iter().filter(|(path, _)| !left_out.is_in_ledger(path)) {
        let full = full_path(scratch, path)?;
        let found = match suspect {
            Suspect::Deleted => None,
            _ => if_present(fs::symlink_metadata(&full), &full)?,
        };
        match found {
            Some(it) if it.is_dir() && (suspect == Suspect::Submodule || is_repository(&full)) => {
                let staged = find(&staged, path).filter(|it| it.mode == SUBMODULE).cloned();
                nested.push(Nested { path: path.to_vec(), folder: full, staged });
            }
            Some(it) if suspect == Suspect::Untracked && left_out.covers(path, &it) => {}
            Some(it) if is_large(&it) => large.push((path, it)),
            Some(it) if it.is_file() || it.is_symlink() => {
                to_hash.push(path);
                continue;
            }
            // The path is gone, or is something that git cannot store, such as a device.
            _ => {}
        }
        not_from_index.insert(path.to_vec());
    }

    let (mut files, mut uncached) = (Vec::new(), Vec::new());
    for ((path, metadata), context) in large.iter().zip(cache_contexts(scratch, &large, &staged)?) {
        match cache.get(&context, metadata) {
            Some(entry) => files.push((path.to_vec(), entry)),
            None => {
                to_hash.push(path);
                not_from_index.remove(*path);
                uncached.push((path, metadata, context));
            }
        }
    }
    if !to_hash.is_empty() {
        scratch.feed(&HASH, &input_of(to_hash))?;
        let restaged = parse_index(&scratch.ask(&STAGED)?);
        for (path, metadata, context) in uncached {
            find(&restaged, path).inspect(|entry| cache.put(&context, metadata, entry));
        }
        staged = restaged;
    }
    let described = staged.into_iter().filter(|it| !not_from_index.contains(&it.path));
    files.extend(described.map(|it| (it.path, it.entry)));
    Ok(Scan { files, nested })
}

/// One entry of the index.
struct Staged {
    /// The letter of `git ls-files -v`: `S` for skip-worktree, lower case for assume-unchanged.
    tag: u8,
    path: Vec<u8>,
    entry: Entry,
}

impl Staged {
    /// Whether a flag tells git not to look at the file.
    fn is_flagged(&self) -> bool {
        self.tag == b'S' || self.tag.is_ascii_lowercase()
    }
}

/// Reads records of the form `TAG MODE ID STAGE\tPATH`, which are in order of path.
fn parse_index(listing: &[u8]) -> Vec<Staged> {
    let parse = |record: &[u8]| {
        let (about, path) = record.split_at(record.find_byte(b'\t')?);
        let [tag, b' ', mode_and_id @ .., b' ', _stage] = about else { return None };
        let entry = Entry::parse(mode_and_id.get(..6)?, mode_and_id.get(7..)?)?;
        Some(Staged { tag: *tag, path: path[1..].to_vec(), entry })
    };
    records(listing).filter_map(parse).collect()
}

fn find<'a>(staged: &'a [Staged], path: &[u8]) -> Option<&'a Entry> {
    staged.binary_search_by(|it| it.path[..].cmp(path)).ok().map(|index| &staged[index].entry)
}

fn full_path(scratch: &Scratch, path: &[u8]) -> io::Result<PathBuf> {
    Ok(scratch.worktree.root().join(path.to_path().map_err(io::Error::other)?))
}

/// The files that are absent because a sparse checkout leaves them out. Without a sparse checkout,
/// an absent file was deleted, whatever its flags say.
fn outside_sparse_checkout(scratch: &Scratch, staged: &[Staged]) -> io::Result<HashSet<Vec<u8>>> {
    let mut absent = HashSet::new();
    for skipped in staged.iter().filter(|it| it.tag.eq_ignore_ascii_case(&b'S')) {
        let full = full_path(scratch, &skipped.path)?;
        if if_present(fs::symlink_metadata(&full), &full)?.is_none() {
            absent.insert(skipped.path.clone());
        }
    }
    let setting = ["config", "--type=bool", "core.sparseCheckout"];
    if !absent.is_empty()
        && git::ask_if_any(scratch.worktree.root(), &setting)?
            .is_none_or(|it| it.trim_ascii() != b"true")
    {
        absent.clear();
    }
    Ok(absent)
}

/// Enters files into the private index anew, which drops their flags and times, so that git looks
/// at them again. It returns whether there were any.
fn clear_flags<'a>(
    scratch: &Scratch,
    flagged: impl Iterator<Item = &'a Staged>,
) -> io::Result<bool> {
    let record = |it: &Staged| {
        [format!("{:o} {}\t", it.entry.mode, it.entry.id).as_bytes(), &it.path, b"\0"].concat()
    };
    let input: Vec<u8> = flagged.flat_map(record).collect();
    if !input.is_empty() {
        scratch.feed(&["update-index", "-z", "--index-info"], &input)?;
    }
    Ok(!input.is_empty())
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
