//! What a caller asks of the ledger.

mod arguments;
mod command;
mod digest;
mod payload;
mod properties;
mod raw;
mod scope;

pub use arguments::*;
pub use command::Command;
pub use digest::{Replay, RequestDigest};
pub use payload::Payload;
pub use raw::bounded_raw;
pub use scope::Scope;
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
///
/// The default is the least trusted.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The fingerprint of the files that [`worktree_to_fingerprint`](crate::query::worktree_to_fingerprint) names.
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
    /// The least trusted origin: a program that is no operator, and whose word counts only as its
    /// own. `caller` names the user or token behind it.
    pub fn new(caller: impl Into<String>) -> Self {
        Self { caller: caller.into(), ..Self::default() }
    }

    /// A person or their script, who may decide, erase and read raw payloads, and whose runs count
    /// as observed. Never give this to an agent.
    pub fn operator(caller: impl Into<String>) -> Self {
        Self { sessionless: Sessionless::OperatorCommand, sees_runs: true, ..Self::new(caller) }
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
