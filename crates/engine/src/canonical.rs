//! One spelling for each request, within the limits, so that equal requests have equal digests.

use serde_json::Value;
use tallybook_domain::files::Files;
use tallybook_domain::id::Id;
use tallybook_domain::request::*;
use tallybook_domain::{Error, Result, creation};

use crate::journal::Fact;
use crate::state::State;
use crate::validate;
use crate::validate::identifier;

pub(crate) trait Canonicalize {
    /// Puts text in canonical form, applies defaults, resolves task ids and sorts sets.
    fn canonicalize(&mut self, state: State<'_>) -> Result<()>;
}

impl Canonicalize for Command {
    fn canonicalize(&mut self, state: State<'_>) -> Result<()> {
        let task = |id: &mut String| replace(id, |id| Ok(state.find_task(id)?.task_id.to_string()));
        match self {
            Self::CreateTask(fields) => {
                fields.title.get_or_insert_default();
                fields.priority.get_or_insert(Priority::DEFAULT);
                fields.canonicalize(state)
            }
            Self::EditTask(edit) => task(&mut edit.task_id).and_then(|()| edit.canonicalize(state)),
            Self::ClaimTask(claim) => {
                if *claim.ttl_seconds.get_or_insert(ClaimTask::DEFAULT_TTL_SECONDS) == 0 {
                    return Err(Error::invalid("a lease lasts at least 1s"));
                }
                claim.task_id.iter_mut().try_for_each(task)
            }
            Self::ReleaseTask(it)
            | Self::CancelTask(it)
            | Self::ArchiveTask(it)
            | Self::ReopenTask(it) => {
                task(&mut it.task_id)?;
                body("the reason", &mut it.reason)
            }
            Self::AcceptTask(it) | Self::RejectTask(it) => {
                task(&mut it.task_id)?;
                it.report_id.iter_mut().for_each(id);
                optional(&mut it.despite, required_reason)?;
                body("the reason", &mut it.reason)
            }
            Self::AnswerTask(answer) => {
                task(&mut answer.task_id)?;
                answer.report_id.iter_mut().for_each(id);
                replace(&mut answer.text, |text| required("the answer", text))
            }
            Self::NoteTask(note) => {
                task(&mut note.task_id)?;
                replace(&mut note.text, |text| required("the note", text))
            }
            Self::Approve(approval) => {
                approval.involved.iter_mut().try_for_each(task)?;
                optional(&mut approval.despite, required_reason)
            }
            Self::RecordCheck(run) if run.argv.is_empty() => Err(Error::invalid("no command ran")),
            Self::RecordCheck(run) => {
                validate::shorten_names(&mut run.tests);
                run.changed.truncate(Files::LISTED_MAX);
                run.changed.iter().try_for_each(|path| validate::path(path))?;
                run.tree_after.iter().try_for_each(validate::digest)
            }
            Self::FinishRun(finish) => {
                validate::shorten_names(&mut finish.tests);
                Ok(())
            }
            Self::RecordRunFiles { tree, changed, .. } => {
                changed.truncate(Files::LISTED_MAX);
                changed.iter().try_for_each(|path| validate::path(path))?;
                validate::digest(tree)
            }
            Self::StartSession(start) => {
                replace(&mut start.agent, |agent| identifier("the agent", agent))?;
                optional(&mut start.role, validate::role)?;
                optional(&mut start.thread, thread)
            }
            Self::RecordAction(action) => {
                replace(&mut action.action_type, Fact::action_type)?;
                action.claims.canonicalize(state)
            }
            Self::RecordSkill(record) => {
                replace(&mut record.name, skill)?;
                record.claims.canonicalize(state)
            }
            Self::StartRun(run) if run.argv.is_empty() => Err(Error::invalid("no command to run")),
            Self::StartRun(run) => {
                optional(&mut run.owner, |owner| identifier("the run's owner", owner))?;
                run.key_lock
                    .iter()
                    .try_for_each(|lock| identifier("the lock", &lock.id).map(drop))?;
                run.claims.canonicalize(state)
            }
            Self::Report(report) => {
                task(&mut report.task_id)?;
                body("the body", &mut report.body)
            }
            Self::Review(review) => {
                id(&mut review.report_id);
                review.skills = validate::set("skills", &review.skills, skill)?;
                body("the body", &mut review.body)
            }
            Self::Eval(eval) => {
                match eval.subject.parse::<Id>() {
                    Ok(review) => eval.subject = review.to_string(),
                    Err(_) => task(&mut eval.subject)?,
                }
                body("the body", &mut eval.body)
            }
            Self::ReadRaw(read) => replace(&mut read.reason, required_reason),
            Self::Erase(erase) => {
                if let EraseTarget::Event(event) = &mut erase.target {
                    id(event);
                }
                replace(&mut erase.reason, required_reason)
            }
            Self::CreateToken(token) => {
                token.scopes.sort();
                token.scopes.dedup();
                replace(&mut token.name, token_name)
            }
            Self::RevokeToken { name } => replace(name, token_name),
            Self::ResolveEffect(resolve) => creation::check_key(&resolve.effect),
            Self::SuspendSession {}
            | Self::ResumeSession {}
            | Self::AcceptLoss { .. }
            | Self::EndSession {}
            | Self::KeepAlive { .. } => Ok(()),
        }
    }
}

impl Canonicalize for Origin {
    fn canonicalize(&mut self, _: State<'_>) -> Result<()> {
        for session in [&mut self.session, &mut self.claims_session] {
            optional(session, |id| identifier("the session", id))?;
        }
        optional(&mut self.agent, |agent| identifier("the agent", agent))?;
        optional(&mut self.role, validate::role)?;
        let place = self
            .place
            .iter()
            .flat_map(|it| [&it.worktree].into_iter().chain(&it.branch).chain(&it.head));
        place.into_iter().try_for_each(|text| validate::path(text))?;
        self.work.as_deref().map_or(Ok(()), validate::work)?;
        let Some(HostSession { host, id, parent }) = &mut self.host else { return Ok(()) };
        let mut words = [host, id].into_iter().chain(parent);
        words.try_for_each(|word| replace(word, |word| identifier("the host's session", word)))
    }
}

impl Canonicalize for TaskFields {
    fn canonicalize(&mut self, state: State<'_>) -> Result<()> {
        let resolve = |id: &str| Ok(state.find_task(id)?.task_id);
        let tasks = |what, ids: &[String]| -> Result<Vec<String>> {
            Ok(validate::set(what, ids, resolve)?.iter().map(ToString::to_string).collect())
        };
        optional(&mut self.title, validate::title)?;
        body("the body", &mut self.body)?;
        optional(&mut self.link, validate::link)?;
        optional(&mut self.from, validate::role)?;
        optional(&mut self.to, validate::role)?;
        optional(&mut self.thread, thread)?;
        optional(&mut self.parent, |id| Ok(resolve(id)?.to_string()))?;
        self.after = tasks("tasks to come after", &self.after)?;
        self.refs = tasks("references", &self.refs)?;
        self.labels = validate::set("labels", &self.labels, |label| identifier("a label", label))?;
        self.checks = validate::set("checks", &self.checks, tallybook_domain::check::canonical)?;
        Ok(())
    }
}

impl Canonicalize for EditTask {
    fn canonicalize(&mut self, state: State<'_>) -> Result<()> {
        let body_was_given = self.set.body.is_some();
        self.set.canonicalize(state)?;
        if body_was_given && self.set.body.is_none() {
            self.clear.push(OptionalField::Body);
        }
        self.clear.sort();
        self.clear.dedup();
        let set = serde_json::json!(self.set);
        let is_set = |value: &Value| !value.is_null() && *value != Value::Array(Vec::new());
        if let Some(field) = self.clear.iter().find(|field| is_set(&set[field.as_str()])) {
            return Err(Error::invalid(format!("the edit both sets and clears `{field}`")));
        }
        if self.set == TaskFields::default() && self.clear.is_empty() {
            return Err(Error::invalid("the edit names no field to change"));
        }
        Ok(())
    }
}

impl Canonicalize for Claims {
    fn canonicalize(&mut self, state: State<'_>) -> Result<()> {
        optional(&mut self.task_id, |id| Ok(state.find_task(id)?.task_id.to_string()))?;
        optional(&mut self.agent, |agent| identifier("the agent", agent))?;
        optional(&mut self.thread, thread)
    }
}

fn replace(value: &mut String, canonical: impl Fn(&str) -> Result<String>) -> Result<()> {
    *value = canonical(value)?;
    Ok(())
}

fn optional(value: &mut Option<String>, canonical: impl Fn(&str) -> Result<String>) -> Result<()> {
    value.iter_mut().try_for_each(|value| replace(value, &canonical))
}

fn body(what: &str, value: &mut Option<String>) -> Result<()> {
    *value = validate::body(what, value.take())?;
    Ok(())
}

fn required(what: &str, text: &str) -> Result<String> {
    validate::body(what, Some(text.into()))?
        .ok_or_else(|| Error::invalid(format!("{what} is empty")))
}

fn required_reason(reason: &str) -> Result<String> {
    required("the reason", reason)
}

fn id(value: &mut String) {
    *value = value.trim().to_ascii_uppercase();
}

fn thread(value: &str) -> Result<String> {
    identifier("the thread", value)
}

fn token_name(value: &str) -> Result<String> {
    identifier("the token's name", value)
}

fn skill(value: &str) -> Result<String> {
    identifier("the skill", value)
}
