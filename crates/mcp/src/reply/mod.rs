//! An answer in two forms: the CLI's JSON, and a short text that is enough on its own.

mod bounds;
mod handover;
mod hints;
mod lists;
mod outcome;
mod proof;
mod status;
mod task;
mod writing;

pub use lists::{diagnosis, events, tasks};
pub use outcome::outcome;
pub use proof::verdict;
use serde::Serialize;
use serde_json::{Value, json};
pub use status::status;
use tallybook_domain::Error;
use tallybook_domain::text::{printable, printable_block};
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

    /// Adds next steps or warnings to both forms, since some hosts show a model only one of them.
    fn advising(mut self, steps: impl IntoIterator<Item = String>) -> Self {
        for step in steps {
            self.text += &format!("\n{step}");
            self.add_step(step);
        }
        self
    }

    /// Adds a step to the JSON alone, where the text has words of its own for it.
    fn add_step(&mut self, step: String) {
        match &mut self.json["next_steps"] {
            Value::Array(steps) => steps.push(step.into()),
            none => *none = json!([step]),
        }
    }
}

pub fn error(error: &Error) -> Reply {
    let hint = hints::hint(&error.next_step);
    let cause = format!("error[{}]: {}", error.code, printable(&error.message));
    let lines = vec![cause, printable(&hint).into_owned()];
    Reply { is_error: true, ..Reply::new(&error.document(&hint), lines) }
}

/// Marks users' text so that it cannot be mistaken for the server's own lines.
fn quoted(text: &str) -> String {
    printable_block(text).split('\n').map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}
