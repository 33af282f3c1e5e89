//! What a sparse checkout leaves out.

use std::io;

use crate::git::{self, records};
use crate::scratch::Scratch;
use crate::worktree::Worktree;

pub(crate) fn is_sparse(worktree: &Worktree) -> io::Result<bool> {
    let setting = ["config", "--type=bool", "core.sparseCheckout"];
    let value = git::ask_if_any(worktree.root(), &setting)?;
    Ok(value.is_some_and(|value| value.trim_ascii() == b"true"))
}

/// The paths that the index has and the sparse checkout leaves out, in order.
pub(crate) fn absent_files(worktree: &Worktree) -> io::Result<Vec<String>> {
    // Most checkouts were never sparse, and those need no process.
    if !worktree.git_dir.join("info/sparse-checkout").exists() || !is_sparse(worktree)? {
        return Ok(Vec::new());
    }
    let scratch = Scratch::new(worktree)?;
    scratch.copy_index()?;
    let (listing, mut absent) = (scratch.ask(&["ls-files", "-t", "-z"])?, Vec::new());
    for path in records(&listing).filter_map(|record| record.strip_prefix(b"S ")) {
        if worktree.look_at(path)?.is_none() {
            absent.push(git::text(path));
        }
    }
    Ok(absent)
}
