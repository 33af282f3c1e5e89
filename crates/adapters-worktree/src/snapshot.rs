//! Names the working files as a tree, and finds those that differ from HEAD.

use std::io::{self, ErrorKind};
use std::path::Path;

use tallybook_domain::files::{FileVersion, Files};

use crate::git::{self, both};
use crate::hash_cache::HashCache;
use crate::head::is_object_id;
use crate::left_out::LeftOut;
use crate::objects::Objects;
use crate::scan::{Nested, scan};
use crate::scratch::LazyScratch;
use crate::tree::{Child, Edit, Entry, FOLDER, Folder, Format, SUBMODULE, digest};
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
                let tree = digest(Format::Sha1.folder_of(&files, 0).id.as_bytes());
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
        let scratch = LazyScratch::new(worktree);
        // Naming the edits will take the committed folders around them.
        let read_ahead = |paths: &[&[u8]]| {
            if let Ok(Some(head)) = objects.commit("HEAD") {
                objects.read_folders_around(&head.tree, paths, 0);
            }
        };
        let (head, scanned) =
            both(|| objects.commit("HEAD"), || scan(&scratch, left_out, cache, read_ahead));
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
        let (top, mut edits) = (format.folder_of(&files, 0), Vec::new());
        find_edits(objects, b"", head.as_ref().map(|it| &it.tree[..]), Some(&top), &mut edits)?;
        edits.sort_by(|one, other| one.0.cmp(&other.0));
        let tree = match &head {
            // An old commit may spell the same files in another way, such as with an empty folder.
            Some(head) if edits.is_empty() => head.tree.clone(),
            _ if can_be_committed => top.id,
            _ => digest(top.id.as_bytes()),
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

/// Adds the edits that turn the `committed` tree into the `working` folder, where either may be
/// absent. Only the folders that differ are read. `prefix` is their path, with its final slash.
fn find_edits(
    objects: &Objects,
    prefix: &[u8],
    committed: Option<&str>,
    working: Option<&Folder>,
    edits: &mut Vec<Edit>,
) -> io::Result<()> {
    if committed == working.map(|folder| &folder.id[..]) {
        return Ok(());
    }
    let mut old = committed.map(|id| objects.tree(id)).transpose()?.unwrap_or_default();
    for (name, child) in working.iter().flat_map(|folder| &folder.children) {
        // An entry that has changed from file to folder, or back, stays in `old` to be deleted.
        let is_folder = matches!(child, Child::Folder(_));
        let is_same_kind = old.get(*name).is_some_and(|it| (it.mode == FOLDER) == is_folder);
        let before = if is_same_kind { old.remove(*name) } else { None };
        match child {
            Child::File(entry) if before.as_ref() == Some(entry) => {}
            Child::File(entry) => edits.push(([prefix, name].concat(), Some((*entry).clone()))),
            Child::Folder(folder) => {
                let (prefix, before) = ([prefix, name, b"/"].concat(), before.map(|it| it.id));
                find_edits(objects, &prefix, before.as_deref(), Some(folder), edits)?;
            }
        }
    }
    for (name, entry) in old {
        let path = [prefix, &name].concat();
        if entry.mode == FOLDER {
            find_edits(objects, &[&path[..], b"/"].concat(), Some(&entry.id), None, edits)?;
        } else {
            edits.push((path, None));
        }
    }
    Ok(())
}
