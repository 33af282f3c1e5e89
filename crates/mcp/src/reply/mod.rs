//! An answer in two forms: the CLI's JSON, and a short text that is enough on its own.

mod bounds;
mod lists;
mod outcome;
mod task;

pub use lists::{diagnosis, events, tasks};
pub use outcome::outcome;
use serde::Serialize;
use serde_json::{Value, json};
use tallybook_domain::text::{printable, printable_block};
use tallybook_domain::{Error, NextStep};
pub use task::{task, text_of};

pub struct Reply {
    pub json: Value,
    pub text: String,
    pub is_error: bool,
}

impl Reply {
    fn new(answer: &impl Serialize, lines: Vec<String>) -> Self {
        Self { json: json!(answer), text: lines.join("\n"), is_error: false }
    }
}

pub fn error(error: &Error) -> Reply {
    let hint =
        tool_hint(&error.next_step).map_or_else(|| error.next_step.to_string(), String::from);
    let cause = format!("error[{}]: {}", error.code, printable(&error.message));
    let lines = vec![cause, printable(&hint).into_owned()];
    Reply { is_error: true, ..Reply::new(&error.document(&hint), lines) }
}

/// A next step as a call of a tool, or as something to ask of the user.
fn tool_hint(step: &NextStep) -> Option<&'static str> {
    Some(match step {
        NextStep::CorrectInput => "Correct it and call again.",
        NextStep::CreateLedger => {
            "Ask the user to run `tallybook init` in the project, then call again."
        }
        NextStep::ListTasks => {
            "task_list gives the ids of tasks, and shows what is held, blocked or in review."
        }
        NextStep::ListEvents { .. } => {
            "task_list gives the ids of tasks, and task_show those of their reports."
        }
        NextStep::StartSession | NextStep::ListSessions => {
            "Leave out session_id, agent and thread, and name only the task that you hold. If \
             your session has ended, ask the user to start you again."
        }
        NextStep::ClaimNext => "Take another that fits you: task_claim with next: true.",
        NextStep::ClaimTask => {
            "task_show says where it stands. If it is ready, task_claim takes it."
        }
        NextStep::StopWork => "Stop work on it, and take another: task_claim with next: true.",
        NextStep::ReportOrRelease => {
            "Finish the task you hold with report, or give it back with task_release."
        }
        NextStep::ListReadyTasks => {
            "Those come first; task_list with ready: true shows what is free."
        }
        NextStep::ShowTask { .. } => {
            "task_show says where the task stands, and names its current final report."
        }
        NextStep::Review { .. } => "Call review on the current final report first.",
        NextStep::Verify => "Ask the user to run `tallybook verify`, which locates the damage.",
        NextStep::FixAndRetry => {
            "Retry with the same key. If it fails again, ask the user to check free space and \
             permissions, and to restart this server."
        }
        _ => return None,
    })
}

/// Marks users' text so that it cannot be mistaken for the server's own lines.
fn quoted(text: &str) -> String {
    printable_block(text).split('\n').map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
