//! Storing as many bytes as a create does, with no rule, hash, lock or look-up.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::time::Instant;

use clap::{Args, ValueEnum};
use rusqlite::Connection;

use crate::Result;

/// What a plain create adds on files: the journal's lines, the task's file and the log's rows.
const LINES: [u8; 1340] = [b'x'; _];
const FILE_BYTES: usize = 430;
const LOG_BYTES: usize = 860;
/// What it adds on SQLite: a record with its parts, and a task's row beside four that index it.
const RECORD_BYTES: usize = 1110;
const ROW_BYTES: usize = 515;
/// How many creates share a commit at best, when as many clients each wait for their answer.
const BATCH: u32 = 32;
/// This much of the journal is written and synced beforehand, so that no timed sync has a new
/// length to record.
const JOURNAL_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Floor {
    Sync,
    Files,
    Sqlite,
    SqliteBatches,
}

impl Floor {
    /// How many clients it takes to ask for the creates of one commit.
    pub fn clients(self) -> usize {
        if self == Self::SqliteBatches { BATCH as usize } else { 1 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sync => "a write and its sync",
            Self::Files => "a write, its sync, a new file and the rows",
            Self::Sqlite => "SQLite committing a record and five rows",
            Self::SqliteBatches => "SQLite committing 32 of those at once",
        }
    }
}

/// For each line with a count, stores so many in the current folder, and prints the
/// seconds that took.
#[derive(Args)]
pub struct Worker {
    floor: Floor,
}

type Store = Box<dyn FnMut(u32) -> Result<()>>;

impl Worker {
    pub fn run(self) -> Result<()> {
        let mut store = match self.floor {
            Floor::Sqlite => sqlite(1)?,
            Floor::SqliteBatches => sqlite(BATCH)?,
            floor => files(floor == Floor::Files)?,
        };
        let mut numbers = 1..;
        for line in io::stdin().lines() {
            let (count, started) = (line?.parse()?, Instant::now());
            numbers.by_ref().take(count).try_for_each(&mut store)?;
            println!("{}", started.elapsed().as_secs_f64());
        }
        Ok(())
    }
}

fn files(with_task_file: bool) -> Result<Store> {
    let mut journal = File::create("journal")?;
    io::copy(&mut io::Read::take(io::repeat(b' '), JOURNAL_BYTES), &mut journal)?;
    journal.sync_all()?;
    let mut log = File::create("log")?;
    Ok(Box::new(move |number| {
        if journal.stream_position()? + LINES.len() as u64 > JOURNAL_BYTES {
            journal.rewind()?;
        }
        journal.write_all(&LINES)?;
        journal.sync_data()?;
        if with_task_file {
            fs::write(format!("task-{number}.md"), &LINES[..FILE_BYTES])?;
            log.write_all(&LINES[..LOG_BYTES])?;
        }
        Ok(())
    }))
}

fn sqlite(per_commit: u32) -> Result<Store> {
    let database = Connection::open("floor.db")?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4096;
         CREATE TABLE journal (seq INTEGER PRIMARY KEY, record BLOB);
         CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID",
    )?;
    Ok(Box::new(move |number| {
        if database.is_autocommit() {
            database.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        }
        let record = (number, &LINES[..RECORD_BYTES]);
        database.prepare_cached("INSERT INTO journal VALUES (?, ?)")?.execute(record)?;
        // A title's row lies wherever its digest falls, and the others at the ends of their lists.
        let title = format!("title/{:06x}", number.wrapping_mul(0x9e37_79b1) >> 8);
        let rows = [("key", 4), ("queue//P2", 0), ("stage/inbox", 0), ("task", ROW_BYTES)];
        for (list, bytes) in rows.into_iter().chain([(&*title, 0)]) {
            let row = (format!("{list}/{number:012}"), &LINES[..bytes]);
            database.prepare_cached("INSERT INTO state VALUES (?, ?)")?.execute(row)?;
        }
        if number.is_multiple_of(per_commit) {
            database.prepare_cached("COMMIT")?.execute([])?;
        }
        Ok(())
    }))
}
