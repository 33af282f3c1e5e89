//! Applies a change to other commits, as a cherry-pick would, without touching the repository.
//!
//! Git 2.39 cannot be told which merge base to use. So each side becomes a throwaway commit whose
//! only parent holds the tree where the change starts, and git finds that parent by itself.

use std::collections::BTreeSet;
use std::{fs, io};

use bstr::ByteSlice;
use tallybook_domain::files::{Change, Files};
use tallybook_domain::gate::Range;

use crate::compare::{Comparison, Difference};
use crate::git;
use crate::head::is_object_id;
use crate::tree::Format;

/// The most commits of a base on which a change is tried, to see whether the base has it.
const CANDIDATES_MAX: usize = 200;
/// Looking up more paths one by one takes longer than having git merge them.
const LOOKED_UP_PATHS_MAX: usize = 50;
/// A larger uncommitted file is not copied for a merge, which seldom needs its content.
const MERGED_BYTES_MAX: u64 = 64 << 20;

/// The outcome of applying a change.
struct Applied {
    tree: String,
    is_clean: bool,
    conflicts: Vec<String>,
}

/// Whether a merge obeys the merge drivers that the project's attributes name.
#[derive(PartialEq)]
enum Drivers {
    Project,
    /// A driver such as `ours` drops a change without a conflict, which would look as if the other
    /// side had the change already.
    BuiltIn,
}

impl Comparison<'_> {
    /// The paths by which `range` departs from a change applied to the commit `onto`, or `None` if
    /// it does not depart. A change that cannot be reconstructed departs, with no path to name.
    pub fn departures(
        &self,
        start: &str,
        changed: &Files,
        onto: &str,
        range: &Range,
    ) -> io::Result<Option<Vec<String>>> {
        let (merge_base, files) = (start, &range.files);
        let trees = (
            self.objects.tree_id(start)?,
            self.tree_of(changed)?,
            self.objects.tree_id(onto)?,
            self.tree_of(files)?,
        );
        let (Some(start), Some(end), Some(onto), Some(actual)) = trees else {
            return Ok(Some(Vec::new()));
        };
        let (mut lost, has_same_files) = (Vec::new(), end == actual);
        let applied = if start == onto {
            Some(Applied { tree: end, is_clean: true, conflicts: Vec::new() })
        } else if end == onto || (onto != actual && self.has_as_it_is(&onto, &start, &end)?) {
            // The change was merged before `onto`, so applying it again alters nothing.
            Some(Applied { tree: onto.clone(), is_clean: true, conflicts: Vec::new() })
        } else {
            if self.objects.tree_id(&end)?.is_none() {
                lost = self.recover(&end, &self.differences(&start, &end)?, MERGED_BYTES_MAX)?;
            }
            self.apply(
                &start,
                &end,
                std::slice::from_ref(&onto),
                Drivers::Project,
                !lost.is_empty(),
            )?
            .pop()
        };
        let Some(applied) = applied else {
            return Ok(Some(lost.iter().map(|path| git::text(path)).collect()));
        };
        if applied.is_clean && applied.tree == actual {
            return Ok(None);
        }
        let conflicts: BTreeSet<_> = applied.conflicts.into_iter().collect();
        let mut paths = conflicts.clone();
        paths
            .extend(self.differences(&applied.tree, &actual)?.iter().map(|it| git::text(&it.path)));
        // A stacked branch conflicts with its own earlier commits where it edits their lines again.
        // A last commit on the base branch may also undo those, as nothing is left to merge.
        let is_own_doing = range.is_on_base_branch() || (!paths.is_empty() && paths == conflicts);
        if has_same_files && is_own_doing && self.was_built_on(changed, merge_base, &onto)? {
            return Ok(None);
        }
        Ok(Some(paths.into_iter().collect()))
    }

    /// Whether `tree` has each path that differs between `start` and `end` just as `end` has it.
    /// A long list of paths is not looked at, and gives false.
    fn has_as_it_is(&self, tree: &str, start: &str, end: &str) -> io::Result<bool> {
        let differences = self.differences(start, end)?;
        if differences.len() > LOOKED_UP_PATHS_MAX {
            return Ok(false);
        }
        for Difference { path, new, .. } in differences {
            if self.objects.entry_at(tree, &path)? != new {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the commits from `merge_base` to `changed` passed through `tree`. A commit that was
    /// merged in does not count, since the merge may have thrown its work away.
    fn was_built_on(&self, changed: &Files, merge_base: &str, tree: &str) -> io::Result<bool> {
        let Some(head) = &changed.head else { return Ok(false) };
        if self.objects.tree_id(head)?.is_none() {
            return Ok(false);
        }
        let not_before = format!("^{merge_base}");
        let args = ["rev-list", "--first-parent", "--format=%T", head, &not_before, "--"];
        Ok(git::text(&git::ask(self.worktree.root(), &args)?).lines().any(|it| it == tree))
    }

    /// Whether the commit `base` descends from `commit`.
    pub fn is_ancestor(&self, commit: &str, base: &str) -> io::Result<bool> {
        let args = ["merge-base", "--is-ancestor", commit, base];
        Ok(self.objects.line_between(base, commit)?.is_some()
            || (self.objects.tree_id(commit)?.is_some()
                && git::ask_if_any(self.worktree.root(), &args)?.is_some()))
    }

    /// Whether `base`, or a commit on the way to it, has all of a change under other commit ids.
    /// A commit has the change if applying the change to it is clean and alters nothing.
    pub fn was_copied_into(&self, change: &Change, base: &str) -> io::Result<bool> {
        let Some(merge_base) = change.merge_base.as_ref().or(change.files.head.as_ref()) else {
            return Ok(false);
        };
        let trees = (
            self.objects.tree_id(merge_base)?,
            self.tree_of(&change.files)?,
            self.objects.tree_id(base)?,
        );
        let (Some(start), Some(end), Some(tip)) = trees else { return Ok(false) };
        let differences = self.differences(&start, &end)?;
        if differences.is_empty() {
            return Ok(change.merge_base.is_some());
        }
        let mut args =
            vec!["--literal-pathspecs", "rev-list", "--reverse", "--topo-order", "--full-history"];
        args.extend(["--no-commit-header", "--format=%T", base]);
        // Only a descendant of the merge base counts. An older commit could look as if it had a
        // change that merely undoes a later one.
        let not_before = format!("^{merge_base}");
        if *merge_base != start {
            args.extend(["--ancestry-path", &not_before]);
        }
        // Any commit that completes the change touches one of its paths. A list too long or too odd
        // for a command line is dropped, which only makes more commits candidates.
        let paths: Option<Vec<_>> = differences.iter().map(|it| it.path.to_str().ok()).collect();
        args.push("--");
        args.extend(paths.filter(|paths| paths.len() <= 200).unwrap_or_default());
        let listing = git::text(&git::ask(self.worktree.root(), &args)?);
        if tip == end || listing.lines().any(|tree| tree == end) {
            return Ok(true);
        }
        if listing.is_empty() && self.is_ancestor(merge_base, base)? {
            return Ok(false);
        }
        // The first commits find work that was edited later, and the tip finds work that was not.
        let mut candidates: Vec<_> =
            listing.lines().take(CANDIDATES_MAX).map(str::to_owned).collect();
        if !candidates.contains(&tip) {
            candidates.push(tip);
        }
        let lost = self.recover(&end, &differences, MERGED_BYTES_MAX)?;
        let applied = self.apply(&start, &end, &candidates, Drivers::BuiltIn, !lost.is_empty())?;
        Ok(applied.iter().zip(&candidates).any(|(it, tree)| it.is_clean && it.tree == *tree))
    }

    /// Applies the change from the tree `start` to the tree `end` onto each of `targets`. If content
    /// is missing, git stops at the first merge that needs it, and the result is then shorter.
    fn apply(
        &self,
        start: &str,
        end: &str,
        targets: &[String],
        drivers: Drivers,
        content_is_missing: bool,
    ) -> io::Result<Vec<Applied>> {
        let scratch = self.scratch()?;
        let mut names = Vec::new();
        let mut commit = |tree: &str, parent: Option<&str>| {
            let parent = parent.map(|id| format!("parent {id}\n")).unwrap_or_default();
            let who = "tallybook <tallybook@localhost> 1 +0000";
            let text = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\nscratch\n");
            let id = Format::of(tree).id_of("commit", text.as_bytes());
            names.push(scratch.path().join(&id));
            fs::write(scratch.path().join(&id), text).map(|()| id)
        };
        let root = commit(start, None)?;
        let changed = commit(end, Some(&root))?;
        let mut pairs = String::new();
        for target in targets {
            pairs += &format!("{} {changed}\n", commit(target, Some(&root))?);
        }
        let mut store = scratch.command();
        store.args(["hash-object", "-w", "-t", "commit", "--no-filters", "--"]).args(names);
        git::stdout_of(scratch.run(&mut store, b"")?)?;

        let mut merge = scratch.command();
        if drivers == Drivers::BuiltIn {
            // Git reads attributes from the working tree, and the scratch folder has none.
            merge.current_dir(scratch.path()).env("GIT_WORK_TREE", scratch.path());
            merge
                .env("GIT_DIR", &self.worktree.git_dir)
                .env("GIT_INDEX_FILE", scratch.path().join("no-index"));
            merge.args(["-c", "merge.default=text", "-c", "core.attributesFile=/dev/null"]);
        }
        merge.args(["merge-tree", "--write-tree", "--stdin", "-z", "--name-only", "--no-messages"]);
        let output = scratch.run(&mut merge, pairs.as_bytes())?;
        let applied = parse_merges(&output.stdout);
        if applied.len() < targets.len() && !content_is_missing {
            return Err(git::failure(&output.stderr));
        }
        Ok(applied)
    }
}

/// For each merge, git prints `1` if it is clean, the tree, the conflicted paths and an empty field.
fn parse_merges(output: &[u8]) -> Vec<Applied> {
    let (mut fields, mut merges) = (output.split_str("\0").map(git::text), Vec::new());
    while let Some((status, tree)) = fields.next().zip(fields.next().filter(|id| is_object_id(id)))
    {
        let conflicts = fields.by_ref().take_while(|path| !path.is_empty()).collect();
        merges.push(Applied { tree, is_clean: status == "1", conflicts });
    }
    merges
}
