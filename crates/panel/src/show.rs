//! Formats values for display on a page.

use std::borrow::Borrow;
use std::fmt::{self, Write};
use std::time::Duration;

use askama::filters::{Escaper, Html};
use tallybook_domain::NextStep;
use tallybook_domain::diagnostic::Status;
use tallybook_domain::text::{counted, printable_block};
use tallybook_domain::time::Timestamp;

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

/// A number with its noun, such as `1 task` or `1,200 tasks`.
pub fn count(count: impl Borrow<u64>, noun: &str) -> String {
    let count = *count.borrow();
    counted(count, noun).replacen(&count.to_string(), &number(count), 1)
}

/// Whether a user's text may be the target of a link.
pub fn is_safe_link(target: &str) -> bool {
    let begins =
        |start: &&str| target.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start));
    ["http://", "https://", "mailto:"].iter().any(begins)
}

/// A next step, for someone who has the panel. The gate's other steps are about commits, which no
/// page judges.
pub fn hint(step: &NextStep) -> String {
    const OVERRIDE: &str = "give a reason and press \"Accept anyway\"";
    match step {
        NextStep::ListTasks | NextStep::ListEvents { .. } => "The board shows every task.".into(),
        NextStep::ShowTask { .. } => "This page shows the task as it stands now.".into(),
        NextStep::Review { .. } => "Press \"Review: approve\" first.".into(),
        NextStep::CheckReported { task_id } => format!(
            "Have `tallybook check {}` run on the reported files, or press \"Reject to inbox\". \
             To do without it, {OVERRIDE}.",
            task_id.as_deref().unwrap_or("ID")
        ),
        NextStep::RepeatChecks { scope, times } => format!(
            "Have `tallybook check {} --force` run until it has passed {}, or {OVERRIDE}.",
            scope.tasks.join(" "),
            counted(*times, "more time"),
        ),
        NextStep::AcceptDespite { .. } => {
            format!("If this is as it should be, {OVERRIDE}. If not, press \"Reject to inbox\".")
        }
        NextStep::RejectTask { .. } => {
            format!("Press \"Reject to inbox\" to have the work done again, or {OVERRIDE}.")
        }
        NextStep::UnstickTask { task_id } => format!(
            "The timeline may show why its workers die. Then `tallybook task release {}` hands it out again.",
            task_id.as_deref().unwrap_or("ID")
        ),
        NextStep::WorkOnTask { task_id } => format!(
            "An agent takes it with `tallybook task claim {}`, or as the next task that is ready.",
            task_id.as_deref().unwrap_or("ID")
        ),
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
