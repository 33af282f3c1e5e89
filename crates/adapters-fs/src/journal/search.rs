//! Finding a record among the lines of a segment.

use std::ops::Range;

use super::line::Line;
use crate::Result;
use crate::folder::Source;
use crate::stream::Lines;

/// Within this distance of the record, the search stops and reading goes on line by line.
const NEAR_BYTES: u64 = 4 << 10;
const NEAR_RECORDS: u64 = 16;
/// Records of very unequal size mislead interpolation, so after this many guesses the search
/// bisects.
const GUESSES_MAX: usize = 8;

pub struct Extent<'a> {
    pub source: &'a dyn Source,
    pub size: u64,
    /// The records that the source should hold. This range only guides the guesses.
    pub seqs: Range<u64>,
    /// The highest `seq` that an undamaged line can have.
    pub last: u64,
}

impl Extent<'_> {
    pub fn parse<'l>(&self, bytes: &'l [u8]) -> Option<Line<'l>> {
        Line::parse(bytes).filter(|line| line.seq <= self.last)
    }

    /// Returns the offset of a line shortly before the first line of record `from`.
    pub fn search(&self, from: u64) -> Result<u64> {
        let (mut bytes, mut first) = (0..self.size, self.seqs.start);
        let mut last_two = [(0, first), (self.size, self.seqs.end)];
        let mut margin = NEAR_BYTES * 3 / 4;
        for probes in 0.. {
            let guess = extrapolate(last_two, from).map(|place| place.min(bytes.end));
            let is_near = guess.is_some_and(|place| place <= bytes.start + NEAR_BYTES)
                && from <= first.saturating_add(NEAR_RECORDS);
            if is_near || bytes.end - bytes.start <= NEAR_BYTES {
                break;
            }
            let start = (guess.and_then(|place| place.checked_sub(margin)))
                .filter(|&start| start > bytes.start && probes < GUESSES_MAX)
                .unwrap_or(bytes.start.midpoint(bytes.end));
            let found = self.probe(start..bytes.end)?;
            match found {
                Some((offset, seq)) if seq < from => (bytes.start, first) = (offset, seq),
                _ => bytes.end = start,
            }
            match found {
                Some(found) => last_two = [last_two[1], found],
                // The probe hit padding, or a long line.
                None => margin = margin.saturating_mul(4),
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

/// Estimates the offset of record `seq` from two known pairs of offset and `seq`.
fn extrapolate(known: [(u64, u64); 2], seq: u64) -> Option<u64> {
    let [(a, a_seq), (b, b_seq)] = known.map(|(offset, seq)| (offset as f64, seq as f64));
    let place = b + (seq as f64 - b_seq) * (b - a) / (b_seq - a_seq);
    place.is_finite().then_some(place as u64)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    struct Counted(Vec<u8>, Cell<usize>);

    impl Source for Counted {
        fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
            self.1.set(self.1.get() + 1);
            Ok(std::io::Read::read(&mut &self.0[offset as usize..], buffer).unwrap())
        }
    }

    /// Searches for every record, and gives the reads of an average search.
    fn reads(mut size_of: impl FnMut(u64) -> usize) -> f64 {
        const RECORDS: u64 = 3000;
        let (mut text, mut starts) = (String::new(), Vec::new());
        for seq in 1..=RECORDS {
            starts.push(text.len() as u64);
            text += &format!("{{\"seq\":{seq},\"text\":\"{}\"}}\n", "x".repeat(size_of(seq) / 2))
                .repeat(2);
        }
        let source = Counted((text + &" ".repeat(64 << 10)).into(), Cell::new(0));
        let (size, seqs) = (source.0.len() as u64, 1..RECORDS + 1);
        let extent = Extent { source: &source, size, seqs: seqs.clone(), last: RECORDS };
        for seq in seqs {
            let earliest = starts[seq.saturating_sub(NEAR_RECORDS + 1) as usize];
            let start = starts[seq as usize - 1];
            let found = extent.search(seq).unwrap();
            assert!(
                found <= start && found >= earliest.min(start.saturating_sub(3 * NEAR_BYTES)),
                "{seq}"
            );
        }
        source.1.get() as f64 / RECORDS as f64
    }

    /// Plain bisection would take ten reads.
    #[test]
    fn a_search_ends_shortly_before_its_record_in_few_reads() {
        let mut rng = fastrand::Rng::with_seed(1);
        assert!(reads(|_| 1200) < 3.0);
        assert!(reads(|seq| if seq < 1000 { 400 } else { 1600 }) < 4.0);
        assert!(reads(|_| rng.usize(300..2000)) < 4.0);
        assert!(reads(|seq| if seq % 500 == 0 { 200_000 } else { 500 }) < 12.0);
    }
}
