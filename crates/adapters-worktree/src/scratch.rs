//! Runs git with a private index and a private object folder, so that the repository is only read.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::errors::if_present;
use crate::git;
use crate::index_file::IndexFile;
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

/// A scratch folder that is made only if it is needed.
pub(crate) struct LazyScratch<'a> {
    pub worktree: &'a Worktree,
    made: OnceCell<Scratch<'a>>,
}

impl<'a> LazyScratch<'a> {
    pub fn new(worktree: &'a Worktree) -> Self {
        Self { worktree, made: OnceCell::new() }
    }

    pub fn get(&self) -> io::Result<&Scratch<'a>> {
        if let Some(scratch) = self.if_made() {
            return Ok(scratch);
        }
        let scratch = Scratch::new(self.worktree)?;
        Ok(self.made.get_or_init(|| scratch))
    }

    pub fn if_made(&self) -> Option<&Scratch<'a>> {
        self.made.get()
    }
}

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

    pub fn index_path(&self) -> PathBuf {
        self.path().join("index")
    }

    /// Copies the repository's index, whose file times spare git from reading unchanged files.
    pub fn copy_index(&self) -> io::Result<()> {
        IndexFile::of(self.worktree)?.map_or(Ok(()), |index| self.put_index(&index))
    }

    pub fn put_index(&self, index: &IndexFile) -> io::Result<()> {
        let mut copy = File::create(self.index_path())?;
        copy.write_all(&index.bytes)?;
        // Git distrusts the times of files that are as young as the index. A younger copy would
        // hide an edit made in the second in which the file was staged.
        copy.set_modified(index.written)
    }

    pub fn remove_index(&self) -> io::Result<()> {
        let path = self.index_path();
        if_present(fs::remove_file(&path), &path).map(drop)
    }

    /// A git command at the root of the working tree that writes only to this folder. That
    /// includes the objects that a partial clone must fetch.
    pub fn command(&self) -> Command {
        let mut git = git::command(self.worktree.root());
        let mut lfs_storage = OsString::from("lfs.storage=");
        lfs_storage.push(self.path().join("lfs"));
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("-c").arg(lfs_storage);
        git.env("GIT_INDEX_FILE", self.index_path());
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
