//! A change is approved, and its branch is then rewritten, edited and finally merged.

use std::path::Path;

use fastrand::Rng;
use tallybook_domain::files::Change;
use tallybook_ports::Repository;
use tempfile::TempDir;

use crate::Seen;
use crate::common::{
    commit, commit_all, commit_file, contents, git, open, reported, repository, try_git, write,
};
use crate::edits::{edit, fill, fresh_text, pick};

pub const SITUATIONS: &[&str] = &[
    "amend",
    "squash",
    "rebase",
    "merge from the base",
    "added edit",
    "merged",
    "squashed into the base",
    "picked into the base",
];

pub fn history(seed: u64, seen: &mut Seen) {
    let (temp, rng) = (TempDir::new().unwrap(), &mut Rng::with_seed(seed));
    let repo = &repository(&temp, "repo", &[]).canonicalize().unwrap();
    fill(repo, rng);
    commit_all(repo);
    // The base moves on in a worktree of its own, and the oracle works in another.
    let (base, spare) = (&repo.with_file_name("base"), &repo.with_file_name("spare"));
    git(repo, &["switch", "--create", "topic"]);
    git(repo, &["worktree", "add", "../base", "main"]);
    git(repo, &["worktree", "add", "--detach", "../spare"]);

    work(repo, rng);
    edit(repo, rng);
    // No edit of the base touches this file, so the base never has the change by chance.
    write(repo, "feature", &fresh_text(rng));
    if rng.bool() {
        commit_all(repo);
    }
    let change = reported(repo);
    commit_all(repo);
    let approved = git(repo, &["commit-tree", "HEAD^{tree}", "-p", "main", "-m", "approved"]);

    let mut is_edited = false;
    for _ in 0..5 {
        let done = step(repo, base, rng);
        println!("  {done}");
        is_edited |= done == "added edit";
        let (departures, is_in_base) = judge(repo, &change);
        assert!(!is_in_base);
        let expected = picked(spare, &approved, &git(repo, &["merge-base", "main", "topic"]));
        let is_covered = expected == Some(git(repo, &["rev-parse", "HEAD^{tree}"]));
        assert_eq!(departures.is_none(), is_covered, "{departures:?}");
        assert_eq!(is_edited, departures.iter().flatten().any(|path| path == "afterthought"));
        if let Some((departures, expected)) = departures.as_ref().zip(expected) {
            let paths = git(repo, &["diff-tree", "-r", "-z", "--name-only", &expected, "HEAD"]);
            let mut paths: Vec<_> = paths.split_terminator('\0').collect();
            paths.sort();
            assert_eq!(*departures, paths);
        }
        if is_covered != is_edited {
            seen.insert(done);
        }
    }

    if picked(spare, &approved, "main").is_some() {
        let (how, args) = match seed % 3 {
            0 => ("merged", &["merge", "--no-ff", "--no-commit"][..]),
            1 => ("squashed into the base", &["merge", "--squash"][..]),
            _ => ("picked into the base", &["cherry-pick", "--no-commit"][..]),
        };
        println!("  {how}");
        git(base, &[args, &[&approved]].concat());
        git(base, &["commit", "--message", how]);
        assert!(judge(repo, &change).1);
        work(base, rng);
        commit_file(base, "feature", "rewritten\n");
        assert!(judge(repo, &change).1, "after further edits");
        seen.insert(how);
    }
}

fn work(root: &Path, rng: &mut Rng) {
    for _ in 0..rng.u8(1..3) {
        edit(root, rng);
    }
    commit_all(root);
}

fn step(repo: &Path, base: &Path, rng: &mut Rng) -> &'static str {
    match rng.u8(..9) {
        0 => {
            git(repo, &["commit", "--amend", "--allow-empty", "--message=reworded"]);
            "amend"
        }
        1 | 2 => {
            git(repo, &["reset", "--soft", &git(repo, &["merge-base", "main", "topic"])]);
            commit(repo);
            "squash"
        }
        3 => {
            commit_file(repo, "afterthought", &fresh_text(rng));
            "added edit"
        }
        _ => {
            work(base, rng);
            let verb = pick(rng, &["rebase", "merge"]);
            if try_git(repo, &["-c", "core.editor=true", verb, "main"]).is_some() {
                return if verb == "rebase" { verb } else { "merge from the base" };
            }
            if verb == "rebase" {
                git(repo, &["rebase", "--abort"]);
                return "abandoned rebase";
            }
            commit_all(repo);
            "conflict, committed as it stands"
        }
    }
}

/// The departures of HEAD from `change`, and whether the base has the change.
fn judge(repo: &Path, change: &Change) -> (Option<Vec<String>>, bool) {
    let (before, checkout) = (contents(repo), open(repo));
    let range = checkout.commit_range(None, None).unwrap();
    let departures = checkout.departures(change, &range).unwrap();
    let is_in_base = checkout.is_in_base(change, &range).unwrap();
    assert!(contents(repo) == before, "the repository or its files were written");
    (departures, is_in_base)
}

/// The tree that `git cherry-pick` makes, unless it meets a conflict.
fn picked(spare: &Path, commit: &str, onto: &str) -> Option<String> {
    git(spare, &["reset", "--hard", onto]);
    try_git(spare, &["cherry-pick", "--no-commit", commit])?;
    Some(git(spare, &["write-tree"]))
}
