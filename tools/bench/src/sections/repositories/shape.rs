//! The kinds of repository, and how each is made.

use std::fs;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use crate::repository::{self, Upstream, git, git_command};
use crate::shapes::cache;
use crate::{Bench, Result, process};

const MANY_FILES: usize = 100_000;
const CHANGED_FILES: usize = 5_000;
const COMMITS: usize = 500;
/// The shapes whose point is not their size have this many files, and so stay quick to make.
const FEW_FILES: usize = 5_000;
/// One file in so many is kept by Git LFS.
const FILES_PER_LFS_FILE: usize = 20;
const LFS_FILE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Shape {
    /// The project that `--real-project` names
    Real,
    /// As many files as `--files` says
    Plain,
    /// 100,000 files
    ManyFiles,
    /// A branch that changes 5,000 files
    WideChange,
    /// A branch of 500 commits
    LongBranch,
    /// One file in twenty is kept by Git LFS
    Lfs,
    /// The files, git's folder and the ledger are dropped from the page cache before each run
    Cold,
}

impl Shape {
    pub fn name(self) -> &'static str {
        match self {
            Self::Real => "a real project",
            Self::Plain => "plain",
            Self::ManyFiles => "many files",
            Self::WideChange => "a wide change",
            Self::LongBranch => "a long branch",
            Self::Lfs => "Git LFS",
            Self::Cold => "a cold cache",
        }
    }

    /// Why this shape cannot be measured here, if it cannot.
    pub fn lack(self, bench: &Bench) -> Option<&'static str> {
        let has_lfs = || git(bench.scratch.path(), &["lfs", "version"]).is_ok();
        match self {
            Self::Real if bench.options.real_project.is_none() => {
                Some("name one with --real-project")
            }
            Self::Lfs if !has_lfs() => Some("git-lfs is not installed"),
            Self::Cold if !cache::CAN_EVICT => Some("this system cannot drop files from its cache"),
            _ => None,
        }
    }

    /// Returns the folder of a clone whose base has `policy`, and whose branch has this shape's work.
    pub fn make(self, bench: &Bench, policy: &str) -> Result<PathBuf> {
        let shrunk = |size: usize| size.div_ceil(bench.options.shrink);
        let files = shrunk(match self {
            Self::ManyFiles => MANY_FILES,
            Self::Plain | Self::WideChange => bench.options.files,
            _ => FEW_FILES,
        });
        let upstream = match bench.options.real_project.as_ref().filter(|_| self == Self::Real) {
            Some(project) => Upstream::of_project(bench, project)?,
            None => Upstream::generate(bench, files, 0)?,
        };
        let folder = upstream.checkout(bench)?;
        if self == Self::Lfs {
            add_lfs_files(&folder, files.div_ceil(FILES_PER_LFS_FILE))?;
        }
        repository::adopt(&folder, policy)?;
        match self {
            Self::WideChange => {
                repository::edit_files(&folder, shrunk(CHANGED_FILES))?;
                repository::commit_all(&folder)?;
            }
            Self::LongBranch => repository::add_commits(&folder, files, shrunk(COMMITS))?,
            _ => {}
        }
        Ok(folder)
    }
}

fn add_lfs_files(folder: &Path, count: usize) -> Result<()> {
    for arguments in [&["install", "--local", "--skip-repo"][..], &["track", "*.bin"]] {
        process::output(git_command(folder, &["lfs"]).args(arguments))?;
    }
    fs::create_dir(folder.join("assets"))?;
    let mut content = vec![0; LFS_FILE_BYTES];
    for number in 0..count {
        fastrand::Rng::with_seed(number as u64).fill(&mut content);
        fs::write(folder.join(format!("assets/{number}.bin")), &content)?;
    }
    git(folder, &["add", "--all"])?;
    let staged = git(folder, &["cat-file", "blob", ":assets/0.bin"])?;
    if !staged.starts_with("version ") {
        return Err("Git LFS did not turn a file into a pointer".into());
    }
    Ok(())
}
