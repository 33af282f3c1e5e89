//! Rewrites the whole database, on the rare occasions when it may hold stale copies.
//!
//! Every connection runs with `secure_delete`, so SQLite overwrites whatever it deletes or moves,
//! and erasing needs no rewrite. That does not cover what version 1 left behind, or the pages of a
//! damaged table that was abandoned. The commit that finds either requests a vacuum. The request
//! is stored, so that a scrub still honours it if the process is killed first.

use std::time::Duration;

use rusqlite::{Connection, OptionalExtension};
use tallybook_ports::StoreError;

use crate::LOCK_WAIT;
use crate::error::ErrorContext;
use crate::{folder, schema};

const VACUUM: &str = "rewrite the ledger's database";

/// If a vacuum is due, this holds the write lock for a time in proportion to the ledger.
pub(crate) fn run_if_due(connection: &Connection) -> Result<(), StoreError> {
    if schema::check_version(connection)? == 1 {
        return run(connection);
    }
    let due = connection.query_row("SELECT token FROM vacuum_due", [], |row| row.get::<_, i64>(0));
    let Some(token) = due.optional().context(VACUUM)? else { return Ok(()) };
    run(connection)?;
    // Other writers queued up during the vacuum. Failing as busy here would repeat the whole
    // vacuum.
    connection.busy_timeout(LOCK_WAIT).context(VACUUM)?;
    let done = connection.execute("DELETE FROM vacuum_due WHERE token = ?", [token]);
    connection.busy_timeout(Duration::ZERO).and(done).map(drop).context(VACUUM)
}

fn run(connection: &Connection) -> Result<(), StoreError> {
    // A rebuild leaves a large cache behind, and the vacuum's copy would get a second of that size.
    folder::reset_cache(connection).context(VACUUM)?;
    connection.execute_batch("VACUUM").context(VACUUM)
}
