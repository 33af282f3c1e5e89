//! Tallybook's store for many machines, on PostgreSQL.
//!
//! Each ledger is a schema, `tallybook_NAME`, whose tables and functions are in `src/sql`.
//! Writers take turns on an advisory lock, and readers use a repeatable-read snapshot.

mod address;
mod cache;
mod driver;
mod error;
mod parameters;
mod pool;
mod read_ahead;
mod schema;
mod scrub;
mod store;
mod tables;
mod tls;
mod transaction;
mod upgrade;
mod writes;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use address::Address;
pub use error::BadAddress;
pub use store::PostgresStore;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
