//! Taking a task, and letting it go.

use std::time::Duration;

use tallybook_domain::id::Id;
use tallybook_domain::request::{ClaimTask, MoveTask};
use tallybook_domain::session::same_agent;
use tallybook_domain::stage::Stage;
use tallybook_domain::view::SessionState;
use tallybook_domain::{Code, Error, Result};

use super::context::{DecisionContext, Draft};
use super::{require_stage, wrong_stage};
use crate::journal::{Fact, LeaseGrant};
use crate::query::{Audience, ready_tasks};
use crate::state::TaskState;

pub fn claim(context: &mut DecisionContext<'_>, claim: ClaimTask) -> Result<Draft> {
    let named = claim.task_id.map(|id| context.state.find_task(&id)).transpose()?;
    if let Some(held) = context.actor.held()
        && !named.as_ref().is_some_and(|task| context.actor.holds(task))
    {
        let message = format!("this session already holds {}", held.task_id);
        return Err(Error::new(Code::SessionBusy, message).detail("task_id", held.task_id));
    }
    let role = context.actor.session.as_ref().and_then(|session| session.role.as_deref());
    let task = named.map_or_else(|| next(context, role), Ok)?;

    let ttl_seconds = claim.ttl_seconds.unwrap_or(ClaimTask::DEFAULT_TTL_SECONDS);
    let expires_at = context.at.plus(Duration::from_secs(ttl_seconds));
    if let Some(lease) = context.actor.held().and_then(|held| held.lease.as_ref())
        && context.state.attempt(lease.attempt_id)?.revision == task.revision
    {
        let grant = LeaseGrant { ttl_seconds, expires_at, ..lease.grant };
        return Ok(context.draft(Fact::LeaseRenewed(grant)).about(&task));
    }
    if !is_taking_back(context, &task)? {
        require_stage(&task, "claimed", &[Stage::Inbox, Stage::Active])?;
    }
    let holder =
        task.lease.as_ref().map(|lease| context.state.session(lease.session_id)).transpose()?;
    if holder.is_none_or(|holder| holder.state != SessionState::Suspended) {
        require_unheld(context, &task)?;
    }
    require_eligible(&task, role)?;
    let lease = LeaseGrant {
        lease_id: Id::new(context.at, context.rng.next_u128()),
        ttl_seconds,
        expires_at,
    };
    let place = context.origin.place.clone();
    let claimed = context.draft(Fact::TaskClaimed { revision: task.revision, lease, place });
    Ok(claimed.about(&task).on_branch_of(context.origin))
}

/// Whether the caller is the agent whose report on `task` is in review, in any of its sessions.
/// Once there is a review, the decision is the reviewers', and the claim is refused.
fn is_taking_back(context: &DecisionContext<'_>, task: &TaskState) -> Result<bool> {
    let in_review = task.last_attempt.filter(|_| task.stage == Stage::Review);
    let Some((id, own)) = in_review.zip(context.actor.session.as_ref()) else { return Ok(false) };
    let attempt = context.state.attempt(id)?;
    let author = context.state.session(attempt.session_id)?;
    let is_author = same_agent(&author.agent_id, &own.agent_id) && author.caller == own.caller;
    if is_author && attempt.latest_review.is_some() {
        let message = format!("{} cannot be claimed back: its report has a review", task.task_id);
        return Err(wrong_stage(task, message));
    }
    Ok(is_author)
}

pub fn release(context: &DecisionContext<'_>, release: MoveTask) -> Result<Draft> {
    let task = context.state.find_task(&release.task_id)?;
    require_stage(&task, "released", &[Stage::Active])?;
    if !context.actor.holds(&task) && !context.actor.is_operator() {
        return Err(not_held(&task).hint("Only its holder or an operator can release it."));
    }
    let released = context.draft(Fact::TaskReleased {}).about(&task);
    Ok(released.with_body(release.reason).with_work_of(context.origin))
}

pub fn cancel(context: &DecisionContext<'_>, cancel: MoveTask) -> Result<Draft> {
    let task = context.state.find_task(&cancel.task_id)?;
    require_stage(&task, "cancelled", &[Stage::Inbox, Stage::Active, Stage::Review])?;
    if !context.actor.is_operator() {
        require_unheld(context, &task)?;
        require_creator(context, &task)?;
    }
    let cancelled = context.draft(Fact::TaskCancelled {}).about(&task);
    Ok(cancelled.with_body(cancel.reason).with_work_of(context.origin))
}

/// An agent may withdraw only what it asked for itself, in any of its sessions.
fn require_creator(context: &DecisionContext<'_>, task: &TaskState) -> Result<()> {
    let creator = context.state.entry(task.event_id.seq())?.by;
    let is_same_agent = match (creator.session_id, &context.actor.session) {
        (Some(id), Some(own)) => same_agent(&context.state.session(id)?.agent_id, &own.agent_id),
        (Some(_), None) => false,
        (None, _) => !creator.is_operator(),
    };
    (is_same_agent && creator.caller == context.origin.caller)
        .then_some(())
        .ok_or_else(|| Error::operator_only("cancel a task that someone else created"))
}

pub fn not_held(task: &TaskState) -> Error {
    let whose = match &task.lease {
        Some(lease) => format!("{} does", lease.agent_id),
        None => format!("it is in {}", task.stage),
    };
    Error::new(Code::LeaseNotHeld, format!("this session does not hold {}: {whose}", task.task_id))
}

fn next(context: &DecisionContext<'_>, role: Option<&str>) -> Result<TaskState> {
    let audience = role.map_or(Audience::Anyone, Audience::SuitedTo);
    let ready = ready_tasks(context.state, context.at, audience, None, 1, |_| Ok(true))?.pop();
    let whom = role.map(|role| format!(" for {role}")).unwrap_or_default();
    ready.ok_or_else(|| Error::new(Code::NothingReady, format!("no task is ready{whom}")))
}

/// Nobody else has a live lease on `task`.
fn require_unheld(context: &DecisionContext<'_>, task: &TaskState) -> Result<()> {
    let Some(lease) = task.live_lease(context.at).filter(|_| !context.actor.holds(task)) else {
        return Ok(());
    };
    let (holder, until) = (&lease.agent_id, lease.expiry(context.at));
    Err(Error::new(Code::LeaseHeld, format!("{} is held by {holder} until {until}", task.task_id))
        .detail("holder", holder)
        .detail("holder_session_id", lease.session_id)
        .detail("expires_at", until))
}

fn require_eligible(task: &TaskState, role: Option<&str>) -> Result<()> {
    let id = task.task_id;
    if !task.suits(role) {
        let (wanted, role) =
            (task.spec.to.as_deref().unwrap_or_default(), role.unwrap_or_default());
        let message = format!("{id} is for {wanted}, and this session's role is {role}");
        return Err(Error::new(Code::RoleMismatch, message));
    }
    if let Some(first) = task.blocked_by.first() {
        let more = task.blocked_by.len() - 1;
        let others = if more > 0 { format!(" and {more} more") } else { String::new() };
        let message = format!("{id} waits for {first}{others}");
        return Err(Error::new(Code::TaskBlocked, message).detail("blocked_by", &task.blocked_by));
    }
    Ok(())
}
