//! Formats values for display on a page.

use std::fmt::{self, Write};
use std::time::Duration;

use askama::filters::{Escaper, Html};
use tallybook_domain::diagnostic::Status;
use tallybook_domain::text::printable_block;
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Error, NextStep};

/// The escaper of every template. Besides markup, it spells out control and direction characters,
/// which could make one text read as another.
#[derive(Debug, Clone, Copy)]
pub struct AsText;

impl Escaper for AsText {
    fn write_escaped_str<W: Write>(&self, out: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(out, &printable_block(text))
    }
}

pub fn status(status: &Status) -> &'static str {
    match status {
        Status::Linked => "Linked",
        Status::Missing => "Missing",
        Status::Conflict => "Conflict",
        Status::NotApplicable => "Not applicable",
        Status::ObserverOnly => "Observed only",
    }
}

/// Formats a time to the second, in UTC.
pub fn moment(at: &Timestamp) -> String {
    at.to_string()[..19].replace('T', " ")
}

pub fn span(span: Duration) -> String {
    match span.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds @ ..7_200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3_600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// Formats a number with a comma between thousands.
pub fn number(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// An error's next step, for someone who has only the panel.
pub fn hint(error: &Error) -> String {
    match &error.next_step {
        NextStep::ListTasks | NextStep::ListEvents { .. } => "The board shows every task.".into(),
        NextStep::ShowTask { .. } => "This page shows the task as it stands now.".into(),
        NextStep::Review { .. } => "Press \"Review: approve\" first.".into(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn thousands_are_set_apart() {
        assert_eq!(
            [0, 999, 1_000, 100_000, 1_234_567].map(super::number).join(" "),
            "0 999 1,000 100,000 1,234,567"
        );
    }
}
