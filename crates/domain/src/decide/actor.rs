//! Who is acting: the caller's claim, held against the ledger's sessions.

use super::hosted;
use super::turn::{Draft, Turn};
use crate::id::Id;
use crate::journal::{Actor, Fact};
use crate::request::{Claims, Command, Origin};
use crate::session::{Binding, BindingReason, EvidenceSource, Identity, Lookup, judge, same_agent};
use crate::state::{Lease, Session, SessionState, State, Task, keys};
use crate::{Error, Result};

pub struct Acting {
    pub by: Actor,
    /// Only a verified one.
    pub session: Option<Session>,
    /// The task that the session holds or, for a subagent that holds none, its parent's.
    pub serving: Option<Task>,
    /// The session as the caller named it. It may be any text, so it is never stored.
    name: Option<String>,
}

/// A session as the caller named it, and the ledger's record of it.
type Claimed = (String, Option<Session>);

impl Acting {
    /// The ledger itself, on behalf of `origin`.
    pub fn internal(origin: &Origin) -> Self {
        let by = Actor {
            caller: origin.caller.clone(),
            reason: BindingReason::RuntimeInternal,
            source: EvidenceSource::RuntimeInternal,
            session_id: None,
            agent_id: None,
            claimed_session_id: None,
        };
        Self { by, session: None, serving: None, name: None }
    }

    pub fn check(turn: &mut Turn<'_>, command: &Command) -> Result<Self> {
        let (state, origin, no_claims) = (turn.state, turn.origin, Claims::default());
        let (claims, source) = match command {
            Command::RecordAction(action) => (&action.claims, origin.records_as),
            Command::RecordSkill(skill) => (&skill.claims, origin.records_as),
            Command::StartRun(run) if origin.sees_runs => (&run.claims, EvidenceSource::WrappedRun),
            Command::StartRun(run) => (&run.claims, EvidenceSource::SelfReported),
            _ => (&no_claims, EvidenceSource::RuntimeInternal),
        };
        let own = own_session(turn, command)?;
        let own_agent = own.as_ref().and_then(|(_, it)| Some(it.as_ref()?.agent_id.clone()));
        let claimed = match &origin.claims_session {
            Some(id) if !own.as_ref().is_some_and(|(own, _)| own.eq_ignore_ascii_case(id)) => {
                Some(look_up(state, id)?)
            }
            _ => own,
        };
        let (name, session) = claimed.map_or((None, None), |(name, found)| (Some(name), found));
        let serving = session.as_ref().map_or(Ok(None), |session| state.serving(session))?;

        let task = serving.as_ref().map(|task| task.task_id.to_string());
        let lookup = match (&name, &session) {
            (None, _) => {
                Lookup::NoSession((!command.needs_session()).then_some(origin.sessionless))
            }
            (Some(_), None) => Lookup::NotRegistered,
            (Some(_), Some(session)) => Lookup::Found {
                ended: session.state == SessionState::Ended,
                session: Identity {
                    caller: &session.caller,
                    agent: Some(&session.agent_id),
                    task: task.as_deref(),
                    thread: session.thread(serving.as_ref()),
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
        let (session, serving) = if verified { (session, serving) } else { (None, None) };
        let by = Actor {
            caller: origin.caller.clone(),
            reason,
            source,
            session_id: session.as_ref().map(|session| session.session_id),
            agent_id: session.as_ref().map(|session| session.agent_id.clone()),
            claimed_session_id: name.clone().filter(|it| !verified && Actor::is_shown_claim(it)),
        };
        Ok(Self { by, session, serving, name })
    }

    /// The session as it was named, whether or not that held.
    pub fn named_session(&self) -> Option<String> {
        let claimed = || self.name.as_deref().map(str::to_uppercase);
        self.by.session_id.map(|id| id.to_string()).or_else(claimed)
    }

    /// The lease of the attempt that this actor's entries belong to.
    pub fn lease(&self) -> Option<&Lease> {
        self.serving.as_ref()?.lease.as_deref()
    }

    /// The task that the session itself holds.
    pub fn held(&self) -> Option<&Task> {
        self.serving.as_ref().filter(|_| self.lease().map(|it| it.session_id) == self.by.session_id)
    }

    pub fn holds(&self, task: &Task) -> bool {
        self.held().is_some_and(|held| held.task_id == task.task_id)
    }

    pub fn is_operator(&self) -> bool {
        self.by.reason == BindingReason::OperatorCommand
    }

    /// `action` completes "only an operator may ...".
    pub fn require_operator(&self, action: &str) -> Result<()> {
        self.is_operator().then_some(()).ok_or_else(|| Error::operator_only(action))
    }
}

fn own_session(turn: &mut Turn<'_>, command: &Command) -> Result<Option<Claimed>> {
    let origin = turn.origin;
    // A shell that still names its last session must be able to start the next.
    let explicit = origin.session.as_ref().filter(|_| !matches!(command, Command::StartSession(_)));
    match (explicit, &origin.host) {
        (Some(id), _) => look_up(turn.state, id).map(Some),
        (None, Some(host)) => {
            let session = hosted::resolve(turn, host, command)?;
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
pub fn refuse(turn: &Turn<'_>, command: &Command) -> Result<Draft> {
    let draft = turn.draft(Fact::ClaimRefused { command: command.name().into() });
    match command.task_id() {
        Some(id) => Ok(draft.about(&turn.state.find_task(id)?)),
        None => Ok(draft),
    }
}
