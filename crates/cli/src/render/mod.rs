//! Answers as text for people. Whatever users wrote goes through `printable` on its way here.

mod lists;
mod outcome;
mod skill_journal;
mod status;
mod table;
mod task;

use anstyle::{AnsiColor, Style};
pub use lists::{skills, transfer, verification};
pub use outcome::{outcome, submission};
pub use skill_journal::skill_journal;
pub use status::{status, status_without_tasks};
pub use table::{Table, Tabular};
use tallybook_domain::status::Situation;
pub use tallybook_domain::text::counted;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::TaskCard;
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

/// A task's sentence. Only proven work is green.
fn sentence(card: &TaskCard) -> table::Cell {
    use Situation::*;
    let style = match card.situation {
        Proven => GOOD,
        Unproven | Conflict | GaveUp | ReviewRejected => BAD,
        Question | Doubtful | Stuck => WARN,
        Working => AnsiColor::Cyan.on_default(),
        Unchecked | Ready | Accepted | AcceptedDespite => Style::new(),
        Waiting | Cancelled => DIM,
    };
    (card.sentence.clone(), style)
}

/// Formats a time to the second, in UTC.
pub fn moment(at: Timestamp) -> String {
    format!("{}Z", &at.to_string()[..19])
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
