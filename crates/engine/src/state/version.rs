//! The version of the derived rows, by which a program knows that it must rebuild them.

use tallybook_domain::{Code, Error, Result};

use super::{State, keys};

/// Raise this with any change to a row's key, value or meaning, a task's listed JSON included.
/// Every ledger then rebuilds its rows from its journal when it is next used.
pub const ROWS_VERSION: u32 = 2;

/// The key of the row that holds the version. A distant store can fetch it with its lock.
pub const VERSION_ROW: &str = keys::VERSION;

impl State<'_> {
    /// Whether an older program derived the rows. `entries` is how many entries they reflect.
    ///
    /// Rows of a newer program are `format_unsupported`: rebuilding them would drop what this
    /// program does not know of.
    pub fn is_outdated(self, entries: u64) -> Result<bool> {
        if entries == 0 {
            return Ok(false);
        }
        // Format 1 had no such row.
        let version = self.get(keys::VERSION)?.unwrap_or(1);
        if version > ROWS_VERSION {
            let message = format!(
                "this ledger's state has version {version}; this program knows {ROWS_VERSION}"
            );
            return Err(Error::new(Code::FormatUnsupported, message));
        }
        Ok(version < ROWS_VERSION)
    }
}
