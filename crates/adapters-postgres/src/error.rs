//! Translates PostgreSQL's errors into [`StoreError`].

use std::error::Error as _;
use std::fmt;
use std::time::Duration;

use tallybook_ports::StoreError;
use tokio_postgres::Error;
use tokio_postgres::error::SqlState;

pub(crate) type Result<T> = std::result::Result<T, StoreError>;

pub(crate) trait ErrorContext<T> {
    /// `action` completes "could not ...".
    fn context(self, action: &str) -> Result<T>;
}

impl<T> ErrorContext<T> for std::result::Result<T, Error> {
    fn context(self, action: &str) -> Result<T> {
        self.map_err(|error| translate(error, action))
    }
}

pub(crate) fn damaged(seq: Option<u64>, detail: impl Into<String>) -> StoreError {
    StoreError::Damaged { seq, detail: detail.into() }
}

/// Fills in how long a lock was waited for.
pub(crate) fn after(waited: Duration, error: StoreError) -> StoreError {
    if matches!(error, StoreError::Busy { .. }) { StoreError::Busy { waited } } else { error }
}

/// Keeps the driver's error as the source, unless the server sent a detail or a context with it.
/// Those may quote a row, so only the server's primary message is kept then.
fn translate(error: Error, action: &str) -> StoreError {
    let Some(refusal) = error.as_db_error() else {
        let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
        let message = format!("{error}{cause}");
        return StoreError::unavailable(action, Cause { message, source: error });
    };
    match *refusal.code() {
        SqlState::LOCK_NOT_AVAILABLE => StoreError::Busy { waited: Duration::ZERO },
        SqlState::DATA_CORRUPTED
        | SqlState::INDEX_CORRUPTED
        | SqlState::UNDEFINED_TABLE
        | SqlState::UNDEFINED_COLUMN => {
            damaged(None, format!("could not {action}: {}", refusal.message()))
        }
        _ if refusal.detail().or(refusal.where_()).is_some() => {
            StoreError::unavailable(action, refusal.message())
        }
        _ => {
            let message = refusal.message().to_owned();
            StoreError::unavailable(action, Cause { message, source: error })
        }
    }
}

pub(crate) async fn within<T>(limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
    let silent = |_| StoreError::unavailable("reach PostgreSQL", format!("no answer in {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(silent)?
}

/// What is wrong with a URL. It quotes no value, since any might be a password.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BadAddress(pub(crate) String);

impl fmt::Display for BadAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the PostgreSQL URL cannot be used: {}", self.0)
    }
}

impl std::error::Error for BadAddress {}

/// The driver's error as the source of a message that is worded for the user.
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
