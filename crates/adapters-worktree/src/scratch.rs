//! Runs git with a private index and a private object folder, so that the repository is only read.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::{Command, Output};

use crate::errors::{at, if_present};
use crate::git;
use crate::scratch_folder::ScratchFolder;
use crate::worktree::Worktree;

const SETTINGS: [&str; 11] = [
    // With other values, git may take a changed file for an unchanged one.
    "core.checkStat=default",
    "core.ignoreStat=false",
    "core.trustCtime=true",
    // With other values, writing the index may write to the repository, run a hook or be refused.
    "core.hooksPath=/dev/null",
    "core.safeCrlf=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "index.sparse=false",
    // Nothing here lasts long enough to need compression or a checksum. Git would compress a large
    // file even if it only computes the id.
    "core.looseCompression=0",
    "pack.compression=0",
    "index.skipHash=true",
];

/// A temporary folder that takes all that git and Git LFS write. Dropping it removes the folder.
pub(crate) struct Scratch<'a> {
    pub worktree: &'a Worktree,
    folder: ScratchFolder,
}

impl<'a> Scratch<'a> {
    /// Starts with an empty index. Git can still read all of the repository's objects.
    pub fn new(worktree: &'a Worktree) -> io::Result<Self> {
        let folder = ScratchFolder::new()?;
        let info = folder.path().join("objects/info");
        fs::create_dir_all(&info)?;
        let objects = worktree.common_dir().join("objects");
        fs::write(info.join("alternates"), objects.as_os_str().as_encoded_bytes())?;
        Ok(Self { worktree, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Copies the repository's index, whose file times spare git from reading unchanged files.
    pub fn copy_index(&self) -> io::Result<()> {
        let path = self.worktree.git_dir.join("index");
        if let Some(mut index) = if_present(File::open(&path), &path)? {
            let mut copy = File::create(self.path().join("index"))?;
            io::copy(&mut index, &mut copy).map_err(|error| at(&path, error))?;
            // Git distrusts the times of files that are as young as the index. A younger copy
            // would hide an edit made in the second in which the file was staged.
            copy.set_modified(index.metadata()?.modified()?)?;
        }
        Ok(())
    }

    pub fn remove_index(&self) -> io::Result<()> {
        let path = self.path().join("index");
        if_present(fs::remove_file(&path), &path).map(drop)
    }

    /// A git command at the root of the working tree that writes only to this folder. That
    /// includes the objects that a partial clone must fetch.
    pub fn command(&self) -> Command {
        let mut git = git::command(self.worktree.root());
        let mut lfs_storage = OsString::from("lfs.storage=");
        lfs_storage.push(self.path().join("lfs"));
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("-c").arg(lfs_storage);
        git.env("GIT_INDEX_FILE", self.path().join("index"));
        git.env("GIT_OBJECT_DIRECTORY", self.path().join("objects"));
        git.env_remove("GIT_NO_LAZY_FETCH");
        git
    }

    /// Runs git, and returns what it printed.
    pub fn ask(&self, args: &[&str]) -> io::Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// As [`Self::ask`], with `input` as git's standard input.
    pub fn feed(&self, args: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        git::stdout_of(self.run(self.command().args(args), input)?)
    }

    /// Runs a command from [`Self::command`] to its end, whether it succeeds or not.
    pub fn run(&self, git: &mut Command, input: &[u8]) -> io::Result<Output> {
        if !input.is_empty() {
            let mut file = tempfile::tempfile_in(self.path())?;
            file.write_all(input)?;
            file.rewind()?;
            git.stdin(file);
        }
        self.folder.watchdog.output_of(git).map_err(git::not_started)
    }
}
