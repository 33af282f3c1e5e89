//! Starting, suspending, resuming and ending sessions. `None` means that there is nothing to change.

use tallybook_domain::request::StartSession;
use tallybook_domain::session::same_agent;
use tallybook_domain::view::SessionState;

use super::context::{DecisionContext, Draft};
use crate::journal::{Fact, SessionOpening};

/// In an agent's shell, this names the host's session. A further name makes a subagent of it.
pub fn start(context: &mut DecisionContext<'_>, start: StartSession) -> Option<Draft> {
    if context.actor.session.as_ref().is_some_and(|own| same_agent(&own.agent_id, &start.agent)) {
        return None;
    }
    let opening = SessionOpening {
        session_id: context.ordered_id(),
        agent_id: start.agent,
        role: start.role,
        unnamed: false,
        host_key: None,
        parent: context.actor.by.session_id,
    };
    Some(Draft { thread_key: start.thread, ..context.draft(Fact::SessionStarted(opening)) })
}

pub fn suspend(context: &DecisionContext<'_>) -> Option<Draft> {
    is(context, SessionState::Active).then(|| of_own_task(context, Fact::SessionSuspended {}))
}

pub fn resume(context: &DecisionContext<'_>) -> Option<Draft> {
    is(context, SessionState::Suspended).then(|| of_own_task(context, Fact::SessionResumed {}))
}

pub fn end(context: &DecisionContext<'_>) -> Draft {
    let ended = of_own_task(context, Fact::SessionEnded {});
    if ended.task_id.is_some() { ended.with_work_of(context.origin) } else { ended }
}

fn is(context: &DecisionContext<'_>, state: SessionState) -> bool {
    context.actor.session.as_ref().is_some_and(|session| session.state == state)
}

fn of_own_task(context: &DecisionContext<'_>, fact: Fact) -> Draft {
    match context.actor.held() {
        Some(task) => context.draft(fact).about(task),
        None => context.draft(fact),
    }
}
