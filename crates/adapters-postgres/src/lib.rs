//! Tallybook's store for many machines, on PostgreSQL.
//!
//! Each ledger is a schema, `tallybook_NAME`, with the tables `journal`, `state` and `ledger`.
//! Writers take turns on an advisory lock, and readers use a repeatable-read snapshot.

mod address;
mod ahead;
mod cache;
mod driver;
mod error;
mod pool;
mod schema;
mod scrub;
mod store;
mod tables;
mod tls;
mod transaction;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use address::{Address, BadAddress};
pub use store::PostgresStore;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
