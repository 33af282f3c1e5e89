//! Keeps the write-ahead log short.
//!
//! A process that finds the database unused reads the whole log before anything else, so a log
//! that is left behind must be short. Within a running process its length costs little, and
//! checkpoints, at three syncs each, can be rare.

use rusqlite::Connection;
use rusqlite::wal::CheckpointMode;
use tallybook_ports::StoreError;

use crate::error::{BUSY, ErrorContext};

/// A process that may be about to exit empties the log once the log has this many frames.
const FRAMES_LEFT_BEHIND: i32 = 64;
/// The length at which SQLite checkpoints by itself, and then overwrites the log in place.
const FRAMES_WHILE_RUNNING: i32 = 4096;
/// The file is cut back to this after an unusually large commit.
const FILE_BYTES_KEPT: i32 = 32 << 20;

pub(crate) fn configure(connection: &Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "wal_autocheckpoint", FRAMES_WHILE_RUNNING)?;
    connection.pragma_update(None, "journal_size_limit", FILE_BYTES_KEPT)
}

/// Empties the log if it is long. If that fails, or a reader is in the way, a later writer empties
/// it.
pub(crate) fn shorten(connection: &Connection) {
    let length = connection.wal_checkpoint_v2(Some(c"main"), CheckpointMode::NOOP);
    if length.is_ok_and(|(frames, _)| frames >= FRAMES_LEFT_BEHIND) {
        _ = empty(connection);
    }
}

/// Moves the log into the database and truncates it. Any milder checkpoint is noted only in
/// shared memory, and so is forgotten when the last process exits.
///
/// It is [`StoreError::Busy`] at once if a reader or a writer is in the way. The copying is done
/// without the write lock, which is taken only for the commits that arrive meanwhile.
pub(crate) fn empty(connection: &Connection) -> Result<(), StoreError> {
    let checkpoint =
        |mode| connection.wal_checkpoint_v2(Some(c"main"), mode).context("empty the ledger's log");
    let (frames, copied) = checkpoint(CheckpointMode::PASSIVE)?;
    if copied < frames {
        return Err(BUSY);
    }
    checkpoint(CheckpointMode::TRUNCATE).map(drop)
}
