//! `derived/log`: a checkpoint, and what each commit has changed since.

use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tallybook_domain::journal::Anchor;
use tallybook_domain::state::Changes;

use super::checkpoint::Checkpoint;
use crate::folder::{File, Folder, Source, locked};
use crate::journal::Position;
use crate::stream::SpillBuffer;
use crate::views::ViewProgress;
use crate::{Result, checksum, json};

pub const LOG: &str = "derived/log";

/// How far the store had come when a record was written.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Status {
    /// The end of the journal. Everything before it is synced and reflected in the rows.
    pub journal: Position,
    /// An earlier head that the journal no longer reaches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lost: Option<Anchor>,
    pub views: ViewProgress,
    /// The identity of the folder in which this status was written. Layout 1 stores none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<String>,
}

impl Status {
    pub fn mark(&self) -> Anchor {
        self.lost.unwrap_or(self.journal.head)
    }

    pub fn is_copied(&self, folder: &Folder) -> bool {
        self.home.is_some() && self.home.as_deref() != folder.identity()
    }

    /// A copy of the ledger may lack the latest views, just as a ledger may after a power cut.
    pub fn trusted_views(&self, folder: &Folder) -> u64 {
        if self.is_copied(folder) { self.views.synced() } else { self.views.trusted(folder) }
    }
}

/// The valid prefix of the log. It is empty if the log is missing or its first record is bad.
#[derive(Clone, Default)]
pub struct Log {
    pub checkpoint: Checkpoint,
    pub changes: Changes,
    pub status: Status,
    pub size: u64,
    /// The checksum of the last record. Each checksum covers the previous one, so this one
    /// identifies the whole prefix.
    pub sum: String,
}

impl Log {
    /// Adds a record, unsynced, over anything that follows the valid prefix.
    pub fn append(&self, file: &File, changes: &Changes, status: &Status) -> Result<()> {
        let mut text = String::new();
        for (key, value) in changes {
            match value {
                Some(value) => text.extend(["+", key, "\t", value, "\n"]),
                None => text.extend(["-", key, "\n"]),
            }
        }
        if file.size()? > self.size {
            file.truncate(self.size)?;
        }
        file.write(close(text, status, &self.sum).as_bytes(), self.size)
    }

    /// Replaces the log with one that starts at `checkpoint`.
    pub fn restart(folder: &Folder, checkpoint: &Checkpoint, status: &Status) -> Result<()> {
        let mut buffer = SpillBuffer::new(folder, "derived/log.tmp");
        buffer.push(close(format!("*{}\n", json(checkpoint)), status, "").as_bytes())?;
        buffer.persist(LOG)
    }

    /// Takes in the valid records at the start of `bytes`, which follow those read so far.
    fn extend(&mut self, bytes: &[u8]) {
        let (mut start, mut line_start, mut status) = (0, 0, None);
        for line_end in memchr::memchr_iter(b'\n', bytes) {
            if bytes[std::mem::replace(&mut line_start, line_end + 1)] != b'=' {
                continue;
            }
            let Some(json) = self.take_record(&bytes[start..line_end]) else { break };
            status = Some(json);
            start = line_start;
        }
        self.size += start as u64;
        match status.map(serde_json::from_str) {
            Some(Ok(status)) => self.status = status,
            Some(Err(_)) => *self = Self::default(),
            None => {}
        }
    }

    /// Applies a record if its checksum is right, and returns the record's status.
    fn take_record<'r>(&mut self, record: &'r [u8]) -> Option<&'r str> {
        let (body, sum) = record.split_at(record.len().checked_sub(checksum::DIGITS)?);
        let expected = checksum::of(&[self.sum.as_bytes(), body]);
        let body = std::str::from_utf8(body).ok().filter(|_| expected.as_bytes() == sum)?;
        for line in body.split('\n') {
            match line.split_at_checked(1)? {
                ("*", json) => self.checkpoint = serde_json::from_str(json).ok()?,
                ("+", row) => {
                    let (key, value) = row.split_once('\t')?;
                    self.changes.insert(key.into(), Some(value.into()));
                }
                ("-", key) => drop(self.changes.insert(key.into(), None)),
                (_, status) => {
                    self.sum = expected;
                    return Some(status);
                }
            }
        }
        None
    }
}

fn close(mut text: String, status: &Status, previous_sum: &str) -> String {
    text.extend(["=", &json(status), "\t"]);
    let sum = checksum::of(&[previous_sum.as_bytes(), text.as_bytes()]);
    text + &sum + "\n"
}

/// The log as last read, so that a long-running process parses each record once.
#[derive(Default)]
pub struct LogCache(Mutex<Arc<Log>>);

impl LogCache {
    pub fn read(&self, file: Option<&File>) -> Result<Arc<Log>> {
        let Some(file) = file else { return Ok(Arc::default()) };
        let mut log = locked(&self.0);
        let ending = format!("{}\n", log.sum);
        let length = ending.len() as u64;
        if log.size > 0 && file.read(log.size - length, length)? != ending.as_bytes() {
            *log = Arc::default();
        }
        let news = file.read(log.size, file.size()?.saturating_sub(log.size))?;
        if !news.is_empty() {
            Arc::make_mut(&mut log).extend(&news);
        }
        Ok(log.clone())
    }
}
