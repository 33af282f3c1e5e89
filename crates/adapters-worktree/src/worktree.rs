//! Finds a git working tree and its git folders, without starting git.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use tallybook_domain::place::Place;

use crate::errors::{at, canonical, if_present};
use crate::head::Head;

/// A git working tree: a main one, a linked one or a submodule's. Its paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Worktree {
    root: PathBuf,
    /// The folder that holds this working tree's own HEAD and index.
    pub(crate) git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Worktree {
    /// The innermost working tree around `start`. Only the path decides: variables such as
    /// `GIT_DIR` are not consulted.
    ///
    /// A `.git` file that leads nowhere is an error, as it is for git. Looking further up would
    /// answer with another project's tree.
    pub fn discover(start: &Path) -> io::Result<Option<Self>> {
        canonical(start)?.ancestors().find_map(|root| Self::at(root).transpose()).transpose()
    }

    /// The working tree whose root is exactly `root`, which must be a canonical path.
    pub(crate) fn at(root: &Path) -> io::Result<Option<Self>> {
        let Some(git_dir) = git_dir_of(root)? else { return Ok(None) };
        let common_dir = common_dir_of(&git_dir)?;
        Ok(Some(Self { root: root.to_owned(), git_dir, common_dir }))
    }

    /// The folder that holds the working files.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory that all working trees of this repository share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The full path and metadata of what is at a path that git printed. As for git, nothing lies
    /// beyond a link, so the result is never outside the working tree.
    pub(crate) fn look_at(&self, path: &[u8]) -> io::Result<Option<(PathBuf, Metadata)>> {
        let (mut full, mut found) = (self.root.clone(), None::<Metadata>);
        for name in path.to_path().map_err(io::Error::other)? {
            if found.is_some_and(|folder| !folder.is_dir()) {
                return Ok(None);
            }
            full.push(name);
            let Some(next) = if_present(fs::symlink_metadata(&full), &full)? else {
                return Ok(None);
            };
            found = Some(next);
        }
        Ok(found.map(|metadata| (full, metadata)))
    }

    /// The branch and commit as they are now. A value that cannot be read is `None`.
    pub fn place(&self) -> Place {
        let Head { branch, commit } = Head::read(&self.git_dir, &self.common_dir);
        Place { worktree: self.root.to_string_lossy().into_owned(), branch, head: commit }
    }
}

/// Whether `folder` is the root of a git working tree.
pub(crate) fn is_repository(folder: &Path) -> bool {
    matches!(git_dir_of(folder), Ok(Some(_)))
}

fn git_dir_of(folder: &Path) -> io::Result<Option<PathBuf>> {
    let dot_git = folder.join(".git");
    let Some(found) = if_present(fs::metadata(&dot_git), &dot_git)? else { return Ok(None) };
    if found.is_file() {
        let content = fs::read_to_string(&dot_git).map_err(|error| at(&dot_git, error))?;
        let target = content.strip_prefix("gitdir: ").ok_or_else(|| {
            at(&dot_git, io::Error::new(ErrorKind::InvalidData, "expected `gitdir: PATH`"))
        })?;
        return follow(folder, target).map(Some).map_err(|error| at(&dot_git, error));
    }
    // Git passes over a folder that is merely named `.git`.
    let head = dot_git.join("HEAD");
    if !found.is_dir() || if_present(fs::symlink_metadata(&head), &head)?.is_none() {
        return Ok(None);
    }
    canonical(&dot_git).map(Some)
}

fn common_dir_of(git_dir: &Path) -> io::Result<PathBuf> {
    let pointer = git_dir.join("commondir");
    match if_present(fs::read_to_string(&pointer), &pointer)? {
        Some(target) => follow(git_dir, &target).map_err(|error| at(&pointer, error)),
        None => Ok(git_dir.to_owned()),
    }
}

/// Resolves a line that holds a path, absolute or relative to `base`.
pub(crate) fn follow(base: &Path, line: &str) -> io::Result<PathBuf> {
    canonical(&base.join(line.trim_end_matches(['\r', '\n'])))
}
