//! The working trees of this machine.

use std::path::{Path, PathBuf};

use tallybook_adapters_worktree::{Checkout, Worktree};
use tallybook_domain::Error;
use tallybook_ports::{Repository, Worktrees};

use crate::output;

pub struct LocalTrees {
    /// The ledger's folder. It changes with every write, so it is never part of the working files.
    pub ledger: PathBuf,
}

impl LocalTrees {
    pub fn checkout(&self, root: &str) -> Checkout {
        Checkout::open(Path::new(root), &self.ledger)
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
