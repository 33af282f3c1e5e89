//! Tells Tallybook about the working tree that a command runs in: its files, its git history and
//! its settings. [`Checkout`] is the entry point.
//!
//! Starting `git` costs more than most Tallybook commands do, so this crate starts few processes,
//! and reads the branch, the commit and the index straight from git's files. It never writes to
//! the repository. Whatever git must write goes to a temporary folder, which is removed afterwards.

mod checkout;
mod compare;
mod errors;
mod git;
mod git_version;
mod hash_cache;
mod head;
mod history;
mod index;
mod index_file;
mod left_out;
mod listing;
mod merges;
pub mod notes;
mod objects;
mod patterns;
mod scan;
mod scratch;
mod scratch_folder;
pub mod settings;
mod siblings;
mod snapshot;
mod sparse;
#[cfg(unix)]
mod survey;
mod tree;
mod walk;
mod watchdog;
mod worktree;

pub use crate::checkout::Checkout;
pub use crate::git_version::git_version;
pub use crate::worktree::Worktree;
