//! A task at a glance, with the facts from which its sentence is made.

use tallybook_domain::Result;
use tallybook_domain::request::WorkOutcome;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::{ReportedWork, Situation, TaskProgress};
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::TaskCard;

use super::evidence::conflicts;
use super::holds::hold_on;
use super::proof;
use crate::journal::Entry;
use crate::state::{Recent, State, TaskState};

pub fn card(state: State<'_>, now: Timestamp, task: TaskState) -> Result<TaskCard> {
    let described = describe(state, now, &task)?;
    Ok(task.into_card(now, described))
}

pub fn cards(state: State<'_>, now: Timestamp, tasks: Vec<TaskState>) -> Result<Vec<TaskCard>> {
    tasks.into_iter().map(|task| card(state, now, task)).collect()
}

pub fn describe(state: State<'_>, now: Timestamp, task: &TaskState) -> Result<(Situation, String)> {
    if let Some(progress) = task.progress_by_row() {
        return Ok(progress.describe());
    }
    let recent = Recent::over(state.0);
    let state = State(&recent);
    Ok(match &task.lease {
        _ if task.stage == Stage::Review => {
            in_review(state, now, task, |work| TaskProgress::Reported(work).describe())?
        }
        None => TaskProgress::Unclaimed { returned: task.returned, hold: hold_on(state, task)? }
            .describe(),
        Some(lease) if task.live_lease(now).is_none() => {
            let hold = hold_on(state, task)?;
            TaskProgress::Lapsed { holder: &lease.agent_id, lapses: lease.lapses(), hold }
                .describe()
        }
        Some(lease) => {
            let checks = &proof::of_current_attempt(state, task)?.1.checks;
            let conflicts = &conflicts(state, now, task)?;
            TaskProgress::Held { holder: &lease.agent_id, checks, conflicts }.describe()
        }
    })
}

/// Whether anything speaks against the report of `task`, which is in review.
pub fn is_opposed(state: State<'_>, now: Timestamp, task: &TaskState) -> Result<bool> {
    in_review(state, now, task, |work| work.is_opposed())
}

fn in_review<T>(
    state: State<'_>,
    now: Timestamp,
    task: &TaskState,
    judge: impl FnOnce(ReportedWork<'_>) -> T,
) -> Result<T> {
    let report = state.final_report(task)?;
    let (work, verdict) = proof::of_task(state, task, report.as_ref())?;
    let outcome = report.as_ref().and_then(Entry::reported_outcome).unwrap_or(WorkOutcome::Failed);
    let quoted = report.filter(|_| outcome != WorkOutcome::Done);
    let body = quoted.map(|report| state.text_of(&report)).transpose()?.and_then(|it| it.body);
    let attempt = task.last_attempt.map(|id| state.attempt(id)).transpose()?;
    let claim = task.last_attempt.filter(|_| work.is_in_base && work.files.is_committed());
    let claimed_at = claim.map_or(Ok(None), |id| state.place_of(id))?.and_then(|place| place.head);
    // A commit that the base has is compared with its parent, but it is not this attempt's work.
    let is_as_claimed = claimed_at.is_some() && claimed_at == work.files.head;
    let ran_a_check = attempt.as_ref().is_some_and(|attempt| attempt.latest_check.is_some());
    let review = attempt.and_then(|attempt| attempt.latest_review);
    let review_text = review.map(|(id, _)| state.text_of(&state.entry(id.seq())?)).transpose()?;
    let reported = ReportedWork {
        outcome,
        body: body.as_deref(),
        checks: &verdict.checks,
        findings: &verdict.findings,
        overridden: &verdict.overridden,
        waits_for: &task.blocked_by,
        conflicts: &conflicts(state, now, task)?,
        has_uncommitted: work.files.head.is_some() && !work.files.is_committed(),
        ran_a_check,
        changed_count: work.merge_base.map(|_| if is_as_claimed { 0 } else { work.changed_count }),
        verdict: review.map(|(_, verdict)| verdict),
        review_body: review_text.as_ref().and_then(|text| text.body.as_deref()),
    };
    Ok(judge(reported))
}
