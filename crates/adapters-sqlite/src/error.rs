//! Translates SQLite's errors into [`StoreError`].

use std::fmt;
use std::time::Duration;

use rusqlite::{Error, ErrorCode};
use tallybook_ports::StoreError;

pub(crate) trait ErrorContext<T> {
    /// `action` completes "could not ...".
    fn context(self, action: &str) -> Result<T, StoreError>;
}

impl<T> ErrorContext<T> for rusqlite::Result<T> {
    fn context(self, action: &str) -> Result<T, StoreError> {
        self.map_err(|error| translate(error, action))
    }
}

impl<T> ErrorContext<T> for std::io::Result<T> {
    fn context(self, action: &str) -> Result<T, StoreError> {
        self.map_err(|error| StoreError::unavailable(action, error))
    }
}

pub(crate) fn damaged(detail: impl Into<String>) -> StoreError {
    StoreError::Damaged { seq: None, detail: detail.into() }
}

/// Locates damage at entry `seq`; other errors pass unchanged.
pub(crate) fn at(seq: u64, error: StoreError) -> StoreError {
    match error {
        StoreError::Damaged { seq: None, detail } => {
            StoreError::Damaged { seq: Some(seq), detail: format!("at entry {seq}, {detail}") }
        }
        other => other,
    }
}

/// The error for a lock that is taken. The code that waits for the lock fills in `waited`.
pub(crate) const BUSY: StoreError = StoreError::Busy { waited: Duration::ZERO };

fn translate(error: Error, action: &str) -> StoreError {
    let unreadable = |cause: &dyn fmt::Display| damaged(format!("could not {action}: {cause}"));
    let (failure, message) = match &error {
        Error::SqliteFailure(failure, _) => (failure, error.to_string()),
        Error::SqlInputError { error, msg, .. } => (error, msg.clone()),
        Error::Utf8Error(..) => return unreadable(&"stored text is not UTF-8"),
        Error::FromSqlConversionFailure(..)
        | Error::IntegralValueOutOfRange(..)
        | Error::InvalidColumnType(..) => return unreadable(&"a stored value is malformed"),
        _ => return StoreError::unavailable(action, error),
    };
    let message = match failure.code {
        ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed => return BUSY,
        // The SQL is fixed, so a plain SQL error means that a table or column has gone.
        ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown => {
            return unreadable(&message);
        }
        ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied => {
            format!("{message}; check that you may read and write the ledger's folder and files")
        }
        ErrorCode::SystemIoFailure => format!("{message} (SQLite code {})", failure.extended_code),
        _ => message,
    };
    StoreError::unavailable(action, Cause { message, source: error })
}

/// SQLite's error as the source of a message that is worded for the user.
#[derive(Debug)]
struct Cause {
    message: String,
    source: Error,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Cause {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.source)
    }
}

#[test]
fn a_failure_keeps_the_error_of_sqlite_as_its_source() {
    let full = Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_FULL), None);
    let StoreError::Unavailable { cause, .. } = translate(full, "write") else { panic!() };
    let source = cause.source().and_then(|source| source.downcast_ref::<Error>());
    assert_eq!(source.and_then(Error::sqlite_error_code), Some(ErrorCode::DiskFull));
}
