//! A seeded simulation of clients, retries, upgrades, a wayward clock and, under the file store, a disk that
//! fails. One seed is one ledger's life, and replays it exactly.
//!
//! It holds the ledger to this:
//!
//! - An acknowledged write stays, and its key always gets the same answer.
//! - No key makes two writes, and an unanswered write is whole or absent.
//! - A task has one holder, and stands as the requests that were carried out leave it.
//! - Once an erasure is answered, its text is in no file of the simulated disk, synced or not.
//! - `verify` passes, and commands work, with no step of repair.
//!
//! Handles take turns, a whole command at a time; races within a command are not simulated. Nor is
//! a cache that forgets to write its pages after a failed sync.

macro_rules! ensure {
    ($holds:expr, $($why:tt)+) => {
        if !$holds {
            return Err(format!($($why)+).into());
        }
    };
}

mod backend;
mod board;
mod clients;
mod disk;
mod environment;
mod model;
#[cfg(test)]
mod rare_cases;
mod tally;
mod world;

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use disk::Defect;
pub use tally::Tally;

type Checked<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Memory,
    /// The SQLite store on real temporary files, with handles that close and reopen, and no faults.
    Sqlite,
    /// The file store on the simulated disk.
    Files(Option<Defect>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub subject: Subject,
    pub seed: u64,
    pub what: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, seed, what } = self;
        let store = match subject {
            Subject::Memory => "memory",
            Subject::Sqlite => "sqlite",
            Subject::Files(_) => "files",
        };
        let replay = format!("--store {store} --seed {seed} --ledgers 1");
        write!(f, "{what}\nreplay: cargo run -p tallybook-simulation -- {replay}")
    }
}

/// Simulates one ledger for each seed from `first_seed` on, until `enough` returns true or a seed
/// fails.
pub fn simulate(
    subject: Subject,
    first_seed: u64,
    enough: impl Fn(&Tally) -> bool,
) -> Result<Tally, Failure> {
    let mut tally = Tally::default();
    while !enough(&tally) {
        let seed = first_seed.wrapping_add(tally.ledgers);
        let run = || -> Checked {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
            runtime.block_on(world::World::run(subject, seed, &mut tally))
        };
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err("a panic".into()));
        outcome.map_err(|why| Failure { subject, seed, what: why.to_string() })?;
        tally.ledgers += 1;
    }
    Ok(tally)
}
