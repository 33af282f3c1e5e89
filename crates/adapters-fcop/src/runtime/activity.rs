//! What sessions did: session records, runtime events and actions.

use std::collections::HashSet;

use tallybook_domain::diagnostic::{Action, Evidence, Execution};

use super::files::{StorePath, not_an_object};
use super::row::Row;
use crate::error::FileError;
use crate::names::short_id;

const EXECUTION_EVENTS: [&str; 3] =
    ["runtime.session_started", "runtime.session_ended", "runtime.session_cancelled"];

/// Keeps the first record for each session and task, so that memory grows with the project and not
/// with its logs. A session that no attempt names cannot affect a diagnosis.
pub(super) struct Activity {
    sessions: HashSet<String>,
    tasks: HashSet<String>,
    seen: HashSet<(RecordType, String, Option<String>)>,
    pub executions: Vec<Execution>,
    pub actions: Vec<Action>,
}

#[derive(PartialEq, Eq, Hash)]
enum RecordType {
    Execution,
    Action,
}

fn folded_short_id(id: &str) -> String {
    short_id(id).unwrap_or(id).to_ascii_uppercase()
}

impl Activity {
    pub fn of(evidence: &Evidence) -> Self {
        let sessions = evidence.attempts.iter().filter_map(|it| it.session_id.as_deref());
        Self {
            sessions: sessions.map(str::to_ascii_uppercase).collect(),
            tasks: evidence.tasks.iter().map(|task| folded_short_id(&task.task_id)).collect(),
            seen: HashSet::new(),
            executions: Vec::new(),
            actions: Vec::new(),
        }
    }

    pub fn session_record(&mut self, file: &StorePath) -> Result<(), FileError> {
        let text = file.text()?;
        let record: Row = serde_json::from_str(&text).map_err(|it| not_an_object(it.line()))?;
        let session = record.value("protocol").and_then(Row::of).unwrap_or(record);
        session.required("session_id").map_err(|cause| FileError::Syntax { line: 1, cause })?;
        self.execution(&session, || file.path.clone());
        Ok(())
    }

    pub fn event(&mut self, row: &Row, source: impl FnOnce() -> String) {
        let is_execution = |it: &str| EXECUTION_EVENTS.iter().any(|e| e.eq_ignore_ascii_case(it));
        if row.text("event_type").is_some_and(|it| is_execution(&it)) {
            self.execution(row, source);
        }
    }

    pub fn action(&mut self, row: &Row, source: impl FnOnce() -> String) {
        if let Some((session_id, task_id)) = self.first(RecordType::Action, row) {
            let session_id = Some(session_id);
            self.actions.push(Action {
                session_id,
                task_id,
                source: source(),
                ..Action::default()
            });
        }
    }

    fn execution(&mut self, row: &Row, source: impl FnOnce() -> String) {
        if let Some((session_id, task_id)) = self.first(RecordType::Execution, row) {
            let source = source();
            self.executions.push(Execution { session_id, attempt_id: None, task_id, source });
        }
    }

    /// Returns the row's session and task, or `None` if an earlier row had the same pair.
    fn first(&mut self, record_type: RecordType, row: &Row) -> Option<(String, Option<String>)> {
        let session_id = row.text("session_id")?;
        let session =
            Some(session_id.to_ascii_uppercase()).filter(|it| self.sessions.contains(it))?;
        let task_id = row.task();
        // All rows that name a task which the project lacks are represented by one row.
        let task = task_id.as_deref().map(|id| match self.tasks.contains(&folded_short_id(id)) {
            true => id.to_ascii_uppercase(),
            false => String::new(),
        });
        self.seen.insert((record_type, session, task)).then(|| (session_id.into_owned(), task_id))
    }
}
