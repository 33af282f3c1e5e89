//! A verdict as text or JSON. The verdict comes first, and each finding has its cure.

use serde_json::{Value, json};

use super::finding::{GateFinding, first_few};
use super::runs::CheckResult;
use super::standing::CheckStanding;
use super::verdict::GateVerdict;
use crate::NextStep;
use crate::diagnostic::{Format, Status, Theme, Tone};
use crate::text::{counted, printable};

impl GateVerdict {
    /// Renders the verdict. `hint` words a cure for the reader, and `theme` styles plain text.
    pub fn render(
        &self,
        format: Format,
        theme: Theme,
        hint: impl Fn(&NextStep) -> String,
    ) -> String {
        match format {
            Format::Text => self.text(theme, &hint),
            Format::Markdown => self.markdown(&hint),
            Format::Json => self.to_json(hint).to_string() + "\n",
        }
    }

    /// The verdict as JSON, in which each finding also has its cure as a worded `hint`.
    pub fn to_json(&self, hint: impl Fn(&NextStep) -> String) -> Value {
        let mut document = json!(self);
        for (index, finding) in self.findings.iter().enumerate() {
            document["findings"][index]["hint"] = hint(&finding.next_step).into();
        }
        document
    }

    pub(super) fn headline(&self) -> (&'static str, String) {
        let subject = self.commit.as_ref().map_or("these files".into(), |id| format!("{id:.10}"));
        match self.passed {
            true => ("Passed", format!("{subject} may be merged")),
            false => ("Refused", format!("{subject} may not be merged")),
        }
    }

    /// The range that was judged, as in `main (1a2b3c4d5e)..6f7a8b9c0d, 3 files changed`.
    pub(super) fn range(&self) -> String {
        let end = self.commit.as_ref().map_or("the working files".into(), |id| format!("{id:.10}"));
        let files = counted(self.changed_count as u64, "file");
        match self.base_name.as_ref().zip(self.merge_base.as_ref()) {
            Some((base, start)) => format!("{start:.10}..{end} against {base}, {files} changed"),
            None => format!("{end}, the first commit, with {files}"),
        }
    }

    /// What a reviewer should know, though it stops nothing.
    pub(super) fn notes(&self, hint: &dyn Fn(&NextStep) -> String) -> Vec<String> {
        let tests = self.changed_files.iter().filter(|file| file.existing_test);
        let tests: Vec<_> =
            tests.map(|it| format!("{} ({})", it.file.path, it.file.status)).collect();
        let mut notes =
            Vec::from_iter(self.approved_by.as_ref().map(|by| format!("Approved by {by}.")));
        if let Some(receipts) = &self.receipts {
            let ignored: Vec<_> = receipts.ignored.iter().map(ToString::to_string).collect();
            if !receipts.signers.is_empty() {
                let again = if self.passed { "" } else { " After a cure, make a new receipt." };
                notes.push(format!("Trusted receipts: {}.{again}", first_few(&receipts.signers)));
            }
            if receipts.lacks_an_approver && !self.passed {
                notes.push(
                    "A person approved this, but only a key in `approvers` can vouch for that."
                        .into(),
                );
            }
            if !ignored.is_empty() {
                notes.push(format!("Ignored envelopes: {}.", first_few(&ignored)));
            }
        }
        if !tests.is_empty() {
            notes.push(format!("Existing tests were changed: {}.", first_few(&tests)));
        }
        let lacks_baseline = |it: &&CheckStanding| {
            it.result == CheckResult::Passed && it.tests.is_some() && it.baseline.is_none()
        };
        let lacking: Vec<_> =
            self.checks.iter().filter(lacks_baseline).map(|it| format!("`{}`", it.check)).collect();
        if let (false, Some(_), Some(commit)) = (lacking.is_empty(), &self.base, &self.merge_base) {
            let cure = hint(&NextStep::GetBaseline { commit: format!("{commit:.10}") });
            notes.push(format!(
                "There is no baseline for the counts of {}. {cure}",
                first_few(&lacking)
            ));
        }
        notes
    }

    fn text(&self, theme: Theme, hint: &dyn Fn(&NextStep) -> String) -> String {
        let (word, sentence) = self.headline();
        let status = if self.passed { Status::Linked } else { Status::Conflict };
        let word = theme.paint(Tone::Status(status), &format!("{word}:"));
        let mut out = format!("{word} {}\n", theme.paint(Tone::Strong, &sentence));
        out += &format!(
            "{}\n",
            theme.paint(Tone::Dim, &printable(&format!("Range: {}", self.range())))
        );
        for finding in &self.findings {
            out += &format!("\n{}", finding.to_text(theme, hint));
        }
        let mut section = |title: &str, lines: String| {
            if !lines.is_empty() {
                out += &format!("\n{}\n{lines}", theme.paint(Tone::Strong, title));
            }
        };
        let line = |text: String| format!("  {}\n", printable(&text));
        section("Checks", CheckStanding::to_text(&self.checks, theme));
        let tasks = self
            .tasks
            .iter()
            .map(|it| line(format!("{}  {:9} {}", it.task_id, it.stage, it.title)));
        section("Tasks", tasks.collect());
        let overridden = self.overridden.iter().map(|it| {
            let reason = it.reason.as_deref().unwrap_or(crate::text::ERASED);
            line(format!("{}: {}", it.finding.code, it.finding.message))
                + &line(format!("  because: {reason}"))
        });
        section("Overridden by a person", overridden.collect());
        let closing = self.notes(hint);
        if !closing.is_empty() {
            out.push('\n');
            out.extend(closing.iter().map(|note| format!("{}\n", printable(note))));
        }
        out
    }
}

impl GateFinding {
    /// The finding and its cure as two lines for a terminal.
    pub fn to_text(&self, theme: Theme, hint: &dyn Fn(&NextStep) -> String) -> String {
        let status = if self.code.is_doubt() { Status::Missing } else { Status::Conflict };
        let code = theme.paint(Tone::Status(status), &format!("{}:", self.code));
        let (message, cure) = (printable(&self.message), hint(&self.next_step));
        format!("  {code} {message}\n    hint: {}\n", printable(&cure))
    }
}

impl CheckStanding {
    /// One line for each of `checks`, for a terminal. Only a pass has a tick.
    pub fn to_text(checks: &[Self], theme: Theme) -> String {
        let width = checks.iter().map(|it| it.result.in_words().len()).max().unwrap_or(0);
        let line = |check: &Self| {
            let (mark, status) = match check.result {
                CheckResult::Passed => ("✓", Status::Linked),
                CheckResult::Stale | CheckResult::NotRun => ("?", Status::Missing),
                _ => ("✗", Status::Conflict),
            };
            let result = format!("{mark} {:width$}", check.result.in_words());
            let details = Some(check.details()).filter(|it| !it.is_empty());
            let details = details.map(|it| format!("  ({it})")).unwrap_or_default();
            let rest = format!("{}{details}", check.check);
            format!("  {}  {}\n", theme.paint(Tone::Status(status), &result), printable(&rest))
        };
        checks.iter().map(line).collect()
    }
}
