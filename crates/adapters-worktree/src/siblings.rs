//! The other working trees of a repository.

use std::path::PathBuf;
use std::{fs, io};

use crate::errors::if_present;
use crate::worktree::{Worktree, follow};

impl Worktree {
    /// The roots of all working trees of this repository, sorted. A working tree that was
    /// deleted or moved without telling git is left out.
    pub fn all_roots(&self) -> io::Result<Vec<PathBuf>> {
        let linked = self.common_dir().join("worktrees");
        let mut dot_gits = vec![self.common_dir().to_owned()];
        for entry in if_present(fs::read_dir(&linked), &linked)?.into_iter().flatten() {
            let git_dir = entry?.path();
            let pointer = fs::read_to_string(git_dir.join("gitdir"));
            dot_gits.extend(pointer.and_then(|line| follow(&git_dir, &line)));
        }
        let trees = dot_gits.iter().filter_map(|it| Self::discover(it.parent()?).ok()?);
        let ours = trees.filter(|tree| tree.common_dir() == self.common_dir());
        let mut roots: Vec<_> =
            ours.map(|tree| tree.root().to_owned()).chain([self.root().to_owned()]).collect();
        roots.sort();
        roots.dedup();
        Ok(roots)
    }
}
