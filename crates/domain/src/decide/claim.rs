//! Taking a task, and letting it go.

use std::time::Duration;

use super::require_stage;
use super::turn::{Draft, Turn};
use crate::id::Id;
use crate::journal::{Fact, Grant};
use crate::query::{Audience, ready_tasks};
use crate::request::{ClaimTask, MoveTask};
use crate::stage::Stage;
use crate::state::{SessionState, Task};
use crate::{Code, Error, Result};

pub fn claim(turn: &mut Turn<'_>, claim: ClaimTask) -> Result<Draft> {
    let named = claim.task_id.map(|id| turn.state.find_task(&id)).transpose()?;
    if let Some(held) = turn.actor.held()
        && !named.as_ref().is_some_and(|task| turn.actor.holds(task))
    {
        let message = format!("this session already holds {}", held.task_id);
        return Err(Error::new(Code::SessionBusy, message).detail("task_id", held.task_id));
    }
    let role = turn.actor.session.as_ref().and_then(|session| session.role.as_deref());
    let task = named.map_or_else(|| next(turn, role), Ok)?;

    let ttl_seconds = claim.ttl_seconds.unwrap_or(ClaimTask::DEFAULT_TTL_SECONDS);
    let expires_at = turn.at.plus(Duration::from_secs(ttl_seconds));
    if let Some(lease) = turn.actor.held().and_then(|held| held.lease.as_ref())
        && turn.state.attempt(lease.attempt_id)?.revision == task.revision
    {
        let grant = Grant { ttl_seconds, expires_at, ..lease.grant };
        return Ok(turn.draft(Fact::LeaseRenewed(grant)).about(&task));
    }
    require_stage(&task, "claimed", &[Stage::Inbox, Stage::Active])?;
    let holder =
        task.lease.as_ref().map(|lease| turn.state.session(lease.session_id)).transpose()?;
    if holder.is_none_or(|holder| holder.state != SessionState::Suspended) {
        require_unheld(turn, &task)?;
    }
    require_eligible(&task, role)?;
    let lease = Grant { lease_id: Id::random(turn.at, &mut turn.chance), ttl_seconds, expires_at };
    let place = turn.origin.place.clone();
    Ok(turn.draft(Fact::TaskClaimed { revision: task.revision, lease, place }).about(&task))
}

pub fn release(turn: &Turn<'_>, release: MoveTask) -> Result<Draft> {
    let task = turn.state.find_task(&release.task_id)?;
    require_stage(&task, "released", &[Stage::Active])?;
    if !turn.actor.holds(&task) && !turn.actor.is_operator() {
        return Err(not_held(&task).hint("Only its holder or an operator can release it."));
    }
    Ok(turn.draft(Fact::TaskReleased {}).about(&task).saying(release.reason))
}

pub fn cancel(turn: &Turn<'_>, cancel: MoveTask) -> Result<Draft> {
    let task = turn.state.find_task(&cancel.task_id)?;
    require_stage(&task, "cancelled", &[Stage::Inbox, Stage::Active, Stage::Review])?;
    if !turn.actor.is_operator() {
        require_unheld(turn, &task)?;
    }
    Ok(turn.draft(Fact::TaskCancelled {}).about(&task).saying(cancel.reason))
}

pub fn not_held(task: &Task) -> Error {
    let whose = match &task.lease {
        Some(lease) => format!("{} does", lease.agent_id),
        None => format!("it is in {}", task.stage),
    };
    Error::new(Code::LeaseNotHeld, format!("this session does not hold {}: {whose}", task.task_id))
}

fn next(turn: &Turn<'_>, role: Option<&str>) -> Result<Task> {
    let audience = role.map_or(Audience::Anyone, Audience::SuitedTo);
    let ready = ready_tasks(turn.state, turn.at, audience, None, 1, |_| Ok(true))?.pop();
    let whom = role.map(|role| format!(" for {role}")).unwrap_or_default();
    ready.ok_or_else(|| Error::new(Code::NothingReady, format!("no task is ready{whom}")))
}

/// Nobody else has a live lease on `task`.
fn require_unheld(turn: &Turn<'_>, task: &Task) -> Result<()> {
    let Some(lease) = task.live_lease(turn.at).filter(|_| !turn.actor.holds(task)) else {
        return Ok(());
    };
    let (holder, until) = (&lease.agent_id, lease.expiry(turn.at));
    Err(Error::new(Code::LeaseHeld, format!("{} is held by {holder} until {until}", task.task_id))
        .detail("holder", holder)
        .detail("holder_session_id", lease.session_id)
        .detail("expires_at", until))
}

fn require_eligible(task: &Task, role: Option<&str>) -> Result<()> {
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
