//! The arguments of writes, and the domain's commands that they stand for.

use schemars::JsonSchema;
use serde::Deserialize;
use tallybook_domain::request::{
    self as domain, Claims, Command, Payload, Priority, SkillLevel, Verdict, WorkOutcome,
};
use tallybook_domain::time::parse_duration;
use tallybook_domain::{Error, Result};

use crate::Object;

/// A command's own arguments, with those that every write takes.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Write<T> {
    #[serde(flatten)]
    pub arguments: T,
    /// A unique name for this write; reuse it only to retry
    pub key: Option<String>,
    /// Normally left out
    pub session_id: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskCreate {
    pub title: String,
    #[serde(flatten)]
    pub fields: TaskFields,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskFields {
    pub body: Option<String>,
    /// Commands that must pass, such as "cargo test"; no pipes or &&
    #[serde(default)]
    pub checks: Vec<String>,
    /// The role that asks
    pub from: Option<String>,
    /// The role that should take it
    pub to: Option<String>,
    pub thread: Option<String>,
    /// P0 is most urgent; default P2
    #[schemars(with = "Option<String>", extend("enum" = Priority::NAMES))]
    pub priority: Option<Priority>,
    /// The task that it is part of
    pub parent: Option<String>,
    /// Tasks that must be done first
    #[serde(default)]
    pub after: Vec<String>,
    /// Related tasks
    #[serde(default)]
    pub refs: Vec<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    /// An outside tracker's URL or id
    pub link: Option<String>,
}

impl TryFrom<TaskCreate> for Command {
    type Error = Error;

    fn try_from(TaskCreate { title, fields }: TaskCreate) -> Result<Self> {
        Ok(Self::CreateTask(fields.titled(Some(title))))
    }
}

impl TaskFields {
    pub(crate) fn titled(self, title: Option<String>) -> domain::TaskFields {
        let Self { body, checks, from, to, thread, priority, parent, after, refs, labels, link } =
            self;
        domain::TaskFields {
            title,
            body,
            from,
            to,
            thread,
            priority,
            parent,
            after,
            refs,
            labels,
            checks,
            link,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskClaim {
    pub task_id: Option<String>,
    /// Instead of task_id: the most urgent ready task
    #[serde(default)]
    pub next: bool,
    /// Lease length; default 30m
    pub ttl: Option<String>,
}

impl TryFrom<TaskClaim> for Command {
    type Error = Error;

    fn try_from(TaskClaim { task_id, next, ttl }: TaskClaim) -> Result<Self> {
        exactly_one(task_id.is_some(), next, "`task_id` or `next`: true")?;
        let ttl = ttl.as_deref().map(parse_duration).transpose();
        let ttl =
            ttl.map_err(|error| Error::invalid(format!("`ttl`: {error}")).caused_by(error))?;
        Ok(Self::ClaimTask(domain::ClaimTask { task_id, ttl_seconds: ttl.map(|it| it.as_secs()) }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskRelease {
    pub task_id: String,
    /// The next holder is told
    pub reason: Option<String>,
}

impl TryFrom<TaskRelease> for Command {
    type Error = Error;

    fn try_from(TaskRelease { task_id, reason }: TaskRelease) -> Result<Self> {
        Ok(Self::ReleaseTask(domain::MoveTask { task_id, reason }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskAnswer {
    pub task_id: String,
    pub text: String,
    /// Refuse unless this is still the question
    pub report_id: Option<String>,
}

impl TryFrom<TaskAnswer> for Command {
    type Error = Error;

    fn try_from(TaskAnswer { task_id, text, report_id }: TaskAnswer) -> Result<Self> {
        Ok(Self::AnswerTask(domain::AnswerTask { task_id, report_id, text }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskNote {
    pub task_id: String,
    pub text: String,
}

impl TryFrom<TaskNote> for Command {
    type Error = Error;

    fn try_from(TaskNote { task_id, text }: TaskNote) -> Result<Self> {
        Ok(Self::NoteTask(domain::NoteTask { task_id, text }))
    }
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Accept,
    Reject,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskDecide {
    pub task_id: String,
    pub decision: Decision,
    /// Refuse unless this is still the current final report
    pub report_id: Option<String>,
    pub reason: Option<String>,
}

impl TryFrom<TaskDecide> for Command {
    type Error = Error;

    fn try_from(TaskDecide { task_id, decision, report_id, reason }: TaskDecide) -> Result<Self> {
        let decide = domain::DecideTask { task_id, report_id, reason, despite: None };
        Ok(match decision {
            Decision::Accept => Self::AcceptTask(decide),
            Decision::Reject => Self::RejectTask(decide),
        })
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Report {
    pub task_id: String,
    /// Makes the report final
    #[schemars(with = "Option<String>", extend("enum" = WorkOutcome::NAMES))]
    pub outcome: Option<WorkOutcome>,
    /// Instead of outcome: only tell how it is going
    #[serde(default)]
    pub progress: bool,
    pub body: Option<String>,
}

impl TryFrom<Report> for Command {
    type Error = Error;

    fn try_from(Report { task_id, outcome, progress, body }: Report) -> Result<Self> {
        let choice = format!("`outcome` ({}) or `progress`: true", WorkOutcome::NAMES.join(", "));
        exactly_one(outcome.is_some(), progress, &choice)?;
        Ok(Self::Report(domain::SubmitReport { task_id, outcome, body }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Review {
    /// The task's current final report
    pub report_id: String,
    #[schemars(with = "String", extend("enum" = Verdict::NAMES))]
    pub verdict: Verdict,
    /// Skills whose results an approval vouches for
    #[serde(default)]
    pub skills: Vec<String>,
    pub body: Option<String>,
}

impl TryFrom<Review> for Command {
    type Error = Error;

    fn try_from(Review { report_id, verdict, skills, body }: Review) -> Result<Self> {
        Ok(Self::Review(domain::SubmitReview { report_id, verdict, skills, body }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RecordSkill {
    pub name: String,
    #[schemars(with = "String", extend("enum" = SkillLevel::NAMES))]
    pub level: SkillLevel,
    pub task_id: Option<String>,
    /// Checked against your session's
    pub agent: Option<String>,
    pub thread: Option<String>,
    /// Kept as raw, which only an operator can read
    pub payload: Option<Object>,
}

impl TryFrom<RecordSkill> for Command {
    type Error = Error;

    fn try_from(it: RecordSkill) -> Result<Self> {
        let RecordSkill { name, level, task_id, agent, thread, payload } = it;
        let payload = payload.map(|it| Payload::from(serde_json::Value::Object(it)));
        let (claims, payload) = (Claims { task_id, agent, thread }, payload.unwrap_or_default());
        Ok(Self::RecordSkill(domain::RecordSkill { name, level, claims, payload }))
    }
}

fn exactly_one(first: bool, second: bool, choice: &str) -> Result<()> {
    match (first, second) {
        (true, true) => Err(Error::invalid(format!("give {choice}, but not both"))),
        (false, false) => Err(Error::invalid(format!("give {choice}"))),
        _ => Ok(()),
    }
}
