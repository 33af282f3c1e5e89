//! What a caller asks of the ledger.

mod arguments;
mod canonical;
mod command;
mod digest;
mod payload;

pub use arguments::*;
pub use command::Command;
pub use digest::{Replay, RequestDigest};
pub use payload::Payload;
use serde::{Deserialize, Serialize};

use crate::journal::Hash;
use crate::place::Place;
use crate::session::{EvidenceSource, Sessionless};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub command: Command,
    /// Makes the request safe to retry. The caller chooses it before sending.
    pub key: Option<String>,
    pub origin: Origin,
}

/// What the entry point knows of a request. Only the sessions come from the caller.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The OS user or token behind the request. It is never sent: a server finds it out.
    #[serde(skip)]
    pub caller: String,
    /// The hash of a token. The write is then [admitted](crate::access::Permit::admit) in its own
    /// transaction, so that a revocation holds from the next entry on.
    #[serde(skip)]
    pub token: Option<Hash>,
    /// The session that the caller claims to be.
    pub session: Option<String>,
    /// With no `session`, the one that the agent's host names.
    pub host: Option<HostSession>,
    /// The entry point's own agent and role. They name a host's session that has no name yet, and
    /// the agent is claimed on every call.
    pub agent: Option<String>,
    pub role: Option<String>,
    /// A session that a model named in an argument. It holds only if it is of the same agent.
    pub claims_session: Option<String>,
    pub sessionless: Sessionless,
    /// How far a `record` from this entry point can be trusted.
    pub records_as: EvidenceSource,
    /// Whether a run from this entry point counts as observed.
    pub sees_runs: bool,
    pub place: Option<Place>,
    /// The fingerprint of the files that [`tree_to_see`](crate::query::tree_to_see) names.
    pub tree: Option<String>,
}

/// A key by which an agent's host knows a session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostSession {
    pub host: String,
    /// Unique among this host's sessions and subagents.
    pub id: String,
    /// For a subagent, the `id` of the session that started it.
    pub parent: Option<String>,
}

impl Origin {
    /// A person or script at the command line.
    pub fn operator(caller: impl Into<String>) -> Self {
        Self {
            caller: caller.into(),
            token: None,
            session: None,
            host: None,
            agent: None,
            role: None,
            claims_session: None,
            sessionless: Sessionless::OperatorCommand,
            records_as: EvidenceSource::SelfReported,
            sees_runs: true,
            place: None,
            tree: None,
        }
    }

    /// Whether it speaks as an operator: it names no session, and is no agent's entry point.
    pub fn is_operator(&self) -> bool {
        let names_none =
            self.session.is_none() && self.host.is_none() && self.claims_session.is_none();
        names_none && self.sessionless == Sessionless::OperatorCommand
    }

    /// For work on a whole ledger that adds no entry. `action` completes "only an operator may ...".
    pub fn require_operator(&self, action: &str) -> crate::Result<()> {
        self.is_operator().then_some(()).ok_or_else(|| crate::Error::operator_only(action))
    }

    pub fn in_session(self, session: impl ToString) -> Self {
        Self { session: Some(session.to_string()), ..self }
    }
}
