//! Session verdicts. A session id from a caller is only a claim, and [`judge`] compares that claim
//! with the session that you have stored.
//!
//! Look the id up in your storage, describe the result as a [`Lookup`], and pass it to [`judge`].
//! Count the request as a session's evidence only if the verdict is [`Binding::Verified`].
//!
//! ```
//! use std::collections::HashMap;
//!
//! use tallybook_domain::session::{Binding, BindingReason, Identity, Lookup, judge};
//!
//! fn main() {
//!     let builder = Identity { caller: "ci", agent: Some("builder"), ..Identity::default() };
//!     // Each stored session has an identity, and a flag that says whether it has ended.
//!     let sessions = HashMap::from([("S-1", (builder, false)), ("S-2", (builder, true))]);
//!
//!     let verdict = |claim, session_id: Option<&str>| {
//!         let lookup = match session_id.map(|id| sessions.get(id)) {
//!             None => Lookup::NoSession(None),
//!             Some(None) => Lookup::NotRegistered,
//!             Some(Some(&(session, ended))) => Lookup::Found { session, ended },
//!         };
//!         judge(claim, lookup)
//!     };
//!
//!     assert_eq!(verdict(builder, Some("S-1")).binding(), Binding::Verified);
//!     assert_eq!(verdict(builder, Some("S-2")), BindingReason::SessionNotActive);
//!     assert_eq!(verdict(builder, Some("S-9")), BindingReason::SessionNotRegistered);
//!     assert_eq!(verdict(builder, None), BindingReason::SessionMissing);
//!
//!     let borrowed = verdict(Identity { agent: Some("tester"), ..builder }, Some("S-1"));
//!     assert_eq!(borrowed.binding(), Binding::InvalidClaim);
//!     assert_eq!(borrowed.meaning(), "that session belongs to another agent");
//! }
//! ```

use crate::NextStep;

named_enum! {
    /// The verdict on the session that a request names.
    pub enum Binding {
        /// The stored session agrees with the caller's claim.
        Verified = "verified",
        /// The request names no session, and needs none.
        Sessionless = "sessionless",
        /// The stored sessions do not support the claim. Do not treat the request as evidence.
        InvalidClaim = "invalid_claim",
    }
}

named_enum! {
    /// The reason for a [`Binding`], as [`judge`] returns it.
    pub enum BindingReason {
        /// A person or script acted with no session.
        OperatorCommand = "operator_command",
        /// An API client acted with no session.
        ApiClient = "api_client",
        /// The ledger itself acted.
        RuntimeInternal = "runtime_internal",
        /// The request needs a session, and none was given.
        SessionMissing = "session_missing",
        /// The record of sessions could not be read.
        SessionStoreUnavailable = "session_store_unavailable",
        /// This ledger never opened the claimed session.
        SessionNotRegistered = "session_not_registered",
        /// Another caller opened the claimed session.
        SessionCallerMismatch = "session_caller_mismatch",
        /// The claimed session belongs to another agent.
        SessionAgentMismatch = "session_agent_mismatch",
        /// The claimed session has ended.
        SessionNotActive = "session_not_active",
        /// The claimed session does not hold the task that was named.
        SessionTaskMismatch = "session_task_mismatch",
        /// The claimed session belongs to another thread.
        SessionThreadMismatch = "session_thread_mismatch",
        /// The ledger's record of the session agrees.
        RuntimeSessionStoreMatch = "runtime_session_store_match",
    }
}

impl BindingReason {
    /// Returns the verdict that this reason leads to.
    pub fn binding(self) -> Binding {
        match self {
            Self::RuntimeSessionStoreMatch => Binding::Verified,
            Self::OperatorCommand | Self::ApiClient | Self::RuntimeInternal => Binding::Sessionless,
            _ => Binding::InvalidClaim,
        }
    }

    /// Explains the reason to a person.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::OperatorCommand => "a person or script acted with no session",
            Self::ApiClient => "an API client acted with no session",
            Self::RuntimeInternal => "the ledger itself acted",
            Self::SessionMissing => "this needs a session, and none was given",
            Self::SessionStoreUnavailable => "the record of sessions could not be read",
            Self::SessionNotRegistered => "this ledger never opened that session",
            Self::SessionCallerMismatch => "another caller opened that session",
            Self::SessionAgentMismatch => "that session belongs to another agent",
            Self::SessionNotActive => "that session has ended",
            Self::SessionTaskMismatch => "that session does not hold that task",
            Self::SessionThreadMismatch => "that session belongs to another thread",
            Self::RuntimeSessionStoreMatch => "the ledger's record of the session agrees",
        }
    }

    /// Returns what the caller should do about this verdict.
    pub fn next_step(self) -> NextStep {
        match self {
            Self::SessionAgentMismatch
            | Self::SessionTaskMismatch
            | Self::SessionThreadMismatch => NextStep::ListSessions,
            _ if self.binding() != Binding::InvalidClaim => NextStep::other("Nothing needs doing."),
            _ => NextStep::StartSession,
        }
    }
}

named_enum! {
    /// Who saw an event happen. The interface that receives a request sets this; the caller cannot.
    #[derive(Default)]
    pub enum EvidenceSource {
        /// Tallybook ran the command itself.
        WrappedRun = "wrapped_run",
        /// The agent's host, the program that runs the agent, saw the tool call.
        SdkToolCall = "sdk_tool_call",
        /// Only the agent says that the event happened.
        #[default]
        SelfReported = "self_reported",
        /// The ledger's own bookkeeping.
        RuntimeInternal = "runtime_internal",
    }
}

impl EvidenceSource {
    /// Returns whether Tallybook or the agent's host saw the action happen.
    pub fn is_observed(self) -> bool {
        matches!(self, Self::WrappedRun | Self::SdkToolCall)
    }
}

/// The reason why an interface may send a request that has no session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sessionless {
    /// The request comes from a person or their script.
    OperatorCommand,
    /// The request comes from a program that is not an operator.
    #[default]
    ApiClient,
    /// The request is the ledger's own bookkeeping.
    RuntimeInternal,
}

/// How a session was opened. A subagent's session has the origin of its topmost parent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionOrigin {
    /// A person or script opened the session.
    Operator,
    /// An agent opened the session in a shell that receives no host session id.
    KeylessShell,
    /// The session was opened under a host session id from the named host.
    Host(String),
}

/// States that one agent can have sessions of two origins, with nothing to connect them. To prevent
/// self-review, a session of the `judge` origin may then not judge work of the `author` origin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OriginOverlap {
    /// The origin of the session that wants to review, accept or reject.
    pub judge: SessionOrigin,
    /// The origin of the session that wrote the report.
    pub author: SessionOrigin,
}

/// Who a session belongs to and what it works on, either as claimed or as stored. An optional field
/// is compared only if both the claim and the stored session have a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    /// The authenticated user or token. Take this from your transport, never from the request's
    /// body.
    pub caller: &'a str,
    /// The agent's name, which is compared without regard to letter case.
    pub agent: Option<&'a str>,
    /// The task that the session holds.
    pub task: Option<&'a str>,
    /// The name of the thread of work that groups related tasks.
    pub thread: Option<&'a str>,
}

/// The result of looking up the caller's session id in your storage.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lookup<'a> {
    /// The caller gave no session id. The value is the reason why none is needed, or `None` if the
    /// request needs a session.
    NoSession(Option<Sessionless>),
    /// The stored sessions could not be read.
    Unavailable,
    /// No stored session has that id.
    NotRegistered,
    /// A stored session has that id.
    Found {
        /// The session as it is stored.
        session: Identity<'a>,
        /// Whether the session has ended.
        ended: bool,
    },
}

/// Compares a caller's claim with the stored session. Returns the first reason that applies, in the
/// order in which [`BindingReason`] declares them.
pub fn judge(claim: Identity<'_>, lookup: Lookup<'_>) -> BindingReason {
    use BindingReason::*;
    let (session, ended) = match lookup {
        Lookup::NoSession(Some(Sessionless::OperatorCommand)) => return OperatorCommand,
        Lookup::NoSession(Some(Sessionless::ApiClient)) => return ApiClient,
        Lookup::NoSession(Some(Sessionless::RuntimeInternal)) => return RuntimeInternal,
        Lookup::NoSession(None) => return SessionMissing,
        Lookup::Unavailable => return SessionStoreUnavailable,
        Lookup::NotRegistered => return SessionNotRegistered,
        Lookup::Found { session, ended } => (session, ended),
    };
    let differ = |ours: Option<&str>, theirs| ours.zip(theirs).is_some_and(|(a, b)| a != b);
    if claim.caller != session.caller {
        SessionCallerMismatch
    } else if claim.agent.zip(session.agent).is_some_and(|(a, b)| !same_agent(a, b)) {
        SessionAgentMismatch
    } else if ended {
        SessionNotActive
    } else if differ(claim.task, session.task) {
        SessionTaskMismatch
    } else if differ(claim.thread, session.thread) {
        SessionThreadMismatch
    } else {
        RuntimeSessionStoreMatch
    }
}

/// Compares two agent names without regard to letter case, so that an agent cannot review its own
/// work by respelling its name.
pub fn same_agent(a: &str, b: &str) -> bool {
    a == b || a.to_lowercase() == b.to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::BindingReason::*;
    use super::*;

    const SESSION: Identity =
        Identity { caller: "a", agent: Some("dev"), task: Some("1"), thread: Some("t") };

    #[test]
    fn each_disagreement_hides_the_later_ones() {
        let mut claim =
            Identity { caller: "b", agent: Some("qa"), task: Some("2"), thread: Some("u") };
        let verdict = |claim, ended| judge(claim, Lookup::Found { session: SESSION, ended });
        assert_eq!(verdict(claim, true), SessionCallerMismatch);
        claim.caller = "a";
        assert_eq!(verdict(claim, true), SessionAgentMismatch);
        claim.agent = Some("DEV");
        assert_eq!(verdict(claim, true), SessionNotActive);
        assert_eq!(verdict(claim, false), SessionTaskMismatch);
        claim.task = None;
        assert_eq!(verdict(claim, false), SessionThreadMismatch);
        claim.thread = Some("t");
        assert_eq!(verdict(claim, false).binding(), Binding::Verified);
    }

    #[test]
    fn without_a_record_only_the_entry_point_can_excuse_a_claim() {
        for (lookup, reason, binding) in [
            (Lookup::NoSession(Some(Sessionless::ApiClient)), ApiClient, Binding::Sessionless),
            (Lookup::NoSession(None), SessionMissing, Binding::InvalidClaim),
            (Lookup::Unavailable, SessionStoreUnavailable, Binding::InvalidClaim),
            (Lookup::NotRegistered, SessionNotRegistered, Binding::InvalidClaim),
        ] {
            assert_eq!((judge(SESSION, lookup), reason.binding()), (reason, binding));
        }
    }
}
