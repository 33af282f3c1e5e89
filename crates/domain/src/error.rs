//! One error type for every transport: a stable code, the cause, and what to try next.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::NextStep;

/// A result whose error is [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure a [`Code`] is. Transports map these to exit and HTTP statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// The request is malformed, too large, or names something that does not exist.
    BadInput,
    /// The idempotency key was already used for a different request.
    KeyConflict,
    /// The request is well formed, but a rule forbids it.
    Refused,
    /// The store could not be used.
    Store,
}

named_enum! {
    /// The stable, machine-readable name of an error.
    #[non_exhaustive]
    pub enum Code {
        /// The request is malformed. Nothing was written.
        InvalidInput = "invalid_input",
        /// A value is past one of the ledger's limits. Nothing was written.
        LimitExceeded = "limit_exceeded",
        /// No ledger, task, event, key or file goes by that name.
        NotFound = "not_found",
        /// The idempotency key was already used for a different request.
        SubmissionConflict = "submission_conflict",
        /// The session is missing, or does not match the ledger's record of it.
        InvalidClaim = "invalid_claim",
        /// Another session holds the task, and its lease has not lapsed.
        LeaseHeld = "lease_held",
        /// Only the session that holds the task can do this.
        LeaseNotHeld = "lease_not_held",
        /// The session lost the task. Its report is kept, and moves nothing.
        LeaseSuperseded = "lease_superseded",
        /// A session holds one task at a time.
        SessionBusy = "session_busy",
        /// The task is addressed to a role that the session does not have.
        RoleMismatch = "role_mismatch",
        /// This task must wait for another one, which is not done yet.
        TaskBlocked = "task_blocked",
        /// No task that this session could take is ready.
        NothingReady = "nothing_ready",
        /// The task's stage does not allow this.
        WrongStage = "wrong_stage",
        /// The task was edited after the revision that was named.
        StaleRevision = "stale_revision",
        /// The report is not the task's current final report.
        ReportNotCurrent = "report_not_current",
        /// A report's author cannot review, accept or reject it.
        SelfReview = "self_review",
        /// An agent can accept a task only if the latest review approves its report.
        ReviewRequired = "review_required",
        /// The work is not proven: its report does not say `done`, or a check or a doubt stops it.
        NotProven = "not_proven",
        /// Only a person or script with no session may do this.
        OperatorOnly = "operator_only",
        /// The command with this idempotency key is still running.
        EffectInProgress = "effect_in_progress",
        /// The command with this idempotency key started, and nobody saw it end.
        EffectUnknown = "effect_unknown",
        /// The request has no token, or one that is unknown or revoked.
        Unauthorized = "unauthorized",
        /// The token's scopes do not allow this.
        InsufficientScope = "insufficient_scope",
        /// Another process held the ledger's write lock for too long.
        StoreBusy = "store_busy",
        /// The ledger could not be read or written.
        StoreUnavailable = "store_unavailable",
        /// The ledger is damaged: its stored bytes differ from what was written.
        StoreDamaged = "store_damaged",
        /// A newer Tallybook wrote this ledger. It was left untouched.
        FormatUnsupported = "format_unsupported",
    }
}

impl Code {
    /// Returns the broad kind of failure that this code belongs to.
    pub fn class(self) -> Class {
        use Code::*;
        match self {
            InvalidInput | LimitExceeded | NotFound => Class::BadInput,
            SubmissionConflict => Class::KeyConflict,
            StoreBusy | StoreUnavailable | StoreDamaged | FormatUnsupported => Class::Store,
            _ => Class::Refused,
        }
    }

    /// Explains the code to a person.
    pub fn meaning(self) -> &'static str {
        use Code::*;
        match self {
            InvalidInput => "The request is malformed. Nothing was written.",
            LimitExceeded => "A value is past one of the ledger's limits. Nothing was written.",
            NotFound => "No ledger, task, event, key or file goes by that name.",
            SubmissionConflict => "The key was already used for a different request.",
            InvalidClaim => "The session is missing, or does not match the ledger's record of it.",
            LeaseHeld => "Another session holds the task, and its lease has not lapsed.",
            LeaseNotHeld => "Only the session that holds the task can do this.",
            LeaseSuperseded => "The session lost the task. Its report is kept, and moves nothing.",
            SessionBusy => "A session holds one task at a time.",
            RoleMismatch => "The task is addressed to a role that the session does not have.",
            TaskBlocked => "This task must wait for another one, which is not done yet.",
            NothingReady => "No task that this session could take is ready.",
            WrongStage => "The task's stage does not allow this.",
            StaleRevision => "The task was edited after the revision that was named.",
            ReportNotCurrent => "The report is not the task's current final report.",
            SelfReview => "A report's author cannot review, accept or reject it.",
            ReviewRequired => {
                "An agent can accept a task only if the latest review approves its report."
            }
            NotProven => {
                "The work is not proven: its report does not say `done`, or a check or a doubt stops it."
            }
            OperatorOnly => "Only a person or script with no session may do this.",
            EffectInProgress => "The command with this key is still running.",
            EffectUnknown => "The command with this key started, and nobody saw it end.",
            Unauthorized => "The request has no token, or one that is unknown or revoked.",
            InsufficientScope => "The token's scopes do not allow this.",
            StoreBusy => "Another process held the ledger's write lock for too long.",
            StoreUnavailable => "The ledger could not be read or written.",
            StoreDamaged => "The ledger is damaged: its stored bytes differ from what was written.",
            FormatUnsupported => "A newer Tallybook wrote this ledger. It was left untouched.",
        }
    }

    /// Returns the default next step, which an error may replace with a more specific one.
    pub fn next_step(self) -> NextStep {
        use Code::*;
        let other = NextStep::other;
        match self {
            InvalidInput => NextStep::CorrectInput,
            LimitExceeded => other("Shorten it, or keep the content in a file and refer to that."),
            NotFound => NextStep::ListEvents { task_id: None },
            SubmissionConflict => other("Resend the first request unchanged, or use a new key."),
            InvalidClaim => NextStep::StartSession,
            LeaseHeld | RoleMismatch => NextStep::ClaimNext,
            LeaseNotHeld => NextStep::ClaimTask,
            LeaseSuperseded => NextStep::StopWork,
            SessionBusy => NextStep::ReportOrRelease,
            TaskBlocked => NextStep::ListReadyTasks,
            NothingReady => NextStep::ListTasks,
            WrongStage | StaleRevision | ReportNotCurrent => NextStep::ShowTask { task_id: None },
            SelfReview => other("Ask another agent, or a person who acts with no session."),
            ReviewRequired => NextStep::Review { report_id: None },
            NotProven => NextStep::AcceptDespite { task_id: None },
            OperatorOnly => other("Ask an operator to do it, with no session."),
            EffectInProgress => other("Retry with the same key later, to get its exit status."),
            EffectUnknown => NextStep::ResolveEffect { key: None },
            Unauthorized | InsufficientScope => NextStep::CreateToken,
            StoreBusy => other("Try again, with the same key if you gave one."),
            StoreUnavailable => NextStep::FixAndRetry,
            StoreDamaged => NextStep::Verify,
            FormatUnsupported => other("Upgrade Tallybook."),
        }
    }
}

type Extra = BTreeMap<String, Value>;

/// A refusal or a failure. Comparing two errors ignores their sources.
#[derive(Debug, Clone)]
pub struct Error {
    /// What went wrong, for programs.
    pub code: Code,
    /// What went wrong, for people. The message never contains a title, body or raw payload.
    pub message: String,
    /// What to try next.
    pub next_step: NextStep,
    /// Further fields of the error, such as `reason` or `holder`.
    pub details: Extra,
    /// Top-level fields of the JSON answer, such as the `event_id` of a refusal that was recorded.
    pub answer: Extra,
    source: Option<Arc<Box<dyn std::error::Error + Send + Sync>>>,
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.code, &self.message, &self.next_step, &self.details, &self.answer)
            == (other.code, &other.message, &other.next_step, &other.details, &other.answer)
    }
}

impl Eq for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&***self.source.as_ref()?)
    }
}

impl Error {
    /// The prefix of every message that [`Self::damaged`] makes.
    pub const DAMAGED: &str = "the ledger is damaged: ";

    /// Makes an error with the default next step for its code.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (details, answer, source) = Default::default();
        Self { code, message: message.into(), next_step: code.next_step(), details, answer, source }
    }

    /// Makes an `invalid_input` error.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    /// Makes a `not_found` error.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    /// Makes a `store_damaged` error, in which `what` describes the damage.
    pub fn damaged(what: impl std::fmt::Display) -> Self {
        Self::new(Code::StoreDamaged, format!("{}{what}", Self::DAMAGED))
    }

    /// Makes an `operator_only` error. `action` completes the sentence "only an operator may ...".
    pub fn operator_only(action: &str) -> Self {
        Self::new(Code::OperatorOnly, format!("only an operator may {action}"))
    }

    /// Replaces the next step.
    pub fn next(self, next_step: NextStep) -> Self {
        Self { next_step, ..self }
    }

    /// Replaces the next step with fixed text.
    pub fn hint(self, text: impl Into<String>) -> Self {
        self.next(NextStep::other(text))
    }

    /// Replaces the message.
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Keeps the error that caused this one, as its [`source`](std::error::Error::source).
    pub fn caused_by(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Some(Arc::new(source.into())), ..self }
    }

    /// Adds a field to [`Self::details`].
    pub fn detail(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.details.insert(name.into(), serde_json::json!(value));
        self
    }

    /// Adds a field to [`Self::answer`].
    pub fn answering(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.answer.insert(name.into(), serde_json::json!(value));
        self
    }

    /// Returns the JSON answer: `{"error": {...}}` and the fields of [`Self::answer`]. `hint` is
    /// the next step, worded by the caller's interface.
    pub fn document<'a>(&'a self, hint: &'a str) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Fields<'a> {
            code: Code,
            message: &'a str,
            hint: &'a str,
            #[serde(flatten)]
            details: &'a Extra,
        }
        #[derive(Serialize)]
        struct Document<'a> {
            error: Fields<'a>,
            #[serde(flatten)]
            answer: &'a Extra,
        }
        let Self { code, message, details, answer, .. } = self;
        Document { error: Fields { code: *code, message, hint, details }, answer }
    }
}
