//! Sessions and skills.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::state::Order;
use tallybook_domain::view::{SessionView, SkillCounts, Skills};

use crate::state::{Session, State, keys};

/// The first `limit` sessions that started after `after`.
pub fn sessions(state: State<'_>, after: Option<Id>, limit: usize) -> Result<Vec<SessionView>> {
    let start = after.map_or(keys::SESSIONS.into(), |id| keys::session(id) + "0");
    let rows = state.range(start, keys::end_of(keys::SESSIONS), Order::Ascending);
    let view = |session: Session| {
        let held = session.task_id.map(|id| state.task(id.number)).transpose()?;
        Ok(SessionView {
            thread_key: session.thread(held.as_ref()).map(str::to_owned),
            session_id: session.session_id,
            agent_id: session.agent_id,
            role: session.role,
            state: session.state,
            parent_session_id: session.parent,
            task_id: session.task_id,
            started_at: session.started_at,
        })
    };
    rows.values().take(limit).map(|session| session.and_then(view)).collect()
}

/// Invalid claims count for nothing here.
pub fn skills(state: State<'_>, task: Option<&str>) -> Result<Skills> {
    let scope = task.map(|id| state.find_task(id)).transpose()?.map(|task| task.task_id);
    let rows = state.list(&keys::skills_of(scope), Order::Ascending);
    let mut skills = rows.values().collect::<Result<Vec<SkillCounts>>>()?;
    skills.sort_by(|a, b| a.skill.cmp(&b.skill));
    let field_profile = state.get(&keys::skill_profile_of(scope))?.unwrap_or_default();
    Ok(Skills { skills, field_profile })
}
