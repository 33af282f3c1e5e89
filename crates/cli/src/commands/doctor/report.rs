//! What `doctor` found, and how it is shown.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use tallybook_domain::Error;
use tallybook_domain::text::{counted, printable};

use crate::render::Paint;
use crate::wording::hint;

#[derive(Serialize)]
pub struct Report {
    pub healthy: bool,
    items: Vec<Item>,
}

#[derive(Serialize)]
struct Item {
    subject: &'static str,
    /// What was looked at. With `subject`, it is what a script should match on.
    aspect: &'static str,
    status: Status,
    message: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Note,
    Fault,
}

/// Adds items about one subject to a report.
pub struct Section<'a> {
    report: &'a mut Report,
    subject: &'static str,
}

impl Report {
    pub fn new() -> Self {
        Self { healthy: true, items: Vec::new() }
    }

    pub fn about(&mut self, subject: &'static str) -> Section<'_> {
        Section { report: self, subject }
    }

    pub fn to_text(&self, paint: Paint) -> String {
        let width = self.items.iter().map(|item| item.subject.len()).max().unwrap_or_default();
        let mut text = String::new();
        for Item { subject, status, message, fix, .. } in &self.items {
            let label = match status {
                Status::Ok => paint.dim("ok   "),
                Status::Note => paint.warn("note "),
                Status::Fault => paint.bad("FAULT"),
            };
            text += &format!("{label}  {subject:width$}  {}\n", printable(message));
            if let Some(fix) = fix {
                text += &format!("       {:width$}  {}\n", "", paint.strong(&printable(fix)));
            }
        }
        match self.items.iter().filter(|item| item.status == Status::Fault).count() {
            0 => text + "\nAll is well.\n",
            faults => text + &format!("\n{} to mend.\n", counted(faults as u64, "fault")),
        }
    }
}

impl Section<'_> {
    pub fn ok(&mut self, aspect: &'static str, message: impl Into<String>) {
        self.add(aspect, Status::Ok, message.into(), None);
    }

    /// Adds something that is worth knowing, and is no fault.
    pub fn note(&mut self, aspect: &'static str, message: impl Into<String>, fix: Option<String>) {
        self.add(aspect, Status::Note, message.into(), fix);
    }

    pub fn fault(
        &mut self,
        aspect: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.add(aspect, Status::Fault, message.into(), Some(fix.into()));
    }

    /// Adds an error as a fault, with its own hint as the fix.
    pub fn error(&mut self, aspect: &'static str, error: &Error) {
        self.fault(aspect, &error.message, hint(&error.next_step));
    }

    fn add(&mut self, aspect: &'static str, status: Status, message: String, fix: Option<String>) {
        self.report.healthy &= status != Status::Fault;
        self.report.items.push(Item { subject: self.subject, aspect, status, message, fix });
    }
}

/// An age in its largest whole unit, such as "3 hours ago".
pub fn ago(age: Duration) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let unit = units.into_iter().find(|(seconds, _)| age.as_secs() >= *seconds);
    unit.map_or("just now".into(), |(seconds, name)| {
        format!("{} ago", counted(age.as_secs() / seconds, name))
    })
}

/// A path from the current folder if it lies below that, and otherwise in full.
pub fn short(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let below = path.strip_prefix(here).ok().filter(|it| !it.as_os_str().is_empty());
    below.unwrap_or(path).display().to_string()
}
