//! One task, at a glance and in full.

use serde::{Deserialize, Serialize};

use crate::NextStep;
use crate::files::{Change, ListedFile};
use crate::gate::{CheckResult, CheckStanding, GateFinding};
use crate::id::{Id, TaskId};
use crate::place::Place;
use crate::request::{Priority, Verdict, WorkOutcome};
use crate::stage::Stage;
use crate::status::Situation;
use crate::time::Timestamp;

/// A summary of a task, as lists show it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TaskCard {
    /// The id of the task.
    pub task_id: TaskId,
    /// The task's title.
    pub title: String,
    /// The task's stage.
    pub stage: Stage,
    /// What the task is waiting for.
    pub situation: Situation,
    /// The same in one plain sentence, for people. It holds users' text, unescaped.
    pub sentence: String,
    /// The task's priority.
    pub priority: Priority,
    /// The task's revision, which each edit increases.
    pub revision: u32,
    /// Who asked for the task.
    pub from: Option<String>,
    /// The role that the task is addressed to.
    pub to: Option<String>,
    /// The name of the thread of work that groups related tasks.
    pub thread_key: Option<String>,
    /// The task's labels.
    pub labels: Vec<String>,
    /// The URL or id of the same work in another tracker.
    pub link: Option<String>,
    /// Whether the task is handed out now, to a session that asks for the next one.
    pub ready: bool,
    /// The unfinished tasks that this task is waiting for.
    pub blocked_by: Vec<TaskId>,
    /// The agent that holds the task, even if its lease has expired.
    pub holder: Option<String>,
    /// The session that holds the task.
    pub session_id: Option<Id>,
    /// When the lease expires unless it is renewed.
    pub expires_at: Option<Timestamp>,
    /// When the task was created.
    pub created_at: Timestamp,
}

impl TaskCard {
    /// What the task's owner would do next, or `None` for a task that is closed.
    pub fn next_step(&self) -> Option<NextStep> {
        use Situation::*;
        let task_id = Some(self.task_id.to_string());
        Some(match (self.situation, self.stage) {
            (Question, _) => NextStep::AnswerTask { task_id },
            (Unproven | GaveUp | ReviewRejected, _) | (Conflict, Stage::Review) => {
                NextStep::RejectTask { task_id }
            }
            (Doubtful, _) => NextStep::AcceptDespite { task_id },
            (Stuck, Stage::Active) => NextStep::UnstickTask { task_id },
            (Proven | Unchecked, _) => NextStep::AcceptTask { task_id },
            (Ready, _) => NextStep::WorkOnTask { task_id },
            (Conflict | Stuck | Working | Waiting, _) => NextStep::ShowTask { task_id },
            (Accepted | AcceptedDespite | Cancelled, _) => return None,
        })
    }
}

/// A task in full, with its history. Each list of history is oldest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TaskView {
    /// The task's summary.
    #[serde(flatten)]
    pub card: TaskCard,
    /// The free text.
    pub body: Option<String>,
    /// The event that created the task.
    pub event_id: Id,
    /// The task that this task is a part of.
    pub parent: Option<TaskId>,
    /// The task that its creator was working on.
    pub discovered_from: Option<TaskId>,
    /// The tasks that must be done before this task can be claimed.
    pub after: Vec<TaskId>,
    /// The tasks that this task mentions as context.
    pub refs: Vec<TaskId>,
    /// The commands that the work must pass.
    pub checks: Vec<String>,
    /// How the task's own checks and the project's stand on the files of the current attempt: those
    /// of its final report or, until there is one, of its latest check or progress report.
    pub check_results: Vec<CheckStanding>,
    /// While the task is in review, what would stop its acceptance.
    pub findings: Vec<GateFinding>,
    /// The change that the current final report describes, if its files were seen.
    pub change: Option<ReportedChange>,
    /// The attempt that counts for the task now.
    pub current_attempt_id: Option<Id>,
    /// The final report that counts for the task now.
    pub current_final_report_id: Option<Id>,
    /// The attempts at the task.
    pub attempts: Vec<AttemptView>,
    /// The task's progress reports and final reports.
    pub reports: Vec<Writing>,
    /// The reviews of those reports.
    pub reviews: Vec<Writing>,
    /// The EVALs of the task and its reviews.
    pub evals: Vec<Writing>,
    /// The notes on the task, and the answers to its questions.
    pub notes: Vec<Writing>,
    /// Whether older items, or their text, were left out of these lists. The task's events include
    /// every item, and an export includes every text.
    pub truncated: bool,
}

impl TaskView {
    /// Where the current final report was made, if that is known.
    pub fn reported_place(&self) -> Option<&Place> {
        self.reports.iter().find_map(|report| match &report.kind {
            WritingKind::Report { report_id, place, .. } => {
                place.as_ref().filter(|_| Some(*report_id) == self.current_final_report_id)
            }
            _ => None,
        })
    }

    /// The id and the verdict of each review of the current final report, newest first.
    pub fn current_reviews(&self) -> impl Iterator<Item = (Id, Verdict)> {
        self.reviews.iter().rev().filter_map(|review| match review.kind {
            WritingKind::Review { review_id, report_id, verdict, .. } => {
                (Some(report_id) == self.current_final_report_id).then_some((review_id, verdict))
            }
            _ => None,
        })
    }

    /// Why the work cannot be taken for good, even if all its records are connected: there is no
    /// final report that says `done`, a check failed, or the report's latest review rejects it.
    pub fn shortfall(&self) -> Option<&'static str> {
        let current = self.current_final_report_id;
        let is_done = |report: &Writing| {
            matches!(report.kind, WritingKind::Report { report_id, outcome, .. }
                if Some(report_id) == current && outcome == Some(WorkOutcome::Done))
        };
        let verdict = self.current_reviews().next().map(|(_, verdict)| verdict);
        let has_failed = |check: &CheckStanding| {
            !matches!(check.result, CheckResult::Passed | CheckResult::Stale | CheckResult::NotRun)
        };
        if !self.reports.iter().any(is_done) {
            Some("it has no final report that says done")
        } else if self.check_results.iter().any(has_failed) {
            Some("a check did not pass")
        } else {
            (verdict == Some(Verdict::Reject)).then_some("its latest review rejects it")
        }
    }
}

/// The change that a report describes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct ReportedChange {
    /// Where the change begins, and the files that it leads to.
    #[serde(flatten)]
    pub change: Change,
    /// The name of the base.
    pub base: Option<String>,
    /// Whether all of it was committed.
    pub committed: bool,
    /// How many files it touches.
    pub changed_count: usize,
    /// The first of those files.
    pub changed_files: Vec<ListedFile>,
}

/// One session's try at a task, which begins with a claim.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct AttemptView {
    /// The id of the attempt.
    pub attempt_id: Id,
    /// The id of the session.
    pub session_id: Id,
    /// The name of the agent.
    pub agent_id: String,
    /// The id of the lease.
    pub lease_id: Id,
    /// The revision of the task that was claimed.
    pub revision: u32,
    /// When the task was claimed.
    pub started_at: Timestamp,
    /// The working tree in which the work was done, if it is known.
    #[serde(flatten)]
    pub place: Option<Place>,
    /// The number of actions that Tallybook or the agent's host saw.
    pub observed_actions: u64,
    /// The number of actions that only the agent reported.
    pub self_reported_actions: u64,
    /// The number of commands that started and have no recorded end.
    pub unfinished_runs: u64,
    /// The attempt's final report, if it has one.
    pub report_id: Option<Id>,
    /// How the attempt ended, or `None` while it is open.
    pub ended: Option<AttemptEnd>,
    /// The explanation given when the attempt was rejected, released, cancelled or reopened.
    pub reason: Option<String>,
}

named_enum! {
    /// How an attempt ended.
    pub enum AttemptEnd {
        /// The holder filed a final report.
        Reported = "reported",
        /// The final report was accepted.
        Accepted = "accepted",
        /// The final report was rejected.
        Rejected = "rejected",
        /// The holder released the task or ended its session.
        Released = "released",
        /// Another session claimed the task, or an operator released it.
        Superseded = "superseded",
        /// The holder claimed the task again after the task was edited.
        Revised = "revised",
        /// The task was cancelled.
        Cancelled = "cancelled",
        /// The question in its `blocked` report was answered.
        Answered = "answered",
        /// Its author claimed the task back from review.
        Withdrawn = "withdrawn",
        /// Its report was accepted, and an operator then reopened the task.
        Reopened = "reopened",
    }
}

/// A report, review, EVAL, note or answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Writing {
    /// Which of those this is, with the fields of that kind.
    #[serde(flatten)]
    pub kind: WritingKind,
    /// When the event was recorded.
    pub at: Timestamp,
    /// The id of the session.
    pub session_id: Option<Id>,
    /// The agent that wrote the text, or `None` if its writer had no session.
    pub agent_id: Option<String>,
    /// Whether an operator wrote it. A writer with no session may also be a program or an agent.
    pub by_operator: bool,
    /// The free text.
    pub body: Option<String>,
}

impl Writing {
    /// Who wrote it, in words that no agent can take for its name.
    pub fn author(&self) -> String {
        match &self.agent_id {
            Some(agent) => format!("agent {agent}"),
            None if self.by_operator => "an operator".into(),
            None => "a client with no session".into(),
        }
    }
}

/// The fields that are specific to each kind of [`Writing`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum WritingKind {
    /// An agent's account of its work.
    Report {
        /// The id of the report.
        report_id: Id,
        /// The id of the attempt.
        attempt_id: Option<Id>,
        /// How the work ended, or `None` for a progress report.
        outcome: Option<WorkOutcome>,
        /// Whether the report arrived after its author had lost the lease.
        late: bool,
        /// The working tree in which the work was done, if it is known.
        #[serde(flatten)]
        place: Option<Place>,
    },
    /// A judgement of a report.
    Review {
        /// The id of the review.
        review_id: Id,
        /// The id of the report.
        report_id: Id,
        /// Whether the review approves or rejects the report.
        verdict: Verdict,
        /// The skills whose results the review confirms.
        skills: Vec<String>,
    },
    /// An observation about a review or a task, which changes no stage.
    Eval {
        /// The id of the EVAL.
        eval_id: Id,
        /// The id of the review.
        review_id: Option<Id>,
    },
    /// A remark on the task, by anyone.
    Note {
        /// The id of the note.
        note_id: Id,
    },
    /// The answer to the question in a `blocked` report.
    Answer {
        /// The id of the answer.
        answer_id: Id,
        /// The id of the report.
        report_id: Id,
    },
}
