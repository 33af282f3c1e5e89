//! Where a piece of work was done.

use serde::{Deserialize, Serialize};

/// Enough for a reviewer to find the code.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The root of the working tree, as an absolute path.
    pub worktree: String,
    /// `None` outside git and on a detached HEAD.
    pub branch: Option<String>,
    /// The commit; `None` outside git and before the first commit.
    pub head: Option<String>,
}

impl Place {
    /// Outside git nothing may mark a project's root, and any folder passes for one.
    pub fn is_mere_subfolder_of(&self, other: &Self) -> bool {
        let rest = self.worktree.strip_prefix(&other.worktree);
        self.branch.is_none()
            && self.head.is_none()
            && rest.is_some_and(|it| it.starts_with(['/', '\\']))
    }
}
