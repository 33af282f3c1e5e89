//! The ledger's files, and connections to them.
//!
//! Only SQLite may open the database or its `-shm` file: closing any descriptor of either drops
//! every POSIX lock that this process holds on it. The log carries no locks.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use tallybook_files::{inherit_owner_of_open, require_trusted_locks, sync_folder};
use tallybook_ports::StoreError;

use crate::error::{ErrorContext, damaged};
use crate::{log, schema};

/// The cache is small, so that a scan reuses its memory. Another connection's commit empties it
/// anyway.
const CACHE_PAGES: i32 = 96;
const LARGE_CACHE_PAGES: i32 = 4096;

#[derive(Debug)]
pub(crate) struct Folder {
    dir: PathBuf,
    database: PathBuf,
    log: PathBuf,
    pub mark: PathBuf,
}

impl Folder {
    pub fn at(dir: &Path) -> Result<Self, StoreError> {
        // An absolute path outlives a change of directory, and SQLite never takes it for a URI.
        let dir = std::path::absolute(dir).context("find the ledger's folder")?;
        require_trusted_locks(&dir).context("use the ledger's folder")?;
        let [database, log, mark] =
            ["ledger.db", "ledger.db-wal", "ledger.mark"].map(|name| dir.join(name));
        Ok(Self { dir, database, log, mark })
    }

    /// Builds an empty database under another name and moves it into place, unless a database
    /// exists. `ledger.db` is therefore never half made, and an empty file is always damage.
    pub fn create_database(&self) -> Result<(), StoreError> {
        let action = &format!("create {}", self.database.display());
        // The log is looked for first: a racing creator makes it only after the database.
        let has_log = self.log.try_exists().context(action)?;
        if !self.database.try_exists().context(action)? {
            if has_log {
                let log = self.log.display();
                return Err(damaged(format!("{log} is left from a database that is missing")));
            }
            let draft = tempfile::Builder::new().prefix("ledger.new-").tempfile_in(&self.dir);
            let draft = draft.context(action)?;
            // SQLite itself gives the log and its index to the owner of the database.
            inherit_owner_of_open(draft.as_file(), draft.path()).context(action)?;
            let draft = draft.into_temp_path();
            write_empty_database(&draft).context(action)?;
            File::options()
                .write(true)
                .open(&draft)
                .and_then(|it| it.sync_all())
                .context(action)?;
            match draft.persist_noclobber(&self.database).map_err(io::Error::from) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                moved => moved.context(action)?,
            }
        }
        sync_folder(&self.dir).context(action)
    }

    /// Blocks for up to `wait` if the database is locked. The connection itself never waits.
    pub fn connect(&self, wait: Duration) -> Result<Connection, StoreError> {
        let action = &format!("open {}", self.database.display());
        // SQLite would take an empty file for a new database, and delete the log beside it.
        if self.database.metadata().context(action)?.len() == 0 {
            return Err(damaged(format!("{} is empty", self.database.display())));
        }
        let connection = open(&self.database).context(action)?;
        connection
            .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)
            .context(action)?;
        connection.busy_timeout(wait).context(action)?;
        schema::check_version(&connection)?;
        connection
            .execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
            .context(action)?;
        // Erasure depends on `secure_delete`. The bundled SQLite also clears the gap that is left
        // in a page when it rebalances a tree; `tests/files/erasure.rs` checks that no copy
        // survives.
        connection.pragma_update(None, "secure_delete", true).context(action)?;
        log::configure(&connection).context(action)?;
        reset_cache(&connection).context(action)?;
        connection.busy_timeout(Duration::ZERO).context(action)?;
        Ok(connection)
    }

    pub fn sync_log(&self) -> Result<(), StoreError> {
        let log = File::options().read(true).write(cfg!(windows)).open(&self.log);
        match log.and_then(|log| log.sync_data()) {
            // In neither case can anything be waiting to reach the disk.
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ReadOnlyFilesystem) =>
            {
                Ok(())
            }
            synced => synced.context("sync the ledger's log"),
        }
    }
}

/// Refuses a connection whose file was moved or deleted, because nobody could read its commits.
#[cfg(unix)]
pub(crate) fn check_in_place(connection: &Connection) -> Result<(), StoreError> {
    let mut moved = 0;
    let asked = connection.file_control(Some(c"main"), rusqlite::FileControl::HasMoved(&mut moved));
    asked.context("write to the ledger")?;
    if moved != 0 {
        let cause = "its database was moved or deleted while this program had it open";
        return Err(StoreError::unavailable("write to the ledger", cause));
    }
    Ok(())
}

/// Windows lets nobody move or delete a database that is open.
#[cfg(not(unix))]
pub(crate) fn check_in_place(_: &Connection) -> Result<(), StoreError> {
    Ok(())
}

/// A database that SQLite keeps in a nameless temporary file once it outgrows its cache.
pub(crate) fn connect_to_scratch() -> rusqlite::Result<Connection> {
    let connection = open(Path::new(""))?;
    schema::install(&connection)?;
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    enlarge_cache(&connection).map(|()| connection)
}

/// Enlarges the cache of a connection that changes many pages in one transaction.
pub(crate) fn enlarge_cache(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "cache_size", LARGE_CACHE_PAGES)
}

pub(crate) fn reset_cache(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "cache_size", CACHE_PAGES)
}

fn write_empty_database(path: &Path) -> rusqlite::Result<()> {
    let connection = open(path)?;
    connection.execute_batch("PRAGMA synchronous = OFF")?;
    schema::install(&connection)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.close().map_err(|(_, error)| error)
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    // Otherwise a statement with a range is planned again for every new bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}
