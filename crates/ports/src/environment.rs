//! Time, chance and the working tree, which tests replace.

use tallybook_domain::place::Place;
use tallybook_domain::time::Timestamp;

pub trait Clock: Send + Sync {
    /// The present moment. It may step back, or be wrong for a while.
    fn now(&self) -> Timestamp;
}

pub trait Entropy: Send + Sync {
    /// A fresh seed for one write's ids and salts. Outside tests it must be unpredictable.
    fn seed(&self) -> [u8; 32];
}

pub trait Worktrees: Send + Sync {
    /// Where the working tree at `root` stands now, and a fingerprint of its files if they can be
    /// read. Equal content gives equal fingerprints, committed or not. It changes nothing.
    fn look(&self, root: &str) -> (Place, Option<String>);
}
