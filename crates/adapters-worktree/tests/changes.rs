//! Showing a recorded change, and comparing it with commits and bases.

mod common;

use std::path::{Path, PathBuf};

use common::{commit_all, commit_file, files, git, open, remove, reported, repository, write};
use tallybook_domain::files::{Change, Files};
use tallybook_ports::Repository;
use tempfile::TempDir;

const LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/// A repository with the branch `topic` checked out, at the commit of `main`.
fn project(temp: &TempDir) -> PathBuf {
    let repo = repository(temp, "repo", &[]);
    commit_file(&repo, "code", LINES);
    git(&repo, &["switch", "--create", "topic"]);
    repo
}

fn commit_on_main(repo: &Path, path: &str, text: &str) {
    git(repo, &["switch", "main"]);
    commit_file(repo, path, text);
    git(repo, &["switch", "topic"]);
}

fn diff(repo: &Path, change: &Change) -> String {
    let mut out = Vec::new();
    open(repo).diff(change, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn departures(repo: &Path, change: &Change) -> Option<Vec<String>> {
    open(repo).departures(change, &open(repo).commit_range(None, None).unwrap()).unwrap()
}

fn is_in_base(repo: &Path, change: &Change) -> bool {
    open(repo).is_in_base(change, &open(repo).commit_range(None, None).unwrap()).unwrap()
}

#[test]
fn the_diff_is_that_of_git_before_and_after_committing() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    commit_file(&repo, "first", "committed\n");
    write(&repo, "second", "uncommitted\n");
    remove(&repo, "code");
    write(&repo, "moved", LINES);
    let change = reported(&repo);
    let before = diff(&repo, &change);
    commit_all(&repo);
    assert_eq!(before.trim(), git(&repo, &["diff", "main", "topic"]));
    commit_file(&repo, "second", "later\n");
    assert_eq!(diff(&repo, &change), before);
}

#[test]
fn a_large_uncommitted_file_is_shown_although_its_lines_are_not_counted() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    write(&repo, "large", &format!("{}\nend\n", "x".repeat(9 << 20)));
    let checkout = open(&repo);
    let range = checkout.working_range(checkout.files().unwrap(), None).unwrap();
    assert_eq!(checkout.changed_files(&range, true).unwrap()[0].added, None);
    assert!(diff(&repo, &reported(&repo)).ends_with("x\n+end\n"));
}

#[test]
fn the_diff_names_the_files_whose_content_is_lost() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    for path in ["code", "deleted", "kept"] {
        write(&repo, path, &format!("reported {path}\n"));
    }
    let change = reported(&repo);
    write(&repo, "code", "later\n");
    remove(&repo, "deleted");
    let shown = diff(&repo, &change);
    let (note, patch) = shown.split_once("\n\n").unwrap();
    assert!(
        note.contains("never committed") && note.ends_with("\"code\"\n  \"deleted\""),
        "{note}"
    );
    assert!(patch.ends_with("+reported kept\n") && patch.matches("diff --git").count() == 1);
}

#[test]
fn a_change_that_cannot_be_reconstructed_covers_nothing_and_is_in_no_base() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    write(&repo, "new", "work\n");
    let change = reported(&repo);
    commit_file(&repo, "new", "other work\n");
    commit_on_main(&repo, "theirs", "1\n");
    git(&repo, &["rebase", "main"]);
    let with = |edit: fn(&mut Files)| {
        let mut change = change.clone();
        edit(&mut change.files);
        change
    };
    for broken in [
        with(|files| files.head = Some("1".repeat(40))),
        with(|files| files.uncommitted.clear()),
        with(|files| files.uncommitted[0].path = "../outside".into()),
        with(|files| *files = Files { tree: "HEAD".into(), ..Files::default() }),
    ] {
        assert_eq!(departures(&repo, &broken), Some(vec![]), "{broken:?}");
        assert!(!is_in_base(&repo, &broken));
        let error = open(&repo).diff(&broken, &mut Vec::new()).unwrap_err();
        assert!(error.to_string().contains("this clone lacks"), "{error}");
    }
    assert_eq!(departures(&repo, &change).unwrap(), ["new"]);
}

#[test]
fn lost_content_that_a_merge_needs_is_named_as_a_departure() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    write(&repo, "code", &LINES.replace('1', "approved"));
    let change = reported(&repo);
    commit_file(&repo, "code", &LINES.replace('1', "something else"));
    commit_on_main(&repo, "code", &LINES.replace('9', "theirs"));
    git(&repo, &["rebase", "main"]);
    assert_eq!(departures(&repo, &change).unwrap(), ["code"]);
    assert!(!is_in_base(&repo, &change));
}

#[test]
fn an_approval_follows_its_lines_through_a_rebase_but_not_through_a_change_of_spacing() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    commit_file(&repo, "code", &LINES.replace('5', "approved"));
    let change = reported(&repo);
    commit_on_main(&repo, "code", &LINES.replace('3', "nearby"));
    git(&repo, &["rebase", "main"]);
    assert_eq!(departures(&repo, &change), None);
    assert_eq!(
        departures(&repo, &Change { merge_base: None, ..change.clone() }).unwrap(),
        ["code"]
    );
    commit_file(&repo, "code", &LINES.replace('3', "nearby").replace('5', "  approved"));
    assert_eq!(departures(&repo, &change).unwrap(), ["code"]);
}

#[test]
fn a_base_with_part_of_a_change_does_not_have_it() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    let first = commit_file(&repo, "one", "1\n");
    commit_file(&repo, "two", "2\n");
    let change = reported(&repo);
    git(&repo, &["branch", "--force", "main", &first]);
    commit_on_main(&repo, "theirs", "3\n");
    assert!(!is_in_base(&repo, &change));
    commit_on_main(&repo, "two", "2\n");
    assert!(is_in_base(&repo, &change));
}

#[test]
fn neither_a_revert_nor_a_merge_driver_makes_a_change_look_merged() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    git(&repo, &["config", "merge.ours.driver", "true"]);
    commit_on_main(&repo, ".gitattributes", "code merge=ours\n");
    commit_on_main(&repo, "code", "second version\n");
    git(&repo, &["rebase", "main"]);
    commit_file(&repo, "code", LINES);
    let revert = reported(&repo);
    commit_on_main(&repo, "code", "third version\n");
    assert!(!is_in_base(&repo, &revert));
}

#[test]
fn a_change_of_nothing_is_in_every_base() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    let nothing = Change { merge_base: files(&repo).head, files: files(&repo) };
    assert!(is_in_base(&repo, &nothing));
}

#[test]
fn more_files_than_a_list_holds_are_still_compared_while_they_exist() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    let clean = files(&repo);
    (0..=Files::LISTED_MAX).for_each(|n| write(&repo, &format!("many/{n:04}"), "1\n"));
    let checkout = open(&repo);
    let range = checkout.working_range(checkout.files().unwrap(), None).unwrap();
    assert!(range.files.truncated);
    assert_eq!(open(&repo).changed_files(&range, false).unwrap().len(), Files::LISTED_MAX + 1);
    assert_eq!(checkout.differences(&clean, &range.files).unwrap().len(), Files::LISTED_MAX + 1);
    remove(&repo, "many");
    assert_eq!(open(&repo).differences(&clean, &range.files).unwrap().len(), Files::LISTED_MAX);
}

#[test]
fn differing_files_are_named_outside_git() {
    let temp = TempDir::new().unwrap();
    let empty = files(temp.path());
    ["edited", "gone", "same"].iter().for_each(|path| write(temp.path(), path, "1"));
    let before = files(temp.path());
    write(temp.path(), "edited", "2");
    remove(temp.path(), "gone");
    let (checkout, after) = (open(temp.path()), files(temp.path()));
    assert_eq!(checkout.differences(&before, &after).unwrap(), ["edited", "gone"]);
    assert_eq!(checkout.differences(&empty, &after).unwrap(), ["edited", "same"]);
}

#[test]
fn patterns_match_as_they_do_for_git() {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "repo", &[]);
    let paths =
        [".github/ci/a.yml", "a/conftest.py", "a/ci/x", "ci/x", "conftest.py", "{a,b}", "b"];
    for patterns in [
        ".github/**\nconftest.py",
        "/conftest.py",
        "ci/",
        "a/*",
        "*.py\n!a/conftest.py",
        "a\n!a/conftest.py",
        "**/ci/?",
        "{a,b}",
    ] {
        write(&repo, ".gitignore", patterns);
        let ignored = git(&repo, &[&["check-ignore", "--"], &paths[..]].concat());
        let patterns: Vec<_> = patterns.lines().map(str::to_owned).collect();
        assert_eq!(open(&repo).matching(&patterns, &paths).unwrap().join("\n"), ignored);
    }
}

#[test]
fn a_change_that_the_base_has_in_part_still_brings_the_rest() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp);
    commit_file(&repo, "src/first", "1\n");
    commit_file(&repo, "src/second", "2\n");
    let change = reported(&repo);
    commit_on_main(&repo, "src/first", "1\n");
    git(&repo, &["rebase", "main"]);
    assert_eq!(departures(&repo, &change), None);

    // Once the base has all of it, the change accounts for nothing on the branch.
    commit_on_main(&repo, "src/second", "2\n");
    commit_on_main(&repo, "theirs", "3\n");
    git(&repo, &["rebase", "main"]);
    commit_file(&repo, "later", "4\n");
    assert_eq!(departures(&repo, &change), Some(vec!["later".into()]));
}
