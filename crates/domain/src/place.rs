//! Where a piece of work was done.

use serde::{Deserialize, Serialize};

/// A working tree and its git position, which let a reviewer find the code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Place {
    /// The root of the working tree, as an absolute path.
    pub worktree: String,
    /// The branch, or `None` outside git and on a detached HEAD.
    pub branch: Option<String>,
    /// The commit; `None` outside git and before the first commit.
    pub head: Option<String>,
}

impl Place {
    /// Returns whether this is a git working tree.
    pub fn is_in_git(&self) -> bool {
        self.branch.is_some() || self.head.is_some()
    }

    /// Returns whether this place is a folder inside `other` with no branch or commit of its own.
    /// Outside git a project's root may be unmarked, so any subfolder can be mistaken for a root.
    pub fn is_mere_subfolder_of(&self, other: &Self) -> bool {
        let rest = self.worktree.strip_prefix(&other.worktree);
        !self.is_in_git() && rest.is_some_and(|it| it.starts_with(['/', '\\']))
    }
}
