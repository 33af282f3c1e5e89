//! Who is acting in a request, once that has been checked.

use tallybook_domain::request::Origin;
use tallybook_domain::session::{BindingReason, EvidenceSource};
use tallybook_domain::{Error, Result};

use crate::journal::Actor;
use crate::state::{Lease, Session, TaskState};

pub(crate) struct CheckedActor {
    pub by: Actor,
    /// Only a verified one.
    pub session: Option<Session>,
    /// The task that the session holds or, for a subagent that holds none, its parent's.
    pub served_task: Option<TaskState>,
    /// The session as the caller named it. It may be any text, so it is never stored.
    pub name: Option<String>,
}

impl CheckedActor {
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
        Self { by, session: None, served_task: None, name: None }
    }

    /// The session as it was named, whether or not that held.
    pub fn named_session(&self) -> Option<String> {
        let claimed = || self.name.as_deref().map(str::to_uppercase);
        self.by.session_id.map(|id| id.to_string()).or_else(claimed)
    }

    /// The lease of the attempt that this actor's entries belong to.
    pub fn lease(&self) -> Option<&Lease> {
        self.served_task.as_ref()?.lease.as_deref()
    }

    /// The task that the session itself holds.
    pub fn held(&self) -> Option<&TaskState> {
        self.served_task
            .as_ref()
            .filter(|_| self.lease().map(|it| it.session_id) == self.by.session_id)
    }

    pub fn holds(&self, task: &TaskState) -> bool {
        self.held().is_some_and(|held| held.task_id == task.task_id)
    }

    pub fn is_operator(&self) -> bool {
        self.by.is_operator()
    }

    /// `action` completes "only an operator may ...".
    pub fn require_operator(&self, action: &str) -> Result<()> {
        self.is_operator().then_some(()).ok_or_else(|| Error::operator_only(action))
    }
}
