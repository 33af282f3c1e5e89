//! The arguments of writes that only the HTTP API takes.

use schemars::JsonSchema;
use serde::Deserialize;
use tallybook_domain::request::{
    self as domain, Claims, Command, EraseTarget, OptionalField, Payload, RawTarget,
};
use tallybook_domain::time::parse_age;
use tallybook_domain::{Error, Result};

use crate::{Object, Report, TaskFields};

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskEdit {
    pub task_id: String,
    /// The revision that you read
    pub revision: u32,
    pub title: Option<String>,
    #[serde(flatten)]
    pub fields: TaskFields,
    /// Fields to empty
    #[serde(default)]
    #[schemars(with = "Vec<String>", extend("items" = {"type": "string", "enum": OptionalField::NAMES}))]
    pub clear: Vec<OptionalField>,
}

impl TryFrom<TaskEdit> for Command {
    type Error = Error;

    fn try_from(TaskEdit { task_id, revision, title, fields, clear }: TaskEdit) -> Result<Self> {
        Ok(Self::EditTask(domain::EditTask { task_id, revision, set: fields.titled(title), clear }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskMove {
    pub task_id: String,
    pub reason: Option<String>,
}

impl From<TaskMove> for domain::MoveTask {
    fn from(TaskMove { task_id, reason }: TaskMove) -> Self {
        Self { task_id, reason }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskAccept {
    pub task_id: String,
    /// Refuse unless this is still the current final report
    pub report_id: Option<String>,
    pub reason: Option<String>,
    /// Why work that is not proven is accepted. It needs the scope `operator`, and no session
    pub despite: Option<String>,
}

impl TryFrom<TaskAccept> for Command {
    type Error = Error;

    fn try_from(TaskAccept { task_id, report_id, reason, despite }: TaskAccept) -> Result<Self> {
        Ok(Self::AcceptTask(domain::DecideTask { task_id, report_id, reason, despite }))
    }
}

/// A report from a client whose files the server cannot see.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ReportOnTree {
    #[serde(flatten)]
    pub report: Report,
    /// The full id of the git tree of the reported files. Without it, no check counts as run
    pub tree: Option<String>,
}

impl ReportOnTree {
    /// The command, and the reported tree.
    pub fn into_parts(self) -> Result<(Command, Option<String>)> {
        let tree = self.tree.map(|tree| full_tree_id("tree", &tree)).transpose()?;
        Ok((self.report.try_into()?, tree))
    }
}

/// The id as git prints it. A shortened id is refused, since it would match no other record, and a
/// record cannot be taken back.
pub(crate) fn full_tree_id(argument: &str, given: &str) -> Result<String> {
    let id = given.trim().to_ascii_lowercase();
    if matches!(id.len(), 40 | 64) && id.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Ok(id);
    }
    Err(Error::invalid(format!("`{argument}` must be the full id of a git tree"))
        .hint("Commit the files, and send what `git rev-parse HEAD^{tree}` prints."))
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SessionStart {
    pub agent: String,
    pub role: Option<String>,
    pub thread: Option<String>,
}

impl TryFrom<SessionStart> for Command {
    type Error = Error;

    fn try_from(SessionStart { agent, role, thread }: SessionStart) -> Result<Self> {
        Ok(Self::StartSession(domain::StartSession { agent, role, thread }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RecordAction {
    /// Such as command.run or file.edit
    #[serde(rename = "type")]
    pub action_type: String,
    pub task_id: Option<String>,
    /// Checked against the session's
    pub agent: Option<String>,
    pub thread: Option<String>,
    /// Kept as raw; others see only its registered fields
    pub payload: Option<Object>,
}

impl TryFrom<RecordAction> for Command {
    type Error = Error;

    fn try_from(it: RecordAction) -> Result<Self> {
        let claims = Claims { task_id: it.task_id, agent: it.agent, thread: it.thread };
        let payload = Payload::from(serde_json::Value::from(it.payload));
        Ok(Self::RecordAction(domain::RecordAction {
            action_type: it.action_type,
            claims,
            payload,
        }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Eval {
    /// The id of a review or a task
    pub subject: String,
    pub body: Option<String>,
}

impl TryFrom<Eval> for Command {
    type Error = Error;

    fn try_from(Eval { subject, body }: Eval) -> Result<Self> {
        Ok(Self::Eval(domain::SubmitEval { subject, body }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RawRead {
    /// An event; or a task, for its latest event that has raw
    pub event_id: String,
    pub reason: String,
    /// Of a task's events, the latest that failed
    #[serde(default)]
    pub failed: bool,
}

impl TryFrom<RawRead> for Command {
    type Error = Error;

    fn try_from(RawRead { event_id: id, reason, failed }: RawRead) -> Result<Self> {
        let is_number = id.parse::<u64>().is_ok();
        let target = if failed || is_number || id.to_uppercase().starts_with("TASK-") {
            RawTarget::Latest { task_id: id, failed }
        } else {
            RawTarget::Event(id)
        };
        Ok(Self::ReadRaw(domain::ReadRaw { target, reason }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Erase {
    /// An event; or a task, for every title and body that it has had
    pub event_id: String,
    pub reason: String,
}

impl TryFrom<Erase> for Command {
    type Error = Error;

    fn try_from(Erase { event_id, reason }: Erase) -> Result<Self> {
        Ok(Self::Erase(domain::Erase { target: EraseTarget::Event(event_id), reason }))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct EraseOld {
    /// Such as 30d
    pub older_than: String,
    pub reason: String,
}

impl TryFrom<EraseOld> for Command {
    type Error = Error;

    fn try_from(EraseOld { older_than, reason }: EraseOld) -> Result<Self> {
        let age = parse_age(&older_than);
        let seconds = age
            .map_err(|it| Error::invalid(format!("`older_than`: {it}")).caused_by(it))?
            .as_secs();
        Ok(Self::Erase(domain::Erase { target: EraseTarget::RawOlderThan { seconds }, reason }))
    }
}
