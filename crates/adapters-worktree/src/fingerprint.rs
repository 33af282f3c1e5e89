//! The tree of the working files around a folder.

use std::io;
use std::path::{Path, PathBuf};

use tallybook_ports::Repository;

use crate::checkout::Checkout;
use crate::errors::canonical;
use crate::git;
use crate::worktree::Worktree;

/// The tree that [`Checkout`] gives for the working tree around `root`. Outside git, or in a folder
/// that git ignores, it covers `root` alone. `ledger` holds the ledger's folder, if there is one.
pub fn fingerprint(root: &Path, ledger: &[PathBuf]) -> io::Result<String> {
    let root = canonical(root)?;
    let is_ignored = || {
        let asked = git::command(&root).args(["check-ignore", "-q", "--no-index", "."]).output();
        asked.map_or(true, |output| output.status.success())
    };
    let top = match Worktree::discover(&root)? {
        Some(tree) if tree.root() == root || !is_ignored() => tree.root().to_owned(),
        _ => root.clone(),
    };
    let ledger = ledger.first().map(|folder| root.join(folder)).unwrap_or_default();
    Ok(Checkout::open(&top, &ledger).files().map_err(io::Error::other)?.tree)
}
