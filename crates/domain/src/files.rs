//! A project's files, as git names them. Nothing here holds any file's content.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The working files at one moment, or the files of a commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Files {
    /// The git tree id that committing all of them would give. Where no commit could have these
    /// files, as outside git or with a changed submodule, it is a digest that is no tree's id.
    pub tree: String,
    /// The commit that was checked out. It is `None` outside git and before the first commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// The files that differ from `head`, in order of path, and at most [`Self::LISTED_MAX`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncommitted: Vec<FileVersion>,
    /// More files differ from `head` than `uncommitted` lists.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
}

/// One version of one file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileVersion {
    /// Relative to the root of the working tree, with `/` between names.
    pub path: String,
    /// Git's mode in octal, such as `100644`. It is `000000` for a file that was deleted.
    pub mode: String,
    /// The id of its blob, or of a submodule's commit. It is `None` for a file that was deleted.
    pub blob: Option<String>,
}

impl Files {
    /// No list of files that is stored is longer than this.
    pub const LISTED_MAX: usize = 1_000;

    /// The files of a commit.
    pub fn of_commit(commit: &str, tree: &str) -> Self {
        Self { tree: tree.into(), head: Some(commit.into()), ..Self::default() }
    }

    /// Whether these are exactly the files of `head`.
    pub fn is_committed(&self) -> bool {
        self.head.is_some() && self.uncommitted.is_empty() && !self.truncated
    }

    /// The paths that differ from `other`, if the two lists alone can tell. Otherwise git must.
    pub fn differences(&self, other: &Self) -> Option<Vec<String>> {
        fn by_path(files: &Files) -> BTreeMap<&String, &FileVersion> {
            files.uncommitted.iter().map(|file| (&file.path, file)).collect()
        }
        if self.head != other.head || self.truncated || other.truncated {
            return None;
        }
        let (ours, theirs) = (by_path(self), by_path(other));
        let paths: BTreeSet<_> = ours.keys().chain(theirs.keys()).copied().collect();
        Some(paths.into_iter().filter(|path| ours.get(path) != theirs.get(path)).cloned().collect())
    }
}

/// A whole change: what turns the files of a merge base into other files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The commit that it starts from, or the empty tree for a project's first commit. It is `None`
    /// where no base was known.
    pub merge_base: Option<String>,
    /// The files that it leads to.
    pub files: Files,
}

/// How a change affects one path. A rename is a deletion and an addition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChangedFile {
    /// Relative to the root of the working tree, with `/` between names.
    pub path: String,
    /// What happened to it.
    pub status: FileStatus,
    /// The lines added. It is `None` for a binary file, and where lines were not counted.
    pub added: Option<u64>,
    /// The lines removed, in the same way.
    pub removed: Option<u64>,
}

named_enum! {
    /// What a change does to a path.
    pub enum FileStatus {
        /// The merge base lacks it.
        Added = "added",
        /// Its content, mode or type differs.
        Modified = "modified",
        /// Only the merge base has it.
        Deleted = "deleted",
    }
}
