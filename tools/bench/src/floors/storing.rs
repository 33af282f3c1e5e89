//! Storing as many bytes as a create does, with no rule, hash, lock or look-up.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::time::Instant;

use clap::{Args, ValueEnum};
use rusqlite::Connection;

use crate::Result;

/// What a plain create adds: a record with its parts, a task's row, and on files the task's file.
const RECORD: [u8; 1250] = [b'x'; _];
const ROW_BYTES: usize = 230;
const FILE_BYTES: usize = 440;
/// This much of the journal is written and synced beforehand, so that no timed sync has a new
/// length to record.
const JOURNAL_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Floor {
    Sync,
    Files,
    Sqlite,
}

impl Floor {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sync => "a write and its sync",
            Self::Files => "a write, its sync and a new file",
            Self::Sqlite => "SQLite committing a record and four rows",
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
            Floor::Sqlite => sqlite()?,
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
    Ok(Box::new(move |number| {
        if journal.stream_position()? + RECORD.len() as u64 > JOURNAL_BYTES {
            journal.rewind()?;
        }
        journal.write_all(&RECORD)?;
        journal.sync_data()?;
        if with_task_file {
            fs::write(format!("task-{number}.md"), &RECORD[..FILE_BYTES])?;
        }
        Ok(())
    }))
}

fn sqlite() -> Result<Store> {
    let database = Connection::open("floor.db")?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 4096;
         CREATE TABLE journal (seq INTEGER PRIMARY KEY, record BLOB);
         CREATE TABLE state (key TEXT PRIMARY KEY, value BLOB) WITHOUT ROWID",
    )?;
    Ok(Box::new(move |number| {
        database.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        database.prepare_cached("INSERT INTO journal VALUES (?, ?)")?.execute((number, RECORD))?;
        for (kind, bytes) in [("key", 4), ("queue", 0), ("stage", 0), ("task", ROW_BYTES)] {
            let row = (format!("{kind}/{number:012}"), &RECORD[..bytes]);
            database.prepare_cached("INSERT INTO state VALUES (?, ?)")?.execute(row)?;
        }
        database.prepare_cached("COMMIT")?.execute([])?;
        Ok(())
    }))
}
