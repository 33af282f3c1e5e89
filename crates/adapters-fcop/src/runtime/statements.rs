//! What the report ledger and the action log say of each report's task.

use std::collections::{HashMap, HashSet};

use tallybook_domain::diagnostic::{Ownership, Report, ReportFinder, Witness};

use super::row::Row;
use crate::names::Kind;

/// How many different tasks are kept when one source names several for the same report.
const STATEMENTS_MAX: usize = 8;

pub(super) struct Statements<'a> {
    finder: ReportFinder<'a>,
    seen: HashMap<(usize, Witness), HashSet<String>>,
    /// Each statement is paired with the position of its report.
    pub found: Vec<(usize, Ownership)>,
}

impl<'a> Statements<'a> {
    pub fn about(reports: &'a [Report]) -> Self {
        Self { finder: ReportFinder::new(reports), seen: HashMap::new(), found: Vec::new() }
    }

    /// `parent_task_id`, `linked_task_ids` and `references` are context, and are left out.
    pub fn ledger(&mut self, row: &Row, source: impl Fn() -> String) {
        self.note(Witness::Ledger, &["task_id", "source_task_id"], row, source);
    }

    pub fn action(&mut self, row: &Row, source: impl Fn() -> String) {
        if row.is("event_type", "report.write") && !row.is("status", "failed") {
            self.note(Witness::Action, &["task_id"], row, source);
        }
    }

    fn note(&mut self, by: Witness, keys: &[&str], row: &Row, source: impl Fn() -> String) {
        let path = row.text("path");
        let mut ids = ["report_id", "filename", "path"].into_iter();
        let find = |key| self.finder.find(&row.id(Kind::Report, key)?, path.as_deref());
        let Some(report) = ids.find_map(find) else { return };
        let seen = self.seen.entry((report, by)).or_default();
        for &key in keys {
            if let Some(task_id) = row.id(Kind::Task, key)
                && seen.len() < STATEMENTS_MAX
                && seen.insert(task_id.to_ascii_uppercase())
            {
                let task_key = (key != "task_id").then(|| key.into());
                self.found.push((report, Ownership { by, task_id, task_key, source: source() }));
            }
        }
    }
}
