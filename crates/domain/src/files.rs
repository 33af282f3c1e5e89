//! A project's files, as git names them. Nothing here holds any file's content.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// The working files at one moment, or the files of a commit.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Change {
    /// The commit that it starts from, or the empty tree for a project's first commit. It is `None`
    /// where no base was known.
    pub merge_base: Option<String>,
    /// The files that it leads to.
    pub files: Files,
}

/// How a change affects one path. A rename is a deletion and an addition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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

/// A changed file, as a reviewer is shown it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListedFile {
    /// The file and what happened to it.
    #[serde(flatten)]
    pub file: ChangedFile,
    /// Whether the base has it, and its path is that of a test. The change edits or deletes it.
    pub existing_test: bool,
}

impl ListedFile {
    /// The first [`Files::LISTED_MAX`] of `changed`.
    pub fn first_of(changed: &[ChangedFile]) -> Vec<Self> {
        let listed = |file: &ChangedFile| Self {
            existing_test: file.status != FileStatus::Added && is_test_path(&file.path),
            file: file.clone(),
        };
        changed.iter().take(Files::LISTED_MAX).map(listed).collect()
    }
}

impl fmt::Display for ListedFile {
    /// Such as `tests/test_a.py (modified, +1 -8, an existing test)`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ChangedFile { path, status, added, removed } = &self.file;
        let lines = added.zip(*removed).map(|(added, removed)| format!(", +{added} -{removed}"));
        let test = if self.existing_test { ", an existing test" } else { "" };
        write!(f, "{path} ({status}{}{test})", lines.unwrap_or_default())
    }
}

/// Whether `path` is likely to hold tests, and not only their data.
pub(crate) fn holds_tests(path: &str) -> bool {
    const DATA_FOLDERS: [&str; 5] = ["testdata", "data", "fixtures", "snapshots", "__snapshots__"];
    is_test_path(path) && !path.split('/').any(|name| DATA_FOLDERS.contains(&name))
}

/// Whether the common test runners' conventions make `path` part of the tests.
fn is_test_path(path: &str) -> bool {
    const FOLDERS: [&str; 7] =
        ["test", "tests", "__tests__", "spec", "specs", "testdata", "__snapshots__"];
    const WORDS: [&str; 4] = ["test", "tests", "spec", "conftest"];
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let last_word = stem.rsplit(['_', '-', '.']).next().unwrap_or_default();
    folders.split('/').any(|folder| FOLDERS.contains(&folder.to_ascii_lowercase().as_str()))
        || stem.starts_with("test_")
        || WORDS.contains(&last_word)
        || ["Test", "Tests"].iter().any(|ending| stem.ends_with(ending))
}

#[test]
fn tests_are_known_by_their_paths() {
    let tests = "tests/a.rs src/__tests__/a.js test_a.py a_test.go a.spec.ts b/conftest.py \
        src/main/ATest.java test.js src/tests.rs";
    let others = "src/latest.py contest/a.rs attest.go README.md src/testing_tools.py";
    assert_eq!(tests.split(' ').find(|path| !is_test_path(path)), None);
    assert_eq!(others.split(' ').find(|path| is_test_path(path)), None);
}
