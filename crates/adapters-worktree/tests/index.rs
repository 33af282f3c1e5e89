//! Files that are older than the index, and so are judged by their metadata and not read.
#![cfg(unix)]

mod common;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use common::{commit_all, files, git, remove, repository, write};
use tempfile::TempDir;

/// The ways in which git can store an index.
const FORMS: [&str; 3] = ["--index-version=2", "--index-version=4", "--split-index"];

fn long_ago() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_700_000_000)
}

fn date(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

/// A committed project. Git makes the file `read` beside it whenever it reads `src/watched`.
fn settled(temp: &TempDir, form: &str) -> PathBuf {
    let repo = repository(temp, "repo", &[]);
    git(&repo, &["config", "filter.watch.clean", "tee ../read"]);
    // Version 4 needs two bytes to say that this much of a path is not shared with the next.
    let long = format!("src/{}", "n".repeat(200));
    let paths = ["a", "src.txt", "src/b", "src/deep/er/c", &long, "src/watched"];
    let rules = [(".gitattributes", "watched filter=watch\n"), (".gitignore", "*.log\nout/\n")];
    for (path, text) in paths.map(|path| (path, "one")).into_iter().chain(rules) {
        write(&repo, path, text);
        date(&repo.join(path), long_ago());
    }
    commit_all(&repo);
    git(&repo, &["update-index", form]);
    remove(temp.path(), "read");
    repo
}

/// After `edit`, exactly `paths` differ, and the tree is the one that git makes by reading every file.
#[track_caller]
fn assert_finds(paths: &[&str], edit: impl Fn(&Path)) {
    for form in FORMS {
        let temp = TempDir::new().unwrap();
        let repo = settled(&temp, form);
        edit(&repo);
        let found = files(&repo);
        assert!(!temp.path().join("read").exists(), "an unchanged file was read, with {form}");
        let listed: Vec<_> = found.uncommitted.iter().map(|it| &it.path).collect();
        assert_eq!(listed, paths, "with {form}");
        git(&repo, &["read-tree", "HEAD"]);
        git(&repo, &["add", "--all"]);
        assert_eq!(found.tree, git(&repo, &["write-tree"]), "with {form}");
    }
}

#[test]
fn edits_and_deletions_show() {
    assert_finds(&[], |_| {});
    assert_finds(&["a", "src/b", "src/deep/er/c"], |repo| {
        write(repo, "a", "two");
        remove(repo, "src/b");
        remove(repo, "src/deep");
    });
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_shows() {
    let temp = TempDir::new().unwrap();
    let repo = settled(&temp, FORMS[0]);
    let changed = || repo.join("a").metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap();
    let (before, staged) = (files(&repo), changed());
    while changed() == staged {
        write(&repo, "a", "two");
        date(&repo.join("a"), long_ago());
    }
    assert_ne!(files(&repo).tree, before.tree);
}

#[test]
fn a_mode_shows_whether_the_file_or_the_index_changed_it() {
    assert_finds(&[], |repo| drop(git(repo, &["update-index", "--chmod=+x", "a"])));
    assert_finds(&["a"], |repo| {
        fs::set_permissions(repo.join("a"), Permissions::from_mode(0o755)).unwrap();
    });
}

#[test]
fn files_behind_a_link_are_gone_although_they_are_untouched() {
    assert_finds(&["src/deep", "src/deep/er/c"], |repo| {
        fs::rename(repo.join("src/deep"), repo.join("../moved")).unwrap();
        symlink("../../moved", repo.join("src/deep")).unwrap();
    });
}

#[test]
fn new_files_show_unless_they_are_ignored() {
    assert_finds(&[":(top)x", "intended", "new/er/d", "src/*", "src/deep/out"], |repo| {
        let ignored = ["src/x.log", "src/out/e", "new/y.log", "cache/f", "cache/.gitignore"];
        let new = [":(top)x", "intended", "new/er/d", "src/*", "src/deep/out"];
        ignored.into_iter().chain(new).for_each(|path| write(repo, path, "*"));
        git(repo, &["add", "--intent-to-add", "intended"]);
    });
}

#[test]
fn many_new_files_all_show() {
    let paths: Vec<_> = (100..200).map(|number| format!("src/{number}")).collect();
    let paths: Vec<_> = paths.iter().map(String::as_str).collect();
    assert_finds(&paths, |repo| paths.iter().for_each(|path| write(repo, path, "new")));
}

#[test]
fn an_edit_shows_in_every_folder_when_threads_share_them() {
    let temp = TempDir::new().unwrap();
    let repo = repository(&temp, "repo", &[]);
    let path = |number: usize| format!("{}/{number}", 100 + number / 10);
    for number in 0..1_200 {
        write(&repo, &path(number), "one");
        date(&repo.join(path(number)), long_ago());
    }
    commit_all(&repo);
    let edited: Vec<_> = (0..1_200).step_by(10).map(path).collect();
    edited.iter().for_each(|path| write(&repo, path, "other"));
    assert_eq!(Vec::from_iter(files(&repo).uncommitted.into_iter().map(|it| it.path)), edited);
}
