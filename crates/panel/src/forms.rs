//! What the pages' forms send, and the command and idempotency key that each stands for.

use serde::{Deserialize, Serialize};
use tallybook_domain::journal::Hash;
use tallybook_domain::request::{
    AnswerTask, Command, DecideTask, MoveTask, NoteTask, Priority, RawTarget, ReadRaw,
    SubmitReview, TaskFields, Verdict,
};

/// The button that was pressed on a task's page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Accept,
    /// Accept work that is not proven, which the ledger refuses without a reason.
    AcceptDespite,
    Reject,
    ReviewApprove,
    ReviewReject,
    Answer,
    Note,
    Reopen,
}

/// A form that a task's page posts to its own address.
#[derive(Debug, Clone, Deserialize)]
pub struct TaskForm {
    pub choice: Choice,
    nonce: String,
    /// The reason, answer or note.
    pub text: String,
    /// The report that the visitor was shown, so that a later one is never judged unseen.
    pub report_id: Option<String>,
    /// The latest reviews of that report that the page showed, one of each verdict.
    last_approval: Option<String>,
    last_rejection: Option<String>,
}

impl TaskForm {
    pub fn command(&self, task_id: &str) -> Command {
        let (task_id, report_id) = (task_id.to_owned(), self.report_id.clone());
        let (text, reason) = (self.text.clone(), filled(&self.text));
        let decide = |reason, despite| DecideTask {
            task_id: task_id.clone(),
            report_id: Some(report_id.clone().unwrap_or_default()),
            reason,
            despite,
        };
        let review = |verdict, body| SubmitReview {
            report_id: report_id.clone().unwrap_or_default(),
            verdict,
            skills: Vec::new(),
            body,
        };
        match self.choice {
            Choice::Accept => Command::AcceptTask(decide(reason, None)),
            Choice::AcceptDespite => Command::AcceptTask(decide(reason, Some(text))),
            Choice::Reject => Command::RejectTask(decide(reason, None)),
            Choice::ReviewApprove => Command::Review(review(Verdict::Approve, reason)),
            Choice::ReviewReject => Command::Review(review(Verdict::Reject, reason)),
            Choice::Answer => Command::AnswerTask(AnswerTask { task_id, report_id, text }),
            Choice::Note => Command::NoteTask(NoteTask { task_id, text }),
            Choice::Reopen => Command::ReopenTask(MoveTask { task_id, reason }),
        }
    }

    pub fn is_review(&self) -> bool {
        matches!(self.choice, Choice::ReviewApprove | Choice::ReviewReject)
    }

    /// A review leaves its buttons on the page, and Back loads that page afresh, with a new nonce.
    /// Its key therefore names the verdict itself, and changes only after a contrary review.
    pub fn key(&self, caller: &str) -> String {
        let verdict_since = |contrary| key_of(&(caller, &self.report_id, self.choice, contrary));
        match self.choice {
            Choice::ReviewApprove => verdict_since(&self.last_rejection),
            Choice::ReviewReject => verdict_since(&self.last_approval),
            _ => key_of(&(&self.nonce, self.choice, &self.text)),
        }
    }
}

/// The form that creates a task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct NewTaskForm {
    nonce: String,
    pub(crate) title: String,
    pub(crate) body: String,
    /// One command to a line.
    pub(crate) checks: String,
    pub(crate) priority: Option<Priority>,
    pub(crate) link: String,
}

impl NewTaskForm {
    pub fn command(&self) -> Command {
        Command::CreateTask(TaskFields {
            title: Some(self.title.clone()),
            body: filled(&self.body),
            checks: self.checks.lines().filter_map(filled).collect(),
            priority: self.priority,
            link: filled(&self.link),
            ..TaskFields::default()
        })
    }

    pub fn key(&self) -> String {
        key_of(self)
    }
}

/// The form behind "Show the output".
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OutputForm {
    nonce: String,
    event_id: String,
}

impl OutputForm {
    pub fn command(&self) -> Command {
        let target = RawTarget::Event(self.event_id.clone());
        Command::ReadRaw(ReadRaw { target, reason: "Shown in the panel".into() })
    }

    pub fn key(&self) -> String {
        key_of(self)
    }
}

fn filled(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.into())
}

/// The same form sent twice has one key, and one that was changed in between has another.
fn key_of(form: &impl Serialize) -> String {
    format!("panel-{}", Hash::of(&serde_json::to_vec(form).expect("a form serialises")))
}
