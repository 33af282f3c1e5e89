//! One working tree, as the rest of Tallybook sees it.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use tallybook_domain::files::{Change, ChangedFile, Files};
use tallybook_domain::gate::{Policy, Range, SETTINGS_FILE};
use tallybook_domain::place::Place;
use tallybook_domain::{Error, Result};
use tallybook_ports::Repository;

use crate::compare::Comparison;
use crate::errors::{canonical, unreadable};
use crate::history::History;
use crate::objects::{BLOB_BYTES_MAX, Objects};
use crate::snapshot::Snapshot;
use crate::worktree::Worktree;
use crate::{git, patterns, settings, sparse};

/// A project's working files and its git history.
///
/// It remembers the git objects that it has read, and keeps one idle git process until it is
/// dropped. Files and branches are looked at anew by every call.
pub struct Checkout {
    root: PathBuf,
    ledger_folder: PathBuf,
    /// This is `None` outside git, and an error if `.git` leads nowhere.
    worktree: Result<Option<Worktree>>,
    objects: Objects,
    /// The result of the latest call of `files`.
    latest: Mutex<Option<Arc<Snapshot>>>,
}

impl Checkout {
    /// `root` is the root of the working tree, in git or not. `ledger_folder` is never part of the
    /// files, and holds a small cache if it exists and is writable. Opening starts no process.
    pub fn open(root: &Path, ledger_folder: &Path) -> Self {
        let root = canonical(root).unwrap_or_else(|_| root.to_owned());
        Self {
            ledger_folder: ledger_folder.to_owned(),
            worktree: Worktree::at(&root).map_err(unreadable),
            objects: Objects::new(&root),
            latest: Mutex::default(),
            root,
        }
    }

    /// Writes `change` as git's patch. Content that was never committed comes from the working
    /// files that still have it. The paths whose content is no longer anywhere are named in a note
    /// above the patch, which leaves them out.
    ///
    /// A change with no merge base is shown from the commit that was checked out. If the reader of
    /// `out` goes away, the patch just ends.
    pub fn diff(&self, change: &Change, out: &mut dyn Write) -> Result<()> {
        let start = change.merge_base.as_ref().or(change.files.head.as_ref()).ok_or_else(|| {
            Error::invalid(
                "the change was recorded without git, so there is nothing to compare it with",
            )
            .hint("Look at the files themselves.")
        })?;
        let (comparison, from, to) = self.ends(start, &change.files)?;
        match comparison.write_patch(&from, &to, out) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            result => result.map_err(unreadable),
        }
    }

    /// The bytes of a tree object, as `git cat-file tree` prints them.
    pub fn tree_object(&self, tree: &str) -> Result<Vec<u8>> {
        git::ask(&self.root, &["cat-file", "tree", tree]).map_err(unreadable)
    }

    fn worktree(&self) -> Result<&Worktree> {
        self.worktree.as_ref().map_err(Error::clone)?.as_ref().ok_or_else(|| {
            Error::invalid(format!("{} is not a git repository", self.root.display()))
                .hint("Put the project in git: git init -b main && git add -A && git commit")
        })
    }

    fn history(&self) -> Result<History<'_>> {
        Ok(History { worktree: self.worktree()?, objects: &self.objects })
    }

    fn latest(&self) -> Option<Arc<Snapshot>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Runs a comparison. Without git it gives `otherwise`.
    fn compare<T>(
        &self,
        otherwise: T,
        work: impl FnOnce(&Comparison) -> io::Result<T>,
    ) -> Result<T> {
        let Some(worktree) = self.worktree.as_ref().map_err(Error::clone)? else {
            return Ok(otherwise);
        };
        match work(&Comparison::new(worktree, &self.objects, self.latest())) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Ok(otherwise),
            result => result.map_err(unreadable),
        }
    }

    /// The trees at both ends of a change, which this clone must be able to reconstruct.
    fn ends(&self, start: &str, files: &Files) -> Result<(Comparison<'_>, String, String)> {
        if files.truncated && self.latest().is_none() {
            // The working files may still be the same, and then they complete the list.
            self.files()?;
        }
        let comparison = Comparison::new(self.worktree()?, &self.objects, self.latest());
        let from = self.objects.tree_id(start).map_err(unreadable)?;
        let (from, to) =
            from.zip(comparison.tree_of(files).map_err(unreadable)?).ok_or_else(|| {
                Error::not_found("this clone lacks the commits or files of the change")
                    .hint("Have its author commit and push the work, then run `git fetch`.")
            })?;
        Ok((comparison, from, to))
    }
}

impl Repository for Checkout {
    fn place(&self) -> Place {
        match &self.worktree {
            Ok(Some(worktree)) => worktree.place(),
            _ => Place { worktree: self.root.to_string_lossy().into(), branch: None, head: None },
        }
    }

    fn policy(&self) -> Result<Option<Policy>> {
        settings::read(&self.root)
    }

    fn files(&self) -> Result<Files> {
        let ledger = self.ledger_folder.canonicalize().ok();
        let snapshot =
            Snapshot::take(&self.root, ledger.as_deref(), &self.objects).map_err(unreadable)?;
        let files = snapshot.files();
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(snapshot));
        Ok(files)
    }

    fn absent_files(&self) -> Result<Vec<String>> {
        let worktree = self.worktree.as_ref().map_err(Error::clone)?;
        worktree.as_ref().map_or(Ok(Vec::new()), sparse::absent_files).map_err(unreadable)
    }

    fn commit_range(&self, commit: Option<&str>, base: Option<&str>) -> Result<Range> {
        self.history()?.commit_range(commit, base)
    }

    fn working_range(&self, files: Files, base: Option<&str>) -> Result<Range> {
        let latest = self.latest().filter(|it| it.tree == files.tree && it.head == files.head);
        let without_git =
            matches!(self.worktree, Ok(None)) || latest.as_ref().is_some_and(|it| !it.by_git);
        if without_git && base.is_none() {
            return Ok(Range { files, own_policy: self.policy()?, ..Range::default() });
        }
        let settings_edited = match latest {
            Some(latest) => latest.edits.iter().any(|(path, _)| path == SETTINGS_FILE.as_bytes()),
            None => files.truncated || files.uncommitted.iter().any(|it| it.path == SETTINGS_FILE),
        };
        self.history()?.working_range(files, base, settings_edited)
    }

    fn changed_files(&self, range: &Range, count_lines: bool) -> Result<Vec<ChangedFile>> {
        let Some(merge_base) = &range.merge_base else { return Ok(Vec::new()) };
        let (comparison, from, to) = self.ends(merge_base, &range.files)?;
        comparison.changed_files(&from, &to, count_lines).map_err(unreadable)
    }

    fn versions(&self, range: &Range, path: &str) -> Result<[Option<Vec<u8>>; 2]> {
        let in_tree = |tree: &str| {
            let Some(entry) = self.objects.entry_at(tree, path.as_bytes())? else {
                return Ok(None);
            };
            Ok(self.objects.referred_to(&entry.id)?.content.clone())
        };
        let before = range.merge_base_tree.as_deref().map_or(Ok(None), in_tree);
        let after = match range.files.is_committed() {
            true => in_tree(&range.files.tree),
            false => Ok(read_small_file(&self.root.join(path))),
        };
        Ok([before.map_err(unreadable)?, after.map_err(unreadable)?])
    }

    fn matching<'p>(&self, patterns: &[String], paths: &[&'p str]) -> Result<Vec<&'p str>> {
        let patterns = patterns::gitignore(patterns)?;
        Ok(paths.iter().copied().filter(|path| patterns::matches(&patterns, path)).collect())
    }

    fn differences(&self, one: &Files, other: &Files) -> Result<Vec<String>> {
        if one.tree == other.tree {
            return Ok(Vec::new());
        }
        // Two lists say nothing if either names only a tree.
        let has_list = |files: &Files| files.head.is_some() || !files.uncommitted.is_empty();
        let listed = one.differences(other);
        if let Some(paths) =
            listed.as_ref().filter(|it| !it.is_empty() && has_list(one) && has_list(other))
        {
            return Ok(paths.clone());
        }
        let by_git = self.compare(None, |comparison| {
            let trees = comparison.tree_of(one)?.zip(comparison.tree_of(other)?);
            trees.map(|(one, other)| comparison.differences(&one, &other)).transpose()
        })?;
        Ok(match by_git {
            Some(found) => found.iter().map(|it| git::text(&it.path)).collect(),
            None => differences_as_far_as_listed(one, other),
        })
    }

    fn departures(&self, change: &Change, range: &Range) -> Result<Option<Vec<String>>> {
        match change.merge_base.as_ref().zip(range.merge_base.as_ref()) {
            Some((start, onto)) if start != onto => self
                .compare(Some(Vec::new()), |it| it.departures(start, &change.files, onto, range)),
            _ if change.files.tree == range.files.tree => Ok(None),
            _ => self.differences(&change.files, &range.files).map(Some),
        }
    }

    fn is_in_base(&self, change: &Change, range: &Range) -> Result<bool> {
        self.compare(false, |comparison| {
            let start =
                change.merge_base.as_ref().map(|id| self.objects.tree_id(id)).transpose()?;
            if start.flatten().as_ref() == Some(&change.files.tree) {
                return Ok(true);
            }
            let Some(base) = range.base.as_ref().map(|base| &base.commit) else { return Ok(false) };
            if change.merge_base.as_ref() == Some(base) {
                return Ok(false);
            }
            if let Some(head) = change.files.head.as_ref().filter(|_| change.files.is_committed())
                && self.objects.tree_id(head)?.as_ref() == Some(&change.files.tree)
                && comparison.is_ancestor(head, base)?
            {
                return Ok(true);
            }
            comparison.was_copied_into(change, base)
        })
    }
}

/// Reads a working file only if its committed version could be read too: it is no link, and it is
/// within the limit for blobs.
fn read_small_file(path: &Path) -> Option<Vec<u8>> {
    let found = fs::symlink_metadata(path).ok()?;
    if !found.is_file() || found.len() > BLOB_BYTES_MAX {
        return None;
    }
    fs::read(path).ok()
}

/// Compares two lists from the same commit up to the path where either is cut short.
fn differences_as_far_as_listed(one: &Files, other: &Files) -> Vec<String> {
    let cut = [one, other].into_iter().filter(|files| files.truncated);
    let last = cut.map(|files| files.uncommitted.last().map_or("", |it| &it.path)).min();
    let whole = |files: &Files| Files { truncated: false, ..files.clone() };
    let mut paths = whole(one).differences(&whole(other)).unwrap_or_default();
    paths.retain(|path| last.is_none_or(|last| path.as_str() <= last));
    paths
}
