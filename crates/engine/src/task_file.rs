//! A task's definition as Markdown, for stores that keep files for people to read.

use std::fmt::Write;

use serde::Serialize;
use tallybook_domain::Result;
use tallybook_domain::id::TaskId;
use tallybook_domain::text::{printable, printable_block};

use crate::journal::Entry;
use crate::state::{State, TaskState};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskFile {
    pub path: String,
    pub content: String,
}

impl TaskFile {
    /// Relative to the ledger's folder.
    pub fn path(id: TaskId) -> String {
        format!("tasks/{id}.md")
    }

    /// The file that `entry` changes, as `state` now has it.
    pub fn changed_by(state: State<'_>, entry: &Entry) -> Result<Option<Self>> {
        if !entry.fact.defines_task() {
            return Ok(None);
        }
        Self::of(state, &state.task(entry.task()?.number)?).map(Some)
    }

    pub fn of(state: State<'_>, task: &TaskState) -> Result<Self> {
        let spec = &task.spec;
        let mut content = format!("---\ntask_id: {}\n", task.task_id);
        field(&mut content, "revision", task.revision);
        field(&mut content, "created_at", task.created_at());
        field(&mut content, "priority", spec.priority);
        field(&mut content, "from", &spec.from);
        field(&mut content, "to", &spec.to);
        field(&mut content, "thread_key", &spec.thread);
        field(&mut content, "parent", spec.parent);
        field(&mut content, "discovered_from", spec.discovered_from);
        field(&mut content, "link", task.link.as_ref().map(|(link, _)| link));
        field(&mut content, "after", &spec.after);
        field(&mut content, "refs", &spec.refs);
        field(&mut content, "labels", &spec.labels);
        field(&mut content, "checks", &task.checks);
        let _ = writeln!(content, "---\n\n# {}", printable(task.shown_title()));
        if let Some(body) = state.body_of(task)? {
            let _ = writeln!(content, "\n{}", printable_block(&body));
        }
        Ok(Self { path: Self::path(task.task_id), content })
    }
}

/// JSON is valid YAML, and its quoting keeps a user's label from becoming a key.
fn field(out: &mut String, name: &str, value: impl Serialize) {
    let value = serde_json::to_string(&value).expect("fields serialise");
    if value != "null" && value != "[]" {
        let _ = writeln!(out, "{name}: {value}");
    }
}
