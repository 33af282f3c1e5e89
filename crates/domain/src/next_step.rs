//! What to do about an error, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the caller should try after an [`Error`](crate::Error).
///
/// Each interface words the step for its own reader: as a command, a tool, a route or a link.
/// `Display` gives a neutral sentence that suits any interface.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
#[non_exhaustive]
pub enum NextStep {
    /// Correct the request and send it again.
    CorrectInput,
    /// Look through the tasks.
    ListTasks,
    /// Look for a task that can be claimed now.
    ListReadyTasks,
    /// Look at a task as it stands now.
    ShowTask {
        /// The task to look at, if it is known.
        task_id: Option<String>,
    },
    /// Look through the events, which have the ids of reports, reviews and runs.
    ListEvents {
        /// The task whose events to look through, if it is known.
        task_id: Option<String>,
    },
    /// Look through the sessions.
    ListSessions,
    /// Look through the tokens.
    ListTokens,
    /// Open a session, and send the request in it.
    StartSession,
    /// Claim the task first.
    ClaimTask,
    /// Claim the next ready task instead.
    ClaimNext,
    /// Stop working on a task that was lost, and claim the next.
    StopWork,
    /// Report on the task that the session holds, or release it.
    ReportOrRelease,
    /// Review the report first.
    Review {
        /// The report to review, if it is known.
        report_id: Option<String>,
    },
    /// Find out whether a once-only command took effect, and record the answer.
    ResolveEffect {
        /// The command's idempotency key, if it is known.
        key: Option<String>,
    },
    /// Have an operator create a token.
    CreateToken,
    /// Choose another name for the token, or revoke the token that has the name.
    ReplaceToken,
    /// Create a ledger.
    CreateLedger,
    /// Create a new ledger, and import into that.
    ImportIntoNewLedger,
    /// Remove the cause of a failure of the store, and retry with the same idempotency key.
    FixAndRetry,
    /// Verify the ledger, to locate its damage.
    Verify,
    /// Rebuild what is derived from the journal.
    Repair,
    /// Import a backup, or accept that the end of the journal is lost.
    AcceptLoss,
    /// Import a backup, or erase the damaged text.
    EraseDamagedText,
    /// A step given as fixed text, which every interface shows unchanged.
    Other {
        /// One or more whole sentences.
        text: String,
    },
}

impl NextStep {
    /// Makes a step from fixed text.
    pub fn other(text: impl Into<String>) -> Self {
        Self::Other { text: text.into() }
    }
}

impl fmt::Display for NextStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CorrectInput => "Correct it and try again.",
            Self::ListTasks => "Look through the list of tasks.",
            Self::ListReadyTasks => "Finish those first, or take a task that is ready.",
            Self::ShowTask { .. } => "Look at the task as it stands now.",
            Self::ListEvents { .. } => "Look the id up in the task or among its events.",
            Self::ListSessions => "Look up the session's agent, task and thread.",
            Self::ListTokens => "Look through the list of tokens.",
            Self::StartSession => "Start a session, and send the request in it.",
            Self::ClaimTask => "Claim the task first.",
            Self::ClaimNext => "Claim the next ready task instead.",
            Self::StopWork => "Stop work on it, and claim the next ready task.",
            Self::ReportOrRelease => "Report on the task that you hold, or release it.",
            Self::Review { .. } => "Review the report first.",
            Self::ResolveEffect { .. } => "Find out whether it happened, and record the answer.",
            Self::CreateToken => "Ask an operator for a token with the scope that this needs.",
            Self::ReplaceToken => "Choose another name, or revoke that token first.",
            Self::CreateLedger => "Create a ledger first.",
            Self::ImportIntoNewLedger => "Create a new ledger, and import into that.",
            Self::FixAndRetry => "Fix the cause, then retry with the same key.",
            Self::Verify => "Have an operator verify the ledger, which locates the damage.",
            Self::Repair => "Have an operator repair the ledger, which rebuilds it.",
            Self::AcceptLoss => "Import a backup, or have an operator accept the loss.",
            Self::EraseDamagedText => "Import a backup, or have an operator erase that text.",
            Self::Other { text } => text,
        })
    }
}
