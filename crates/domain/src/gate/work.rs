//! What a run, a report or an approval records of the files, so that a ledger can judge it alone.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::policy::CheckId;
use super::range::{Range, StandIn};
use super::requirements::RequiredCheck;
use crate::files::{Change, ChangedFile, Files};
use crate::journal::Hash;
use crate::place::Place;
use crate::text::ERASED;

/// A set of files, the change that leads to them, and what the project asks of that change.
///
/// The default stands for files that could not be seen. No check counts as run on those.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// The files. Their `tree` is empty if they could not be seen.
    pub files: Files,
    /// The name of the base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Whether the base contained the commit already, so that it was compared with its parent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_in_base: bool,
    /// The commit where the change begins, or `None` with no git or no base.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge_base: Option<String>,
    /// The tree of that commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merge_base_tree: Option<String>,
    /// The branches that the change is on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<ChangeKey>,
    /// The branch that it is to be merged into.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_branch: Option<ChangeKey>,
    /// The project's checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<RequiredCheck>,
    /// The first [`Files::LISTED_MAX`] files that the change touches.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<ChangedFile>,
    /// How many files it touches.
    pub changed_count: usize,
    /// The key of all their paths, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changed_key: Option<ChangeKey>,
    /// The first protected paths among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<String>,
    /// For each check that passed only on other files, the first paths by which those differ.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub differing: BTreeMap<CheckId, Vec<String>>,
}

impl Work {
    /// Files of which only the tree is known.
    pub fn of_tree(tree: impl Into<String>) -> Self {
        Self { files: Files { tree: tree.into(), ..Files::default() }, ..Self::default() }
    }

    /// The files and the base of `range`, without the list of what it changes.
    pub fn of_range(range: &Range) -> Self {
        Self {
            files: range.files.clone(),
            base: range.base.as_ref().map(|base| base.name.clone()),
            is_in_base: range.stand_in == Some(StandIn::Parent),
            merge_base: range.merge_base.clone(),
            merge_base_tree: range.merge_base_tree.clone(),
            branches: range.branches.iter().map(|name| ChangeKey::of_branch(name)).collect(),
            base_branch: range.base_branch.as_deref().map(ChangeKey::of_branch),
            ..Self::default()
        }
    }

    /// Sets the files that the change touches, and the protected paths among them.
    pub fn with_changes(self, changed: &[ChangedFile], protected: &[String]) -> Self {
        Self {
            changed: changed.iter().take(Files::LISTED_MAX).cloned().collect(),
            changed_count: changed.len(),
            changed_key: ChangeKey::of_paths(changed),
            protected: protected.iter().take(Files::LISTED_MAX).cloned().collect(),
            ..self
        }
    }

    /// The id of the tree, if the files were seen.
    pub fn tree(&self) -> Option<&str> {
        Some(self.files.tree.as_str()).filter(|tree| !tree.is_empty())
    }

    /// The change that an approval of this work approves.
    pub fn change(&self) -> Change {
        Change { merge_base: self.merge_base.clone(), files: self.files.clone() }
    }

    /// What remains after an erasure: no path, branch name or command, and all that a verdict needs.
    pub fn without_names(&self) -> Self {
        let unnamed = |check: &RequiredCheck| RequiredCheck { spec: None, ..check.clone() };
        Self {
            files: Files {
                uncommitted: Vec::new(),
                truncated: self.files.truncated || !self.files.uncommitted.is_empty(),
                ..self.files.clone()
            },
            base: None,
            checks: self.checks.iter().map(unnamed).collect(),
            changed: Vec::new(),
            protected: self.protected.iter().take(1).map(|_| ERASED.into()).collect(),
            differing: BTreeMap::new(),
            ..self.clone()
        }
    }
}

/// A short digest by which a ledger finds the records of a change: of a branch's name, of a tree, or
/// of the paths that a change touches. It holds no name, so it outlives an erasure.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ChangeKey(String);

impl ChangeKey {
    /// The key of a branch.
    pub fn of_branch(name: &str) -> Self {
        Self::of("branch", name)
    }

    /// The key of the branch that is checked out at `place`, or `None` outside git. With a detached
    /// HEAD, the working tree itself stands in for a branch.
    pub fn of_place(place: &Place) -> Option<Self> {
        let detached = || place.head.as_ref().map(|_| Self::of("worktree", &place.worktree));
        place.branch.as_deref().map(Self::of_branch).or_else(detached)
    }

    /// The key of a tree.
    pub fn of_tree(tree: &str) -> Self {
        Self::of("tree", tree)
    }

    /// The key of the paths of `changed`, which a rebase leaves as it is.
    pub fn of_paths(changed: &[ChangedFile]) -> Option<Self> {
        let paths: Vec<_> = changed.iter().map(|file| file.path.as_str()).collect();
        (!paths.is_empty()).then(|| Self::of("paths", &paths.join("\0")))
    }

    fn of(kind: &str, value: &str) -> Self {
        Self(format!("{:.12}", Hash::of(format!("{kind}\n{value}").as_bytes())))
    }
}

impl fmt::Display for ChangeKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
