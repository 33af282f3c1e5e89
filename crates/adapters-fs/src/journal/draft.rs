//! The records of a transaction, on their way into the journal.
//!
//! Erasing rewrites a segment, so no segment may grow without bound. A large commit is therefore
//! cut into several, which do not count while the file `journal/unfinished-FIRST` exists.

use std::ops::Range;

use tallybook_domain::journal::{Anchor, Record};

use super::line::LineWriter;
use super::{Page, SEGMENT_BYTES, first_of_segment, segment_name};
use crate::Result;
use crate::disk::Access;
use crate::folder::{Folder, JOURNAL};

const UNFINISHED: &str = "unfinished-";

pub struct Draft<'a> {
    folder: &'a Folder,
    /// The `seq` range of each full segment that waits under a temporary name.
    full: Vec<Range<u64>>,
    /// The lines that follow the full segments, starting with record `first`.
    lines: LineWriter<'a>,
    first: u64,
    /// The last record pushed, or the journal's last record if none was pushed.
    pub head: Anchor,
}

impl<'a> Draft<'a> {
    pub fn after(folder: &'a Folder, head: Anchor) -> Self {
        Self { folder, full: Vec::new(), lines: LineWriter::new(folder), first: head.seq + 1, head }
    }

    pub fn push(&mut self, record: &Record) -> Result<()> {
        if self.lines.buffer.size() >= self.folder.threshold(SEGMENT_BYTES) {
            self.close()?;
            self.full.push(self.first..record.seq);
            self.lines.persist(&waiting_name(self.first))?;
            (self.lines, self.first) = (LineWriter::new(self.folder), record.seq);
        }
        self.lines.push_record(record)?;
        self.head = record.anchor();
        Ok(())
    }

    pub fn read_into(&self, page: &mut Page) -> Result<()> {
        for seqs in &self.full {
            if page.wants(seqs)
                && let Some(file) = self.folder.open(&waiting_name(seqs.start), Access::Read)?
            {
                page.read(&file, file.size()?, seqs.clone())?;
            }
        }
        page.read(&self.lines.buffer, self.lines.buffer.size(), self.first..self.head.seq + 1)
    }

    /// Adds the commit line.
    pub(super) fn close(&mut self) -> Result<()> {
        self.lines.push_commit(self.head)
    }

    /// The whole commit, if it is small enough to be added to the last segment.
    pub(super) fn in_memory(&self) -> Option<&[u8]> {
        self.lines.buffer.in_memory().filter(|_| self.full.is_empty())
    }

    /// Durably and atomically adds the commit as new segments. Returns the first `seq` of the last
    /// segment, and the offset at which the commit ends in that segment.
    pub(super) fn publish(&mut self) -> Result<(u64, u64)> {
        let folder = self.folder;
        remove_unfinished(folder)?;
        let guard = self.full.first().map(|seqs| format!("{JOURNAL}/{UNFINISHED}{}", seqs.start));
        if let Some(guard) = &guard {
            folder.create(guard)?;
            folder.sync_dir(JOURNAL)?;
        }
        for seqs in &self.full {
            folder.rename(&waiting_name(seqs.start), &segment_name(seqs.start))?;
        }
        self.full.clear();
        let offset = self.lines.buffer.size();
        self.lines.persist(&segment_name(self.first))?;
        folder.sync_dir(JOURNAL)?;
        if let Some(guard) = &guard {
            folder.remove(guard)?;
            folder.sync_dir(JOURNAL)?;
        }
        Ok((self.first, offset))
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        for seqs in &self.full {
            // A failure is harmless: a leftover file is overwritten by a later draft, or removed by
            // a scrub.
            let _ = self.folder.remove(&waiting_name(seqs.start));
        }
    }
}

/// Returns the first `seq` of an unfinished commit, given the file names in `journal/`.
pub fn first_unfinished(names: &[String]) -> Option<u64> {
    names.iter().filter_map(|name| name.strip_prefix(UNFINISHED)?.parse().ok()).min()
}

/// Removes the segments of a commit whose writer died. The caller holds the write lock.
pub fn remove_unfinished(folder: &Folder) -> Result<()> {
    let Some(start) = first_unfinished(&folder.list(JOURNAL)?) else { return Ok(()) };
    folder.sweep(JOURNAL, |name| first_of_segment(name).is_some_and(|first| first >= start))?;
    folder.sweep(JOURNAL, |name| name.starts_with(UNFINISHED)).map(drop)
}

pub(super) fn waiting_name(first: u64) -> String {
    format!("{JOURNAL}/next-{first}.tmp")
}
