//! Tells Tallybook about the working tree that a command runs in.
//!
//! Starting `git` costs more than a whole Tallybook command, so the place is read from git's files
//! directly. Only [`fingerprint`] runs git.

mod fingerprint;
mod git;
mod head;
mod listing;
mod scratch_folder;
mod scratch_index;
mod siblings;
mod walk;
mod watchdog;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tallybook_domain::place::Place;

pub use crate::fingerprint::fingerprint;
use crate::head::Head;

/// The place of the working tree around `root`, or of `root` itself where git has none.
pub fn place_of(root: &Path) -> Place {
    if let Ok(Some(tree)) = Worktree::discover(root) {
        return tree.place();
    }
    let folder = fs::canonicalize(root).unwrap_or_else(|_| root.to_owned());
    Place { worktree: folder.to_string_lossy().into_owned(), branch: None, head: None }
}

/// A git working tree: a main one, a linked one or a submodule's. Its paths are canonical.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Worktree {
    root: PathBuf,
    /// Holds this tree's own HEAD.
    git_dir: PathBuf,
    common_dir: PathBuf,
}

impl Worktree {
    /// The innermost working tree around `start`. Only the path decides: `GIT_DIR` and its kin
    /// are not consulted.
    ///
    /// A `.git` file that leads nowhere is an error, as it is for git. Looking further up would
    /// answer with another project's tree.
    pub fn discover(start: &Path) -> io::Result<Option<Self>> {
        canonical(start)?.ancestors().find_map(|root| Self::at(root).transpose()).transpose()
    }

    fn at(root: &Path) -> io::Result<Option<Self>> {
        let Some(git_dir) = git_dir_of(root)? else { return Ok(None) };
        let common_dir = common_dir_of(&git_dir)?;
        Ok(Some(Self { root: root.to_owned(), git_dir, common_dir }))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory that all working trees of this repository share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The branch and commit as they are now. What cannot be read is `None`.
    pub fn place(&self) -> Place {
        let Head { branch, commit } = Head::read(&self.git_dir, &self.common_dir);
        Place { worktree: self.root.to_string_lossy().into_owned(), branch, head: commit }
    }
}

fn is_repository(folder: &Path) -> bool {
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
fn follow(base: &Path, line: &str) -> io::Result<PathBuf> {
    canonical(&base.join(line.trim_end_matches(['\r', '\n'])))
}

fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map_err(|error| at(path, error))
}

fn if_present<T>(result: io::Result<T>, path: &Path) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(at(path, error)),
    }
}

fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
