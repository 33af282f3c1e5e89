//! Reads records by `seq`. There is no index, so a manual edit cannot make one stale.

use std::ops::{Range, RangeInclusive};

use tallybook_domain::journal::{Part, Parts, Record};
use tallybook_ports::StoreError;

use super::line::{Kind, Line};
use super::search::Extent;
use super::split::is_splitting;
use super::{Journal, Segment, segment_name, segment_of, segments};
use crate::Result;
use crate::disk::Access;
use crate::folder::{Folder, Source, locked};
use crate::stream::Lines;

const PAGE_BYTES: usize = 4 << 20;

impl Segment {
    fn open(folder: &Folder, seqs: Range<u64>) -> Result<Option<Self>> {
        let file = folder.open(&segment_name(seqs.start), Access::Read)?;
        file.map(|file| Ok(Self { size: file.size()?, file, seqs })).transpose()
    }

    /// The segment that held `seq` when the segments were last listed, unless it was the last one.
    fn last_seen_with(folder: &Folder, seq: u64) -> Result<Option<Self>> {
        let seqs = {
            let seen = locked(&folder.segments_seen);
            let &[first, next, ..] = &seen[segment_of(&seen, seq)..] else { return Ok(None) };
            first..next
        };
        folder.require_in_place()?;
        Self::open(folder, seqs)
    }
}

/// Gathers records from one source after another.
pub struct Page<'a> {
    from: u64,
    through: u64,
    limit: usize,
    parts: &'a [Part],
    /// The highest `seq` that an undamaged line can have.
    last: u64,
    records: Vec<Record>,
    bytes: usize,
    done: bool,
    /// Whether a split is under way, so that a segment may end in copies of the next segment's
    /// records.
    segments_overlap: bool,
}

impl<'a> Page<'a> {
    pub fn new(seqs: RangeInclusive<u64>, limit: usize, parts: &'a [Part], last: u64) -> Self {
        let (from, through) = ((*seqs.start()).max(1), *seqs.end());
        let done = limit == 0 || from > through;
        Self {
            from,
            through,
            limit,
            parts,
            last,
            records: Vec::new(),
            bytes: 0,
            done,
            segments_overlap: false,
        }
    }

    pub fn read_journal(&mut self, journal: &Journal) -> Result<()> {
        let Journal { folder, end, file: Some(last_file), .. } = journal else { return Ok(()) };
        if self.done || self.from > end.head.seq {
            return Ok(());
        }
        if self.from < end.segment {
            if self.limit == 1 && self.read_where_last_seen(journal)? {
                return Ok(());
            }
            // Earlier segments are opened by path, and another ledger may have taken that path by
            // now.
            folder.require_in_place()?;
            let segments = segments(folder)?;
            locked(&folder.segments_seen).clone_from(&segments);
            self.segments_overlap = is_splitting(folder)?;
            for pair in segments[segment_of(&segments, self.from)..].windows(2) {
                if self.done || pair[0] >= end.segment {
                    break;
                }
                if let Some(segment) = Segment::open(folder, pair[0]..pair[1])? {
                    self.read(&segment.file, segment.size, segment.seqs)?;
                }
            }
        }
        self.read(last_file, end.offset, end.segment..end.head.seq + 1)
    }

    /// Listing the segments costs more than finding a record, so an earlier list is tried first.
    fn read_where_last_seen(&mut self, journal: &Journal) -> Result<bool> {
        let held = journal.held.as_ref().and_then(|held| locked(held).take());
        let segment = match held.filter(|held| held.seqs.contains(&self.from)) {
            Some(held) => Some(held),
            None => Segment::last_seen_with(journal.folder, self.from)?,
        };
        let Some(segment) = segment else { return Ok(false) };
        self.read(&segment.file, segment.size, segment.seqs.clone())?;
        if let Some(held) = &journal.held {
            *locked(held) = Some(segment);
        }
        let found = self.records.first().is_some_and(|record| record.seq == self.from);
        if !found {
            *self = Self::new(self.from..=self.through, self.limit, self.parts, self.last);
        }
        Ok(found)
    }

    pub fn wants(&self, seqs: &Range<u64>) -> bool {
        !self.done && self.from < seqs.end
    }

    /// `seqs` are those that the first `size` bytes of `source` should hold.
    pub fn read(&mut self, source: &dyn Source, size: u64, seqs: Range<u64>) -> Result<()> {
        if self.done {
            return Ok(());
        }
        let extent = Extent { source, size, seqs, last: self.last };
        let start = if self.records.is_empty() { extent.search(self.from)? } else { 0 };
        let mut lines = Lines::new(source, start..size);
        let (mut previous, mut after_junk) = (0, false);
        while !self.done
            && let Some((offset, bytes)) = lines.next()?
        {
            let Some(line) = extent.parse(bytes) else {
                after_junk |= !bytes.trim_ascii().is_empty();
                continue;
            };
            if std::mem::take(&mut after_junk) {
                // An unreadable line is reported as damage to the record that it lies in.
                let opens_record = matches!(line.kind, Kind::Entry { .. });
                self.unreadable(line.seq.saturating_sub(opens_record.into()).max(1))?;
                // The next page reports the unreadable line, unless the search for that page would
                // skip the line.
                if let Some(next) = self.records.last().map(|record| record.seq + 1)
                    && self.done
                    && extent.search(next)? >= offset
                {
                    return Err(damaged(next, "unreadable"));
                }
            }
            if self.segments_overlap && line.seq == extent.seqs.end {
                break;
            }
            previous = line.seq;
            if !self.done {
                self.add(line);
            }
        }
        if after_junk { self.unreadable(previous) } else { Ok(()) }
    }

    pub fn finish(self) -> Result<Vec<Record>> {
        if self.records.is_empty() && self.limit > 0 && self.from <= self.through {
            return Err(damaged(self.from, "missing"));
        }
        Ok(self.records)
    }

    fn add(&mut self, Line { seq, kind }: Line) {
        let full = self.records.len() >= self.limit || self.bytes >= PAGE_BYTES;
        match kind {
            Kind::Entry { .. } if self.records.is_empty() && seq < self.from => {}
            Kind::Entry { .. } if full || seq > self.through => self.done = true,
            Kind::Entry { hash, entry } => {
                self.bytes += size_of::<Record>() + entry.len();
                self.records.push(Record {
                    seq,
                    hash,
                    entry: entry.into(),
                    parts: Parts::default(),
                });
            }
            Kind::Part(part, json) if self.parts.contains(&part) => {
                if let Some(record) = self.records.last_mut().filter(|record| record.seq == seq) {
                    self.bytes += json.len();
                    record.parts[part] = Some(json.into());
                }
            }
            Kind::Part(..) | Kind::Commit(_) => {}
        }
    }

    fn unreadable(&mut self, seq: u64) -> Result<()> {
        if seq < self.from {
            return Ok(());
        }
        // The `seq` numbers go backwards here, and the search for the next page could skip over
        // that.
        if self.records.last().is_some_and(|record| record.seq > seq) {
            return Err(damaged(seq, "unreadable"));
        }
        self.records.pop_if(|record| record.seq == seq);
        self.done = true;
        if self.records.is_empty() { Err(damaged(seq, "unreadable")) } else { Ok(()) }
    }
}

fn damaged(seq: u64, how: &str) -> StoreError {
    StoreError::Damaged { seq: Some(seq), detail: format!("a line of entry {seq} is {how}") }
}
