//! The working files of real repositories and plain folders.
#![cfg(unix)]

mod common;

use std::collections::HashSet;
use std::env;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use common::{commit_all, contents, files, git, open, remove, repository, try_git, write};
use tallybook_ports::Repository;
use tempfile::TempDir;

fn tree(root: &Path) -> String {
    files(root).tree
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn fill(root: &Path) {
    for (path, text) in [(".gitignore", "*.log\nout/\n"), ("a", "one"), ("src/b", "two")] {
        write(root, path, text);
    }
}

fn project(temp: &TempDir, name: &str) -> PathBuf {
    let repo = repository(temp, name, &[]);
    fill(&repo);
    commit_all(&repo);
    repo
}

#[track_caller]
fn assert_sees_edit(root: &Path, path: &str) {
    let (before, text) = (tree(root), fs::read_to_string(root.join(path)).unwrap());
    write(root, path, &text.to_uppercase());
    assert_ne!(tree(root), before);
    write(root, path, &text);
    assert_eq!(tree(root), before);
}

fn tree_in_child(root: &Path, variables: &[(&str, &Path)]) -> String {
    run_child("child", root, variables)
}

/// Runs an ignored test with other variables, as a user whom file permissions bind.
fn run_child(test: &str, root: &Path, variables: &[(&str, &Path)]) -> String {
    let home = TempDir::new().unwrap();
    chmod(home.path(), 0o755);
    let program = home.path().join("child");
    let copied = Command::new("cp").arg(env::current_exe().unwrap()).arg(&program).status();
    assert!(copied.unwrap().success());
    write(home.path(), ".gitconfig", "[safe]\ndirectory = *\n");
    let mut child = Command::new(&program);
    child.args([test, "--exact", "--ignored", "--nocapture"]).current_dir(root).env_clear();
    child.env("PATH", env::var_os("PATH").unwrap()).env("HOME", home.path());
    if program.metadata().unwrap().uid() == 0 {
        chmod(root.parent().unwrap(), 0o755);
        child.uid(65534).gid(65534);
    }
    String::from_utf8(child.envs(variables.iter().copied()).output().unwrap().stderr).unwrap()
}

#[test]
#[ignore = "other tests run it as a process"]
fn child() {
    let files = open(Path::new(".")).files();
    eprint!("{}", files.map_or_else(|error| format!("error: {error}"), |files| files.tree));
}

#[test]
#[ignore = "another test runs it as a process"]
fn child_without_git() {
    let checkout = open(Path::new("."));
    let range = checkout.working_range(checkout.files().unwrap(), None).unwrap();
    let error = checkout.commit_range(None, None).unwrap_err();
    eprint!("{:?}, {error}, {:?}", range.merge_base, error.next_step);
}

#[test]
fn without_git_the_files_have_no_base_and_a_commit_cannot_be_judged() {
    let temp = TempDir::new().unwrap();
    let said = run_child("child_without_git", &project(&temp, "repo"), &[("PATH", temp.path())]);
    assert!(said.starts_with("None, git is not installed") && said.contains("Install"), "{said}");
}

#[test]
fn each_edit_shows_with_and_without_git_and_staging_does_not() {
    #[rustfmt::skip]
    let edits: [fn(&Path); 13] = [
        |_| {},
        |root| write(root, "a", "uno"),
        |root| write(root, "-new \"é\"\t\n*", ""),
        |root| write(root, ".hidden/c", "three"),
        |root| chmod(&root.join("a"), 0o755),
        |root| symlink("nowhere", root.join("link")).unwrap(),
        |root| { remove(root, "link"); symlink("src", root.join("link")).unwrap() },
        |root| fs::rename(root.join("a"), root.join("z")).unwrap(),
        |root| { remove(root, "z"); write(root, "z/inner", "") },
        |root| { remove(root, "z"); write(root, "z", "again") },
        |root| { fs::rename(root.join("src"), root.join("lib")).unwrap(); symlink("lib", root.join("src")).unwrap() },
        |root| { remove(root, "src"); write(root, "src/b", "back") },
        |root| remove(root, "z"),
    ];
    let temp = TempDir::new().unwrap();
    let (repo, plain) = (repository(&temp, "unborn", &[]), temp.path().join("plain"));
    let mut seen = HashSet::new();
    [&repo, &plain].into_iter().for_each(|root| fill(root));
    for (step, edit) in edits.into_iter().enumerate() {
        [&repo, &plain].into_iter().for_each(|root| edit(root));
        let edited = tree(&repo);
        assert!(seen.insert(tree(&plain)), "step {step}");
        for args in [&["add", "-N", "."][..], &["add", "--all"], &["commit", "--message=step"]] {
            git(&repo, args);
            assert_eq!(tree(&repo), edited, "step {step}, {args:?}");
        }
        assert_eq!(git(&repo, &["rev-parse", "HEAD^{tree}"]), edited, "step {step}");
        assert!(seen.insert(edited), "step {step}");
    }
}

#[test]
fn ignored_and_excluded_files_do_not_count_but_tracked_ones_do() {
    let temp = TempDir::new().unwrap();
    let (repo, plain) = (project(&temp, "repo"), temp.path().join("plain"));
    fill(&plain);
    for root in [&repo, &plain] {
        let before = tree(root);
        for path in ["src/x.log", "out/y", "ledger/z"] {
            write(root, path, "noise");
        }
        assert_eq!(tree(root), before);
        write(root, "ledger2", "work");
        assert_ne!(tree(root), before);
    }
    git(&repo, &["add", "--force", "src/x.log"]);
    assert_sees_edit(&repo, "src/x.log");
    write(&repo, ".gitignore", "*");
    assert_sees_edit(&repo.join("out"), "y");
}

#[test]
fn flags_in_the_index_hide_nothing() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let temp = TempDir::new().unwrap();
        let repo = project(&temp, "repo");
        let before = tree(&repo);
        git(&repo, &["update-index", flag, "a"]);
        assert_eq!(tree(&repo), before);
        assert_sees_edit(&repo, "a");
        remove(&repo, "a");
        assert_ne!(tree(&repo), before);
    }
}

#[test]
fn an_edit_in_the_second_of_staging_shows_later() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    let second = SystemTime::now() - Duration::from_secs(60);
    let date = |path| File::open(repo.join(path)).unwrap().set_modified(second).unwrap();
    let before = tree(&repo);
    date("a");
    assert_eq!(tree(&repo), before);
    git(&repo, &["add", "a"]);
    write(&repo, "a", "uno");
    ["a", ".git/index"].into_iter().for_each(date);
    assert_ne!(tree(&repo), before);
}

#[test]
fn staging_converted_line_ends_changes_nothing() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    write(&repo, "old", "kept\r\n");
    commit_all(&repo);
    git(&repo, &["config", "core.safecrlf", "warn"]);
    for (path, text) in [(".gitattributes", "* text=auto"), ("old", "as\r\n"), ("new", "is\r\n")] {
        write(&repo, path, text);
    }
    let before = tree(&repo);
    commit_all(&repo);
    assert_eq!(tree(&repo), before);
}

#[test]
fn a_submodule_with_uncommitted_changes_matches_no_commit() {
    let temp = TempDir::new().unwrap();
    let (repo, library) = (project(&temp, "repo"), project(&temp, "library"));
    git(&repo, &["submodule", "add", library.to_str().unwrap(), "sub"]);
    let nested = project(&temp, "repo/nested");
    for path in ["sub/a", "nested/a"] {
        assert_sees_edit(&repo, path);
    }
    assert_sees_edit(temp.path(), "repo/sub/src/b");
    write(&repo, "sub/new", "work");
    commit_all(&repo);
    assert_ne!(tree(&repo), git(&repo, &["rev-parse", "HEAD^{tree}"]));
    assert_eq!(files(&repo).uncommitted[0].path, "sub");
    [&repo.join("sub"), &nested].into_iter().for_each(|it| commit_all(it));
    let before = tree(&repo);
    commit_all(&repo);
    assert_eq!(git(&repo, &["rev-parse", "HEAD^{tree}"]), before);
    remove(&repo, "sub");
    assert_ne!(tree(&repo), before);
}

#[test]
fn a_linked_worktree_agrees_and_a_conflict_is_its_files() {
    let temp = TempDir::new().unwrap();
    let (repo, linked) = (project(&temp, "repo"), temp.path().join("linked"));
    git(&repo, &["worktree", "add", "../linked"]);
    assert_eq!(tree(&linked), tree(&repo));
    for (root, text) in [(&repo, "ours"), (&linked, "theirs")] {
        write(root, "a", text);
        commit_all(root);
    }
    assert_eq!(try_git(&linked, &["merge", "main"]), None);
    assert_eq!(git(&linked, &["status", "--porcelain"]), "UU a");
    assert_sees_edit(&linked, "a");
    write(&linked, "a", "ours");
    assert_eq!(tree(&linked), tree(&repo));
    [&repo, &linked].into_iter().for_each(|root| remove(root, "a"));
    assert_eq!(tree(&linked), tree(&repo));
}

#[test]
fn the_repository_is_not_written_and_may_be_read_only() {
    let layouts: [&[&str]; 3] = [
        &["status"],
        &["update-index", "--split-index"],
        &["sparse-checkout", "set", "--sparse-index", "elsewhere"],
    ];
    for layout in layouts {
        let temp = TempDir::new().unwrap();
        let repo = project(&temp, "repo");
        git(&repo, layout);
        write(&repo, ".git/hooks/post-index-change", "#!/bin/sh\ntouch .git/hooked\n");
        chmod(&repo.join(".git/hooks/post-index-change"), 0o755);
        write(&repo, "secret", "token");
        let before = contents(&repo.join(".git"));
        assert_sees_edit(&repo, "a");
        assert!(contents(&repo.join(".git")) == before, "{layout:?}");
        let allow = |mode| Command::new("chmod").args(["-R", mode]).arg(repo.join(".git")).status();
        assert!(allow("a-w").unwrap().success());
        assert_eq!(tree_in_child(&repo, &[]), tree(&repo), "{layout:?}");
        allow("u+w").unwrap();
    }
}

#[test]
fn the_environment_changes_nothing() {
    let temp = TempDir::new().unwrap();
    let (repo, other) = (project(&temp, "repo"), project(&temp, "other"));
    write(&repo, "a", "uno");
    write(&repo, "x.log", "noise");
    let (git_dir, index) = (other.join(".git"), other.join(".git/index"));
    let astray = [("GIT_DIR", &*git_dir), ("GIT_INDEX_FILE", &index), ("GIT_WORK_TREE", &other)];
    assert_eq!(tree_in_child(&repo, &astray), tree(&repo));
    let without_git = tree_in_child(&repo, &[("PATH", &other)]);
    remove(&repo, ".git");
    assert_eq!(without_git, tree(&repo));
}

#[test]
fn what_cannot_be_read_is_an_error() {
    let temp = TempDir::new().unwrap();
    let (repo, plain) = (project(&temp, "repo"), temp.path().join("plain"));
    fill(&plain);
    for root in [&repo, &plain] {
        write(root, "src/b", "edited");
        write(root, "fresh/file", "new");
        for path in ["src/b", "src", "fresh/file", "fresh"] {
            chmod(&root.join(path), 0);
            let said = tree_in_child(root, &[]);
            chmod(&root.join(path), 0o755);
            assert!(said.starts_with("error: ") && said.contains(path), "{path}: {said}");
        }
    }
    write(&repo, ".git/index", "damaged");
    assert!(open(&repo).files().unwrap_err().to_string().contains("index"));
    assert!(open(&repo.join("absent")).files().is_err());
}

#[test]
fn worktrees_placeholders_and_results_are_left_out_unless_tracked() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    write(&repo, "tallybook.toml", "[checks.t]\nrun = 'true'\ndir = 'src'\njunit = 'to/*.xml'\n");
    commit_all(&repo);
    git(&repo, &["worktree", "add", ".claude/worktrees/other"]);
    for path in [".claude/worktrees/other/a", "src/.DS_Store", "src/to/results.xml"] {
        write(&repo, path, "noise");
    }
    for path in [".bashrc", ".claude/settings.json", ".env", "HEAD"] {
        write(&repo, path, "");
        chmod(&repo.join(path), 0o444);
    }
    assert!(files(&repo).is_committed(), "{:?}", files(&repo));

    let work =
        [(".mcp.json", "{}"), ("config", ""), ("src/to/deeper/a.xml", "x"), ("to/a.xml", "x")];
    work.iter().for_each(|(path, text)| write(&repo, path, text));
    let listed: Vec<_> = files(&repo).uncommitted.into_iter().map(|it| it.path).collect();
    assert_eq!(listed, work.map(|(path, _)| path));
    git(&repo, &["add", "src/to/results.xml"]);
    assert_sees_edit(&repo, "src/to/results.xml");
}

#[test]
fn an_unchanged_large_file_is_read_once() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    fs::create_dir(repo.join("ledger")).unwrap();
    git(&repo, &["config", "filter.count.clean", "echo >>../reads; cat"]);
    write(&repo, ".gitattributes", "large filter=count\n");
    let reads = || fs::read(temp.path().join("reads")).unwrap().len();
    let write_large = |line: &str| {
        write(&repo, "large", &line.repeat(500_000));
        let large = File::open(repo.join("large")).unwrap();
        large.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        // A file is cached only once the file system's clock has moved past its last change.
        let changed =
            |file: &File| file.metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap();
        while changed(&tempfile::tempfile_in(&temp).unwrap()) <= changed(&large) {}
    };
    write_large("a\r\n");
    let first = tree(&repo);
    assert_eq!((tree(&repo), reads()), (first.clone(), 1));

    write_large("b\r\n");
    let second = tree(&repo);
    assert_ne!(second, first, "the size and the time of modification are the same");
    assert_eq!((tree(&repo), reads()), (second, 2));

    write(&repo, ".gitattributes", "large filter=count text\n");
    let converted = tree(&repo);
    git(&repo, &["add", ".gitattributes", "large"]);
    assert_eq!(converted, git(&repo, &["write-tree"]));
}

#[test]
fn a_staged_mode_holds_where_the_file_system_has_none() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    git(&repo, &["config", "core.fileMode", "false"]);
    git(&repo, &["update-index", "--chmod=+x", "a"]);
    write(&repo, "a", "edited");
    let before = tree(&repo);
    git(&repo, &["add", "--all"]);
    assert_eq!(before, git(&repo, &["write-tree"]));
}

#[test]
fn a_changed_lfs_file_counts_as_its_pointer_and_is_not_stored() {
    let temp = TempDir::new().unwrap();
    let repo = project(&temp, "repo");
    // Like Git LFS, this filter stores the content where `lfs.storage` says, and prints a pointer.
    // It has its own name, or a Git LFS that is set up for the whole machine would take its place.
    let clean =
        r#"to=$(git config lfs.storage || echo .git/lfs); mkdir -p "$to"; tee "$to/a" | cksum"#;
    git(&repo, &["config", "filter.pointer.clean", clean]);
    write(&repo, ".gitattributes", "a filter=pointer\n");
    commit_all(&repo);
    write(&repo, "a", "edited");
    let before = contents(&repo.join(".git"));
    let edited = tree(&repo);
    assert!(contents(&repo.join(".git")) == before);
    git(&repo, &["add", "--all"]);
    assert_eq!(fs::read(repo.join(".git/lfs/a")).unwrap(), b"edited");
    assert_eq!(edited, git(&repo, &["write-tree"]));
}
