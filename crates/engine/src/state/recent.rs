//! A memory of the latest look-ups, for a query that asks for the same rows and records many times.

use std::cell::RefCell;
use std::collections::VecDeque;

use tallybook_domain::Result;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Row, Scan};

use super::read::StateSource;

/// This many of each kind are kept, which is more than the sentence of one task needs.
const KEPT_MAX: usize = 16;

/// A task's sentence rests on its verdict and on its diagnosis, and both start from the same report,
/// attempt and runs. A store may have to search a file, or ask a server, for each.
pub(crate) struct Recent<'a> {
    source: &'a dyn StateSource,
    rows: Kept<String, Option<String>>,
    records: Kept<(u64, Vec<Part>), Vec<Record>>,
}

type Kept<K, V> = RefCell<VecDeque<(K, V)>>;

impl<'a> Recent<'a> {
    pub fn over(source: &'a dyn StateSource) -> Self {
        Self { source, rows: Kept::default(), records: Kept::default() }
    }
}

impl StateSource for Recent<'_> {
    fn row(&self, key: &str) -> Result<Option<String>> {
        recall(&self.rows, key.into(), || self.source.row(key))
    }

    fn rows(&self, scan: &Scan) -> Result<Vec<Row>> {
        self.source.rows(scan)
    }

    fn records(&self, from: u64, limit: usize, parts: &[Part]) -> Result<Vec<Record>> {
        let fetch = || self.source.records(from, limit, parts);
        if limit == 1 { recall(&self.records, (from, parts.into()), fetch) } else { fetch() }
    }
}

fn recall<K: PartialEq, V: Clone>(
    kept: &Kept<K, V>,
    key: K,
    fetch: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let mut kept = kept.borrow_mut();
    if let Some((_, value)) = kept.iter().find(|(known, _)| *known == key) {
        return Ok(value.clone());
    }
    let value = fetch()?;
    kept.truncate(KEPT_MAX - 1);
    kept.push_front((key, value.clone()));
    Ok(value)
}
