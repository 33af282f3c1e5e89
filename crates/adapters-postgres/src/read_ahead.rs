//! Reading ahead. A pass over the whole ledger makes many small look-ups, mostly in order, and
//! each would otherwise be a round trip.

use std::collections::HashMap;
use std::ops::Range;

use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Order, Row, Scan};
use tallybook_ports::StoreError;

use crate::error::Result;

/// Reading ahead starts after this many look-ups, which is more than a command on one task makes.
const PLAIN_LOOK_UPS: usize = 24;
/// Fetching about this many rows costs as much as a round trip.
const WINDOW_MIN: usize = 16;
const WINDOW_MAX: usize = 1024;
/// A query goes from a report back to its runs and its claim, so a window begins this much earlier.
const RECORDS_BEHIND: u64 = 8;

/// The read-ahead buffers of one snapshot, whose rows and records do not change.
#[derive(Default)]
pub(crate) struct ReadAhead {
    look_ups: usize,
    /// One window for each kind of row. The kind is the row key up to and including its first `/`.
    rows: HashMap<String, RowWindow>,
    bare_records: RecordWindow,
    records_with_text: RecordWindow,
}

/// Holds consecutive records.
#[derive(Default)]
struct RecordWindow {
    records: Vec<Record>,
    sizer: WindowSizer,
}

/// Holds every row whose row key lies in the range `keys`.
#[derive(Default)]
struct RowWindow {
    keys: Range<String>,
    rows: Vec<Row>,
    sizer: WindowSizer,
}

/// Grows the read-ahead window while look-ups hit it, and shrinks it when they are scattered.
#[derive(Default)]
struct WindowSizer {
    size: usize,
    hits: usize,
}

impl WindowSizer {
    fn next_size(&mut self) -> usize {
        let paid = std::mem::take(&mut self.hits) * WINDOW_MIN >= self.size;
        self.size = if paid { self.size * 4 } else { self.size / 4 }.clamp(WINDOW_MIN, WINDOW_MAX);
        self.size
    }
}

impl RowWindow {
    fn answer(&self, scan: &Scan) -> Option<Vec<Row>> {
        if scan.start < self.keys.start || scan.end > self.keys.end {
            return None;
        }
        let place = |bound: &String| self.rows.partition_point(|(key, _)| key < bound);
        let rows = self.rows[place(&scan.start)..place(&scan.end)].iter();
        Some(match scan.order {
            Order::Ascending => rows.take(scan.limit).cloned().collect(),
            Order::Descending => rows.rev().take(scan.limit).cloned().collect(),
        })
    }
}

impl RecordWindow {
    fn answer(&self, seq: u64) -> Option<Record> {
        let found = self.records.binary_search_by_key(&seq, |record| record.seq).ok()?;
        Some(self.records[found].clone())
    }
}

impl ReadAhead {
    /// Returns `None` if `scan` should go to the database unchanged. The range of `scan` must not
    /// be empty.
    pub fn rows(
        &mut self,
        scan: &Scan,
        fetch: impl FnOnce(Scan) -> Result<Vec<Row>>,
    ) -> Result<Option<Vec<Row>>> {
        let Some((kind, _)) = scan.start.split_once('/') else { return Ok(None) };
        if !self.is_due() || scan.limit > WINDOW_MIN {
            return Ok(None);
        }
        let window = self.rows.entry(kind.into()).or_default();
        if let Some(rows) = window.answer(scan) {
            window.sizer.hits += 1;
            return Ok(Some(rows));
        }
        let (start, end, limit) =
            (scan.start.clone(), format!("{kind}0"), window.sizer.next_size());
        window.rows = fetch(Scan { start, end: end.clone(), order: Order::Ascending, limit })?;
        let last = window.rows.get(limit - 1);
        window.keys = scan.start.clone()..last.map_or(end, |(key, _)| just_after(key));
        Ok(window.answer(scan))
    }

    /// Returns `None` if the look-up should go to the database unchanged. `fetch` takes a first
    /// `seq` and a limit, and returns records with `parts`.
    pub fn record(
        &mut self,
        seq: u64,
        parts: &[Part],
        fetch: impl FnOnce(u64, usize) -> Result<Vec<Record>>,
    ) -> Result<Option<Record>> {
        if !self.is_due() {
            return Ok(None);
        }
        let window = match parts {
            [] => &mut self.bare_records,
            [Part::Text] => &mut self.records_with_text,
            _ => return Ok(None),
        };
        if let Some(record) = window.answer(seq) {
            window.sizer.hits += 1;
            return Ok(Some(record));
        }
        let first = seq.saturating_sub(RECORDS_BEHIND).max(1);
        window.records = match fetch(first, window.sizer.next_size()) {
            // The damage may be in a record that nobody asked for.
            Err(StoreError::Damaged { .. }) => Vec::new(),
            fetched => fetched?,
        };
        Ok(window.answer(seq))
    }

    fn is_due(&mut self) -> bool {
        self.look_ups += 1;
        self.look_ups > PLAIN_LOOK_UPS
    }
}

/// The scan that finds the row at `key` and no other.
pub(crate) fn only(key: &str) -> Scan {
    Scan { start: key.into(), end: just_after(key), order: Order::Ascending, limit: 1 }
}

fn just_after(key: &str) -> String {
    format!("{key}\0")
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use tallybook_domain::journal::{Hash, Parts};

    use super::*;

    fn plain(rows: &BTreeMap<String, String>, scan: &Scan) -> Vec<Row> {
        let inside = rows.range(scan.start.clone()..scan.end.clone());
        let mut found: Vec<_> = inside.map(|(key, value)| (key.clone(), value.clone())).collect();
        if scan.order == Order::Descending {
            found.reverse();
        }
        found.truncate(scan.limit);
        found
    }

    fn rows() -> BTreeMap<String, String> {
        let keys =
            |number: u32| [format!("a/{number:05}"), format!("b/{:05}/{number}", number / 3)];
        (0..3000).filter(|it| it % 7 != 0).flat_map(keys).map(|key| (key.clone(), key)).collect()
    }

    #[test]
    fn any_look_up_gets_what_the_database_would_give() {
        let (rows, mut ahead, mut rng) =
            (rows(), ReadAhead::default(), fastrand::Rng::with_seed(7));
        let (mut number, mut answered) = (0, 0);
        for _ in 0..5000 {
            number = if rng.u8(..40) == 0 { rng.u32(..3100) } else { number + rng.u32(..4) };
            let start = format!("b/{:05}/", number / 3);
            let end = rng.choice([format!("b/{:05}0", number / 3), "c".into()]).unwrap();
            let order = if rng.bool() { Order::Ascending } else { Order::Descending };
            let list = Scan { start, end, order, limit: rng.usize(1..20) };
            for scan in [only(&format!("a/{number:05}")), list] {
                if let Some(found) = ahead.rows(&scan, |it| Ok(plain(&rows, &it))).unwrap() {
                    assert_eq!(found, plain(&rows, &scan), "{scan:?}");
                    answered += 1;
                }
            }
        }
        assert!(answered > 5000);
    }

    fn record(seq: u64, parts: &[Part]) -> Record {
        let mut record =
            Record { seq, hash: Hash::default(), entry: seq.to_string(), parts: Parts::default() };
        parts.iter().for_each(|&part| record.parts[part] = Some(format!("{part} of {seq}")));
        record
    }

    #[test]
    fn a_record_comes_with_the_parts_asked_for_and_in_few_trips() {
        let (mut ahead, trips) = (ReadAhead::default(), Cell::new(0));
        let back_from_each_report = (1..300).flat_map(|task| [0, 1, 4, 3].map(|it| task * 7 - it));
        for seq in back_from_each_report {
            for parts in [&[][..], &[Part::Text]] {
                let fetch = |first: u64, limit| {
                    trips.set(trips.get() + 1);
                    Ok((first..).take(limit).map(|seq| record(seq, parts)).collect())
                };
                match ahead.record(seq, parts, fetch).unwrap() {
                    Some(found) => assert_eq!(found, record(seq, parts)),
                    None => trips.set(trips.get() + 1),
                }
            }
        }
        assert!(trips.get() < PLAIN_LOOK_UPS + 20, "{}", trips.get());
    }

    #[test]
    fn a_window_that_misses_its_record_leaves_it_to_the_database() {
        let mut ahead = ReadAhead { look_ups: PLAIN_LOOK_UPS, ..ReadAhead::default() };
        let damaged = |first, _| Err(StoreError::Damaged { seq: Some(first), detail: "".into() });
        assert_eq!(ahead.record(100, &[], damaged).unwrap(), None);
        let cut_short = |first, _| Ok(vec![record(first, &[Part::Text])]);
        assert_eq!(ahead.record(100, &[Part::Text], cut_short).unwrap(), None);
    }

    #[test]
    fn a_pass_in_order_takes_few_trips_and_a_scattered_one_few_rows() {
        let rows = rows();
        let cost = |step: u32| {
            let (mut ahead, trips, fetched) = (ReadAhead::default(), Cell::new(0), Cell::new(0));
            for number in (0..3000).map(|it| it * step % 3001) {
                let fetch = |scan: Scan| {
                    trips.set(trips.get() + 1);
                    fetched.set(fetched.get() + scan.limit);
                    Ok(plain(&rows, &scan))
                };
                ahead.rows(&only(&format!("a/{number:05}")), fetch).unwrap();
            }
            (trips.get(), fetched.get())
        };
        assert!(cost(1).0 < 10);
        assert!(cost(1201).1 < 3000 * 2 * WINDOW_MIN);
    }
}
