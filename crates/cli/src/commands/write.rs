//! Builds the domain's commands from command-line arguments.

use std::time::Duration;

use tallybook_domain::Result;
use tallybook_domain::limits::{self, BODY_BYTES_MAX, PAYLOAD_BYTES_MAX};
pub use tallybook_domain::request::Command;
use tallybook_domain::request::{self as domain, OptionalField, Payload, RawTarget};

use crate::args::{self, RecordKind};
use crate::input;

pub fn create(title: String, fields: args::Fields) -> Result<Command> {
    Ok(Command::CreateTask(task_fields(Some(title), fields)?))
}

pub fn edit(
    task_id: String,
    revision: u32,
    title: Option<String>,
    fields: args::Fields,
    clear: Vec<OptionalField>,
) -> Result<Command> {
    let set = task_fields(title, fields)?;
    Ok(Command::EditTask(domain::EditTask { task_id, revision, set, clear }))
}

pub fn claim(task_id: Option<String>, ttl: Option<Duration>) -> Command {
    Command::ClaimTask(domain::ClaimTask { task_id, ttl_seconds: ttl.map(|ttl| ttl.as_secs()) })
}

pub fn accept(decision: args::Decide, despite: Option<String>) -> Command {
    Command::AcceptTask(domain::DecideTask { despite, ..decision.into() })
}

pub fn answer(task_id: String, text: String, report_id: Option<String>) -> Command {
    Command::AnswerTask(domain::AnswerTask { task_id, report_id, text })
}

pub fn note(task_id: String, text: String) -> Command {
    Command::NoteTask(domain::NoteTask { task_id, text })
}

pub fn start_session(agent: String, role: Option<String>, thread: Option<String>) -> Command {
    Command::StartSession(domain::StartSession { agent, role, thread })
}

pub fn record(kind: RecordKind) -> Result<Command> {
    Ok(match kind {
        RecordKind::Action { action_type, record } => {
            let (claims, payload) = recorded(record)?;
            Command::RecordAction(domain::RecordAction { action_type, claims, payload })
        }
        RecordKind::Skill { name, level, record } => {
            let (claims, payload) = recorded(record)?;
            Command::RecordSkill(domain::RecordSkill { name, level, claims, payload })
        }
    })
}

pub fn report(args: args::Report) -> Result<Command> {
    let (task_id, outcome) = (args.task, args.outcome);
    Ok(Command::Report(domain::SubmitReport { task_id, outcome, body: body(args.body)? }))
}

pub fn review(args: args::Review) -> Result<Command> {
    let (report_id, verdict, skills) = (args.report, args.verdict, args.skills);
    Ok(Command::Review(domain::SubmitReview { report_id, verdict, skills, body: body(args.body)? }))
}

pub fn eval(args: args::Eval) -> Result<Command> {
    Ok(Command::Eval(domain::SubmitEval { subject: args.subject, body: body(args.body)? }))
}

pub fn raw(args: args::Raw) -> Command {
    let target = match args.task {
        Some(task_id) => RawTarget::Latest { task_id, failed: args.failed },
        None => RawTarget::Event(args.event.unwrap_or_default()),
    };
    Command::ReadRaw(domain::ReadRaw { target, reason: args.reason })
}

impl From<args::Move> for domain::MoveTask {
    fn from(args: args::Move) -> Self {
        Self { task_id: args.id, reason: args.reason }
    }
}

impl From<args::Decide> for domain::DecideTask {
    fn from(args: args::Decide) -> Self {
        Self {
            task_id: args.task.id,
            report_id: args.report,
            reason: args.task.reason,
            despite: None,
        }
    }
}

impl From<args::Claims> for domain::Claims {
    fn from(args: args::Claims) -> Self {
        Self { task_id: args.task, agent: args.agent, thread: args.thread }
    }
}

fn task_fields(title: Option<String>, fields: args::Fields) -> Result<domain::TaskFields> {
    Ok(domain::TaskFields {
        title,
        body: body(fields.body)?,
        from: fields.from,
        to: fields.to,
        thread: fields.thread,
        priority: fields.priority,
        parent: fields.parent,
        after: fields.after,
        refs: fields.refs,
        labels: fields.labels,
        checks: fields.checks,
        link: fields.link,
    })
}

fn body(given: args::Body) -> Result<Option<String>> {
    // The limit is on the canonical text, which UTF-16 with CRLF can make four times as large.
    let read = |path| match input::read_text("the body", path, 4 * BODY_BYTES_MAX + 2) {
        Err(error) if error.code == tallybook_domain::Code::LimitExceeded => {
            Err(limits::too_large("the body", BODY_BYTES_MAX))
        }
        other => other,
    };
    Ok(given.body_file.as_deref().map(read).transpose()?.or(given.body))
}

fn recorded(record: args::Record) -> Result<(domain::Claims, Payload)> {
    let read = |path| input::read_text("the payload", path, PAYLOAD_BYTES_MAX);
    let text = record.payload_file.as_deref().map(read).transpose()?.or(record.payload);
    let payload = text
        .as_deref()
        .map(Payload::parse)
        .transpose()
        .map_err(crate::wording::for_shell_payload)?;
    Ok((record.claims.into(), payload.unwrap_or_default()))
}
