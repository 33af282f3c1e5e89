//! A generated git repository with a long history, and clones of it that hold a ledger.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::Duration;

use crate::{Bench, Result, process};

/// The branch on which all work is done. Its base is `origin/main`.
pub const BRANCH: &str = "topic";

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

/// A bare repository. After the first commit of its `main`, each commit edits one file.
pub struct Upstream(PathBuf);

impl Upstream {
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
