//! Runs git on a private copy of the index, which brings its record of file times along.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use bstr::ByteSlice;

use crate::scratch_folder::ScratchFolder;
use crate::{Worktree, at, if_present};

const SETTINGS: [&str; 10] = [
    // Otherwise git may take a changed file for an unchanged one.
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.trustCtime=true",
    // Otherwise writing the copy may write to the repository, run a hook or be refused.
    "core.hooksPath=/dev/null",
    "core.safeCrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "index.sparse=false",
    // The copy is too short-lived to need a checksum.
    "index.skipHash=true",
];

/// Git in `folder`, with the user's settings but no variable that points at another repository.
pub(crate) fn git_in(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG_") && name != "GIT_EXEC_PATH" {
            git.env_remove(name);
        }
    }
    git.current_dir(folder).env("LC_ALL", "C").stdin(Stdio::null());
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    git
}

/// `None` if git is not installed.
pub(crate) fn output_of(git: &mut Command) -> io::Result<Option<Output>> {
    if_present(git.output(), Path::new("git"))
}

pub(crate) struct ScratchIndex<'a> {
    root: &'a Path,
    folder: ScratchFolder,
}

impl<'a> ScratchIndex<'a> {
    pub fn of(tree: &'a Worktree) -> io::Result<Self> {
        let folder = ScratchFolder::new()?;
        let path = tree.git_dir.join("index");
        if let Some(mut index) = if_present(File::open(&path), &path)? {
            let mut copy = File::create(folder.path().join("index"))?;
            io::copy(&mut index, &mut copy).map_err(|error| at(&path, error))?;
            // Git distrusts the times of files that are as young as the index. A younger copy
            // would hide an edit made in the second in which the file was staged.
            copy.set_modified(index.metadata()?.modified()?)?;
        }
        Ok(Self { root: &tree.root, folder })
    }

    /// What git prints. Fails with [`ErrorKind::Unsupported`] if git is not installed.
    pub fn ask(&self, args: &[&str]) -> io::Result<Vec<u8>> {
        self.run(git_in(self.root).args(args))
    }

    /// Gives `input`, which is NUL-terminated records, to `git update-index`.
    pub fn update(&self, args: &[&str], input: &[u8]) -> io::Result<()> {
        let path = self.folder.path().join("input");
        fs::write(&path, input)?;
        let mut git = git_in(self.root);
        self.run(git.args(["update-index", "-z"]).args(args).stdin(File::open(path)?)).map(drop)
    }

    fn run(&self, git: &mut Command) -> io::Result<Vec<u8>> {
        git.env("GIT_INDEX_FILE", self.folder.path().join("index"));
        let output = if_present(self.folder.watchdog.output_of(git), Path::new("git"))?;
        let output = output.ok_or(ErrorKind::Unsupported)?;
        if !output.status.success() || output.stderr.lines().any(tells_of_unread_files) {
            let said = output.stderr.trim_ascii().to_str_lossy().replace('\n', "; ");
            return Err(at(self.root, io::Error::other(format!("git: {said}"))));
        }
        Ok(output.stdout)
    }
}

/// Git passes over what it cannot look at, and still succeeds. "Unable to access" is what it says
/// of settings, which a sandbox may well hide.
fn tells_of_unread_files(line: &[u8]) -> bool {
    line.contains_str("could not open directory")
        || (line.ends_with(b"Permission denied") && !line.contains_str("unable to access"))
}
