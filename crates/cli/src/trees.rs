//! The working trees of this machine.

use std::path::{Path, PathBuf};

use tallybook_adapters_worktree::{Checkout, Worktree};
use tallybook_domain::place::Place;
use tallybook_domain::{Error, Result};
use tallybook_ports::{Repository, Worktrees};

use crate::folder::{self, OUTSIDE_GIT};
use crate::output;

pub struct LocalTrees {
    /// The ledger's folder. It changes with every write, so it is never part of the working files.
    pub ledger: PathBuf,
}

impl LocalTrees {
    pub fn checkout(&self, root: &str) -> Checkout {
        Checkout::open(Path::new(root), &self.ledger)
    }

    /// Whether an agent in `root` should be told to run `tallybook check`. Settings that cannot be
    /// read count too, since that command then names the mistake.
    pub fn has_project_checks(&self, root: &str) -> bool {
        let policy = self.checkout(root).policy();
        policy.map_or(true, |policy| policy.is_some_and(|it| !it.checks.is_empty()))
    }
}

impl Worktrees for LocalTrees {
    fn open(&self, root: &str) -> Box<dyn Repository> {
        Box::new(self.checkout(root))
    }

    fn is_of_project(&self, root: &str) -> bool {
        let repository_of = |folder: &Path| {
            Worktree::discover(&folder.canonicalize().ok()?).ok()??.common_dir().canonicalize().ok()
        };
        repository_of(Path::new(root)).is_some_and(|it| Some(it) == repository_of(Path::new(".")))
    }

    fn warn_unreadable(&self, root: &str, error: &Error) {
        output::note(&format!("the files in {root} could not be read: {error}"));
    }
}

/// The working tree around `here`.
///
/// Outside git, the project is the parent of the ledger's folder, or else `here`.
pub fn place_of(here: &Path) -> Result<Place> {
    if let Some(tree) = folder::worktree(here)? {
        return Ok(tree.place());
    }
    let holds_ledger = |folder: &&Path| folder.join(OUTSIDE_GIT).is_dir();
    let root = here.ancestors().find(holds_ledger).unwrap_or(here);
    Ok(Place { worktree: root.to_string_lossy().into_owned(), branch: None, head: None })
}

/// The way from `root` to `folder`, with `/` between names, unless `folder` lies outside.
pub fn folder_below(root: &Path, folder: &Path) -> Option<String> {
    let (root, folder) = (root.canonicalize().ok()?, folder.canonicalize().ok()?);
    let names = folder.strip_prefix(root).ok()?.iter().map(|name| name.to_string_lossy());
    Some(names.collect::<Vec<_>>().join("/"))
}
