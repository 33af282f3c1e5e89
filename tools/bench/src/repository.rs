//! Git repositories to measure in, generated or copied, and the work on their branch.

use std::fs::{self, File};
use std::io::{BufWriter, Seek, Write};
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::{Bench, Result, process};

/// The branch on which all work is done, and its base.
pub const BRANCH: &str = "topic";
pub const BASE: &str = "origin/main";

const FILES_PER_FOLDER: usize = 40;
const FOLDERS_PER_PACKAGE: usize = 25;
const LINES_PER_FILE: usize = 150;

/// Both Tallybook and Turborepo are given one check, which does nothing.
const SETTINGS: [(&str, &str); 5] = [
    ("tallybook.toml", "[checks.test]\nrun = 'true'\n"),
    ("turbo.json", r#"{"tasks": {"test": {}}}"#),
    (
        "package.json",
        r#"{"name": "bench", "packageManager": "npm@10.0.0", "scripts": {"test": "true"}}"#,
    ),
    ("package-lock.json", r#"{"name": "bench", "lockfileVersion": 3, "packages": {"": {}}}"#),
    (".gitignore", ".turbo\n.tallybook\n"),
];

/// A bare repository with the branch `main`.
pub struct Upstream(PathBuf);

impl Upstream {
    /// After the first commit, each of so many `edits` is a commit of one file.
    pub fn generate(bench: &Bench, files: usize, edits: usize) -> Result<Self> {
        let folder = bench.new_folder()?;
        git(&folder, &["init", "--bare", "--initial-branch=main"])?;
        let script = folder.join("history");
        let mut out = BufWriter::new(File::create(&script)?);
        for commit in 0..=edits {
            let time = 1_700_000_000 + commit;
            writeln!(out, "commit refs/heads/main\ncommitter Bench <> {time} +0000\ndata 0")?;
            let mut put = |path: &str, text: &str| {
                writeln!(out, "M 100644 inline {path}\ndata {}\n{text}", text.len())
            };
            if commit == 0 {
                SETTINGS.iter().try_for_each(|(path, text)| put(path, text))?;
            }
            let edited = commit % files;
            for file in if commit == 0 { 0..files } else { edited..edited + 1 } {
                put(&path_of(file), &format!("file {file}, {commit}\n").repeat(LINES_PER_FILE))?;
            }
        }
        out.flush()?;
        let mut import = git_command(&folder, &["fast-import", "--quiet"]);
        process::run_fed(&mut import, File::open(script)?.into())?;
        Ok(Self(folder))
    }

    /// Copies the history of a git repository, or commits the files of any other folder.
    pub fn of_project(bench: &Bench, project: &Path) -> Result<Self> {
        let (folder, project) = (bench.new_folder()?, path::absolute(project)?);
        if !project.is_dir() {
            return Err(format!("{} is not a folder", project.display()).into());
        }
        git(&folder, &["init", "--bare", "--initial-branch=main"])?;
        if project.join(".git").exists() || project.join("objects/info").is_dir() {
            let mut fetch = git_command(&folder, &["fetch", "--quiet", "--update-shallow"]);
            process::run(fetch.arg(&project).arg("HEAD:refs/heads/main"))?;
        } else {
            for arguments in [&["add", "--all"][..], &["commit", "--quiet", "--message=Start"]] {
                let mut git = git_command(&project, arguments);
                process::run(git.env("GIT_DIR", &folder).env("GIT_WORK_TREE", &project))?;
            }
            git(&folder, &["repack", "-a", "-d", "--quiet", "--window=0"])?;
        }
        Ok(Self(folder))
    }

    /// Returns the folder of a new clone, in which [`BRANCH`] is checked out.
    pub fn checkout(&self, bench: &Bench) -> Result<PathBuf> {
        let folder = bench.new_folder()?;
        process::run(git_command(&folder, &["clone", "--quiet"]).arg(&self.0).arg("."))?;
        git(&folder, &["switch", "--quiet", "--create", BRANCH])?;
        Ok(folder)
    }
}

/// The path of the file with this number.
pub fn path_of(file: usize) -> String {
    let folder = file / FILES_PER_FOLDER;
    format!("src/{}/{folder}/{file}.rs", folder / FOLDERS_PER_PACKAGE)
}

/// Adds a line to the file with this number, and commits it.
pub fn commit_edit(folder: &Path, file: usize) -> Result<()> {
    let path = path_of(file);
    fs::write(folder.join(&path), fs::read_to_string(folder.join(&path))? + "edited\n")?;
    git(folder, &["commit", "--quiet", "--message", "Edit a file", &path]).map(drop)
}

/// Commits the settings of both tools, with `policy` added to Tallybook's, and makes that the base.
pub fn adopt(folder: &Path, policy: &str) -> Result<()> {
    for (name, text) in SETTINGS {
        let path = folder.join(name);
        let more = match name {
            "tallybook.toml" => policy.to_owned(),
            ".gitignore" if path.exists() => fs::read_to_string(&path)?,
            _ => String::new(),
        };
        fs::write(path, format!("{text}{more}"))?;
        git(folder, &["add", "--force", name])?;
    }
    commit_all(folder)?;
    git(folder, &["branch", "--quiet", "--force", "main"])?;
    git(folder, &["update-ref", &format!("refs/remotes/{BASE}"), "HEAD"]).map(drop)
}

/// Adds a line to so many files, spread evenly over those in folders, and returns their paths.
pub fn edit_files(folder: &Path, count: usize) -> Result<Vec<String>> {
    let listing = git(folder, &["ls-files", "-z", "--stage"])?;
    let plain = listing.split('\0').filter(|record| record.starts_with("100644 "));
    let paths = plain.filter_map(|record| Some(record.split_once('\t')?.1));
    let paths: Vec<_> = paths.filter(|path| path.contains('/') && !path.contains("/.")).collect();
    let chosen = paths.iter().step_by((paths.len() / count).max(1)).take(count);
    let edit = |path: &&str| {
        File::options().append(true).open(folder.join(path))?.write_all(b"edited\n")?;
        Ok(path.to_string())
    };
    chosen.map(edit).collect()
}

pub fn commit_all(folder: &Path) -> Result<()> {
    git(folder, &["commit", "--quiet", "--all", "--message", "Edit files"]).map(drop)
}

/// Adds so many `commits` to the branch, each of which rewrites one of the generated `files`.
pub fn add_commits(folder: &Path, files: usize, commits: usize) -> Result<()> {
    let mut script = tempfile::tempfile()?;
    writeln!(script, "reset refs/heads/{BRANCH}\nfrom refs/remotes/{BASE}")?;
    for commit in 0..commits {
        let (file, text) = (commit * files / commits, format!("{commit}\n").repeat(LINES_PER_FILE));
        writeln!(script, "commit refs/heads/{BRANCH}\ncommitter Bench <> now\ndata 0")?;
        writeln!(script, "M 100644 inline {}\ndata {}\n{text}", path_of(file), text.len())?;
    }
    script.rewind()?;
    let mut import = git_command(folder, &["fast-import", "--quiet", "--date-format=now"]);
    process::run_fed(&mut import, script.into())?;
    git(folder, &["reset", "--quiet", "--hard"]).map(drop)
}

/// Returns the folder of a clone that shares the commits of `folder`, and checks out no file.
pub fn clone_commits(bench: &Bench, folder: &Path) -> Result<PathBuf> {
    let clone = bench.new_folder()?;
    let arguments = ["clone", "--quiet", "--shared", "--no-checkout"];
    process::run(git_command(&clone, &arguments).arg(folder).arg("."))?;
    Ok(clone)
}

/// Git rereads every file that is as young as its index, until it writes the index again.
pub fn settle_indexes<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    thread::sleep(Duration::from_secs(1));
    folders.into_iter().try_for_each(|folder| git(folder, &["status"]).map(drop))
}

pub fn git(folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(process::output(&mut git_command(folder, arguments))?.stdout)
}

/// Git runs without the user's settings, and starts no housekeeping in the background.
pub fn git_command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).env_clear().env("PATH", process::PATH);
    for setting in ["user.name=Bench", "user.email=bench@example.com", "maintenance.auto=false"] {
        git.args(["-c", setting]);
    }
    git.args(arguments);
    git
}
