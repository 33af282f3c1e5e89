//! Every layout is made by git itself, and the answers are compared with git's own.

mod common;

use std::fs;
use std::path::Path;

use common::{commit, git, repository, try_git};
use tallybook_adapters_worktree::{Checkout, Worktree};
use tallybook_ports::Repository;
use tempfile::TempDir;

#[track_caller]
fn assert_agrees_with_git(dir: &Path) {
    let path = |option| dir.join(git(dir, &["rev-parse", option])).canonicalize().unwrap();
    let tree = Worktree::discover(dir).unwrap().unwrap();
    assert_eq!(tree.root(), path("--show-toplevel"));
    assert_eq!(tree.common_dir(), path("--git-common-dir"));
    let place = tree.place();
    assert_eq!(Path::new(&place.worktree), tree.root());
    assert_eq!(place.branch.unwrap_or_default(), git(dir, &["branch", "--show-current"]));
    assert_eq!(place.head, try_git(dir, &["rev-parse", "--verify", "HEAD"]));
}

fn follow_a_history(init_options: &[&str]) {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "a project", init_options);
    let deep = repo.join("src/deep");
    fs::create_dir_all(&deep).unwrap();
    assert_agrees_with_git(&deep);
    let steps: [&[&str]; 9] = [
        &["commit", "--allow-empty", "--message=loose"],
        &["switch", "--create", "功能/main"],
        &["commit", "--allow-empty", "--message=nested"],
        &["pack-refs", "--all"],
        &["commit", "--allow-empty", "--message=newer than its packed copy"],
        &["symbolic-ref", "refs/heads/alias", "refs/heads/main"],
        &["symbolic-ref", "HEAD", "refs/heads/alias"],
        &["switch", "--detach"],
        &["switch", "--orphan", "unborn"],
    ];
    for step in steps {
        git(&repo, step);
        assert_agrees_with_git(&deep);
    }
    git(&repo, &["worktree", "add", "-b", "side", "../linked", "main"]);
    let linked = temp.path().join("linked");
    commit(&linked);
    assert_agrees_with_git(&linked);
}

#[test]
fn references_in_files() {
    follow_a_history(&[]);
}

#[test]
fn sha256_object_ids() {
    follow_a_history(&["--object-format=sha256"]);
}

#[test]
#[ignore = "needs git 2.45 or later"]
fn references_in_a_reftable() {
    follow_a_history(&["--ref-format=reftable"]);
}

#[test]
fn a_submodule_is_its_own_tree() {
    let temp = TempDir::new().unwrap();
    commit(&repository(&temp, "library", &[]));
    let outer = repository(&temp, "outer", &[]);
    git(&outer, &["submodule", "add", "../library", "vendor/library"]);
    assert_agrees_with_git(&outer.join("vendor/library"));
    assert_agrees_with_git(&outer.join("vendor"));
}

#[test]
fn a_linked_tree_of_a_bare_repository() {
    let temp = TempDir::new().unwrap();
    commit(&repository(&temp, "origin", &[]));
    git(temp.path(), &["clone", "--bare", "origin", "bare.git"]);
    git(&temp.path().join("bare.git"), &["worktree", "add", "../linked", "main"]);
    assert_agrees_with_git(&temp.path().join("linked"));
}

#[test]
fn a_folder_merely_named_dot_git_is_passed_over() {
    let temp = TempDir::new().unwrap();
    let inner = repository(&temp, "repo", &[]).join("inner");
    fs::create_dir_all(inner.join(".git")).unwrap();
    assert_agrees_with_git(&inner);
}

#[test]
fn a_plain_folder_has_no_tree() {
    assert_eq!(Worktree::discover(TempDir::new().unwrap().path()).unwrap(), None);
}

#[test]
fn a_broken_pointer_is_an_error_that_names_it() {
    let temp = TempDir::new().unwrap();
    for content in ["gitdir: moved/away\n", "something else"] {
        fs::write(temp.path().join(".git"), content).unwrap();
        let error = Worktree::discover(temp.path()).unwrap_err();
        assert!(error.to_string().contains(".git: "), "{error}");
    }
}

#[test]
fn a_damaged_or_circular_reference_gives_no_commit() {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "repo", &[]);
    let tree = Worktree::discover(&repo).unwrap().unwrap();
    for content in [&b"ref: refs/heads/main\n"[..], b"\xff\0", b""] {
        fs::write(repo.join(".git/refs/heads/main"), content).unwrap();
        assert_eq!(tree.place().head, None);
    }
}

#[test]
fn a_folder_outside_git_is_its_own_place() {
    let temp = TempDir::new().unwrap();
    let place = Checkout::open(&temp.path().join("."), Path::new("")).place();
    assert_eq!(place.worktree, temp.path().canonicalize().unwrap().to_str().unwrap());
    assert_eq!((place.branch, place.head), (None, None));
}
