//! What to do about an error, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What the caller should try after an [`Error`](crate::Error).
///
/// Each interface words the step for its own reader: as a command, a tool, a route or a link.
/// `Display` gives a neutral sentence that suits any interface.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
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
    /// Add a check to the project's settings.
    AddCheck,
    /// Run the required checks.
    RunChecks(Box<GateScope>),
    /// Commit or remove the uncommitted changes, and then run the checks.
    CommitAndCheck(Box<GateScope>),
    /// Check the commit out, and then run the checks.
    CheckOutAndCheck(Box<GateScope>),
    /// Check out the files that a sparse checkout leaves out, and then run the checks.
    WidenCheckoutAndCheck(Box<GateScope>),
    /// Make git ignore the files that a check writes, and then run the checks.
    IgnoreGeneratedFiles(Box<GateScope>),
    /// Fix what a check found, and then run the checks.
    FixAndCheck(Box<GateScope>),
    /// Run the checks again, to show that a failure was not the files' fault.
    RepeatChecks {
        /// What was judged.
        scope: Box<GateScope>,
        /// How many more passes are needed.
        times: u64,
    },
    /// Run the checks on the merge base, so that later counts can be compared with those.
    GetBaseline {
        /// The merge base.
        commit: String,
    },
    /// Have someone who did not work on the commit approve it.
    Approve(Box<GateScope>),
    /// Have a person approve the commit, since an agent's approval would not count.
    ApproveAsPerson(Box<GateScope>),
    /// Have a person approve the commit in spite of the findings.
    ApproveDespite(Box<GateScope>),
    /// Make a receipt for the commit, with a key that the base lists.
    MakeReceipt,
    /// Claim a task, do the work and report it.
    WorkOnTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Report on a task that is being worked on.
    ReportTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Run the checks on a task's reported files, or reject the report.
    CheckReported {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Review a task's report and accept it.
    AcceptTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Have a person accept a task in spite of the findings.
    AcceptDespite {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Reject a task's report, so that the work is done again.
    RejectTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Answer the question in a task's `blocked` report.
    AnswerTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// Read a report that replaced another, and send the request again with its id.
    NameReport {
        /// The task's current final report.
        report_id: String,
    },
    /// Find out why a task's attempts keep lapsing, and then release it or cancel it.
    UnstickTask {
        /// The task, if it is known.
        task_id: Option<String>,
    },
    /// A step given as fixed text, which every interface shows unchanged.
    Other {
        /// One or more whole sentences.
        text: String,
    },
}

/// What the gate was asked about. The default is `HEAD`, against the usual base, with no task named.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct GateScope {
    /// Tasks that count as involved, whatever the ledger shows of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<String>,
    /// The commit, in any form that git takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// What it is to be merged into, in any form that git takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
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
            Self::AddCheck => "Add a check to the project's settings, and commit them.",
            Self::RunChecks(_) => "Run the checks.",
            Self::CommitAndCheck(_) => {
                "Commit or remove the uncommitted changes, and run the checks."
            }
            Self::CheckOutAndCheck(_) => "Check the commit out, and run the checks.",
            Self::WidenCheckoutAndCheck(_) => {
                "Check out the files that the sparse checkout leaves out, and run the checks."
            }
            Self::IgnoreGeneratedFiles(_) => {
                "Make git ignore the files that the check writes, and run it again."
            }
            Self::FixAndCheck(_) => "Fix the cause, commit, and run the checks again.",
            Self::RepeatChecks { .. } => "Run the check until it has passed three times in a row.",
            Self::GetBaseline { .. } => "Run the checks on the merge base to get one.",
            Self::Approve(_) => "Have someone who did not work on this commit approve it.",
            Self::ApproveAsPerson(_) => "Have a person approve this commit.",
            Self::ApproveDespite(_) => "Have a person look at it, and approve it with a reason.",
            Self::MakeReceipt => "Make a receipt for this commit, with a key that the base lists.",
            Self::WorkOnTask { .. } => "Claim the task, do the work and report it.",
            Self::ReportTask { .. } => "Finish the task and report it, or release it.",
            Self::CheckReported { .. } => {
                "Run the checks on the reported files, or reject the report."
            }
            Self::AcceptTask { .. } => "Review the report, and accept the task.",
            Self::AcceptDespite { .. } => {
                "Reject the report, or have a person accept it with a reason."
            }
            Self::RejectTask { .. } => "Reject the report, so that the work is done again.",
            Self::AnswerTask { .. } => "Answer its question, which hands the task back.",
            Self::NameReport { .. } => {
                "Read the current report, and send the request again with its `report_id`."
            }
            Self::UnstickTask { .. } => {
                "Find out why its workers die. Then release it, or cancel it."
            }
            Self::Other { text } => text,
        })
    }
}
