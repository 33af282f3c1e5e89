//! The one screen of `tallybook status`.

use tallybook_domain::NextStep;
use tallybook_domain::gate::{CheckResult, CheckStanding, GateVerdict};
use tallybook_domain::stage::Stage;
use tallybook_domain::text::shortened;
use tallybook_domain::view::{StatusView, TaskCard};

use super::table::{Cell, Table, plain};
use super::{DIM, Paint, joined, sentence};
use crate::wording::{command_for, hint, theme};

/// Every task that needs the owner is shown. Of each other list, only so many are.
const OTHERS_SHOWN_MAX: usize = 4;
const TITLE_CHARS_MAX: usize = 24;
const SENTENCE_WIDTH_MAX: usize = 64;

pub fn status(status: &StatusView, paint: Paint) -> String {
    let sections = [
        ("Needs you", &status.needs_you, usize::MAX, false, ""),
        ("Ready to accept", &status.ready_to_accept, OTHERS_SHOWN_MAX, false, "--stage review"),
        ("In progress", &status.in_progress, OTHERS_SHOWN_MAX, false, "--stage active"),
        ("Ready to claim", &status.ready, OTHERS_SHOWN_MAX, status.more_ready, "--ready"),
    ];
    let shown = sections.iter().flat_map(|&(_, cards, limit, ..)| cards.iter().take(limit));
    let aligned = Table::new(paint).up_to(SENTENCE_WIDTH_MAX).rows(shown.map(row).collect());
    let mut lines = aligned.lines();
    let mut out = String::new();
    if status.needs_you.is_empty() {
        out += "Nothing needs you.\n";
    }
    for (heading, cards, limit, is_cut, filter) in sections {
        if cards.is_empty() {
            continue;
        }
        let count = format!("{}{}", cards.len(), if is_cut { "+" } else { "" });
        out += &paint.strong(&format!("{heading} ({count})"));
        if cards.len() > limit {
            out += &paint.dim(&format!("  all of them: tallybook task list {filter}"));
        }
        out += "\n";
        out.extend(lines.by_ref().take(cards.len().min(limit)).map(|line| format!("  {line}\n")));
    }
    let counts = status.counts.iter().filter(|&(_, &count)| count > 0);
    let counts = joined(counts.map(|(stage, count)| match stage {
        Stage::Active | Stage::Done | Stage::Cancelled => format!("{count} {stage}"),
        _ => format!("{count} in {stage}"),
    }));
    out + &paint.dim(&format!("All tasks: {counts}")) + "\n"
}

fn row(card: &TaskCard) -> Vec<Cell> {
    let command = card.next_step().as_ref().map(command_for).unwrap_or_default();
    let title = shortened(&card.title, TITLE_CHARS_MAX);
    vec![plain(card.task_id.number), plain(title), sentence(card), (command, DIM)]
}

/// `verdict` is that of the working files.
pub fn status_without_tasks(verdict: &GateVerdict, paint: Paint) -> String {
    if verdict.checks.is_empty() {
        let add_check = hint(&NextStep::AddCheck);
        return format!(
            "There are no tasks: `tallybook task create TITLE` adds one.\nThere is no check. {add_check}\n"
        );
    }
    let has = |result| verdict.checks.iter().any(|check| check.result == result);
    let next = match verdict.checks.iter().all(|check| check.result == CheckResult::Passed) {
        true => "Once the files are committed, `tallybook gate` says whether they may be merged.",
        false if has(CheckResult::Failed) => "Fix the cause, and run `tallybook check`.",
        false => "Run `tallybook check`.",
    };
    let checks = CheckStanding::to_text(&verdict.checks, theme(paint.0));
    format!(
        "There are no tasks. This is how the checks stand on the working files:\n{checks}{next}\n"
    )
}
