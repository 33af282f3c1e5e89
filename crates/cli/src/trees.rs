//! The working trees of this machine.

use std::path::{Path, PathBuf};

use tallybook_adapters_worktree::{fingerprint, place_of};
use tallybook_domain::place::Place;
use tallybook_ports::Worktrees;

use crate::output;

pub struct LocalTrees {
    /// The ledger's folder. Fingerprints leave it out, because it changes with every write and is
    /// not part of the work.
    pub ledger: Option<PathBuf>,
}

impl Worktrees for LocalTrees {
    fn look(&self, root: &str) -> (Place, Option<String>) {
        let files = fingerprint(Path::new(root), self.ledger.as_slice());
        let tell =
            |error: &_| output::note(&format!("the files in {root} could not be read: {error}"));
        (place_of(Path::new(root)), files.inspect_err(tell).ok())
    }
}
