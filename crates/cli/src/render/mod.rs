//! Answers as text for people. Whatever users wrote goes through `printable` on its way here.

mod lists;
mod outcome;
mod skill_journal;
mod table;
mod task;

use anstyle::{AnsiColor, Style};
pub use lists::{skills, transfer, verification};
pub use outcome::{outcome, submission};
pub use skill_journal::skill_journal;
pub use table::{Table, Tabular};
use tallybook_domain::stage::Stage;
pub use tallybook_domain::text::counted;
use tallybook_domain::time::Timestamp;
pub use task::task;

/// Whether to use colour.
#[derive(Clone, Copy)]
pub struct Paint(pub bool);

const STRONG: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const WARN: Style = AnsiColor::Yellow.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();

impl Paint {
    fn with(self, style: Style, text: &str) -> String {
        if self.0 { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub fn strong(self, text: &str) -> String {
        self.with(STRONG, text)
    }

    pub fn dim(self, text: &str) -> String {
        self.with(DIM, text)
    }

    pub fn warn(self, text: &str) -> String {
        self.with(WARN, text)
    }

    pub fn bad(self, text: &str) -> String {
        self.with(BAD, text)
    }
}

fn stage_style(stage: Stage) -> Style {
    match stage {
        Stage::Inbox => Style::new(),
        Stage::Active => AnsiColor::Cyan.on_default(),
        Stage::Review => WARN,
        Stage::Done => GOOD,
        Stage::Archive | Stage::Cancelled => DIM,
    }
}

/// Formats a time to the second, in UTC.
pub fn moment(at: Timestamp) -> String {
    format!("{}Z", &at.to_string()[..19])
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
