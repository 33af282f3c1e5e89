//! Reading ahead. A pass over the whole ledger makes many small look-ups, mostly in order, and
//! each would otherwise be a round trip.

use std::collections::HashMap;
use std::ops::Range;

use tallybook_domain::journal::Record;
use tallybook_domain::state::{Order, Row, Scan};

use crate::error::Result;

/// Reading ahead starts after this many look-ups, which is more than a command on one task makes.
const PLAIN_LOOK_UPS: usize = 24;
/// Fetching about this many rows costs as much as a round trip.
const WINDOW_MIN: usize = 16;
const WINDOW_MAX: usize = 1024;

/// The read-ahead buffers of one snapshot, whose rows and records do not change.
#[derive(Default)]
pub(crate) struct ReadAhead {
    look_ups: usize,
    /// One window for each kind of row. The kind is the row key up to and including its first `/`.
    rows: HashMap<String, RowWindow>,
    records: Vec<Record>,
    record_pace: WindowSizer,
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

    /// `fetch` returns up to the given number of records from `seq` on, without their parts.
    pub fn record(
        &mut self,
        seq: u64,
        fetch: impl FnOnce(usize) -> Result<Vec<Record>>,
    ) -> Result<Option<Record>> {
        if !self.is_due() {
            return Ok(None);
        }
        if let Ok(found) = self.records.binary_search_by_key(&seq, |record| record.seq) {
            self.record_pace.hits += 1;
            return Ok(Some(self.records[found].clone()));
        }
        self.records = fetch(self.record_pace.next_size())?;
        Ok(self.records.first().cloned())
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
