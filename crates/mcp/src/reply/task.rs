//! One task, and its long texts.

use serde_json::json;
use tallybook_domain::id::Id;
use tallybook_domain::text::printable;
use tallybook_domain::view::{TaskView, Writing, WritingKind};
use tallybook_domain::{Error, Result};

use super::bounds::{Cuts, PAGE_CHARS};
use super::lists::{card, listed};
use super::{Reply, proof};

/// How many of the latest attempts, reports, reviews and EVALs are shown, of each kind.
const SHOWN_MAX: usize = 5;

pub fn task(mut task: TaskView) -> Reply {
    let is_current = |report: &Writing| Some(id_of(report)) == task.current_final_report_id;
    task.truncated |= keep_latest(&mut task.attempts, |_| false)
        | keep_latest(&mut task.reports, is_current)
        | keep_latest(&mut task.reviews, |_| false)
        | keep_latest(&mut task.evals, |_| false);

    let (mut lines, mut cuts) = (vec![card(&task.card)], Cuts::default());
    lines.extend(listed("Part of", task.parent));
    lines.extend(listed("After", &task.after));
    lines.extend(listed("Related", &task.refs));
    lines.extend(proof::checks(&mut task.check_results));
    lines.extend(proof::findings(&mut task.findings));
    lines.extend(task.change.iter_mut().flat_map(proof::change));
    let id = task.card.task_id.to_string();
    lines.extend(task.body.as_mut().map(|body| cuts.quote(&id, body, 0, PAGE_CHARS)));
    task.attempts.iter_mut().for_each(|attempt| lines.extend(cuts.attempt(attempt)));
    for writing in task.reports.iter_mut().chain(&mut task.reviews).chain(&mut task.evals) {
        lines.push(heading(writing));
        lines.extend(cuts.excerpt(id_of(writing), &mut writing.body));
    }
    lines.extend(listed("Current final report", task.current_final_report_id));
    let older = task.truncated.then(|| "Older items are left out; activity lists them.".into());
    let steps = task.change.as_ref().and_then(proof::unlisted_files).into_iter().chain(older);
    cuts.noted_in(proof::with_hints(Reply::new(&task, lines), &task.findings).advising(steps))
}

/// One page of the text that `id` names, or of the task's own body.
pub fn text_of(task: TaskView, id: Option<&str>, offset: usize) -> Result<Reply> {
    let task_id = task.card.task_id.to_string();
    let id = id.unwrap_or(&task_id).trim().to_uppercase();
    let writings = task.reports.into_iter().chain(task.reviews).chain(task.evals);
    let mut texts = (writings.map(|it| (id_of(&it).to_string(), it.body)))
        .chain(task.attempts.into_iter().map(|it| (it.attempt_id.to_string(), it.reason)))
        .chain([(task_id.clone(), task.body)]);
    let unknown = || Error::not_found(format!("`text_of` names nothing in {task_id}"));
    let (_, whole) = texts.find(|(it, _)| *it == id).ok_or_else(unknown)?;
    let mut text = whole.unwrap_or_default().chars().skip(offset).collect();
    let mut cuts = Cuts::default();
    let lines = vec![cuts.quote(&id, &mut text, offset, PAGE_CHARS)];
    let answer = json!({"task_id": task_id, "text_of": id, "offset": offset, "text": text});
    Ok(cuts.noted_in(Reply::new(&answer, lines)))
}

/// Keeps the latest items, and returns whether any were dropped.
fn keep_latest<T>(items: &mut Vec<T>, needed: impl Fn(&T) -> bool) -> bool {
    let (count, mut left) = (items.len(), items.len());
    items.retain(|item| {
        left -= 1;
        left < SHOWN_MAX || needed(item)
    });
    items.len() < count
}

fn id_of(writing: &Writing) -> Id {
    match writing.kind {
        WritingKind::Report { report_id: id, .. }
        | WritingKind::Review { review_id: id, .. }
        | WritingKind::Eval { eval_id: id, .. } => id,
    }
}

fn heading(writing: &Writing) -> String {
    let (id, author) = (id_of(writing), writing.agent_id.as_deref().unwrap_or("an operator"));
    match &writing.kind {
        WritingKind::Report { outcome, late, place, .. } => {
            let outcome = outcome.map_or("progress", |it| it.as_str());
            let mut line = format!("Report {id} by {author}: {outcome}");
            line.extend(late.then_some(", late"));
            if let Some(place) = place {
                line += &format!(", in {}", place.worktree);
                line.extend(place.branch.iter().map(|branch| format!(" on {branch}")));
                line.extend(place.head.iter().map(|head| format!(" at {head:.12}")));
            }
            printable(&line).into_owned()
        }
        WritingKind::Review { report_id, verdict, .. } => {
            format!("Review {id} by {author}: {verdict} {report_id}")
        }
        WritingKind::Eval { .. } => format!("EVAL {id} by {author}"),
    }
}
