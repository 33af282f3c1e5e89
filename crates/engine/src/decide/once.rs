//! Commands that run only once under a key, and whether such a run is still alive.

use tallybook_domain::request::{KeyLock, ResolveEffect, StartRun};
use tallybook_domain::{Code, Error, NextStep, Result};

use super::context::{DecisionContext, Draft};
use crate::journal::{Entry, Fact};
use crate::state::{Head, keys, no_such};

/// Refuses while a process is running under a key. This is the only place that decides so.
///
/// `start` is the key's unfinished run, if it has one, and `lock` is the caller's own lock on the
/// key. A held lock proves life. A free lock proves death, but only if the run took that very
/// lock. In every other case the run is alive for as long as its heartbeats come.
pub fn require_not_running(
    context: &DecisionContext<'_>,
    start: Option<&Entry>,
    lock: Option<&KeyLock>,
) -> Result<()> {
    let is_alive = match (start.map(|start| (start, &start.fact)), lock) {
        (_, Some(KeyLock { contended: true, .. })) => true,
        (Some((_, Fact::RunStarted { lock: Some(taken), .. })), Some(free))
            if *taken == free.id =>
        {
            false
        }
        (Some((start, Fact::RunStarted { owner: Some(_), .. })), _) => {
            has_recent_heartbeat(context, start)?
        }
        _ => false,
    };
    if is_alive {
        return Err(Error::new(Code::EffectInProgress, "a command is running under this key now"));
    }
    Ok(())
}

fn has_recent_heartbeat(context: &DecisionContext<'_>, start: &Entry) -> Result<bool> {
    let mut last = context.state.get(&keys::run_alive(start.id))?.unwrap_or(start.at);
    // A heartbeat dated in the future came before the clock stepped back, so it counts from then.
    if Head::is_in_future(last, context.at) {
        last = context.state.last_clock_step()?.map_or(last, |step| step.to);
    }
    Ok(context.at < last.plus(StartRun::ALIVE_FOR))
}

/// A retry may have the first run's result only once there is one.
pub fn require_settled(
    context: &DecisionContext<'_>,
    first: &Entry,
    retry: &StartRun,
) -> Result<()> {
    let lost_its_reply = matches!(&first.fact, Fact::RunStarted { owner, .. } if owner.is_some() && *owner == retry.owner);
    if lost_its_reply || context.state.run_end(first.id)?.is_some() {
        return Ok(());
    }
    require_not_running(context, Some(first), retry.key_lock.as_ref())?;
    let resolve =
        NextStep::ResolveEffect { key: first.submission.as_ref().map(|it| it.key.clone()) };
    let message = format!("this command started at {}, and its end was never recorded", first.at);
    Err(Error::new(Code::EffectUnknown, message).next(resolve).answering("event_id", first.id))
}

pub fn resolve(context: &DecisionContext<'_>, resolve: ResolveEffect) -> Result<Draft> {
    let start =
        context.state.get(&keys::submission(&resolve.effect))?.map(|seq| context.state.entry(seq));
    let start = start.transpose()?.filter(|entry| matches!(entry.fact, Fact::RunStarted { .. }));
    let start = start.ok_or_else(|| no_such("run under the key", &resolve.effect))?;
    if context.state.run_end(start.id)?.is_some() {
        return Err(Error::invalid("the outcome of that run is already on record")
            .hint("To run the command again, give it a new key."));
    }
    require_not_running(context, Some(&start), resolve.key_lock.as_ref())?;
    let draft = context.draft(Fact::EffectResolved { run: start.id, happened: resolve.happened });
    Ok(Draft { task_id: start.task_id, thread_key: start.thread_key, ..draft })
}
