//! What a starting agent needs to know.

use tallybook_domain::Result;
use tallybook_domain::request::Origin;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::Briefing;

use super::card::{card, cards};
use super::{Audience, instructions, ready_tasks};
use crate::Config;
use crate::state::State;

const READY_MAX: usize = 5;

pub fn briefing(
    state: State<'_>,
    config: &Config,
    now: Timestamp,
    origin: &Origin,
) -> Result<Briefing> {
    let session = state.own_session(origin)?.filter(|session| session.caller == origin.caller);
    let mut briefing =
        Briefing { session_id: session.as_ref().map(|it| it.session_id), ..Briefing::default() };
    if let Some(session) = &session
        && let Some(task) = state.task_served_by(session)?
    {
        briefing.checks = instructions(config, &task, session.session_id);
        briefing.held = Some(card(state, now, task)?);
        return Ok(briefing);
    }
    let role = session.and_then(|session| session.role);
    let audience = role.as_deref().map_or(Audience::Anyone, Audience::SuitedTo);
    let ready = ready_tasks(state, now, audience, None, READY_MAX, |_| Ok(true))?;
    Ok(Briefing { ready: cards(state, now, ready)?, ..briefing })
}
