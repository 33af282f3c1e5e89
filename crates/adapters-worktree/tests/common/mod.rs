//! Real repositories, made by git.
#![allow(dead_code, reason = "each test program uses its own part of this module")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tallybook_adapters_worktree::Checkout;
use tallybook_domain::files::{Change, Files};
use tallybook_ports::Repository;
use tempfile::TempDir;

/// The git on the PATH, with none of the user's settings. Fixed dates give repeatable commit ids.
pub fn git_command(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    git.env("GIT_CONFIG_NOSYSTEM", "1").current_dir(dir);
    git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "1700000000 +0000")));
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
    git.args(["-c", "protocol.file.allow=always", "-c", "maintenance.auto=false"]);
    git
}

/// What a command printed, or what it complained of.
pub fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().expect("these tests need git");
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

pub fn try_git(dir: &Path, args: &[&str]) -> Option<String> {
    outcome(git_command(dir).args(args)).ok()
}

#[track_caller]
pub fn git(dir: &Path, args: &[&str]) -> String {
    match outcome(git_command(dir).args(args)) {
        Ok(printed) => printed,
        Err(said) => panic!("git {args:?} failed: {said}"),
    }
}

pub fn repository(temp: &TempDir, name: &str, options: &[&str]) -> PathBuf {
    git(temp.path(), &[&["init", "--template=", "--initial-branch=main", name], options].concat());
    temp.path().join(name)
}

pub fn commit(dir: &Path) {
    git(dir, &["commit", "--allow-empty", "--message=work"]);
}

pub fn commit_all(dir: &Path) {
    git(dir, &["add", "--all"]);
    commit(dir);
}

/// Writes one file and commits everything. It returns the commit's id.
pub fn commit_file(dir: &Path, path: &str, text: &str) -> String {
    write(dir, path, text);
    commit_all(dir);
    git(dir, &["rev-parse", "HEAD"])
}

pub fn write(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

pub fn remove(root: &Path, path: &str) {
    fs::remove_file(root.join(path)).or_else(|_| fs::remove_dir_all(root.join(path))).unwrap();
}

pub fn open(root: &Path) -> Checkout {
    Checkout::open(root, &root.join("ledger"))
}

pub fn files(root: &Path) -> Files {
    open(root).files().unwrap()
}

/// The change that a report would record here.
pub fn reported(root: &Path) -> Change {
    let checkout = open(root);
    let range = checkout.working_range(checkout.files().unwrap(), None).unwrap();
    Change { merge_base: range.merge_base, files: range.files }
}

/// The content of every file under `folder`.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = ignore::WalkBuilder::new(folder).standard_filters(false).build();
    let files = paths.map(|it| it.unwrap().into_path()).filter(|path| path.is_file());
    files.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}
