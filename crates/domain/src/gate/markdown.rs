//! A verdict as a summary for a pull request. Users' text stays text in it, and its size is bounded.

use super::finding::GateFinding;
use super::runs::CheckResult;
use super::standing::CheckStanding;
use super::verdict::{GateVerdict, GatedTask, Overridden};
use crate::NextStep;
use crate::files::ListedFile;
use crate::text::ERASED;

/// With these limits a summary stays under 30,000 bytes. That leaves room for a receipt's envelopes
/// in a GitHub comment, which holds 65,536 characters.
const SECTION_BYTES_MAX: usize = 4_500;
const TEXT_BYTES_MAX: usize = 1_000;

impl GateVerdict {
    pub(super) fn markdown(&self, hint: &dyn Fn(&NextStep) -> String) -> String {
        let (word, sentence) = self.headline();
        let finding = |it: &GateFinding| {
            format!(
                "- **`{}`**: {}<br>{}",
                it.code,
                inert(&it.message),
                prose(&hint(&it.next_step))
            )
        };
        let mut files: Vec<&ListedFile> = self.changed_files.iter().collect();
        files.sort_by_key(|file| !file.existing_test);
        let notes = self.notes(hint);
        [
            format!("## {word}: {sentence}\n\nRange: {}\n", inert(&self.range())),
            section("### Findings\n", self.findings.iter().map(finding), self.findings.len()),
            section(
                "### Overridden by a person\n",
                self.overridden.iter().map(overridden),
                self.overridden.len(),
            ),
            section(
                "| Check | Result | Details | Baseline |\n|---|---|---|---|",
                self.checks.iter().map(check),
                self.checks.len(),
            ),
            section(
                "| Task | Title | Status | By | Accepted by |\n|---|---|---|---|---|",
                self.tasks.iter().map(task),
                self.tasks.len(),
            ),
            section(
                "### Changed files\n",
                files.iter().map(|it| format!("- {}", inert(&it.to_string()))),
                self.changed_count,
            ),
            notes.iter().map(|note| format!("\n{}\n", inert(note))).collect(),
        ]
        .concat()
    }
}

/// As many of `rows` as fit under `head`, and how many of the `total` do not.
fn section(head: &str, rows: impl Iterator<Item = String>, total: usize) -> String {
    let (mut out, mut shown) = (format!("\n{head}\n"), 0);
    for row in rows {
        if shown > 0 && out.len() + row.len() > SECTION_BYTES_MAX {
            break;
        }
        (out, shown) = (out + &row + "\n", shown + 1);
    }
    match total - shown {
        0 if shown == 0 => String::new(),
        0 => out,
        more => format!("{out}\nAnd {more} more.\n"),
    }
}

fn overridden(it: &Overridden) -> String {
    let reason = inert(it.reason.as_deref().unwrap_or(ERASED));
    format!("- `{}`: {}<br>Because: {reason}", it.finding.code, inert(&it.finding.message))
}

fn check(it: &CheckStanding) -> String {
    let baseline = it.baseline.map(|it| it.counts.to_string()).unwrap_or_default();
    let emphasis = if it.result == CheckResult::Passed { "" } else { "**" };
    let (check, result, details) = (inert(&it.check), it.result.in_words(), inert(&it.details()));
    format!("| <code>{check}</code> | {emphasis}{result}{emphasis} | {details} | {baseline} |")
}

fn task(it: &GatedTask) -> String {
    let accepted_by = it.accepted_by.as_ref().map(ToString::to_string).unwrap_or_default();
    let by = it.agent_id.as_deref().unwrap_or_default();
    let cells = [&it.task_id, &it.title, &it.sentence, by, &accepted_by].map(inert);
    format!("| {} |", cells.join(" | "))
}

/// A hint, whose commands stand between backticks. Whoever put those there, all stays text.
fn prose(sentence: &str) -> String {
    let (mut out, mut is_code) = (String::new(), false);
    for piece in sentence.split('`').map(inert) {
        if out.len() + piece.len() > TEXT_BYTES_MAX + 10 {
            return out + "…";
        }
        out += &if is_code { format!("<code>{piece}</code>") } else { piece };
        is_code = !is_code;
    }
    out
}

/// Escapes and shortens `text`. GitHub finds mentions and references after it has removed the
/// backslashes, so a comment splits each sign from what follows it.
fn inert(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if out.len() >= TEXT_BYTES_MAX - 10 {
            return out + "…";
        }
        out += &crate::text::markdown(c.encode_utf8(&mut [0; 4]));
        if matches!(c, '@' | '#') {
            out += "<!-- -->";
        }
    }
    out
}
