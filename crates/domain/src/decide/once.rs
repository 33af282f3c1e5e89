//! Commands that run only once under a key, and whether such a run is still alive.

use super::turn::{Draft, Turn};
use crate::journal::{Entry, Fact, Head};
use crate::request::{KeyLock, ResolveEffect, StartRun};
use crate::state::{keys, no_such};
use crate::{Code, Error, Result};

/// Refuses while a process is running under a key. This is the only place that decides so.
///
/// `start` is the key's unfinished run, if it has one, and `lock` is the caller's own lock on the
/// key. A held lock proves life. A free lock proves death, but only if the run took that very
/// lock. In every other case the run is alive for as long as its heartbeats come.
pub fn require_not_running(
    turn: &Turn<'_>,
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
            has_recent_heartbeat(turn, start)?
        }
        _ => false,
    };
    if is_alive {
        return Err(Error::new(Code::EffectInProgress, "a command is running under this key now"));
    }
    Ok(())
}

fn has_recent_heartbeat(turn: &Turn<'_>, start: &Entry) -> Result<bool> {
    let mut last = turn.state.get(&keys::run_alive(start.id))?.unwrap_or(start.at);
    // A heartbeat dated in the future came before the clock stepped back, so it counts from then.
    if (Head { at: last, ..Head::default() }).is_ahead_of(turn.at) {
        last = turn.state.last_clock_step()?.map_or(last, |step| step.to);
    }
    Ok(turn.at < last.plus(StartRun::ALIVE_FOR))
}

/// A retry may have the first run's result only once there is one.
pub fn require_settled(turn: &Turn<'_>, first: &Entry, retry: &StartRun) -> Result<()> {
    let lost_its_reply = matches!(&first.fact, Fact::RunStarted { owner, .. } if owner.is_some() && *owner == retry.owner);
    if lost_its_reply || turn.state.run_end(first.id)?.is_some() {
        return Ok(());
    }
    require_not_running(turn, Some(first), retry.key_lock.as_ref())?;
    let key = first.submission.as_ref().map_or("KEY", |it| &it.key);
    let key = crate::check::spell(&[key.into()]);
    let message = format!("this command started at {}, and its end was never recorded", first.at);
    let hint =
        format!("Find out, then: tallybook effect resolve {key} --happened (or --did-not-happen)");
    Err(Error::new(Code::EffectUnknown, message).hint(hint).answering("event_id", first.id))
}

pub fn resolve(turn: &Turn<'_>, resolve: ResolveEffect) -> Result<Draft> {
    let start =
        turn.state.get(&keys::submission(&resolve.effect))?.map(|seq| turn.state.entry(seq));
    let start = start.transpose()?.filter(|entry| matches!(entry.fact, Fact::RunStarted { .. }));
    let start = start.ok_or_else(|| no_such("run under the key", &resolve.effect))?;
    if turn.state.run_end(start.id)?.is_some() {
        return Err(Error::invalid("the outcome of that run is already on record")
            .hint("To run the command again, give it a new key."));
    }
    require_not_running(turn, Some(&start), resolve.key_lock.as_ref())?;
    let draft = turn.draft(Fact::EffectResolved { run: start.id, happened: resolve.happened });
    Ok(Draft { task_id: start.task_id, thread_key: start.thread_key, ..draft })
}
