//! Recording what sessions did.

use serde_json::Value;
use tallybook_domain::Result;
use tallybook_domain::projection::Registered;
use tallybook_domain::request::{Claims, RecordAction, RecordSkill};

use super::context::{DecisionContext, Draft};
use crate::journal::Fact;

pub fn record_action(context: &DecisionContext<'_>, action: RecordAction) -> Result<Draft> {
    let fields =
        Registered::of_action(&action.action_type, action.payload.candidates(), root(context));
    let fact = Fact::Action { action_type: action.action_type, fields };
    record(context, fact, action.claims, action.payload.into_raw())
}

pub fn record_skill(context: &DecisionContext<'_>, skill: RecordSkill) -> Result<Draft> {
    let fields = Registered::of(skill.payload.candidates(), root(context));
    let fact = Fact::Skill { name: skill.name, level: skill.level, fields };
    record(context, fact, skill.claims, skill.payload.into_raw())
}

/// Evidence is about the task that its session serves, or else the one that it names.
pub fn record(
    context: &DecisionContext<'_>,
    fact: Fact,
    claims: Claims,
    raw: Value,
) -> Result<Draft> {
    let named = claims.task_id.map(|id| context.state.find_task(&id)).transpose()?;
    let is_work_on_branch = fact.edits_a_file() || matches!(fact, Fact::RunStarted { .. });
    let mut draft = Draft { raw, ..context.draft(fact) };
    if is_work_on_branch {
        draft = draft.on_branch_of(context.origin);
    }
    if let Some(task) = context.actor.served_task.as_ref().or(named.as_ref()) {
        draft = draft.about(task);
    }
    if let Some(session) = &context.actor.session {
        let own = session.thread(context.actor.served_task.as_ref()).map(str::to_owned);
        draft.thread_key = own.or(claims.thread).or(draft.thread_key);
    }
    Ok(draft)
}

fn root<'a>(context: &DecisionContext<'a>) -> Option<&'a str> {
    context.origin.place.as_ref().map(|place| place.worktree.as_str())
}
