//! The catalogue of reason codes: what each means, and what to do about it.

named_enum! {
    /// How two records are connected.
    pub enum Status {
        /// The records name each other by id, and agree.
        Linked = "linked",
        /// The stage calls for a record, and there is none.
        Missing = "missing",
        /// Two comparable facts disagree.
        Conflict = "conflict",
        /// The stage, role or source does not call for a record.
        NotApplicable = "not_applicable",
        /// Something was seen, but it proves nothing.
        ObserverOnly = "observer_only",
    }
}

impl Status {
    /// Returns whether the status shows a gap in the evidence, which a reader may want to act on.
    pub fn is_gap(self) -> bool {
        !matches!(self, Self::Linked | Self::NotApplicable)
    }
}

/// What a reason code means, and what to do about it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The reason that is explained.
    pub code: Reason,
    /// The status that the reason always gives.
    pub status: Status,
    /// The reason's meaning, for people.
    pub meaning: &'static str,
    /// What to do. Advice is present exactly when the status is a gap.
    pub advice: Option<&'static str>,
}

/// Looks up a reason code, in any letter case. [`Reason::ALL`] lists them.
pub fn explain(code: &str) -> Option<Explanation> {
    code.trim().parse().ok().map(Reason::explanation)
}

macro_rules! reasons {
    ($($status:ident { $($name:ident = $code:literal, $meaning:literal $(, $advice:literal)?;)+ })+) => {
        named_enum! {
            /// Why an edge or a report has its status. Each reason has one status.
            #[non_exhaustive]
            pub enum Reason { $($(#[doc = $meaning] $name = $code,)+)+ }
        }

        impl Reason {
            /// Returns the reason's status, meaning and advice.
            pub fn explanation(self) -> Explanation {
                match self {
                    $($(Self::$name => Explanation {
                        code: self,
                        status: Status::$status,
                        meaning: $meaning,
                        advice: None$(.or(Some($advice)))?,
                    },)+)+
                }
            }
        }
    };
}

impl Reason {
    /// Returns the status that this reason always gives.
    pub fn status(self) -> Status {
        self.explanation().status
    }

    /// Returns advice that names `runner`, your tool for running commands under observation.
    /// Returns `None` if this reason's advice is not about running commands.
    pub fn advice_naming_runner(self, runner: &str) -> Option<String> {
        let observe = "Have agents run commands where they are observed, such as through";
        match self {
            Self::ActionNotFound => Some(format!("Check the work yourself. {observe} {runner}.")),
            Self::ActionSelfReported => Some(format!("{observe} {runner}.")),
            Self::CheckNotRun => Some(format!(
                "Have exactly that command run through {runner}, at the root of the working \
                 tree, before the report."
            )),
            _ => None,
        }
    }
}

// Gaps are declared gravest first, which is the order in which advice is given.
reasons! {
    Conflict {
        ReportContradictsCheck = "report_contradicts_check",
            "The report says that the work is done, but the latest run of a check failed.",
            "Have the failure fixed, the check run again and a new report filed.";
        TaskIdAmbiguous = "task_id_ambiguous",
            "Several tasks share one id, so a key that uses it could mean any of them.",
            "Name the task by its whole id in that key. If the whole ids are equal too, give one task a new id.";
        TaskRevisionMismatch = "task_revision_mismatch",
            "The attempt set out to do another revision of the task than the present one.",
            "Have the task claimed again, or check the work against the task as it now reads.";
        AttemptLeaseKeyMismatch = "attempt_lease_key_mismatch",
            "The attempt's lease names another task, session or attempt.",
            "Find out which session really held the task before relying on this attempt.";
        ExecutionTaskMismatch = "execution_task_mismatch",
            "The attempt's session is recorded as running another task.",
            "Read that session's records to see which task it worked on.";
        ActionTaskMismatch = "action_task_mismatch",
            "Every action of the attempt names another task.",
            "Check whether the work was booked to the wrong task, and run it again under this one.";
        ActionLedgerTaskMismatch = "action_ledger_task_mismatch",
            "The report ledger and the action that wrote the report name different tasks.",
            "Read the report to see whose it is, and correct the source that is wrong.";
        ReportTaskKeyMismatch = "report_task_key_mismatch",
            "Two keys assign the report to different tasks.",
            "Read the report to see whose it is, and correct the key that is wrong.";
        EvidenceDigestMismatch = "evidence_digest_mismatch",
            "The report has changed since a transition relied on it.",
            "Restore it from version control, and put corrections in a new report.";
        ReportAttemptMismatch = "report_attempt_mismatch",
            "The report names an attempt that its task never had.",
            "Check both keys of the report; have it written again under the current attempt.";
        ReportHeadAmbiguous = "report_head_ambiguous",
            "More than one report could be the task's current one.",
            "Write a report that replaces the others, or remove the stray copy.";
        ReviewTaskMismatch = "review_task_mismatch",
            "A review of the current report names another task.",
            "Check which work the reviewer looked at, and have this report reviewed again.";
        EvalTaskMismatch = "eval_task_mismatch",
            "An EVAL and the review or report that it names belong to different tasks.",
            "Check which work was evaluated, and correct the key that is wrong.";
    }
    Missing {
        AttemptNotFound = "attempt_not_found",
            "The task has left the inbox, but no current attempt is on record.",
            "Have the task claimed before work starts; moving it by hand opens no attempt.";
        LeaseNotFound = "lease_not_found",
            "No lease is on record for the current attempt.",
            "Have the task claimed again, so that one session is known to hold it.";
        LeaseExpired = "lease_expired",
            "The task is active, but its lease has run out.",
            "If the agent is still at work, have it claim again; otherwise release the task.";
        ExecutionNotFound = "execution_not_found",
            "Nothing shows that a session ran for the current attempt.",
            "Check that the agent started, and that its session's records are in this evidence.";
        ActionNotFound = "action_not_found",
            "The work was handed in, but no action of the attempt was recorded.",
            "Check the work yourself. Have agents run commands where they are observed.";
        ReportNotFound = "report_not_found",
            "The task counts as handed in, but no final report is connected to it.",
            "Ask for a final report. If one exists, make it name this task as its owner.";
        CheckNotRun = "check_not_run",
            "The check was not run in the current attempt, as far as anything recorded shows.",
            "Have exactly that command run where it is observed, at the root of the working \
             tree, before the report.";
        CheckOutcomeUnknown = "check_outcome_unknown",
            "The latest run of the check started, but its end is not on record.",
            "Wait for it if it is still running; otherwise have it run again.";
        CheckTreeUnseen = "check_tree_unseen",
            "The files could not be read when the check ran or when the report was filed.",
            "Make the working tree readable, then have the check run and the report filed again.";
        CheckStale = "check_stale",
            "The files changed while the check ran, or differ from those that were reported.",
            "Have the check run after the last edit. If it writes files itself, make git ignore them.";
        ReportTaskKeyMissing = "report_task_key_missing",
            "The report names no task.",
            "Add the owning task's id to the report, as `task_id`.";
        LedgerTaskMissing = "ledger_task_missing",
            "The report ledger states no task for the report.",
            "Rebuild the report ledger with the tool that keeps it.";
        ActionTaskMissing = "action_task_missing",
            "No action that wrote the report states a task.",
            "Confirm the owner by reading the report. Have agents pass the task's id when they \
             write one.";
        TaskNotFound = "task_not_found",
            "The report names a task that does not exist here.",
            "Correct the id in the report, or restore the task.";
        ReviewNotFound = "review_not_found",
            "No review names the current report.",
            "Have someone other than its author review that report.";
        CurrentReportNotAnchored = "current_report_not_anchored",
            "The task does not say which report is its final one, so no review can be tied to it.",
            "Submit the task with its final report, or set its `current_final_report_id`.";
        EvalNotFound = "eval_not_found",
            "The task is finished and its role needs an EVAL, but there is none.",
            "Record an EVAL of the task's review.";
    }
    ObserverOnly {
        ActionSelfReported = "action_self_reported",
            "The attempt's actions rest on the agent's word alone.",
            "Have agents run commands where they are observed.";
        ReportCitesTaskOnly = "report_cites_task_only",
            "The report lists a task among its references, which does not say that it owns it.",
            "If the report answers that task, add the task's id to it, as `task_id`.";
        ReportOfSupersededAttempt = "report_of_superseded_attempt",
            "The report came after its author had lost the lease, and moved nothing.",
            "Read it for work worth keeping. The task goes by its current attempt.";
        EvalNamesNoReview = "eval_names_no_review",
            "An EVAL speaks of the task, but names no known review.",
            "Treat it as a remark. To connect one, record it against the review.";
    }
    Linked {
        TaskAttemptStableKeyMatch = "task_attempt_stable_key_match",
            "The current attempt names the task.";
        AttemptLeaseStableKeyMatch = "attempt_lease_stable_key_match",
            "A lease names the current attempt, and their task and session agree.";
        AttemptExecutionStableKeyMatch = "attempt_execution_stable_key_match",
            "A session is recorded as running the current attempt.";
        ExecutionActionStableKeyMatch = "execution_action_stable_key_match",
            "An action of the current attempt was observed in a verified session.";
        ReportTaskStableKeyMatch = "report_task_stable_key_match",
            "Every source assigns the report to the same task, and that task exists.";
        ReportReviewStableKeyMatch = "report_review_stable_key_match",
            "A review names the current report. It may have approved or rejected it.";
        EvalReviewStableKeyMatch = "eval_review_stable_key_match",
            "An EVAL names a review of the current report.";
        CheckRanOnReportedTree = "check_ran_on_reported_tree",
            "The check ran on the very files that were reported. If the report says done, it passed.";
    }
    NotApplicable {
        LifecycleDoesNotRequireAttempt = "lifecycle_does_not_require_attempt",
            "A task that is in the inbox or cancelled has no current attempt.";
        AttemptNotAvailable = "attempt_not_available",
            "There is no current attempt to connect anything to.";
        ExecutionNotAvailable = "execution_not_available",
            "There is no execution to connect actions to.";
        ActionNotYetRequired = "action_not_yet_required",
            "No action is recorded, and none is needed until the work is handed in.";
        LifecycleDoesNotRequireReport = "lifecycle_does_not_require_report",
            "There is no final report, and none is needed at this stage.";
        ReportNotAvailable = "report_not_available",
            "There is no current report to connect anything to.";
        ReviewNotYetRequired = "review_not_yet_required",
            "The report has no review, and needs none until the task is handed in.";
        EvalNotPresent = "eval_not_present",
            "There is no EVAL, and this stage or role needs none.";
        NotRecordedBySource = "not_recorded_by_source",
            "The source keeps no such record for any task.";
    }
}
