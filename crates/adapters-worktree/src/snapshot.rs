//! Names the working files as a tree, and finds those that differ from HEAD.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use bstr::ByteSlice;
use tallybook_domain::files::{FileVersion, Files};

use crate::git::{self, both, records};
use crate::hash_cache::HashCache;
use crate::head::is_object_id;
use crate::left_out::LeftOut;
use crate::objects::{Commit, Objects};
use crate::scan::{Nested, scan};
use crate::scratch::Scratch;
use crate::tree::{Edit, Entry, Format, SUBMODULE, digest};
use crate::walk;
use crate::worktree::Worktree;

/// The working files at one moment. Unlike [`Files`], it lists every difference, by its exact path.
pub(crate) struct Snapshot {
    pub tree: String,
    pub head: Option<String>,
    /// What turns the files of `head` into these files, in order of path.
    pub edits: Vec<Edit>,
    /// Whether git listed the files.
    pub by_git: bool,
}

impl Snapshot {
    /// Looks at the working tree whose root is `root`. The paths are canonical.
    pub fn take(root: &Path, ledger: Option<&Path>, objects: &Objects) -> io::Result<Self> {
        let (left_out, mut cache) = (LeftOut::new(root, ledger), HashCache::open(ledger, root));
        let in_git =
            Worktree::at(root)?.map(|it| Self::in_git(&it, ledger, objects, &left_out, &mut cache));
        let snapshot = match in_git {
            Some(Ok(snapshot)) => snapshot,
            Some(Err(error)) if error.kind() != ErrorKind::Unsupported => return Err(error),
            // This is no repository, or git is not installed.
            _ => {
                let files = walk::list(root, &left_out, &mut cache)?;
                let tree = digest(tree_id(Format::Sha1, &files).as_bytes());
                let edits = files.into_iter().map(|(path, entry)| (path, Some(entry))).collect();
                Self { tree, head: None, edits, by_git: false }
            }
        };
        cache.save();
        Ok(snapshot)
    }

    fn in_git(
        worktree: &Worktree,
        ledger: Option<&Path>,
        objects: &Objects,
        left_out: &LeftOut,
        cache: &mut HashCache,
    ) -> io::Result<Self> {
        let scratch = Scratch::new(worktree)?;
        let (head, scanned) = both(|| objects.commit("HEAD"), || scan(&scratch, left_out, cache));
        let (scanned, head) = (scanned?, head?);
        let mut files = scanned.files;
        let mut can_be_committed = true;
        for nested in scanned.nested {
            if let Some(entry) = nested_entry(worktree, &nested, ledger)? {
                can_be_committed &= is_object_id(&entry.id);
                files.push((nested.path, entry));
            }
        }
        files.sort_by(|one, other| one.0.cmp(&other.0));
        let format = match &head {
            Some(head) => Format::of(&head.id),
            None => format_of(worktree.root())?,
        };
        let id = tree_id(format, &files);
        let edits = match &head {
            Some(head) if head.tree == id => Vec::new(),
            head => edits_since(worktree, head.as_ref(), files)?,
        };
        let tree = match &head {
            // An old commit may spell the same files in another way, such as with an empty folder.
            Some(head) if edits.is_empty() => head.tree.clone(),
            _ if can_be_committed => id,
            _ => digest(id.as_bytes()),
        };
        Ok(Self { tree, head: head.map(|head| head.id), edits, by_git: true })
    }

    /// The form that is stored, with a bounded list.
    pub fn files(&self) -> Files {
        let version = |(path, entry): &Edit| FileVersion {
            path: git::text(path),
            mode: format!("{:06o}", entry.as_ref().map_or(0, |entry| entry.mode)),
            blob: entry.as_ref().map(|entry| entry.id.clone()),
        };
        Files {
            tree: self.tree.clone(),
            head: self.head.clone(),
            uncommitted: self.edits.iter().take(Files::LISTED_MAX).map(version).collect(),
            truncated: self.edits.len() > Files::LISTED_MAX,
        }
    }
}

/// Asks git for the hash function of a repository that has no commit to show it.
pub(crate) fn format_of(root: &Path) -> io::Result<Format> {
    let name = git::ask(root, &["rev-parse", "--show-object-format"])?;
    Ok(if name.trim_ascii() == b"sha256" { Format::Sha256 } else { Format::Sha1 })
}

fn tree_id(format: Format, files: &[(Vec<u8>, Entry)]) -> String {
    format.id_of_files(&files.iter().map(|(path, entry)| (&path[..], entry)).collect::<Vec<_>>())
}

/// The entry of a nested repository: its commit, or a digest of its files if they are not all
/// committed. A linked worktree of the same repository is other work, so it is never looked at.
fn nested_entry(
    outer: &Worktree,
    nested: &Nested,
    ledger: Option<&Path>,
) -> io::Result<Option<Entry>> {
    let inner = Worktree::at(&nested.folder)?;
    if inner.as_ref().is_some_and(|inner| inner.common_dir() == outer.common_dir()) {
        return Ok(nested.staged.clone());
    }
    let inside = Snapshot::take(&nested.folder, ledger, &Objects::new(&nested.folder))?;
    let id = match inside.head {
        Some(commit) if inside.edits.is_empty() => commit,
        // A submodule that was never checked out is an empty folder.
        None if inner.is_none() && inside.edits.is_empty() => return Ok(nested.staged.clone()),
        _ => digest(inside.tree.as_bytes()),
    };
    Ok(Some(Entry { mode: SUBMODULE, id }))
}

fn edits_since(
    worktree: &Worktree,
    head: Option<&Commit>,
    files: Vec<(Vec<u8>, Entry)>,
) -> io::Result<Vec<Edit>> {
    let listing = head.map(|head| git::ask(worktree.root(), &["ls-tree", "-r", "-z", &head.tree]));
    let listing = listing.transpose()?.unwrap_or_default();
    // Each record is `MODE KIND ID\tPATH`.
    let committed = records(&listing).filter_map(|record| {
        let (about, path) = record.split_at(record.find_byte(b'\t')?);
        Some((&path[1..], Entry::parse(about.get(..6)?, &about[about.rfind_byte(b' ')? + 1..])?))
    });
    let mut committed: BTreeMap<_, _> = committed.collect();
    let differing = files
        .into_iter()
        .filter(|(path, entry)| committed.remove(&path[..]).as_ref() != Some(entry));
    let mut edits: Vec<Edit> = differing.map(|(path, entry)| (path, Some(entry))).collect();
    edits.extend(committed.into_keys().map(|path| (path.to_vec(), None)));
    edits.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(edits)
}
