//! The tables, and their version.

use rusqlite::Connection;
use tallybook_ports::StoreError;

use crate::error::{ErrorContext, damaged};

/// Each step leads from one version to the next, beginning at version 1.
const STEPS: [fn(&Connection) -> rusqlite::Result<()>; 1] = [to_version_2];
pub(crate) const VERSION: usize = STEPS.len() + 1;
/// Smaller pages commit no faster and waste room around records; larger ones commit more slowly.
const PAGE_BYTES: u32 = 4096;

/// SQLite reads a row only as far as the last column asked for, so the large ones come last.
const JOURNAL: &str = "CREATE TABLE journal (
    seq INTEGER PRIMARY KEY,
    hash BLOB NOT NULL,
    entry TEXT NOT NULL,
    request TEXT,
    text TEXT,
    raw TEXT
)";

const STATE: &str = "CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID";

pub(crate) fn install(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(&format!(
        "PRAGMA page_size = {PAGE_BYTES};
         BEGIN; {JOURNAL}; {STATE}; {VACUUM_DUE}; PRAGMA user_version = {VERSION}; COMMIT"
    ))
}

/// This table has one row while a vacuum is due. The token distinguishes that request from later
/// ones.
const VACUUM_DUE: &str = "CREATE TABLE vacuum_due (token INTEGER NOT NULL)";

/// Returns the version of the database, or an error if this program cannot read that version.
pub(crate) fn check_version(connection: &Connection) -> Result<usize, StoreError> {
    let version = connection
        .prepare_cached("PRAGMA user_version")
        .and_then(|mut pragma| pragma.query_row([], |row| row.get::<_, i32>(0)));
    match usize::try_from(version.context("open the ledger")?) {
        Ok(0) | Err(_) => Err(damaged("the database is not a Tallybook ledger")),
        Ok(known @ ..=VERSION) => Ok(known),
        Ok(newer) => Err(StoreError::unavailable(
            "open the ledger",
            format!(
                "its format is version {newer} and this program knows {VERSION}; upgrade Tallybook"
            ),
        )),
    }
}

/// Takes the steps from version `from` to the current one, inside the caller's transaction.
/// Every program checks the version in each transaction, so older ones stop once that commits.
pub(crate) fn upgrade(connection: &Connection, from: usize) -> rusqlite::Result<()> {
    STEPS[from - 1..].iter().try_for_each(|step| step(connection))?;
    connection.execute_batch(&format!("PRAGMA user_version = {VERSION}"))
}

/// Version 1 left deleted content in place. From version 2 on it is overwritten at once.
fn to_version_2(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(VACUUM_DUE)?;
    request_vacuum(connection)
}

/// Empties the table of rows, whatever state it is in.
pub(crate) fn clear_rows(connection: &Connection) -> rusqlite::Result<()> {
    if connection.table_exists(None, c"state")? {
        let verdict: String =
            connection.query_row("PRAGMA quick_check(state)", [], |row| row.get(0))?;
        if verdict == "ok" {
            return connection.execute_batch("DELETE FROM state");
        }
        // Deleting or dropping would follow the broken tree's pointers and free whatever they
        // reach. The table is removed from the schema instead, and a vacuum reclaims its pages.
        connection.execute_batch(
            "PRAGMA writable_schema = ON;
             DELETE FROM sqlite_schema WHERE name = 'state';
             PRAGMA writable_schema = RESET",
        )?;
    }
    request_vacuum(connection)?;
    connection.execute_batch(STATE)
}

fn request_vacuum(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("DELETE FROM vacuum_due; INSERT INTO vacuum_due VALUES (random())")
}
