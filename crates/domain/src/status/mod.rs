//! Where a task stands: a [`Situation`] for programs, and one plain sentence for people.
//!
//! Every view of a task takes both from [`TaskProgress::describe`], so no two views can disagree.

mod sentence;

use crate::diagnostic::Reason;
use crate::gate::{CheckStanding, GateFinding, Overridden};
use crate::id::TaskId;
use crate::request::{Verdict, WorkOutcome};

/// Once so many attempts in a row have lapsed, a task is no longer handed out. It may be what
/// kills its workers.
pub const LAPSES_MAX: u32 = 3;

named_enum! {
    /// What a task is waiting for. Those that need its owner come first, most pressing first.
    pub enum Situation {
        /// Its report says `blocked`, which is a question for the owner.
        Question = "question",
        /// Its report says `done`, but a check failed or has no pass on the reported files.
        Unproven = "unproven",
        /// Its checks passed, but something about the pass needs a person's look.
        Doubtful = "doubtful",
        /// Its records contradict each other.
        Conflict = "conflict",
        /// Its report says `failed`.
        GaveUp = "gave_up",
        /// The latest review of its report rejects it.
        ReviewRejected = "review_rejected",
        /// It will never be handed out unless someone steps in.
        Stuck = "stuck",
        /// Its report says `done`, and every check passed on the reported files.
        Proven = "proven",
        /// Its report says `done`, and nothing stops its acceptance, but nothing proves it either:
        /// there is no check, no file changed, or a person overrode a finding.
        Unchecked = "unchecked",
        /// An agent holds it.
        Working = "working",
        /// It can be claimed now.
        Ready = "ready",
        /// It waits for another task.
        Waiting = "waiting",
        /// Its work was accepted.
        Accepted = "accepted",
        /// Its work was accepted, although something spoke against it.
        AcceptedDespite = "accepted_despite",
        /// It was withdrawn.
        Cancelled = "cancelled",
    }
}

impl Situation {
    /// Whether something is wrong or asked, so that the task's owner must act.
    pub fn needs_owner(self) -> bool {
        self <= Self::Stuck
    }

    /// Whether nothing speaks against accepting the task.
    pub fn is_ready_to_accept(self) -> bool {
        matches!(self, Self::Proven | Self::Unchecked)
    }
}

/// How far a task has come, with all that its sentence may mention.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TaskProgress<'a> {
    /// It is in the inbox.
    Unclaimed {
        /// How it came back there, if it did.
        returned: Option<Return>,
        /// What keeps it from being handed out.
        hold: Option<Hold<'a>>,
    },
    /// Its holder's lease has run out.
    Lapsed {
        /// The agent that held it.
        holder: &'a str,
        /// How many attempts in a row have lapsed, this one included.
        lapses: u32,
        /// What else keeps it from being handed out.
        hold: Option<Hold<'a>>,
    },
    /// An agent holds it under a live lease.
    Held {
        /// That agent.
        holder: &'a str,
        /// How the checks stand on the files that the attempt saw last.
        checks: &'a [CheckStanding],
        /// The reasons of the conflicts in its diagnosis.
        conflicts: &'a [Reason],
    },
    /// Its final report awaits a decision.
    Reported(ReportedWork<'a>),
    /// Its work was accepted.
    Accepted {
        /// Whether anything [spoke against](ReportedWork::is_opposed) its report.
        despite: bool,
    },
    /// It was withdrawn.
    Cancelled,
}

named_enum! {
    /// How a task came back to the inbox.
    pub enum Return {
        /// Its holder, or an operator, released it.
        Released = "released",
        /// Its report was rejected.
        Rejected = "rejected",
        /// Its question was answered.
        Answered = "answered",
        /// It was reopened.
        Reopened = "reopened",
    }
}

/// A final report, and what speaks for and against it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReportedWork<'a> {
    /// How the report says that the work ended.
    pub outcome: WorkOutcome,
    /// The report's text.
    pub body: Option<&'a str>,
    /// How the checks stand on the reported files.
    pub checks: &'a [CheckStanding],
    /// What would stop its acceptance.
    pub findings: &'a [GateFinding],
    /// What would stop it, had a person not overridden that.
    pub overridden: &'a [Overridden],
    /// The tasks that it comes after, and that are no longer done.
    pub waits_for: &'a [TaskId],
    /// The reasons of the conflicts in its diagnosis.
    pub conflicts: &'a [Reason],
    /// How many files the change touches, if that is known.
    pub changed_count: Option<usize>,
    /// Whether the reported files differ from their commit.
    pub has_uncommitted: bool,
    /// Whether the attempt ran any check.
    pub ran_a_check: bool,
    /// The verdict of the latest review.
    pub verdict: Option<Verdict>,
    /// That review's text.
    pub review_body: Option<&'a str>,
}

/// Why a task is not handed out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold<'a> {
    /// It comes after these tasks, which are not done.
    Dependencies(&'a [TaskId]),
    /// It comes after this task, which was cancelled.
    CancelledDependency(TaskId),
    /// This task, its parent, is blocked.
    BlockedParent(TaskId),
    /// This task, its parent, was cancelled.
    CancelledParent(TaskId),
}
