//! Holding a caller's session claim against the ledger's sessions.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::projection::is_shown_claim;
use tallybook_domain::request::{Claims, Command};
use tallybook_domain::session::{Binding, EvidenceSource, Identity, Lookup, judge, same_agent};
use tallybook_domain::view::SessionState;

use super::actor::CheckedActor;
use super::context::{DecisionContext, Draft};
use super::hosted;
use crate::journal::{Actor, Fact};
use crate::state::{Session, State, keys};

/// A session as the caller named it, and the ledger's record of it.
type Claimed = (String, Option<Session>);

pub fn identify(context: &mut DecisionContext<'_>, command: &Command) -> Result<CheckedActor> {
    let (state, origin, no_claims) = (context.state, context.origin, Claims::default());
    let (claims, source) = match command {
        Command::RecordAction(action) => (&action.claims, origin.records_as),
        Command::RecordSkill(skill) => (&skill.claims, origin.records_as),
        Command::RecordCheck(_) => (&no_claims, origin.records_as),
        Command::StartRun(run) if origin.sees_runs => (&run.claims, EvidenceSource::WrappedRun),
        Command::StartRun(run) => (&run.claims, EvidenceSource::SelfReported),
        _ => (&no_claims, EvidenceSource::RuntimeInternal),
    };
    let own = own_session(context, command)?;
    let own_agent = own.as_ref().and_then(|(_, it)| Some(it.as_ref()?.agent_id.clone()));
    let claimed = match &origin.claims_session {
        Some(id) if !own.as_ref().is_some_and(|(own, _)| own.eq_ignore_ascii_case(id)) => {
            Some(look_up(state, id)?)
        }
        _ => own,
    };
    let (name, session) = claimed.map_or((None, None), |(name, found)| (Some(name), found));
    let served_task = session.as_ref().map_or(Ok(None), |session| state.task_served_by(session))?;

    let mut task = served_task.as_ref().map(|task| task.task_id.to_string());
    if matches!(command, Command::StartRun(_)) {
        // A run is for the holder alone, so naming a task while holding none is a mismatch.
        task.get_or_insert_default();
    }
    let lookup = match (&name, &session) {
        (None, _) => Lookup::NoSession((!command.needs_session()).then_some(origin.sessionless)),
        (Some(_), None) => Lookup::NotRegistered,
        (Some(_), Some(session)) => Lookup::Found {
            ended: session.state == SessionState::Ended,
            session: Identity {
                caller: &session.caller,
                agent: Some(&session.agent_id),
                task: task.as_deref(),
                thread: session.thread(served_task.as_ref()),
            },
        },
    };
    // Every name that was given must fit, so the one to judge is any that does not.
    let mut agents = claims.agent.iter().chain(&origin.agent).chain(&own_agent);
    let misfit =
        agents.find(|it| session.as_ref().is_some_and(|own| !same_agent(it, &own.agent_id)));
    let claim = Identity {
        caller: &origin.caller,
        agent: misfit.map(String::as_str),
        task: claims.task_id.as_deref(),
        thread: claims.thread.as_deref(),
    };
    let reason = judge(claim, lookup);

    let verified = reason.binding() == Binding::Verified;
    let (session, served_task) = if verified { (session, served_task) } else { (None, None) };
    let by = Actor {
        caller: origin.caller.clone(),
        reason,
        source,
        session_id: session.as_ref().map(|session| session.session_id),
        agent_id: session.as_ref().map(|session| session.agent_id.clone()),
        claimed_session_id: name.clone().filter(|it| !verified && is_shown_claim(it)),
    };
    Ok(CheckedActor { by, session, served_task, name })
}

fn own_session(context: &mut DecisionContext<'_>, command: &Command) -> Result<Option<Claimed>> {
    let origin = context.origin;
    // A shell that still names its last session must be able to start the next.
    let explicit = origin.session.as_ref().filter(|_| !matches!(command, Command::StartSession(_)));
    match (explicit, &origin.host) {
        (Some(id), _) => look_up(context.state, id).map(Some),
        (None, Some(host)) => {
            let session = hosted::resolve(context, host, command)?;
            Ok(Some((session.session_id.to_string(), Some(session))))
        }
        (None, None) => Ok(None),
    }
}

fn look_up(state: State<'_>, name: &str) -> Result<Claimed> {
    let found = name.parse::<Id>().map_or(Ok(None), |id| state.get(&keys::session(id)))?;
    Ok((name.to_owned(), found))
}

/// Keeps an invalid claim, under the task that it was aimed at.
pub fn refuse(context: &DecisionContext<'_>, command: &Command) -> Result<Draft> {
    let draft = context.draft(Fact::ClaimRefused { command: command.name().into() });
    match command.task_id() {
        Some(id) => Ok(draft.about(&context.state.find_task(id)?)),
        None => Ok(draft),
    }
}
