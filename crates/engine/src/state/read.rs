//! Typed look-ups over one consistent view of a ledger.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Order, Row, Scan};
use tallybook_domain::text::printable;
use tallybook_domain::{Error, NextStep, Result};

use super::{Attempt, ClockStep, Session, TaskState, keys, task_row};
use crate::journal::{Entry, Text};

/// An unchanging view of a ledger's rows and records. The rules see stored data only through it.
pub trait StateSource {
    fn row(&self, key: &str) -> Result<Option<String>>;

    fn rows(&self, scan: &Scan) -> Result<Vec<Row>>;

    /// At most `limit` records from `from` on, with the named parts; empty only at the end.
    fn records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>>;
}

#[derive(Clone, Copy)]
pub struct State<'a>(pub &'a dyn StateSource);

impl<'a> State<'a> {
    pub(crate) fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        self.0.row(key)?.map(|value| decode(key, &value)).transpose()
    }

    fn expect<T: DeserializeOwned>(self, key: &str) -> Result<T> {
        self.get(key)?.ok_or_else(|| bad_row(key))
    }

    /// All rows under `prefix`, read a page at a time.
    pub(crate) fn list(self, prefix: &str, order: Order) -> Rows<'a> {
        self.range(prefix.into(), keys::end_of(prefix), order)
    }

    pub(crate) fn range(self, start: String, end: String, order: Order) -> Rows<'a> {
        let next = Some(Scan { start, end, order, limit: 1 });
        Rows { source: self.0, next, page: Vec::new().into_iter() }
    }

    pub(crate) fn task(self, number: u64) -> Result<TaskState> {
        self.expect(&keys::task(number))
    }

    /// A task by its id, in any letter case, or by its bare number.
    pub(crate) fn find_task(self, given: &str) -> Result<TaskState> {
        let given = given.trim();
        let id = given.parse::<TaskId>().ok();
        let number = id.map(|id| id.number).or_else(|| given.parse().ok());
        let task: Option<TaskState> =
            number.map_or(Ok(None), |number| self.get(&keys::task(number)))?;
        task.filter(|task| id.is_none_or(|id| id == task.task_id)).ok_or_else(|| {
            Error::not_found(format!("there is no task {}", quoted(given)))
                .next(NextStep::ListTasks)
        })
    }

    pub(crate) fn attempt(self, id: Id) -> Result<Attempt> {
        self.expect(&keys::attempt(id))
    }

    pub(crate) fn session(self, id: Id) -> Result<Session> {
        self.expect(&keys::session(id))
    }

    pub(crate) fn entry(self, seq: u64) -> Result<Entry> {
        Entry::parse(&self.record(seq, &[])?)
    }

    /// The entry of the task's current final report, if it has one.
    pub(crate) fn final_report(self, task: &TaskState) -> Result<Option<Entry>> {
        task.current_final_report_id.map(|id| self.entry(id.seq())).transpose()
    }

    /// The entry with the id that a user gave; `what` names it in the error.
    pub(crate) fn find_entry(self, what: &str, given: &str) -> Result<Entry> {
        if let Ok(id) = given.parse::<Id>()
            && let Some(record) = self.0.records(id.seq(), 1, &[])?.first()
            && let entry = Entry::parse(record)?
            && entry.id == id
        {
            return Ok(entry);
        }
        Err(no_such(what, given))
    }

    /// A part of an entry; `None` if it never had one, or it was erased or left out of an export.
    pub(crate) fn part<T: DeserializeOwned>(self, seq: u64, part: Part) -> Result<Option<T>> {
        let record = self.record(seq, &[part])?;
        let entry = Entry::parse(&record)?;
        if entry.beside[part].is_none() || self.is_erased(&entry, part)? {
            return Ok(None);
        }
        if record.parts[part].is_none() {
            return Err(Error::damaged(format_args!("the {part} of entry {seq} is gone")));
        }
        entry.open(&record, part)
    }

    pub(crate) fn is_erased(self, entry: &Entry, part: Part) -> Result<bool> {
        Ok(self.0.row(&keys::erased(entry.seq))?.is_some()
            || (entry.loses_with_raw(part) && entry.seq <= self.raw_erased_through()?))
    }

    /// The entry that ended a run, or resolved it.
    pub(crate) fn run_end(self, start: Id) -> Result<Option<Entry>> {
        self.get(&keys::run_end(start))?.map(|end: Id| self.entry(end.seq())).transpose()
    }

    /// The entry that holds the fingerprint of the files after a check.
    pub(crate) fn run_files(self, start: Id) -> Result<Option<Entry>> {
        self.get(&keys::run_files(start))?.map(|id: Id| self.entry(id.seq())).transpose()
    }

    pub(crate) fn raw_erased_through(self) -> Result<u64> {
        Ok(self.get(keys::RAW_ERASED_THROUGH)?.unwrap_or(0))
    }

    pub(crate) fn last_clock_step(self) -> Result<Option<ClockStep>> {
        self.get(keys::LAST_CLOCK_STEP)
    }

    /// The highest number that a task has, or may have had.
    pub(crate) fn last_task_number(self) -> Result<u64> {
        let last = self.list(keys::TASKS, Order::Descending).numbers().next().transpose()?;
        Ok(last.max(self.get(keys::LOST_TASKS_THROUGH)?).unwrap_or(0))
    }

    /// The records of `seqs`, read a page at a time. A gap is damage, and ends them.
    pub fn records(
        self,
        seqs: RangeInclusive<u64>,
        parts: &'a [Part],
    ) -> impl Iterator<Item = Result<Record>> + 'a {
        const PAGE_RECORDS_MAX: u64 = 512;
        let (last, mut page, mut failed) = (*seqs.end(), Vec::new().into_iter(), false);
        let mut fetch = move |seq: u64| {
            if page.len() == 0 {
                let limit = (last - seq + 1).min(PAGE_RECORDS_MAX) as usize;
                page = self.0.records(seq, limit, parts)?.into_iter();
            }
            let record = page.next().filter(|record: &Record| record.seq == seq);
            record.ok_or_else(|| Error::damaged(format_args!("entry {seq} is missing")))
        };
        seqs.map_while(move |seq| (!failed).then(|| fetch(seq)).inspect(|it| failed = it.is_err()))
    }

    pub fn entries(self, seqs: RangeInclusive<u64>) -> impl Iterator<Item = Result<Entry>> + 'a {
        self.records(seqs, &[]).map(|record| Entry::parse(&record?))
    }

    /// The body or reason that lies beside an entry.
    pub(crate) fn body(self, seq: u64) -> Result<Option<String>> {
        Ok(self.part(seq, Part::Text)?.and_then(|text: Text| text.body))
    }

    pub(crate) fn body_of(self, task: &TaskState) -> Result<Option<String>> {
        task.body_seq.map_or(Ok(None), |seq| self.body(seq))
    }

    pub(super) fn record(self, seq: u64, parts: &[Part]) -> Result<Record> {
        State(self.0).records(seq..=seq, parts).next().expect("a range of one")
    }
}

pub(crate) fn no_such(what: &str, given: &str) -> Error {
    Error::not_found(format!("there is no {what} {}", quoted(given)))
}

/// Enough of a user's word to recognise it in a message.
fn quoted(given: &str) -> String {
    format!("`{}`", printable(&given.chars().take(80).collect::<String>()))
}

pub(crate) fn decode<T: DeserializeOwned>(key: &str, value: &str) -> Result<T> {
    serde_json::from_str(task_row::without_card(value)).map_err(|_| bad_row(key))
}

fn bad_row(key: &str) -> Error {
    Error::damaged(format_args!("the derived row `{key}` is missing or cannot be read"))
}

/// Pages start small, as many callers want one row, and grow for those that want all.
pub(crate) struct Rows<'a> {
    source: &'a dyn StateSource,
    next: Option<Scan>,
    page: std::vec::IntoIter<Row>,
}

impl Rows<'_> {
    const PAGE_ROWS_MAX: usize = 1_024;

    /// Makes the first page as large as the caller expects to need.
    pub fn expecting(mut self, rows: usize) -> Self {
        self.next.iter_mut().for_each(|scan| scan.limit = rows.clamp(1, Self::PAGE_ROWS_MAX));
        self
    }

    /// The numbers that end the keys.
    pub fn numbers(self) -> impl Iterator<Item = Result<u64>> {
        self.map(|row| Ok(keys::number(&row?.0)))
    }

    pub fn values<T: DeserializeOwned>(self) -> impl Iterator<Item = Result<T>> {
        self.map(|row| row.and_then(|(key, value)| decode(&key, &value)))
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        if let Some(row) = self.page.next() {
            return Some(Ok(row));
        }
        let mut scan = self.next.take()?;
        let page = match self.source.rows(&scan) {
            Ok(page) => page,
            Err(error) => return Some(Err(error)),
        };
        if let Some((last, _)) = page.get(scan.limit - 1) {
            match scan.order {
                // No key holds a control character, so this is the very next one.
                Order::Ascending => scan.start = format!("{last}\u{1}"),
                Order::Descending => scan.end.clone_from(last),
            }
            scan.limit = (scan.limit * 16).min(Self::PAGE_ROWS_MAX);
            self.next = Some(scan);
        }
        self.page = page.into_iter();
        self.page.next().map(Ok)
    }
}
