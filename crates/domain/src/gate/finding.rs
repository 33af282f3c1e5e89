//! The reasons for which the gate refuses a commit.

use serde::{Deserialize, Serialize};

use crate::{GateScope, NextStep};

named_enum! {
    /// The stable, machine-readable name of a finding.
    #[non_exhaustive]
    pub enum GateCode {
        /// There is no check, no involved task and no approval.
        NothingToProve = "nothing_to_prove",
        /// A check has no finished run on these files.
        CheckNotRun = "check_not_run",
        /// A check's latest run on these files failed.
        CheckFailed = "check_failed",
        /// A check exited 0, and no test passed.
        CheckRanNoTests = "check_ran_no_tests",
        /// A check exited 0, and wrote a JUnit file that cannot be read.
        CheckResultsUnreadable = "check_results_unreadable",
        /// A task's final report does not say `done`.
        ReportNotDone = "report_not_done",
        /// An involved task has not been accepted.
        TaskNotAccepted = "task_not_accepted",
        /// An involved task's diagnosis has a conflict.
        EvidenceConflict = "evidence_conflict",
        /// The policy asks for an approval, and the branch has none of that kind.
        ApprovalMissing = "approval_missing",
        /// No approval covers the commit any more.
        ChangedAfterApproval = "changed_after_approval",
        /// The gate was asked to read receipts, and none has a valid signature by a key of the base.
        ReceiptUntrusted = "receipt_untrusted",
        /// The only trusted receipts were made for other files, or against another base.
        ReceiptStale = "receipt_stale",
        /// A check passed, and also failed on the same files.
        PassedOnRetry = "passed_on_retry",
        /// A check found fewer tests than its baseline has.
        FewerTests = "fewer_tests",
        /// A check skipped more tests than its baseline did.
        MoreSkipped = "more_skipped",
        /// The change touches a protected path.
        ProtectedPathChanged = "protected_path_changed",
    }
}

impl GateCode {
    /// Whether this is a doubt: something that is rare in honest work, and so needs a person's look.
    pub fn is_doubt(self) -> bool {
        use GateCode::*;
        matches!(self, PassedOnRetry | FewerTests | MoreSkipped | ProtectedPathChanged)
    }

    /// Explains the code to a person.
    pub fn meaning(self) -> &'static str {
        use GateCode::*;
        match self {
            NothingToProve => {
                "There is no check, no involved task and no approval. A gate never passes for lack of rules."
            }
            CheckNotRun => "A required check has no finished run on exactly these files.",
            CheckFailed => {
                "A required check's latest run on these files failed, or showed failed tests."
            }
            CheckRanNoTests => {
                "A required check exited 0, but its results show that no test passed."
            }
            CheckResultsUnreadable => {
                "A required check exited 0, but a JUnit file that it wrote is malformed or too large."
            }
            ReportNotDone => {
                "The task's final report says `blocked` or `failed`, so there is no finished work to accept."
            }
            TaskNotAccepted => "A task that was worked on in this change has not been accepted.",
            EvidenceConflict => {
                "The diagnosis of a task in this change has a conflict, such as a `done` report after a failed check."
            }
            ApprovalMissing => {
                "The settings ask for an approval, and this branch has none of that kind."
            }
            ChangedAfterApproval => {
                "The commit is not the change that was approved. An amend, a squash or a clean rebase would keep an approval."
            }
            ReceiptUntrusted => {
                "No receipt was found with a valid signature by a key that the base's settings list."
            }
            ReceiptStale => {
                "The trusted receipts were made for other files, or against another base."
            }
            PassedOnRetry => {
                "A check passed, but it also failed on these same files. Three passes in a row clear this."
            }
            FewerTests => {
                "A check passed with fewer tests than its baseline has, or no longer shows its counts. If the check has no baseline, the change deletes test files."
            }
            MoreSkipped => "A check passed with more skipped tests than its baseline has.",
            ProtectedPathChanged => {
                "The change touches the settings, a script that a check executes, or a path that the settings protect."
            }
        }
    }

    /// The usual cure. A finding may name a more specific one.
    pub fn next_step(self) -> NextStep {
        use GateCode::*;
        let scope = Box::<GateScope>::default();
        match self {
            NothingToProve => NextStep::AddCheck,
            CheckNotRun => NextStep::RunChecks(scope),
            CheckFailed | CheckRanNoTests | CheckResultsUnreadable => NextStep::FixAndCheck(scope),
            ReceiptUntrusted | ReceiptStale => NextStep::MakeReceipt,
            ReportNotDone => NextStep::RejectTask { task_id: None },
            TaskNotAccepted => NextStep::AcceptTask { task_id: None },
            ApprovalMissing | ChangedAfterApproval => NextStep::Approve(scope),
            PassedOnRetry => NextStep::RepeatChecks { scope, times: 2 },
            EvidenceConflict | FewerTests | MoreSkipped | ProtectedPathChanged => {
                NextStep::ApproveDespite(scope)
            }
        }
    }
}

/// One reason to refuse.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GateFinding {
    /// What is wrong, for programs.
    pub code: GateCode,
    /// What is wrong, for people. It holds users' text, such as commands and paths, unescaped.
    pub message: String,
    /// The id of the check or task that it concerns, if it concerns one.
    pub subject: Option<String>,
    /// The files that it concerns. The message names only the first few.
    pub files: Vec<String>,
    /// The cure, which each interface words for its own reader.
    pub next_step: NextStep,
}

impl GateFinding {
    /// Makes a finding with the usual cure for its code.
    pub fn new(code: GateCode, message: impl Into<String>) -> Self {
        let (message, next_step) = (message.into(), code.next_step());
        Self { code, message, subject: None, files: Vec::new(), next_step }
    }

    /// Sets the check or task that the finding concerns.
    pub fn about(self, subject: impl ToString) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    /// Whether the finding concerns this check or task.
    pub fn concerns(&self, subject: impl ToString) -> bool {
        self.subject == Some(subject.to_string())
    }

    /// Replaces the cure.
    pub fn next(self, next_step: NextStep) -> Self {
        Self { next_step, ..self }
    }

    /// Ends the message with the first of `files` after `lead`, unless there are none.
    pub(super) fn naming(mut self, lead: &str, files: &[String]) -> Self {
        if !files.is_empty() {
            self.message = format!("{}{lead}{}", self.message, first_few(files));
        }
        self.files = files.iter().take(crate::files::Files::LISTED_MAX).cloned().collect();
        self
    }
}

/// Lists names, as in `a, b, c, d, e and 2 more`.
pub fn first_few(names: &[String]) -> String {
    const NAMED_MAX: usize = 5;
    match names.len().saturating_sub(NAMED_MAX) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..NAMED_MAX].join(", ")),
    }
}

/// A finding that a person chose to let pass.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Override {
    /// The finding's code.
    pub code: GateCode,
    /// The finding's subject.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

impl From<&GateFinding> for Override {
    fn from(finding: &GateFinding) -> Self {
        Self { code: finding.code, subject: finding.subject.clone() }
    }
}
