//! Reports, reviews, EVALs, notes and answers.

use tallybook_domain::id::Id;
use tallybook_domain::place::Place;
use tallybook_domain::text::printable;
use tallybook_domain::view::{Writing, WritingKind};

use super::bounds::Cuts;

/// Gives a heading and the quoted text, which is shortened for the answer's JSON too.
pub fn lines(writing: &mut Writing, cuts: &mut Cuts) -> impl Iterator<Item = String> + use<> {
    [heading(writing)].into_iter().chain(cuts.excerpt(id_of(writing), &mut writing.body))
}

pub fn id_of(writing: &Writing) -> Id {
    match writing.kind {
        WritingKind::Report { report_id: id, .. }
        | WritingKind::Review { review_id: id, .. }
        | WritingKind::Eval { eval_id: id, .. }
        | WritingKind::Note { note_id: id }
        | WritingKind::Answer { answer_id: id, .. } => id,
    }
}

/// Formats `in WORKTREE on BRANCH at COMMIT`, as far as those are known.
pub fn whereabouts(place: &Place) -> String {
    let mut words = format!("in {}", place.worktree);
    words.extend(place.branch.iter().map(|branch| format!(" on {branch}")));
    words.extend(place.head.iter().map(|head| format!(" at {head:.12}")));
    printable(&words).into_owned()
}

fn heading(writing: &Writing) -> String {
    let id = id_of(writing);
    let author = printable(&writing.author()).into_owned();
    match &writing.kind {
        WritingKind::Report { outcome, late, place, .. } => {
            let outcome = outcome.map_or("progress", |it| it.as_str());
            let mut line = format!("Report {id} by {author}: {outcome}");
            line.extend(late.then_some(", late"));
            line.extend(place.iter().map(|place| format!(", {}", whereabouts(place))));
            line
        }
        WritingKind::Review { report_id, verdict, .. } => {
            format!("Review {id} by {author}: {verdict} {report_id}")
        }
        WritingKind::Eval { .. } => format!("EVAL {id} by {author}"),
        WritingKind::Note { .. } => format!("Note {id} by {author}"),
        WritingKind::Answer { report_id, .. } => format!("Answer {id} by {author} to {report_id}"),
    }
}
