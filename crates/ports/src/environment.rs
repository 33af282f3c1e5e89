//! The clock, the source of randomness and the working tree. Tests replace each of them.

use tallybook_domain::Error;
use tallybook_domain::time::Timestamp;

use crate::repository::Repository;

/// The source of the current time.
pub trait Clock: Send + Sync {
    /// Returns the current time. The clock may step back, or be wrong for a while.
    fn now(&self) -> Timestamp;
}

/// The source of randomness.
pub trait Entropy: Send + Sync {
    /// Returns a fresh seed for one write's ids and salts. Outside tests it must be unpredictable.
    fn seed(&self) -> [u8; 32];
}

/// Read-only access to working trees.
pub trait Worktrees: Send + Sync {
    /// The working tree whose root is `root`. Opening it reads none of its files.
    fn open(&self, root: &str) -> Box<dyn Repository>;

    /// Whether `root` is a working tree of the caller's own repository. A path that another caller
    /// recorded is looked at only if so, since what is seen there goes into the ledger.
    fn is_of_project(&self, root: &str) -> bool;

    /// Tells the user that the files in `root` could not be read. The write goes on without them.
    fn warn_unreadable(&self, root: &str, error: &Error);
}
