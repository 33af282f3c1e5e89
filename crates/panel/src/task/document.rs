//! What was written about a task: its reports, reviews, EVALs, notes and answers.

use std::cmp::Reverse;

use tallybook_domain::id::Id;
use tallybook_domain::request::{Verdict, WorkOutcome};
use tallybook_domain::view::{TaskView, Writing, WritingKind};

use crate::tag::Tag;

pub(super) struct Document<'a> {
    pub id: Id,
    pub heading: &'static str,
    pub author: String,
    pub tags: Vec<Tag>,
    pub writing: &'a Writing,
}

/// Returns the report that counts now with its reviews, oldest first, and the rest, newest first.
/// Until there is a final report, the current attempt's latest progress report takes its place.
pub(super) fn current_and_history(view: &TaskView) -> (Vec<Document<'_>>, Vec<Document<'_>>) {
    let shown = view.current_final_report_id.or_else(|| latest_progress(view));
    let is_current = |document: &Document<'_>| match document.writing.kind {
        WritingKind::Report { report_id, .. } | WritingKind::Review { report_id, .. } => {
            Some(report_id) == shown
        }
        _ => false,
    };
    let writings = [&view.reports, &view.reviews, &view.evals, &view.notes].into_iter().flatten();
    let (mut current, mut history): (Vec<_>, Vec<_>) = writings.map(document).partition(is_current);
    current.sort_by_key(|document| document.id.seq());
    history.sort_by_key(|document| Reverse(document.id.seq()));
    (current, history)
}

fn latest_progress(view: &TaskView) -> Option<Id> {
    let current = view.current_attempt_id?;
    view.reports.iter().rev().find_map(|report| match report.kind {
        WritingKind::Report { report_id, attempt_id, late: false, .. } => {
            (attempt_id == Some(current)).then_some(report_id)
        }
        _ => None,
    })
}

fn document(writing: &Writing) -> Document<'_> {
    let mut tags = Vec::new();
    let (id, heading) = match &writing.kind {
        WritingKind::Report { report_id, outcome, late, .. } => {
            tags.extend(outcome.map(|outcome| {
                let tone = if outcome == WorkOutcome::Done { "plain" } else { "missing" };
                Tag::new(tone, format!("says {outcome}"))
            }));
            tags.extend(late.then(|| Tag::new("missing", "late")));
            (*report_id, if outcome.is_some() { "Report" } else { "Progress report" })
        }
        WritingKind::Review { review_id, verdict, skills, .. } => {
            tags.push(match verdict {
                Verdict::Approve => Tag::new("active", "approves"),
                Verdict::Reject => Tag::new("failed", "rejects"),
            });
            tags.extend(skills.iter().map(|skill| Tag::new("plain", skill)));
            (*review_id, "Review")
        }
        WritingKind::Eval { eval_id, .. } => (*eval_id, "EVAL"),
        WritingKind::Note { note_id } => (*note_id, "Note"),
        WritingKind::Answer { answer_id, .. } => (*answer_id, "Answer"),
    };
    Document { id, heading, author: writing.author(), tags, writing }
}
