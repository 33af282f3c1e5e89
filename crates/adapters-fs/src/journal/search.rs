//! Finding a record among the lines of a segment.

use std::ops::Range;

use super::line::Line;
use crate::Result;
use crate::folder::Source;
use crate::stream::Lines;

/// The search gives way to plain reading within this distance.
const NEAR_BYTES: u64 = 4 << 10;
const NEAR_RECORDS: u64 = 16;
/// Records of very unequal size mislead a guess, so after this many the search halves instead.
const GUESSES_MAX: usize = 6;

pub struct Extent<'a> {
    pub source: &'a dyn Source,
    pub size: u64,
    /// What it should hold. This only guides the guesses.
    pub seqs: Range<u64>,
    /// No sound line has a higher `seq`.
    pub last: u64,
}

impl Extent<'_> {
    pub fn parse<'l>(&self, bytes: &'l [u8]) -> Option<Line<'l>> {
        Line::parse(bytes).filter(|line| line.seq <= self.last)
    }

    /// The start of a line shortly before the first of record `from`.
    pub fn search(&self, from: u64) -> Result<u64> {
        let (mut bytes, mut seqs) = (0..self.size, self.seqs.clone());
        for guesses in 0.. {
            let (length, before) = (bytes.end - bytes.start, from.saturating_sub(seqs.start));
            let share = before as f64 / seqs.end.saturating_sub(seqs.start).max(1) as f64;
            let distance = (length as f64 * share.min(1.0)) as u64;
            if length <= NEAR_BYTES || (distance <= NEAR_BYTES && before <= NEAR_RECORDS) {
                break;
            }
            let may_guess = guesses < GUESSES_MAX && distance > NEAR_BYTES;
            let step = if may_guess { distance - NEAR_BYTES * 3 / 4 } else { length / 2 };
            let start = bytes.start + step;
            match self.probe(start..bytes.end)? {
                Some((offset, seq)) if seq < from => (bytes.start, seqs.start) = (offset, seq),
                Some((_, seq)) => (bytes.end, seqs.end) = (start, seq),
                None => bytes.end = start,
            }
        }
        Ok(bytes.start)
    }

    /// The offset and `seq` of the first whole line in `bytes` that follows on from its neighbour,
    /// so that one edited number cannot send the search astray.
    fn probe(&self, bytes: Range<u64>) -> Result<Option<(u64, u64)>> {
        let mut lines = Lines::new(self.source, bytes);
        lines.next()?;
        let mut previous = None;
        while let Some((offset, bytes)) = lines.next()? {
            let Some(Line { seq, .. }) = self.parse(bytes) else { continue };
            if previous.is_some_and(|previous| seq == previous || seq == previous + 1) {
                return Ok(Some((offset, seq)));
            }
            previous = Some(seq);
        }
        Ok(None)
    }
}
