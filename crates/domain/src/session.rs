//! A session id from a caller is a claim. [`judge`] holds it against the ledger's own record.

use crate::NextStep;

named_enum! {
    pub enum Binding {
        Verified = "verified",
        Sessionless = "sessionless",
        InvalidClaim = "invalid_claim",
    }
}

named_enum! {
    pub enum BindingReason {
        OperatorCommand = "operator_command",
        ApiClient = "api_client",
        RuntimeInternal = "runtime_internal",
        SessionMissing = "session_missing",
        SessionStoreUnavailable = "session_store_unavailable",
        SessionNotRegistered = "session_not_registered",
        SessionCallerMismatch = "session_caller_mismatch",
        SessionAgentMismatch = "session_agent_mismatch",
        SessionNotActive = "session_not_active",
        SessionTaskMismatch = "session_task_mismatch",
        SessionThreadMismatch = "session_thread_mismatch",
        RuntimeSessionStoreMatch = "runtime_session_store_match",
    }
}

impl BindingReason {
    pub fn binding(self) -> Binding {
        match self {
            Self::RuntimeSessionStoreMatch => Binding::Verified,
            Self::OperatorCommand | Self::ApiClient | Self::RuntimeInternal => Binding::Sessionless,
            _ => Binding::InvalidClaim,
        }
    }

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
            Self::SessionTaskMismatch => "that session holds another task",
            Self::SessionThreadMismatch => "that session belongs to another thread",
            Self::RuntimeSessionStoreMatch => "the ledger's record of the session agrees",
        }
    }

    /// What the caller should do about this verdict.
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
    /// Who saw what an entry tells. The entry point sets it, never an argument.
    #[derive(Default)]
    pub enum EvidenceSource {
        /// Tallybook ran it.
        WrappedRun = "wrapped_run",
        /// The agent's host saw it.
        SdkToolCall = "sdk_tool_call",
        /// The agent's own word.
        #[default]
        SelfReported = "self_reported",
        /// The ledger's own bookkeeping.
        RuntimeInternal = "runtime_internal",
    }
}

impl EvidenceSource {
    pub fn is_observed(self) -> bool {
        matches!(self, Self::WrappedRun | Self::SdkToolCall)
    }
}

/// An entry point's own reason for acting with no session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sessionless {
    OperatorCommand,
    #[default]
    ApiClient,
    RuntimeInternal,
}

/// How a session, or the first of its parents, came to be opened.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionOrigin {
    /// A person or script opened it.
    Operator,
    /// An agent opened it, in a shell to which its host passes no session id.
    KeylessShell,
    /// It was opened under a session id that the named host gave.
    Host(String),
}

/// States that one agent can have a session of each of two origins, with nothing to connect them.
/// A session of the first is then not allowed to judge the work of a session of the second.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OriginOverlap {
    /// The origin of the session that wants to review, accept or reject.
    pub judge: SessionOrigin,
    /// The origin of the session that wrote the report.
    pub author: SessionOrigin,
}

/// Who and what a session is about. Each is compared only where both sides have one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Identity<'a> {
    pub caller: &'a str,
    pub agent: Option<&'a str>,
    pub task: Option<&'a str>,
    pub thread: Option<&'a str>,
}

/// What the record of sessions says of the id that a caller gave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lookup<'a> {
    /// The caller gave none. Holds the entry point's reason, if it may go without.
    NoSession(Option<Sessionless>),
    Unavailable,
    NotRegistered,
    Found {
        session: Identity<'a>,
        ended: bool,
    },
}

/// The first reason that applies, in the order of [`BindingReason`].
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

/// Letter case does not make another agent, or it would be a way around `self_review`.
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
