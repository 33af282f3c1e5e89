//! Works out a range: the base, the merge base, the commits between, and the settings at each end.

use std::fs;

use bstr::ByteSlice;
use tallybook_domain::files::Files;
use tallybook_domain::gate::{Base, Policy, Range, SETTINGS_FILE, StandIn};
use tallybook_domain::{Code, Error, Result};

use crate::errors::unreadable;
use crate::git::{self, both};
use crate::objects::{Commit, Objects};
use crate::settings::{self, Origin};
use crate::snapshot::format_of;
use crate::tree::{EXECUTABLE, FILE, Format};
use crate::worktree::Worktree;

/// The bases to try when none is named. They are full names, so that no tag can pass for one.
const USUAL_BASES: [(&str, &str); 5] = [
    ("refs/remotes/", "origin/HEAD"),
    ("refs/remotes/", "origin/main"),
    ("refs/remotes/", "origin/master"),
    ("refs/heads/", "main"),
    ("refs/heads/", "master"),
];
const COMMITS_MAX: usize = 1_000;
const UNSHALLOW: &str = "Fetch the history with `git fetch --unshallow`. In GitHub Actions, give actions/checkout `fetch-depth: 0`.";

pub(crate) struct History<'a> {
    pub worktree: &'a Worktree,
    pub objects: &'a Objects,
}

/// Where a commit left its base, and the commits since, newest first.
struct Fork {
    merge_base: String,
    commits: Vec<Files>,
}

impl History<'_> {
    pub fn commit_range(&self, revision: Option<&str>, base: Option<&str>) -> Result<Range> {
        let name = revision.unwrap_or("HEAD");
        let commit = self.commit(name)?.ok_or_else(|| match name {
            "HEAD" => Error::not_found("this branch has no commit yet")
                .hint("Commit the files first: git add -A && git commit"),
            _ => Error::not_found(format!("`{name}` names no commit in this clone"))
                .hint("Check the name, or fetch the commit with `git fetch origin`."),
        })?;
        let base = self.base(base)?.ok_or_else(|| {
            Error::not_found("there is no base: this clone has none of origin/HEAD, origin/main, origin/master, main and master")
                .hint("Name the branch to merge into with `--base REV`, or fetch it: git fetch origin main:refs/remotes/origin/main")
        })?;
        let (branches, fork) =
            both(|| self.branches(name, &commit.id), || self.fork(&commit, &base));
        let fork = fork?.ok_or_else(|| unrelated(name, &base))?;
        let base_branch = Some(self.branch_named(&base.name));
        let range = self.committed_range(name, &commit, base, fork)?;
        Ok(Range {
            branches: branches?,
            base_branch,
            own_policy: self.policy(&commit.id, None)?,
            ..range
        })
    }

    /// `settings_edited` says that the folder's settings file is not the one in HEAD.
    pub fn working_range(
        &self,
        files: Files,
        named: Option<&str>,
        settings_edited: bool,
    ) -> Result<Range> {
        let base = self.base(named)?;
        let head = files.head.as_deref().map(|head| self.commit(head)).transpose()?.flatten();
        let branches = match &head {
            Some(head) => self.branches("HEAD", &head.id)?,
            None => self.worktree.place().branch.into_iter().collect(),
        };
        let base_branch = base.as_ref().map(|base| self.branch_named(&base.name));
        let range = match (&head, base) {
            (Some(head), Some(base)) => self.range_once_committed(&files, head, base),
            (None, Some(base)) => Err(unrelated("HEAD", &base)),
            (Some(_), None) => Ok(Range::default()),
            (None, None) => {
                let empty = format_of(self.worktree.root()).map_err(unreadable)?.empty_tree();
                let start = Some(empty);
                Ok(Range { merge_base: start.clone(), merge_base_tree: start, ..Range::default() })
            }
        };
        let range = match range {
            // Checks and reports must still work where the usual base is out of reach, as it is in
            // a shallow clone. The gate uses `commit_range`, which refuses.
            Err(error) if error.code == Code::NotFound && named.is_none() => Range::default(),
            range => range?,
        };
        let own_policy = match head {
            Some(head) if !settings_edited => self.policy(&head.id, None)?,
            _ => settings::read(self.worktree.root())?,
        };
        Ok(Range { files, branches, base_branch, own_policy, ..range })
    }

    /// The range that working files would have in a commit, without its branches and own settings.
    fn range_once_committed(&self, files: &Files, head: &Commit, base: Base) -> Result<Range> {
        let fork = self.fork(head, &base)?.ok_or_else(|| unrelated("HEAD", &base))?;
        if files.is_committed() {
            return self.committed_range("HEAD", head, base, fork);
        }
        // A commit moves the checked-out branch. If that is the base, it would contain the commit,
        // whose parent is today's HEAD.
        let name = base.name.strip_prefix("refs/heads/").unwrap_or(&base.name);
        let moves = self.worktree.place().branch.as_deref() == Some(name);
        let base = if moves { Base { name: "HEAD".into(), commit: head.id.clone() } } else { base };
        let stand_in = moves.then_some(StandIn::Head);
        Ok(Range { stand_in, ..self.range(files.clone(), Some(base), fork)? })
    }

    /// The range of a commit, without its branches and own settings.
    fn committed_range(
        &self,
        name: &str,
        commit: &Commit,
        base: Base,
        fork: Fork,
    ) -> Result<Range> {
        let files = Files::of_commit(&commit.id, &commit.tree);
        let is_in_base = fork.merge_base == commit.id;
        let (base, fork) = match commit.parents.first() {
            _ if !is_in_base => (Some(base), fork),
            // The base contains the commit already, so the commit is judged against its parent.
            Some(parent) => {
                self.commit(parent)?.ok_or_else(|| cut_off(&format!("the parent of {name}")))?;
                let commits = self.commits(commit, parent)?;
                let base = Base { name: format!("{name}^"), commit: parent.clone() };
                (Some(base), Fork { merge_base: parent.clone(), commits })
            }
            None => (
                None,
                Fork {
                    merge_base: Format::of(&commit.id).empty_tree(),
                    commits: vec![files.clone()],
                },
            ),
        };
        let stand_in = (is_in_base && base.is_some()).then_some(StandIn::Parent);
        Ok(Range { stand_in, ..self.range(files, base, fork)? })
    }

    fn range(&self, files: Files, base: Option<Base>, fork: Fork) -> Result<Range> {
        let base_policy = base.as_ref().map(|base| self.policy(&base.commit, Some(&base.name)));
        let merge_base_tree = self.objects.tree_id(&fork.merge_base).map_err(unreadable)?;
        Ok(Range {
            files,
            base_policy: base_policy.transpose()?.flatten(),
            base,
            merge_base_tree,
            merge_base: Some(fork.merge_base),
            commits: fork.commits,
            ..Range::default()
        })
    }

    fn commit(&self, revision: &str) -> Result<Option<Commit>> {
        self.objects.commit(revision).map_err(unreadable)
    }

    /// The branch that a base's name stands for. `origin/HEAD` points at the remote's default branch.
    fn branch_named(&self, base: &str) -> String {
        let default =
            || fs::read_to_string(self.worktree.common_dir().join("refs/remotes/origin/HEAD"));
        let target = (base == "origin/HEAD").then(default).and_then(Result::ok);
        let target = target.as_deref().and_then(|it| branch_of(it.trim().strip_prefix("ref: ")?));
        target.or(branch_of(base)).or(base.strip_prefix("origin/")).unwrap_or(base).into()
    }

    fn base(&self, named: Option<&str>) -> Result<Option<Base>> {
        if let Some(name) = named {
            let commit = self.commit(name)?.ok_or_else(|| {
                let fetch = match name.strip_prefix("origin/") {
                    Some(branch) => format!("git fetch origin {branch}:refs/remotes/{name}"),
                    None => "git fetch origin".into(),
                };
                let shallow = if self.shallow_commits().is_empty() { "" } else { " --unshallow" };
                Error::not_found(format!("the base `{name}` names no commit in this clone"))
                    .hint(format!("Check the name, or fetch it: {fetch}{shallow}"))
            })?;
            return Ok(Some(Base { name: name.into(), commit: commit.id }));
        }
        for (prefix, name) in USUAL_BASES {
            if let Some(commit) = self.commit(&format!("{prefix}{name}"))? {
                return Ok(Some(Base { name: name.into(), commit: commit.id }));
            }
        }
        Ok(None)
    }

    /// Returns `None` if the two have no history in common.
    fn fork(&self, commit: &Commit, base: &Base) -> Result<Option<Fork>> {
        if let Some(line) =
            self.objects.line_between(&commit.id, &base.commit).map_err(unreadable)?
        {
            let commits = line.iter().map(|it| Files::of_commit(&it.id, &it.tree)).collect();
            return Ok(Some(Fork { merge_base: base.commit.clone(), commits }));
        }
        let (merge_base, commits) = both(
            || git::ask_if_any(self.worktree.root(), &["merge-base", &commit.id, &base.commit]),
            || self.commits(commit, &base.commit),
        );
        let (merge_base, commits, shallow) =
            (merge_base.map_err(unreadable)?, commits?, self.shallow_commits());
        // If the history is cut inside the range, the true merge base may lie beyond the cut.
        let is_cut =
            commits.iter().filter_map(|it| it.head.as_deref()).any(|id| shallow.contains(id));
        if is_cut || (merge_base.is_none() && !shallow.is_empty()) {
            return Err(cut_off(&format!("the commit where this branch left {}", base.name)));
        }
        Ok(merge_base.map(|id| Fork { merge_base: git::text(id.trim_ascii()), commits }))
    }

    /// The commits that `commit` has and `base` lacks, newest first.
    fn commits(&self, commit: &Commit, base: &str) -> Result<Vec<Files>> {
        if commit.parents == [base] {
            return Ok(vec![Files::of_commit(&commit.id, &commit.tree)]);
        }
        let (count, not_base) = (format!("--max-count={COMMITS_MAX}"), format!("^{base}"));
        let args = [
            "rev-list",
            "--date-order",
            "--no-commit-header",
            "--format=%H %T",
            &count,
            &commit.id,
            &not_base,
            "--",
        ];
        let listing = git::text(&git::ask(self.worktree.root(), &args).map_err(unreadable)?);
        let pairs = listing.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(commit, tree)| Files::of_commit(commit, tree)).collect())
    }

    /// The ids of the commits whose parents a shallow clone lacks, one to a line.
    fn shallow_commits(&self) -> String {
        fs::read_to_string(self.worktree.common_dir().join("shallow")).unwrap_or_default()
    }

    /// The branch that `name` names, else the checked-out branch if it is at `commit`, else all
    /// branches that are.
    fn branches(&self, name: &str, commit: &str) -> Result<Vec<String>> {
        let place = self.worktree.place();
        let checked_out = place.branch.filter(|_| place.head.as_deref() == Some(commit));
        if let Some(branch) = checked_out.as_ref().filter(|it| name == "HEAD" || name == *it) {
            return Ok(vec![branch.clone()]);
        }
        let args = [
            "for-each-ref",
            "--format=%(refname) %(symref)",
            "--points-at",
            commit,
            "refs/heads",
            "refs/remotes",
        ];
        let listing = git::ask(self.worktree.root(), &args).map_err(unreadable)?;
        let mut all = Vec::new();
        for (reference, target) in
            listing.to_str_lossy().lines().filter_map(|it| it.split_once(' '))
        {
            let Some(branch) = branch_of(if target.is_empty() { reference } else { target }) else {
                continue;
            };
            if matches!(
                reference.strip_suffix(name),
                Some("" | "refs/" | "refs/heads/" | "refs/remotes/")
            ) {
                return Ok(vec![branch.into()]);
            }
            all.push(branch.to_owned());
        }
        all.sort();
        all.dedup();
        Ok(checked_out.map_or(all, |branch| vec![branch]))
    }

    /// The settings in a commit. `base` is the commit's name if it serves as the base.
    fn policy(&self, commit: &str, base: Option<&str>) -> Result<Option<Policy>> {
        let origin = base.map_or(Origin::Commit(commit), |name| Origin::Base { name, commit });
        let Some(Commit { tree, .. }) = self.commit(commit)? else {
            return Err(cut_off(&format!("the commit {commit}")));
        };
        let tree = self.objects.tree(&tree).map_err(unreadable)?;
        let Some(entry) = tree.get(SETTINGS_FILE.as_bytes()) else { return Ok(None) };
        if !matches!(entry.mode, FILE | EXECUTABLE) {
            return Err(origin.not_a_file());
        }
        let blob = self.objects.referred_to(&entry.id).map_err(unreadable)?;
        settings::parse(blob.content.as_ref().ok_or_else(|| origin.too_large())?, origin).map(Some)
    }
}

/// The name of a local or remote branch, without the remote's name.
fn branch_of(reference: &str) -> Option<&str> {
    let remote = || Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    reference.strip_prefix("refs/heads/").or_else(remote).filter(|name| *name != "HEAD")
}

fn cut_off(what: &str) -> Error {
    Error::not_found(format!("this clone is shallow, and lacks {what}")).hint(UNSHALLOW)
}

fn unrelated(name: &str, base: &Base) -> Error {
    Error::not_found(format!("{name} and the base {} have no history in common", base.name))
        .hint("Name the branch that this work started from with `--base REV`.")
}
