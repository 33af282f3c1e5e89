//! One error type for every transport: a stable code, the cause, and what to try next.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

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

    /// What to try, where the error itself knows nothing more specific.
    pub fn hint(self) -> &'static str {
        use Code::*;
        match self {
            InvalidInput => "Correct it and try again; `--help` lists what a command takes.",
            LimitExceeded => "Shorten it, or keep the content in a file and refer to that.",
            NotFound => "`tallybook task list` shows the tasks, `tallybook activity` the events.",
            SubmissionConflict => "Resend the first request unchanged, or use a new key.",
            InvalidClaim => "Start a session with `tallybook session start --agent NAME`.",
            LeaseHeld => "Take another with `tallybook task claim --next`, or wait for the expiry.",
            LeaseNotHeld => "Claim the task first, with `tallybook task claim ID`.",
            LeaseSuperseded => "Stop work on it, and take another: `tallybook task claim --next`.",
            SessionBusy => "Report on the task you hold, or `tallybook task release` it.",
            RoleMismatch => "`tallybook task claim --next` takes a task that fits your role.",
            TaskBlocked => "Finish those first; `tallybook task list --ready` shows what is free.",
            NothingReady => "`tallybook task list` shows what is held, blocked or in review.",
            WrongStage => "`tallybook task show ID` shows where the task stands.",
            StaleRevision => {
                "Read it again with `tallybook task show ID`, then edit that revision."
            }
            ReportNotCurrent => "`tallybook task show ID` names the current final report.",
            SelfReview => "Ask another agent, or an operator.",
            ReviewRequired => "Review it first: `tallybook review REPORT --verdict approve`.",
            OperatorOnly => "Ask an operator to run it from a shell with no session.",
            EffectInProgress => "Retry with the same key later, to get its exit status.",
            EffectUnknown => "Find out whether it happened, then `tallybook effect resolve KEY`.",
            Unauthorized | InsufficientScope => {
                "An operator makes one with `tallybook token create NAME --scope SCOPE`."
            }
            StoreBusy => "Try again, with the same key if you gave one.",
            StoreUnavailable => "Fix the cause, then retry with the same key.",
            StoreDamaged => "`tallybook verify` locates the damage, and says what to do.",
            FormatUnsupported => "Upgrade Tallybook.",
        }
    }
}

type Extra = BTreeMap<String, Value>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
    /// Further fields of the error, such as `reason` or `holder`.
    #[serde(flatten)]
    pub details: Extra,
    /// Fields of the answer that stand beside the error, such as the `event_id` of a kept refusal.
    #[serde(skip)]
    pub answer: Extra,
}

impl Error {
    /// How the message of [`Self::damaged`] begins.
    pub const DAMAGED: &str = "the ledger is damaged: ";

    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let (details, answer) = Default::default();
        Self { code, message: message.into(), hint: code.hint().into(), details, answer }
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
    pub(crate) fn operator_only(action: &str) -> Self {
        Self::new(Code::OperatorOnly, format!("only an operator may {action}"))
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    pub(crate) fn detail(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.details.insert(name.into(), serde_json::json!(value));
        self
    }

    pub(crate) fn answering(mut self, name: &'static str, value: impl Serialize) -> Self {
        self.answer.insert(name.into(), serde_json::json!(value));
        self
    }

    /// The whole JSON answer: `{"error": {...}}` and what stands beside it.
    pub fn document(&self) -> impl Serialize + '_ {
        #[derive(Serialize)]
        struct Document<'a> {
            error: &'a Error,
            #[serde(flatten)]
            answer: &'a Extra,
        }
        Document { error: self, answer: &self.answer }
    }
}
