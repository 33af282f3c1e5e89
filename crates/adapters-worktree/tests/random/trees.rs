//! After every step of a history, the files are compared with what `git add --all` stages.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use tallybook_domain::files::Files;
use tallybook_ports::Repository;
use tempfile::TempDir;

use crate::Seen;
use crate::common::{
    commit, commit_all, commit_file, contents, git, git_command, open, outcome, repository,
    try_git, write,
};
use crate::edits::{PATHS, edit, fill, fresh_text, is_plain_file, pick};

pub const SITUATIONS: &[&str] = &[
    "committed",
    "uncommitted",
    "flag",
    "amend",
    "merge",
    "rebase",
    "worktree",
    "sparse",
    "changed submodule",
];
const STEPS: usize = 20;

pub fn history(seed: u64, seen: &mut Seen) {
    let (temp, rng) = (TempDir::new().unwrap(), &mut Rng::with_seed(seed));
    let repo = project(&temp, seed, rng);
    let oracle = Oracle::new(&temp, &repo);
    let (mut root, mut earlier) = (repo.clone(), None::<Files>);
    for number in 0..STEPS {
        for _ in 0..rng.u8(..3) {
            edit(&root, rng);
        }
        let done = step(&repo, &mut root, number, seed.is_multiple_of(3), rng);
        println!("  {number}: {done}");
        seen.insert(done);

        let (before, checkout) = (contents(&repo.join(".git")), open(&root));
        let files = checkout.files().unwrap();
        let range = checkout.working_range(files.clone(), None).unwrap();
        let changed = checkout.changed_files(&range, true).unwrap();
        let differing = earlier.as_ref().map(|it| open(&root).differences(it, &files).unwrap());
        assert!(contents(&repo.join(".git")) == before, "something was written to .git");

        let sub = root.join("sub");
        let has_submodule = sub.join(".git").exists();
        if !has_submodule && !git(&root, &["ls-files", "--unmerged", "sub"]).is_empty() {
            println!("  git cannot stage a conflict in a submodule that is not checked out");
            continue;
        }
        let tree = oracle.tree(&root);
        let listed: Vec<_> = files.uncommitted.iter().map(|it| it.path.clone()).collect();
        if has_submodule && !git(&sub, &["status", "--porcelain"]).is_empty() {
            assert!(files.tree.len() < tree.len() && listed.contains(&"sub".into()), "{files:?}");
            seen.insert("changed submodule");
            continue;
        }
        assert_eq!(listed, oracle.differences(&root, "HEAD", &tree));
        assert_eq!(files.tree, tree, "{files:?}");
        let changed: Vec<_> = changed.into_iter().map(|it| it.path).collect();
        assert_eq!(changed, oracle.differences(&root, &range.merge_base.unwrap(), &tree));
        assert_eq!(differing, earlier.map(|it| oracle.differences(&root, &it.tree, &tree)));
        seen.insert(if files.is_committed() { "committed" } else { "uncommitted" });
        earlier = Some(files);
    }
}

/// The seed's last bits decide on a submodule, on attributes and on the hash function.
fn project(temp: &TempDir, seed: u64, rng: &mut Rng) -> PathBuf {
    let options = if seed % 8 == 3 { &["--object-format=sha256"][..] } else { &[] };
    let repo = repository(temp, "repo", options).canonicalize().unwrap();
    // No step amends this commit, so all branches stay related.
    commit(&repo);
    fill(&repo, rng);
    write(&repo, ".gitignore", "*.log\n");
    if seed & 1 == 0 {
        commit_file(&repository(temp, "library", options), "code", "1\n");
        git(&repo, &["submodule", "add", "../library", "sub"]);
    }
    if seed & 2 != 0 {
        write(&repo, ".gitattributes", "*.txt text eol=crlf\n*.up filter=upper\na* text=auto\n");
        git(&repo, &["config", "filter.upper.clean", "tr a-z A-Z"]);
        git(&repo, &["config", "filter.upper.smudge", "tr A-Z a-z"]);
    }
    commit_all(&repo);
    git(&repo, &["branch", "other"]);
    repo
}

/// Does one thing with git. Git may refuse it or stop at a conflict, and that is a state too.
///
/// Git 2.47 can damage a sparse index that has an intent to add, so no history has both.
fn step(
    repo: &Path,
    root: &mut PathBuf,
    number: usize,
    sparse_index: bool,
    rng: &mut Rng,
) -> &'static str {
    let here = root.clone();
    let tried = |args: &[&str]| try_git(&here, args).is_some();
    let named = |name, succeeded| if succeeded { name } else { "refused, or a conflict" };
    let save = || tried(&["add", "--all", "--sparse"]) && tried(&["commit", "--message=work"]);
    let (path, branch) = (pick(rng, &PATHS), pick(rng, &["main", "other"]));
    match rng.u8(..14) {
        0 => named("stage", tried(&["--literal-pathspecs", "add", "--force", "--", path])),
        1 if !sparse_index => named("intend to add", tried(&["add", "--intent-to-add", "."])),
        2 => named("commit", save()),
        3 => named("amend", tried(&["commit", "--all", "--amend", "--allow-empty", "--no-edit"])),
        4 => {
            save();
            tried(&["rebase", "--quit"]);
            named("switch", tried(&["switch", "--ignore-other-worktrees", branch]))
        }
        5 | 6 => {
            save();
            let verb = pick(rng, &["merge", "rebase"]);
            named(verb, tried(&["-c", "core.editor=true", verb, branch]))
        }
        7 | 8 => {
            let flag = pick(rng, &["--assume-unchanged", "--skip-worktree"]);
            let flagged = tried(&["update-index", flag, "--", path]);
            if is_plain_file(&here, path) {
                write(&here, path, &fresh_text(rng));
            }
            named("flag", flagged)
        }
        9 => {
            let linked = repo.with_file_name(format!("linked-{number}"));
            git(repo, &["worktree", "add", "--detach", linked.to_str().unwrap(), branch]);
            *root = if rng.bool() { linked } else { repo.to_owned() };
            "worktree"
        }
        10 => {
            let index = if sparse_index { "--sparse-index" } else { "--no-sparse-index" };
            let folder = pick(rng, &["src", "docs"]);
            named("sparse", tried(&["sparse-checkout", "set", "--cone", index, folder]))
        }
        11 => named("no longer sparse", tried(&["sparse-checkout", "disable"])),
        _ if here.join("sub/.git").exists() => {
            write(&here, pick(rng, &["sub/code", "sub/new"]), &fresh_text(rng));
            if rng.bool() {
                commit_all(&here.join("sub"));
            }
            "work in the submodule"
        }
        _ => named("unstage", tried(&["reset"])),
    }
}

/// Git, with an index and an object folder of its own. The repository thus never has the content of
/// uncommitted files, just as in real use.
struct Oracle {
    index: PathBuf,
    objects: PathBuf,
}

impl Oracle {
    fn new(temp: &TempDir, repo: &Path) -> Self {
        let objects = temp.path().join("objects");
        write(&objects, "info/alternates", repo.join(".git/objects").to_str().unwrap());
        Self { index: temp.path().join("index"), objects }
    }

    fn git(&self, root: &Path, args: &[&str]) -> String {
        let mut git = git_command(root);
        git.env("GIT_INDEX_FILE", &self.index).env("GIT_OBJECT_DIRECTORY", &self.objects);
        git.args(["-c", "index.sparse=false", "-c", "core.sparseCheckout=false"]);
        outcome(git.args(args)).unwrap()
    }

    fn tree(&self, root: &Path) -> String {
        let index = root.join(git(root, &["rev-parse", "--git-path", "index"]));
        fs::copy(index, &self.index).unwrap();
        // An index this old makes git read every file, whatever its times say.
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1);
        let age = || File::open(&self.index).unwrap().set_modified(long_ago).unwrap();
        age();
        let is_sparse = try_git(root, &["config", "core.sparseCheckout"]) == Some("true".into());
        let listing = self.git(root, &["ls-files", "-z", "-v"]);
        let records = listing.split_terminator('\0').map(|record| record.split_at(2));
        let is_absent = |path: &str| {
            let folder = root.join(path).parent().unwrap().to_owned();
            root.join(path).symlink_metadata().is_err() || folder.canonicalize().unwrap() != folder
        };
        let flagged = records.filter(|(tag, path)| match *tag {
            "S " | "s " => !(is_sparse && is_absent(path)),
            tag => tag == "h ",
        });
        let flagged: Vec<_> = flagged.map(|(_, path)| path).collect();
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            if !flagged.is_empty() {
                self.git(root, &[&["update-index", flag, "--"], &flagged[..]].concat());
                age();
            }
        }
        self.git(root, &["add", "--all", "--sparse"]);
        self.git(root, &["write-tree"])
    }

    fn differences(&self, root: &Path, from: &str, to: &str) -> Vec<String> {
        let listing = self.git(root, &["diff-tree", "-r", "-z", "--name-only", from, to]);
        let mut paths: Vec<_> = listing.split_terminator('\0').map(str::to_owned).collect();
        paths.sort();
        paths
    }
}
