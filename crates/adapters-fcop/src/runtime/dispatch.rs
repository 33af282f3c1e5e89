//! Attempts and leases, from `dispatch-state.json`.

use serde_json::value::RawValue;
use tallybook_domain::diagnostic::{Attempt, Evidence, Lease};

use super::files::{StorePath, not_an_object};
use super::row::Row;
use crate::error::FileError;

pub(super) fn read(file: &StorePath, evidence: &mut Evidence) -> Result<(), FileError> {
    let text = file.text()?;
    let state: Row = serde_json::from_str(&text).map_err(|error| not_an_object(error.line()))?;
    let mut flaws = Vec::new();
    let store = Store { file, text: &text, state };
    evidence.attempts.extend(store.list("attempts", attempt, &mut flaws));
    evidence.leases.extend(store.list("leases", lease, &mut flaws));
    evidence.problems.extend(flaws.iter().map(|flaw| flaw.at(&file.path)));
    Ok(())
}

struct Store<'a> {
    file: &'a StorePath,
    text: &'a str,
    state: Row<'a>,
}

impl Store<'_> {
    fn list<T>(
        &self,
        key: &str,
        translate: fn(&Row, String) -> Result<T, String>,
        flaws: &mut Vec<FileError>,
    ) -> Vec<T> {
        let Some(list) = self.state.value(key) else { return Vec::new() };
        let (mut counted, mut line) = (0, 1);
        // Each value is a slice of the text, and the values come in the order of the text.
        let mut line_of = |value: &RawValue| {
            let start = value.get().as_ptr().addr() - self.text.as_ptr().addr();
            line += self.text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
            line
        };
        let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(list.get()) else {
            flaws.push(FileError::Syntax {
                line: line_of(list),
                cause: format!("`{key}` is no list"),
            });
            return Vec::new();
        };
        let records = items.into_iter().map(|item| {
            let line = line_of(item);
            let row = Row::of(item).ok_or_else(|| not_an_object(line))?;
            translate(&row, self.file.at_line(line))
                .map_err(|cause| FileError::Syntax { line, cause })
        });
        records.filter_map(|record| record.map_err(|flaw| flaws.push(flaw)).ok()).collect()
    }
}

/// `task_content_hash` is left out: a hash of the content is not a revision.
fn attempt(row: &Row, source: String) -> Result<Attempt, String> {
    const GIVEN_UP: [&str; 5] = ["rejected", "expired", "stale", "session_failed", "superseded"];
    let status = row.string("status").unwrap_or_default().to_ascii_lowercase();
    Ok(Attempt {
        abandoned: GIVEN_UP.contains(&status.as_str()),
        attempt_id: row.required("attempt_id")?,
        task_id: row.task().ok_or("expected `task_id`")?,
        session_id: row.string("session_id"),
        lease_id: row.string("lease_id"),
        source,
        ..Attempt::default()
    })
}

fn lease(row: &Row, source: String) -> Result<Lease, String> {
    Ok(Lease {
        lease_id: row.required("lease_id")?,
        attempt_id: row.required("attempt_id")?,
        task_id: row.task(),
        session_id: row.string("session_id"),
        expires_at: row.time("expires_at")?.into_iter().chain(row.time("released_at")?).min(),
        source,
    })
}
