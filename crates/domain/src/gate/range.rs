//! What git says of a commit and its base.

use serde::{Deserialize, Serialize};

use super::policy::Policy;
use crate::files::Files;

/// The change that is judged: from a merge base to a commit, or to the working files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Range {
    /// The files that are judged. For a commit, `head` is that commit.
    pub files: Files,
    /// The base. It is `None` for a project's first commit, and for working files with no base.
    pub base: Option<Base>,
    /// What stands in for the base, if the branch that was named or found could not serve.
    pub stand_in: Option<StandIn>,
    /// The commit where the change begins, or the empty tree for a project's first commit. It is
    /// `None` only for working files with no git or no base, which are compared with nothing.
    pub merge_base: Option<String>,
    /// The tree of `merge_base`. It is `None` exactly where that is.
    pub merge_base_tree: Option<String>,
    /// The names of the branches that it is known by, without any remote's prefix.
    pub branches: Vec<String>,
    /// The name of the branch that was named or found as the base, without any remote's prefix.
    pub base_branch: Option<String>,
    /// The commits after the merge base, newest first, each with its tree.
    pub commits: Vec<Files>,
    /// The settings in the base, if it has any.
    pub base_policy: Option<Policy>,
    /// The settings among `files`, if they have any.
    pub own_policy: Option<Policy>,
}

impl Range {
    /// Whether the work is done on the base branch itself, as by someone who works alone on main.
    pub fn is_on_base_branch(&self) -> bool {
        self.base_branch.as_ref().is_some_and(|base| self.branches.contains(base))
    }
}

/// What a change is to be merged into.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// As a person would name it, such as `origin/main` or `HEAD^`.
    pub name: String,
    /// Its commit.
    pub commit: String,
}

/// A commit of the change's own history, which takes the place of its base.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StandIn {
    /// The base contains the commit already, so the commit is judged against its parent.
    Parent,
    /// The working files are on the base branch itself, so they are judged against `HEAD`.
    Head,
}
