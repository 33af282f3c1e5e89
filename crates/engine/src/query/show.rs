//! One task in full.

use tallybook_domain::Result;
use tallybook_domain::files::ListedFile;
use tallybook_domain::id::Id;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::{AttemptEnd, AttemptView, ReportedChange, TaskView, WritingKind};

use super::card::card;
use super::proof;
use super::writings::{TextBudget, writing};
use crate::state::{Attempt, State, keys};

/// Of attempts, and of writings, the latest so many are shown.
const SHOWN_MAX: usize = 200;

/// The text of the attempt, report, review or EVAL `text_of` is loaded however old it is.
pub fn task(state: State<'_>, now: Timestamp, id: &str, text_of: Option<Id>) -> Result<TaskView> {
    let task = state.find_task(id)?;
    let mut writings = state.list(&keys::writings_of(task.task_id), Order::Descending).numbers();
    let seqs = writings.by_ref().take(SHOWN_MAX).collect::<Result<Vec<_>>>()?;
    let (mut reasons, mut bodies) =
        (TextBudget::always_loading(text_of), TextBudget::always_loading(text_of));
    let attempts = attempts_within(state, task.last_attempt, SHOWN_MAX, &mut reasons)?;
    let oldest = attempts.first().map(|shown| state.attempt(shown.attempt_id)).transpose()?;
    let more_attempts = oldest.is_some_and(|attempt| attempt.previous.is_some());
    let (work, mut verdict) = proof::of_current_attempt(state, &task)?;
    verdict.findings.retain(|_| task.stage == Stage::Review);
    let is_reported = task.current_final_report_id.is_some() && work.tree().is_some();
    let mut view = TaskView {
        check_results: verdict.checks,
        findings: verdict.findings,
        change: is_reported.then(|| ReportedChange {
            change: work.change(),
            committed: work.files.is_committed(),
            changed_count: work.changed_count,
            changed_files: ListedFile::first_of(&work.changed),
            base: work.base,
        }),
        body: state.body_of(&task)?,
        event_id: task.event_id,
        parent: task.spec.parent,
        discovered_from: task.spec.discovered_from,
        after: task.spec.after.clone(),
        refs: task.spec.refs.clone(),
        checks: task.checks.clone(),
        current_attempt_id: task.current_attempt(),
        current_final_report_id: task.current_final_report_id,
        truncated: more_attempts || writings.next().transpose()?.is_some(),
        attempts,
        reports: Vec::new(),
        reviews: Vec::new(),
        evals: Vec::new(),
        notes: Vec::new(),
        card: card(state, now, task)?,
    };
    for seq in seqs {
        let Some(writing) = writing(state, seq, &mut bodies)? else { continue };
        match writing.kind {
            WritingKind::Report { .. } => view.reports.push(writing),
            WritingKind::Review { .. } => view.reviews.push(writing),
            WritingKind::Eval { .. } => view.evals.push(writing),
            WritingKind::Note { .. } | WritingKind::Answer { .. } => view.notes.push(writing),
        }
    }
    for list in [&mut view.reports, &mut view.reviews, &mut view.evals, &mut view.notes] {
        list.reverse();
    }
    view.truncated |= reasons.ran_out || bodies.ran_out;
    Ok(view)
}

/// The attempt `latest` and those before it, at most `limit`, oldest first.
pub fn attempts_from(
    state: State<'_>,
    latest: Option<Id>,
    limit: usize,
) -> Result<Vec<AttemptView>> {
    attempts_within(state, latest, limit, &mut TextBudget::default())
}

fn attempts_within(
    state: State<'_>,
    latest: Option<Id>,
    limit: usize,
    reasons: &mut TextBudget,
) -> Result<Vec<AttemptView>> {
    let (mut views, mut next) = (Vec::new(), latest);
    while let Some(id) = next.filter(|_| views.len() < limit) {
        let attempt = state.attempt(id)?;
        next = attempt.previous;
        views.push(AttemptView {
            reason: reasons.load(id, || reason(state, &attempt))?,
            attempt_id: id,
            session_id: attempt.session_id,
            agent_id: attempt.agent_id,
            lease_id: attempt.lease_id,
            revision: attempt.revision,
            started_at: attempt.started_at,
            place: state.place_of(id)?,
            observed_actions: attempt.observed.count,
            self_reported_actions: attempt.self_reported.count,
            unfinished_runs: attempt.unfinished_runs,
            report_id: attempt.report_id,
            ended: attempt.end.map(|(end, _)| end),
        });
    }
    views.reverse();
    Ok(views)
}

/// A rejection that gave no reason of its own has that of the review which it followed.
fn reason(state: State<'_>, attempt: &Attempt) -> Result<Option<String>> {
    // The text of a report or an answer is shown as a writing of its own.
    let has_reason = |&(end, _): &_| !matches!(end, AttemptEnd::Reported | AttemptEnd::Answered);
    let Some((end, by)) = attempt.end.filter(has_reason) else { return Ok(None) };
    match (state.body(by.seq())?, end, attempt.objection) {
        (None, AttemptEnd::Rejected, Some(review)) => state.body(review.seq()),
        (given, ..) => Ok(given),
    }
}
