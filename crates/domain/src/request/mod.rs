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
pub use properties::FilesOf;
pub use raw::bounded_raw;
pub use scope::Scope;
use serde::{Deserialize, Serialize};

use crate::gate::Work;
use crate::journal::Hash;
use crate::place::Place;
use crate::session::{EvidenceSource, Sessionless};

/// One write to a ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// What to do.
    pub command: Command,
    /// The idempotency key, which makes the request safe to retry. The caller chooses it before
    /// sending. Retrying with the same key returns the original result.
    pub key: Option<String>,
    /// Who is asking, and how far they are trusted.
    pub origin: Origin,
}

/// Who sent a request, as established by the entry point: the interface or program that received
/// the request. Only the session ids come from the caller.
///
/// Start from [`Origin::new`], which is the least trusted, or from [`Origin::operator`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The OS user or token behind the request. The field is not serialised, because a server
    /// authenticates the caller itself.
    #[serde(skip)]
    pub caller: String,
    /// The hash of the caller's token. The token is [checked](crate::access::Permit::admit) in the
    /// transaction of the write, so a revocation takes effect from the next entry on.
    #[serde(skip)]
    pub token: Option<Hash>,
    /// The id of the session that the caller claims to be in.
    pub session: Option<String>,
    /// The host session id, which identifies the session when `session` is `None`.
    pub host: Option<HostSession>,
    /// Whether the request may come from any subagent of `host`, as it may from a shell that they
    /// all share. It then cannot judge the work of any of them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub host_is_shared: bool,
    /// The agent that the entry point is configured for. It names a host's session that has no
    /// agent yet, and is compared with the session's agent on every call.
    pub agent: Option<String>,
    /// The role that the entry point is configured for, given to a host's session along with
    /// `agent`.
    pub role: Option<String>,
    /// A session id that a model passed as an argument. It is accepted only if that session belongs
    /// to the same agent.
    pub claims_session: Option<String>,
    /// Why the request may go without a session.
    pub sessionless: Sessionless,
    /// The evidence source of the actions and skills that this entry point records.
    pub records_as: EvidenceSource,
    /// Whether a run from this entry point counts as observed.
    pub sees_runs: bool,
    /// The working tree in which the work was done, if it is known.
    pub place: Option<Place>,
    /// The files that the request is about, as the entry point saw them. A check's run, a report and
    /// an approval need them. A release or a cancellation says with them what the holder left behind.
    pub work: Option<Box<Work>>,
}

/// A session as it is known to an agent's host, the program that runs the agent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostSession {
    /// The host's name.
    pub host: String,
    /// The host session id, which is unique among this host's sessions and subagents.
    pub id: String,
    /// For a subagent, the `id` of the session that started it.
    pub parent: Option<String>,
}

impl Origin {
    /// Makes the least trusted origin: a program that is not an operator, and whose records count
    /// as self-reported. `caller` names the user or token behind the request.
    pub fn new(caller: impl Into<String>) -> Self {
        Self { caller: caller.into(), ..Self::default() }
    }

    /// A person or their script, who may decide, erase and read raw payloads, and whose runs count
    /// as observed. Never give this to an agent.
    pub fn operator(caller: impl Into<String>) -> Self {
        Self { sessionless: Sessionless::OperatorCommand, sees_runs: true, ..Self::new(caller) }
    }

    /// Returns whether the request is an operator's: it has an operator's origin and names no
    /// session.
    pub fn is_operator(&self) -> bool {
        let names_none =
            self.session.is_none() && self.host.is_none() && self.claims_session.is_none();
        names_none && self.sessionless == Sessionless::OperatorCommand
    }

    /// Fails unless the request is an operator's. This guards work on a whole ledger that adds no
    /// entry. `action` completes the sentence "only an operator may ...".
    pub fn require_operator(&self, action: &str) -> crate::Result<()> {
        self.is_operator().then_some(()).ok_or_else(|| crate::Error::operator_only(action))
    }

    /// Sets the session that the caller claims to be in.
    pub fn in_session(self, session: impl ToString) -> Self {
        Self { session: Some(session.to_string()), ..self }
    }
}
