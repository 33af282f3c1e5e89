//! Bases, merge bases and changed files, in the situations that projects get into.

mod common;

use std::path::{Path, PathBuf};

use common::{commit_all, commit_file, contents, git, open, remove, repository, write};
use tallybook_domain::Error;
use tallybook_domain::files::FileStatus::{Added, Deleted, Modified};
use tallybook_domain::gate::{Policy, Range};
use tallybook_ports::Repository;
use tempfile::TempDir;

fn settings(run: &str) -> String {
    format!("[checks.test]\nrun = \"{run}\"\n")
}

fn check_of(policy: &Option<Policy>) -> Option<&str> {
    policy.as_ref().map(|policy| &policy.checks[0].run[..])
}

fn base_of(range: &Range) -> Option<(&str, &str)> {
    range.base.as_ref().map(|base| (&base.name[..], &base.commit[..]))
}

fn working_range(root: &Path) -> Range {
    let checkout = open(root);
    checkout.working_range(checkout.files().unwrap(), None).unwrap()
}

/// The message and the hint.
fn said(error: Error) -> String {
    format!("{error} {:?}", error.next_step)
}

/// `main` and the checked-out `topic` have each made two commits since they parted.
fn forked(temp: &TempDir) -> PathBuf {
    let repo = repository(temp, "repo", &[]);
    commit_file(&repo, "tallybook.toml", &settings("old"));
    git(&repo, &["branch", "topic"]);
    commit_file(&repo, "tallybook.toml", &settings("base"));
    commit_file(&repo, "theirs", "1\n");
    git(&repo, &["switch", "topic"]);
    commit_file(&repo, "tallybook.toml", &settings("own"));
    commit_file(&repo, "ours", "1\n");
    repo
}

fn clone(temp: &TempDir, options: &[&str]) -> PathBuf {
    let url = format!("file://{}/repo", temp.path().display());
    git(temp.path(), &[&["clone", &url, "clone"], options].concat());
    temp.path().join("clone")
}

#[test]
fn a_branch_is_judged_from_its_merge_base_by_the_settings_of_the_base() {
    let temp = TempDir::new().unwrap();
    let repo = forked(&temp);
    let id = |name| git(&repo, &["rev-parse", name]);
    let range = open(&repo).commit_range(None, None).unwrap();
    assert_eq!(base_of(&range), Some(("main", &id("main")[..])));
    assert_eq!(range.merge_base, Some(id("topic~2")));
    assert_eq!(range.merge_base_tree, Some(id("topic~2^{tree}")));
    assert_eq!(range.branches, ["topic"]);
    let trees: Vec<_> = range.commits.iter().map(|it| it.tree.clone()).collect();
    assert_eq!(trees, [id("topic^{tree}"), id("topic~^{tree}")]);
    assert_eq!(check_of(&range.base_policy), Some("base"));
    assert_eq!(check_of(&range.own_policy), Some("own"));
    assert_eq!(working_range(&repo), range);

    git(&repo, &["tag", "--annotate", "--message=tag", "v1"]);
    git(&repo, &["switch", "--detach", "main"]);
    for name in ["topic", "v1", &id("topic")[..10]] {
        assert_eq!(open(&repo).commit_range(Some(name), None).unwrap(), range, "{name}");
    }
}

#[test]
fn work_on_main_is_judged_against_its_parent_and_a_first_commit_against_nothing() {
    for options in [&[][..], &["--object-format=sha256"]] {
        let temp = TempDir::new().unwrap();
        let repo = repository(&temp, "repo", options);
        let empty = Some(git(&repo, &["mktree"]));
        write(&repo, "a", "1\n");
        let before = working_range(&repo);
        commit_all(&repo);
        let first = open(&repo).commit_range(None, None).unwrap();
        for range in [&before, &first] {
            assert_eq!(range.base, None);
            assert_eq!((&range.merge_base, &range.merge_base_tree), (&empty, &empty));
            assert_eq!(range.files.tree, first.files.tree);
            assert_eq!(open(&repo).changed_files(range, true).unwrap()[0].added, Some(1));
        }

        write(&repo, "a", "2\n");
        let before = working_range(&repo);
        commit_all(&repo);
        let (second, parent) = (working_range(&repo), first.files.head.unwrap());
        assert_eq!(base_of(&before), Some(("HEAD", &parent[..])));
        assert_eq!(base_of(&second), Some(("HEAD^", &parent[..])));
        assert_eq!(before.merge_base, second.merge_base);
    }
}

#[test]
fn uncommitted_work_on_a_new_branch_has_the_settings_that_its_base_has_now() {
    let temp = TempDir::new().unwrap();
    let repo = forked(&temp);
    git(&repo, &["switch", "--create", "fresh", "main~2"]);
    write(&repo, "tallybook.toml", &settings("edited"));
    let before = working_range(&repo);
    assert_eq!(check_of(&before.base_policy), Some("base"));
    assert_eq!(check_of(&before.own_policy), Some("edited"));
    commit_all(&repo);
    let after = open(&repo).commit_range(None, None).unwrap();
    assert_eq!(
        Range { files: after.files.clone(), commits: after.commits.clone(), ..before },
        after
    );
}

#[test]
fn the_remote_is_the_base_before_any_local_branch_or_tag() {
    let temp = TempDir::new().unwrap();
    let main = git(&forked(&temp), &["rev-parse", "main"]);
    let clone = clone(&temp, &[]);
    git(&clone, &["remote", "set-head", "origin", "--delete"]);
    git(&clone, &["branch", "main", "topic"]);
    git(&clone, &["tag", "origin/main", "topic"]);
    let range = open(&clone).commit_range(None, None).unwrap();
    assert_eq!(base_of(&range), Some(("origin/main", &main[..])));
}

#[test]
fn changed_files_have_their_status_and_lines_whether_committed_or_not() {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "repo", &[]);
    write(&repo, "gone", "1\n2\n");
    commit_file(&repo, "src/kept", "1\n2\n");
    remove(&repo, "gone");
    for (path, text) in [("src/kept", "1\nb\nc\n"), ("src.bin", "\0"), ("gone/é f", "new\n")] {
        write(&repo, path, text);
    }
    for _ in ["uncommitted", "committed"] {
        let found = open(&repo).changed_files(&working_range(&repo), true).unwrap();
        let found: Vec<_> =
            found.iter().map(|it| (&it.path[..], it.status, it.added.zip(it.removed))).collect();
        let expected = [
            ("gone", Deleted, Some((0, 2))),
            ("gone/é f", Added, Some((1, 0))),
            ("src.bin", Added, None),
            ("src/kept", Modified, Some((2, 1))),
        ];
        assert_eq!(found, expected);
        commit_all(&repo);
    }
}

#[test]
fn what_is_missing_is_named_with_its_cure() {
    let temp = TempDir::new().unwrap();
    let refusal = |root, commit, base| said(open(root).commit_range(commit, base).unwrap_err());
    assert!(refusal(temp.path(), None, None).contains("git init"));
    let empty = repository(&temp, "empty", &[]);
    assert!(refusal(&empty, None, None).contains("git commit"));

    let repo = forked(&temp);
    for name in ["nowhere", "--output=file", "HEAD^{tree}", "main\nmain", ""] {
        assert!(refusal(&repo, Some(name), None).contains("names no commit"), "{name}");
        assert!(refusal(&repo, None, Some(name)).contains("names no commit"), "{name}");
    }
    let fetch = "git fetch origin next:refs/remotes/origin/next";
    assert!(refusal(&repo, None, Some("origin/next")).contains(fetch));
    git(&repo, &["branch", "--move", "main", "trunk"]);
    assert!(refusal(&repo, None, None).contains("--base REV"));
    git(&repo, &["switch", "--orphan", "apart"]);
    commit_file(&repo, "a", "1\n");
    assert!(refusal(&repo, None, Some("trunk")).contains("no history in common"));
}

#[test]
fn working_files_with_no_base_have_only_their_own_settings() {
    let temp = TempDir::new().unwrap();
    let (repo, plain) = (forked(&temp), temp.path().join("plain"));
    let shallow = clone(&temp, &["--depth=1", "--branch=main"]);
    git(&repo, &["branch", "--move", "main", "trunk"]);
    write(&plain, "tallybook.toml", &settings("plain"));
    for (root, check) in [(&repo, "own"), (&plain, "plain"), (&shallow, "base")] {
        let range = working_range(root);
        assert_eq!(check_of(&range.own_policy), Some(check));
        assert_eq!(open(root).policy().unwrap(), range.own_policy);
        assert_eq!(open(root).changed_files(&range, true).unwrap(), []);
        assert_eq!((range.base, range.merge_base, range.base_policy), (None, None, None));
        assert!(open(root).working_range(range.files, Some("main")).is_err());
    }
}

#[test]
fn following_the_hints_cures_a_shallow_clone_of_one_branch() {
    let temp = TempDir::new().unwrap();
    let repo = forked(&temp);
    let expected = open(&repo).commit_range(None, None).unwrap().merge_base;
    git(&repo, &["switch", "main"]);
    let clone = clone(&temp, &["--depth=1", "--branch=topic"]);
    for cure in ["git fetch origin main:refs/remotes/origin/main", "git fetch --unshallow"] {
        let said = said(open(&clone).commit_range(None, None).unwrap_err());
        assert!(said.contains(cure), "{said}");
        git(&clone, &cure.split(' ').skip(1).collect::<Vec<_>>());
    }
    assert_eq!(open(&clone).commit_range(None, None).unwrap().merge_base, expected);
}

#[test]
fn a_partial_clone_is_read_without_being_written() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let temp = TempDir::new().unwrap();
        let repo = forked(&temp);
        git(&repo, &["config", "uploadpack.allowFilter", "true"]);
        git(&repo, &["switch", "main"]);
        let clone = clone(&temp, &[filter, "--branch=topic"]);
        write(&clone, "new", "1\n");
        let before = contents(&clone.join(".git"));
        let range = working_range(&clone);
        assert_eq!(check_of(&range.base_policy), Some("base"), "{filter}");
        let changed = open(&clone).changed_files(&range, true).unwrap();
        assert_eq!(changed.iter().map(|it| it.added).collect::<Vec<_>>(), [Some(1); 3]);
        assert!(contents(&clone.join(".git")) == before, "{filter}");
    }
}

#[test]
fn a_mistake_in_the_settings_of_the_base_is_never_read_as_no_settings() {
    let temp = TempDir::new().unwrap();
    let repo = forked(&temp);
    git(&repo, &["switch", "main"]);
    commit_file(&repo, "tallybook.toml", "[gate]\naproval = \"person\"\n");
    git(&repo, &["switch", "topic"]);
    let checkout = open(&repo);
    let files = checkout.files().unwrap();
    for range in [checkout.commit_range(None, None), checkout.working_range(files, None)] {
        let said = range.unwrap_err().to_string();
        assert!(said.contains("in the base main") && said.contains("line 2, column 1"), "{said}");
    }
}

#[test]
fn a_range_lists_the_commits_that_git_does_whether_it_is_short_or_long() {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "repo", &[]);
    let start = commit_file(&repo, "count", "0\n");
    git(&repo, &["switch", "--create", "topic"]);
    for count in 1..=20 {
        commit_file(&repo, "count", &format!("{count}\n"));
        let range = open(&repo).commit_range(None, None).unwrap();
        let commits: Vec<_> = range.commits.into_iter().filter_map(|it| it.head).collect();
        assert_eq!(commits.join("\n"), git(&repo, &["rev-list", "main..topic"]));
        assert_eq!(range.merge_base.as_ref(), Some(&start));
    }
}
