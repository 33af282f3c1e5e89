//! Removes erased parts from the segments that hold them. The caller holds the write lock.

use std::collections::{BTreeMap, BTreeSet};

use tallybook_domain::journal::{Anchor, Part};

use super::line::{Kind, Line, LineWriter};
use super::split::is_splitting;
use super::{Journal, segment_name, segment_of, segments};
use crate::Result;
use crate::disk::Access;
use crate::folder::{File, JOURNAL};
use crate::stream::Lines;

/// The parts to remove. A replay stages every erasure that was ever made, so each takes one bit.
#[derive(Default)]
pub struct Erasures(BTreeMap<(u64, u8), u64>);

impl Erasures {
    pub fn insert(&mut self, seq: u64, part: Part) {
        *self.0.entry((seq / 64, part as u8)).or_default() |= 1 << (seq % 64);
    }

    pub fn contains(&self, seq: u64, part: Part) -> bool {
        self.0.get(&(seq / 64, part as u8)).is_some_and(|bits| bits >> (seq % 64) & 1 == 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn seqs(&self) -> impl Iterator<Item = u64> {
        self.0.iter().flat_map(|(&(word, _), &bits)| {
            (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| word * 64 + bit)
        })
    }

    fn removes(&self, line: &Line) -> bool {
        matches!(line.kind, Kind::Part(part, _) if self.contains(line.seq, part))
    }

    fn any_in(&self, segment: &File) -> Result<bool> {
        let mut lines = Lines::new(segment, 0..u64::MAX);
        while let Some((_, bytes)) = lines.next()? {
            if Line::parse(bytes).is_some_and(|line| self.removes(&line)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Journal<'_> {
    /// Replaces each segment that still holds one of `parts` with a copy that lacks them.
    pub fn erase(&mut self, parts: &Erasures) -> Result<()> {
        if is_splitting(self.folder)? {
            self.split_large_segments()?;
        }
        let segments = segments(self.folder)?;
        let affected: BTreeSet<u64> = parts
            .seqs()
            .filter_map(|seq| segments.get(segment_of(&segments, seq)).copied())
            .collect();
        for name in affected.into_iter().map(segment_name) {
            if let Some(file) = self.folder.open(&name, Access::Read)?
                && parts.any_in(&file)?
            {
                self.rewrite(&file, &name, parts)?;
            }
        }
        self.folder.sync_dir(JOURNAL)?;
        *self = Self::open(self.folder, Access::Write, self.end, self.end.head)?;
        Ok(())
    }

    fn rewrite(&self, file: &File, name: &str, parts: &Erasures) -> Result<()> {
        let mut copy = LineWriter::new(self.folder);
        let mut lines = Lines::new(file, 0..u64::MAX);
        while let Some((_, bytes)) = lines.next()? {
            match Line::parse(bytes) {
                Some(line) if parts.removes(&line) => {}
                Some(Line { seq, kind: Kind::Commit(commit) }) => {
                    copy.push_commit(Anchor { seq, hash: commit.hash })?;
                }
                None if bytes.iter().all(|&byte| byte == b' ') => {}
                _ => copy.push_line(bytes)?,
            }
        }
        copy.persist(name)
    }
}
