//! A project's working files and its git history.

use tallybook_domain::Result;
use tallybook_domain::files::{Change, ChangedFile, Files};
use tallybook_domain::gate::{Policy, Range};
use tallybook_domain::place::Place;

/// One working tree, in git or outside it.
///
/// No method writes to the repository or to the working files. Every method blocks its thread.
pub trait Repository: Send + Sync {
    /// Its root, branch and commit.
    fn place(&self) -> Place;

    /// The settings in its own `tallybook.toml`, committed or not. It starts no process.
    fn policy(&self) -> Result<Option<Policy>>;

    /// The working files now. Equal content gives an equal tree, committed or not.
    ///
    /// It leaves out the repository's own linked worktrees, a sandbox's placeholder files, and
    /// untracked files that are named `.DS_Store` or that the `junit` of one of the folder's checks
    /// matches.
    fn files(&self) -> Result<Files>;

    /// The paths that a sparse checkout leaves out, in order. [`Self::files`] includes them, as git
    /// does, but a command that runs here cannot see them.
    fn absent_files(&self) -> Result<Vec<String>>;

    /// The range of a commit, `HEAD` unless named, against a base, the usual one unless named.
    ///
    /// If the base already contains the commit, the commit's first parent is the base. It fails,
    /// and says what to do, without git or where the base or the merge base cannot be found.
    fn commit_range(&self, commit: Option<&str>, base: Option<&str>) -> Result<Range>;

    /// The range that `files`, just taken by [`Self::files`], would have once committed. With no
    /// git, or no base and none named, it has only the folder's own settings. An unnamed base whose
    /// merge base cannot be found, as in a shallow clone, counts as no base.
    fn working_range(&self, files: Files, base: Option<&str>) -> Result<Range>;

    /// Every path that `range` changes, in order. Counting lines takes longer.
    fn changed_files(&self, range: &Range, count_lines: bool) -> Result<Vec<ChangedFile>>;

    /// The content of a small file before and after the change in `range`. A version is `None` if it
    /// is absent or cannot be read.
    fn versions(&self, range: &Range, path: &str) -> Result<[Option<Vec<u8>>; 2]>;

    /// Those of `paths` that match the gitignore `patterns`, or lie in a folder that does.
    fn matching<'p>(&self, patterns: &[String], paths: &[&'p str]) -> Result<Vec<&'p str>>;

    /// The paths that differ between two sets of files, in order. It names those that it can, and
    /// so none if this clone lacks a commit that they need.
    fn differences(&self, one: &Files, other: &Files) -> Result<Vec<String>>;

    /// The paths by which `range` departs from `change` applied to its merge base: those that
    /// differ, or that do not apply cleanly. `None` means that the change covers the range. A
    /// conflict with one of the change's own earlier commits, as in a stack, is no departure.
    ///
    /// A change that this clone cannot reconstruct covers nothing. One with no merge base covers
    /// exactly its own tree.
    fn departures(&self, change: &Change, range: &Range) -> Result<Option<Vec<String>>>;

    /// Whether the base of `range` already has `change`: merged, rebased or squashed, and perhaps
    /// edited further since. A change that changes nothing is in every base.
    fn is_in_base(&self, change: &Change, range: &Range) -> Result<bool>;
}
