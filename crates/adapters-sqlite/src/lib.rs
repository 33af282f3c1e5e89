//! Tallybook's default store, on SQLite.
//!
//! | File | Holds |
//! |---|---|
//! | `ledger.db` | The tables `journal`, `state` and `vacuum_due` |
//! | `ledger.db-wal` | The latest commits, each synced once. It is part of the ledger, even at rest |
//! | `ledger.db-shm` | SQLite's index of that log, which it rebuilds |
//! | `ledger.mark` | The last acknowledged head, by which a lost end is noticed |

mod error;
mod folder;
mod log;
mod mark;
mod pool;
mod port;
mod schema;
mod store;
mod tables;
mod transaction;
mod vacuum;

pub use store::SqliteStore;

/// How long a handle waits for a lock by default.
const LOCK_WAIT: std::time::Duration = std::time::Duration::from_secs(10);
