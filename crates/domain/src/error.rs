//! One error type for every transport: a stable code, the cause, and what to try next.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::NextStep;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What sort of failure a [`Code`] is. Transports map these to exit and HTTP statuses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    BadInput,
    KeyConflict,
    Refused,
    Store,
}

named_enum! {
    #[non_exhaustive]
    pub enum Code {
        InvalidInput = "invalid_input",
        LimitExceeded = "limit_exceeded",
        NotFound = "not_found",
        SubmissionConflict = "submission_conflict",
        InvalidClaim = "invalid_claim",
        LeaseHeld = "lease_held",
        LeaseNotHeld = "lease_not_held",
        LeaseSuperseded = "lease_superseded",
        SessionBusy = "session_busy",
        RoleMismatch = "role_mismatch",
        TaskBlocked = "task_blocked",
        NothingReady = "nothing_ready",
        WrongStage = "wrong_stage",
        StaleRevision = "stale_revision",
        ReportNotCurrent = "report_not_current",
        SelfReview = "self_review",
        ReviewRequired = "review_required",
        OperatorOnly = "operator_only",
        EffectInProgress = "effect_in_progress",
        EffectUnknown = "effect_unknown",
        Unauthorized = "unauthorized",
        InsufficientScope = "insufficient_scope",
        StoreBusy = "store_busy",
        StoreUnavailable = "store_unavailable",
        StoreDamaged = "store_damaged",
        FormatUnsupported = "format_unsupported",
    }
}

impl Code {
    pub fn class(self) -> Class {
        use Code::*;
        match self {
            InvalidInput | LimitExceeded | NotFound => Class::BadInput,
            SubmissionConflict => Class::KeyConflict,
            StoreBusy | StoreUnavailable | StoreDamaged | FormatUnsupported => Class::Store,
            _ => Class::Refused,
        }
    }

    pub fn meaning(self) -> &'static str {
        use Code::*;
        match self {
            InvalidInput => "The request is malformed. Nothing was written.",
            LimitExceeded => "A value is past one of the ledger's limits. Nothing was written.",
            NotFound => "No ledger, task, event, key or file goes by that name.",
            SubmissionConflict => "The key was already used for a different request.",
            InvalidClaim => "The ledger's own records do not bear out the session that was named.",
            LeaseHeld => "Another session holds the task, and its lease has not lapsed.",
            LeaseNotHeld => "Only the task's holder can do this, and the session is not it.",
            LeaseSuperseded => "The session lost the task. Its report is kept, and moves nothing.",
            SessionBusy => "A session holds one task at a time.",
            RoleMismatch => "The task is addressed to another role than the session's.",
            TaskBlocked => "A task that this one comes after is not done.",
            NothingReady => "No task that this session could take is ready.",
            WrongStage => "The task's stage does not allow this.",
            StaleRevision => "The task was edited after the revision that was named.",
            ReportNotCurrent => "The report is not the task's current final report.",
            SelfReview => "A report's author cannot review, accept or reject it.",
            ReviewRequired => "A session can accept only after the latest review approves.",
            OperatorOnly => "Only a person or script with no session may do this.",
            EffectInProgress => "The command with this key is still running.",
            EffectUnknown => "The command with this key started, and nobody saw it end.",
            Unauthorized => "The server needs a token that it knows.",
            InsufficientScope => "The token's scopes do not allow this.",
            StoreBusy => "Another process held the ledger's write lock for too long.",
            StoreUnavailable => "The ledger could not be read or written.",
            StoreDamaged => "Stored bytes are not what was written.",
            FormatUnsupported => "A newer Tallybook wrote this ledger. It was left untouched.",
        }
    }

    /// What to try, unless the error itself knows something more specific.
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
            SelfReview => other("Ask another agent, or an operator."),
            ReviewRequired => NextStep::Review { report_id: None },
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

/// A refusal or a failure. Two errors are equal if all but their sources are.
#[derive(Debug, Clone)]
pub struct Error {
    /// What went wrong, for programs.
    pub code: Code,
    /// What went wrong, for people. It holds no title, body or payload.
    pub message: String,
    /// What to try next.
    pub next_step: NextStep,
    /// Further fields of the error, such as `reason` or `holder`.
    pub details: Extra,
    /// Fields of the answer that stand beside the error, such as the `event_id` of a kept refusal.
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
    /// How the message of [`Self::damaged`] begins.
    pub const DAMAGED: &str = "the ledger is damaged: ";

    /// An error with the usual next step for its code.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (details, answer, source) = Default::default();
        Self { code, message: message.into(), next_step: code.next_step(), details, answer, source }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn damaged(what: impl std::fmt::Display) -> Self {
        Self::new(Code::StoreDamaged, format!("{}{what}", Self::DAMAGED))
    }

    /// `action` completes "only an operator may ...".
    pub fn operator_only(action: &str) -> Self {
        Self::new(Code::OperatorOnly, format!("only an operator may {action}"))
    }

    /// Replaces the next step.
    pub fn next(self, next_step: NextStep) -> Self {
        Self { next_step, ..self }
    }

    /// Replaces the next step with one that is already worded.
    pub fn hint(self, text: impl Into<String>) -> Self {
        self.next(NextStep::other(text))
    }

    /// Replaces the message, and keeps all else.
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    /// Keeps the error that caused this one, as its [`source`](std::error::Error::source).
    pub fn caused_by(self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self { source: Some(Arc::new(source.into())), ..self }
    }

    pub fn detail(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.details.insert(name.into(), serde_json::json!(value));
        self
    }

    pub fn answering(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.answer.insert(name.into(), serde_json::json!(value));
        self
    }

    /// The whole JSON answer: `{"error": {...}}` and what stands beside it. `hint` is the next step
    /// as the caller's interface words it.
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
