//! Sessions that an agent's host names by a key of its own. The first write under a key opens its
//! session, so hooks, MCP calls and the agent's shell meet in one, in whatever order they come.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::request::{Command, HostSession};
use tallybook_domain::session::same_agent;
use tallybook_domain::view::SessionState;

use super::context::{DecisionContext, Draft};
use crate::journal::{Fact, SessionOpening};
use crate::state::{Session, host_key};

/// The name, role and thread that a caller asks for its session.
#[derive(Clone, Copy, Default)]
struct Naming<'a> {
    agent: Option<&'a String>,
    role: Option<&'a String>,
    thread: Option<&'a String>,
}

/// The session of `host`, as it will be once the turn's opening drafts are committed.
pub fn resolve(
    context: &mut DecisionContext<'_>,
    host: &HostSession,
    command: &Command,
) -> Result<Session> {
    let origin = context.origin;
    let naming = match command {
        Command::StartSession(start) => Naming {
            agent: Some(&start.agent),
            role: start.role.as_ref(),
            thread: start.thread.as_ref(),
        },
        _ => Naming { agent: origin.agent.as_ref(), role: origin.role.as_ref(), thread: None },
    };
    let restarts = matches!(command, Command::StartSession(_) | Command::ResumeSession {});
    // A key is only a name: knowing another caller's gives no place in its session or its attempt.
    let is_own = |session: &Session| session.caller == origin.caller;
    match context.state.hosted_session(host)? {
        // As the heir of the ended one, it cannot review that one's work under a new name.
        Some(ended) if ended.state == SessionState::Ended && restarts && is_own(&ended) => {
            let agent = naming.agent.or((!ended.unnamed).then_some(&ended.agent_id));
            let role = naming.role.or(ended.role.as_ref());
            Ok(open(context, host, Some(ended.session_id), Naming { agent, role, ..naming }))
        }
        Some(session) => Ok(name(context, session, naming)),
        None => {
            let parent =
                host.parent.clone().map(|id| HostSession { id, parent: None, ..host.clone() });
            let parent = match parent.filter(|parent| parent.id != host.id) {
                Some(parent) => match context.state.hosted_session(&parent)? {
                    Some(session) => is_own(&session).then_some(session.session_id),
                    None => Some(open(context, &parent, None, Naming::default()).session_id),
                },
                None => None,
            };
            Ok(open(context, host, parent, naming))
        }
    }
}

fn open(
    context: &mut DecisionContext<'_>,
    host: &HostSession,
    parent: Option<Id>,
    naming: Naming<'_>,
) -> Session {
    let session_id = context.ordered_id();
    let made_up = || format!("{}-{}", host.host, session_id.to_string()[18..].to_lowercase());
    let opening = SessionOpening {
        session_id,
        agent_id: naming.agent.cloned().unwrap_or_else(made_up),
        role: naming.role.cloned(),
        unnamed: naming.agent.is_none(),
        host_key: Some(host_key(host)),
        parent,
    };
    let thread_key = naming.thread.cloned();
    let session = Session::of(&opening, &context.origin.caller, thread_key.clone(), context.at);
    context.opening.push(Draft { thread_key, ..context.draft(Fact::SessionStarted(opening)) });
    session
}

/// A hook may open a session before its MCP server can say what it is called. Nothing that a
/// caller has once stated is replaced.
fn name(context: &mut DecisionContext<'_>, session: Session, naming: Naming<'_>) -> Session {
    let is_other =
        naming.agent.is_some_and(|it| !session.unnamed && !same_agent(it, &session.agent_id));
    let agent_id = naming.agent.filter(|_| session.unnamed).cloned();
    let role = naming.role.filter(|_| session.role.is_none()).cloned();
    let is_ours = session.state != SessionState::Ended && session.caller == context.origin.caller;
    if is_other || !is_ours || (agent_id.is_none() && role.is_none()) {
        return session;
    }
    let (mut named, thread_key) = (session, naming.thread.cloned());
    named.take_name(agent_id.clone(), role.clone(), thread_key.clone());
    let fact = Fact::SessionNamed { session_id: named.session_id, agent_id, role };
    context.opening.push(Draft { thread_key, ..context.draft(fact) });
    named
}
