//! Attempts and their leases, from the claim to the decision.

use std::time::Duration;

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::request::Verdict;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Return;
use tallybook_domain::view::AttemptEnd;

use super::{branches, clock};
use crate::journal::{Entry, Fact, LeaseGrant, TaskSpec};
use crate::state::draft::Draft;
use crate::state::{Attempt, Lease, Tally, keys};

/// Any entry of an open attempt shows that its holder is alive.
pub fn renew_lease(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    let Some(attempt_id) = entry.attempt_id.filter(|&id| id != entry.id) else { return Ok(()) };
    let task = draft.task(draft.before.attempt(attempt_id)?.task_id)?;
    if let Some(lease) = task.lease.as_mut().filter(|lease| lease.attempt_id == attempt_id) {
        lease.grant.expires_at = entry.at.plus(Duration::from_secs(lease.grant.ttl_seconds));
    }
    Ok(())
}

pub fn open(draft: &mut Draft<'_>, entry: &Entry, revision: u32, grant: LeaseGrant) -> Result<()> {
    let (task_id, session_id) = (entry.task()?, entry.session()?);
    let task = draft.task(task_id)?;
    let lapsed = task.lease.as_ref().filter(|_| task.live_lease(entry.at).is_none());
    let earlier_lapses = lapsed.map_or(0, |lease| lease.lapses());
    if task.stage == Stage::Review {
        conclude(draft, entry, AttemptEnd::Withdrawn, Stage::Active)?;
    }
    end_lease(draft, entry, AttemptEnd::Revised, AttemptEnd::Superseded)?;
    let agent_id = draft.session(session_id, |session| {
        session.task_id = Some(task_id);
        session.agent_id.clone()
    })?;
    let fallback = clock::fallback_term(draft.before, entry.at, grant)?;
    let task = draft.task(task_id)?;
    let previous = task.last_attempt.replace(entry.id);
    (task.stage, task.returned) = (Stage::Active, None);
    task.lease = Some(Box::new(Lease {
        attempt_id: entry.id,
        session_id,
        agent_id: agent_id.clone(),
        grant,
        fallback,
        earlier_lapses,
    }));
    if previous.is_some() {
        draft.remove(keys::lost(task_id, session_id));
    }
    let attempt = Attempt {
        attempt_id: entry.id,
        task_id,
        session_id,
        agent_id,
        lease_id: grant.lease_id,
        revision,
        started_at: entry.at,
        previous,
        observed: Tally::default(),
        self_reported: Tally::default(),
        unfinished_runs: 0,
        latest_check: None,
        latest_work: None,
        branch: None,
        has_project_checks: false,
        report_id: None,
        latest_review: None,
        objection: None,
        eval: None,
        end: None,
    };
    draft.put(keys::attempt(entry.id), &attempt);
    Ok(())
}

pub fn release(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    end_lease(draft, entry, AttemptEnd::Released, AttemptEnd::Superseded)?;
    let task = draft.task(entry.task()?)?;
    (task.stage, task.returned) = (Stage::Inbox, Some(Return::Released));
    Ok(())
}

pub fn cancel(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    end_lease(draft, entry, AttemptEnd::Cancelled, AttemptEnd::Cancelled)?;
    conclude(draft, entry, AttemptEnd::Cancelled, Stage::Cancelled)
}

pub fn submit(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    end_lease(draft, entry, AttemptEnd::Reported, AttemptEnd::Reported)?;
    note_work(draft, entry)?;
    current(draft, entry, |attempt| {
        attempt.report_id = Some(entry.id);
        attempt.has_project_checks = entry.work.as_ref().is_some_and(|it| !it.checks.is_empty());
    })?;
    let task = draft.task(entry.task()?)?;
    (task.stage, task.current_final_report_id) = (Stage::Review, Some(entry.id));
    Ok(())
}

/// Remembers the entry as the latest sight of its attempt's files, if it recorded any.
pub fn note_work(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    match entry.work {
        Some(_) => own(draft, entry, |attempt| attempt.latest_work = Some(entry.id)),
        None => Ok(()),
    }
}

/// An edit of only the priority, labels or link leaves the work as it was, so the open attempt moves
/// on to the new revision. Format 1 did not do that, and its diagnoses must stay as they were.
pub fn carry_over(
    draft: &mut Draft<'_>,
    entry: &Entry,
    revision: u32,
    new: &TaskSpec,
) -> Result<()> {
    let task = draft.task(entry.task()?)?;
    let (old, was) = (&task.spec, task.revision);
    let is_same_work =
        TaskSpec { priority: old.priority, labels: old.labels.clone(), ..new.clone() } == *old;
    if entry.v == 1 || !is_same_work {
        return Ok(());
    }
    current(draft, entry, |attempt| {
        if attempt.revision == was {
            attempt.revision = revision;
        }
    })
}

pub fn accept(draft: &mut Draft<'_>, entry: &Entry, despite: bool) -> Result<()> {
    draft.task(entry.task()?)?.is_accepted_despite = despite;
    conclude(draft, entry, AttemptEnd::Accepted, Stage::Done)
}

/// The attempt no longer ends in an acceptance, so the gate no longer takes it for an approval.
pub fn reopen(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    draft.task(entry.task()?)?.is_accepted_despite = false;
    hand_back(draft, entry, AttemptEnd::Reopened, Return::Reopened)
}

pub fn answer(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    hand_back(draft, entry, AttemptEnd::Answered, Return::Answered)
}

pub fn reject(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    hand_back(draft, entry, AttemptEnd::Rejected, Return::Rejected)
}

pub fn review(
    draft: &mut Draft<'_>,
    entry: &Entry,
    verdict: Verdict,
    has_body: bool,
) -> Result<()> {
    current(draft, entry, |attempt| {
        attempt.latest_review = Some((entry.id, verdict));
        if verdict == Verdict::Reject && has_body {
            attempt.objection = Some(entry.id);
        }
    })
}

pub fn evaluate(draft: &mut Draft<'_>, entry: &Entry, review_id: Option<Id>) -> Result<()> {
    let reviewed = review_id.map(|id| draft.before.entry(id.seq())).transpose()?;
    current(draft, entry, |attempt| {
        let is_best = match reviewed.map(|review| review.fact) {
            Some(Fact::Reviewed { report_id, .. }) => attempt.report_id == Some(report_id),
            _ => attempt.eval.is_none_or(|(_, review)| review.is_none()),
        };
        if is_best {
            attempt.eval = Some((entry.id, review_id));
        }
    })
}

pub fn count_action(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    own(draft, entry, |attempt| {
        let observed = entry.by.source.is_observed();
        let tally = if observed { &mut attempt.observed } else { &mut attempt.self_reported };
        *tally = Tally { count: tally.count + 1, latest: Some(entry.id) };
    })
}

pub fn count_run(draft: &mut Draft<'_>, entry: &Entry, unfinished: i64) -> Result<()> {
    own(draft, entry, |attempt| {
        attempt.unfinished_runs = attempt.unfinished_runs.saturating_add_signed(unfinished);
    })
}

/// Ends the task's lease, if it has one, in one way if its holder did this and in another if not.
fn end_lease(
    draft: &mut Draft<'_>,
    entry: &Entry,
    by_holder: AttemptEnd,
    by_another: AttemptEnd,
) -> Result<()> {
    let task_id = entry.task()?;
    let Some(lease) = draft.task(task_id)?.lease.take() else { return Ok(()) };
    draft.session(lease.session_id, |session| session.task_id = None)?;
    // A subagent may report for the holder.
    let end = if entry.by.session_id == Some(lease.session_id) || by_another == AttemptEnd::Reported
    {
        by_holder
    } else {
        draft.put(keys::lost(task_id, lease.session_id), &lease.attempt_id);
        by_another
    };
    end_attempt(draft, entry, lease.attempt_id, end)
}

/// A reported attempt stays open on its branches until someone has judged it.
fn end_attempt(draft: &mut Draft<'_>, entry: &Entry, id: Id, end: AttemptEnd) -> Result<()> {
    let is_on_a_branch = draft.attempt(id, |attempt| {
        attempt.end = Some((end, entry.id));
        attempt.branch.is_some()
    })?;
    if is_on_a_branch && end != AttemptEnd::Reported {
        branches::close(draft, entry, id)?;
    }
    Ok(())
}

fn hand_back(draft: &mut Draft<'_>, entry: &Entry, end: AttemptEnd, how: Return) -> Result<()> {
    conclude(draft, entry, end, Stage::Inbox)?;
    draft.task(entry.task()?).map(|task| task.returned = Some(how))
}

fn conclude(draft: &mut Draft<'_>, entry: &Entry, end: AttemptEnd, stage: Stage) -> Result<()> {
    if let Some(id) = draft.task(entry.task()?)?.current_attempt() {
        end_attempt(draft, entry, id, end)?;
    }
    let task = draft.task(entry.task()?)?;
    (task.stage, task.returned) = (stage, None);
    task.current_final_report_id.take_if(|_| !stage.is_submitted());
    Ok(())
}

/// Changes the current attempt at the entry's task, if there is one.
fn current(draft: &mut Draft<'_>, entry: &Entry, change: impl FnOnce(&mut Attempt)) -> Result<()> {
    let attempt_id = draft.task(entry.task()?)?.current_attempt();
    attempt_id.map_or(Ok(()), |id| draft.attempt(id, change))
}

/// Changes the attempt that the entry belongs to, if there is one.
fn own(draft: &mut Draft<'_>, entry: &Entry, change: impl FnOnce(&mut Attempt)) -> Result<()> {
    entry.attempt_id.map_or(Ok(()), |id| draft.attempt(id, change))
}
