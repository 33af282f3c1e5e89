//! The clock, the source of randomness and the working tree. Tests replace each of them.

use tallybook_domain::place::Place;
use tallybook_domain::time::Timestamp;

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
    /// Where the working tree at `root` stands now, and a fingerprint of its files if they can be
    /// read. Equal content gives equal fingerprints, committed or not. It changes nothing.
    fn look(&self, root: &str) -> (Place, Option<String>);
}
