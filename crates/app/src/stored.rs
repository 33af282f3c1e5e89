//! A store's snapshot, as the engine sees it.

use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Row, Scan};
use tallybook_domain::{Code, Error, Result};
use tallybook_engine::state::StateSource;
use tallybook_ports::{Snapshot, StoreError};

pub(crate) struct Stored<S: ?Sized>(pub Box<S>);

impl<S: Snapshot + ?Sized> StateSource for Stored<S> {
    fn row(&self, key: &str) -> Result<Option<String>> {
        self.0.get(key).map_err(store_error)
    }

    fn rows(&self, scan: &Scan) -> Result<Vec<Row>> {
        self.0.scan(scan).map_err(store_error)
    }

    fn records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        self.0.journal(from, limit, parts).map_err(store_error)
    }
}

/// Records are asked for so many at a time; a store may return fewer.
pub const PAGE_RECORDS: usize = 512;

/// Converts a store's error to the domain's, and keeps the original as its source.
pub fn store_error(error: StoreError) -> Error {
    let code = match error {
        StoreError::Busy { .. } => Code::StoreBusy,
        StoreError::Unavailable { .. } => Code::StoreUnavailable,
        StoreError::Damaged { .. } => Code::StoreDamaged,
    };
    Error::new(code, error.to_string()).caused_by(error)
}
