//! Sessions.

use tallybook_domain::Result;
use tallybook_domain::view::SessionState;

use super::attempts;
use crate::journal::{Entry, SessionOpening};
use crate::state::draft::Draft;
use crate::state::{Session, keys};

pub fn start(draft: &mut Draft<'_>, entry: &Entry, opening: &SessionOpening) -> Result<()> {
    // A parent comes first, so a line of parents always ends.
    opening.parent.map(|parent| draft.before.session(parent)).transpose()?;
    let key = keys::session(opening.session_id);
    if draft.before.0.row(&key)?.is_some() {
        return Err(tallybook_domain::Error::damaged(format_args!(
            "entry {} reopens a session",
            entry.seq
        )));
    }
    draft.put(key, &Session::of(opening, &entry.by.caller, entry.thread_key.clone(), entry.at));
    if let Some(host_key) = &opening.host_key {
        draft.put(keys::hosted(host_key), &opening.session_id);
    }
    Ok(())
}

/// Any entry of a suspended session shows that it is back.
pub fn wake(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    match entry.by.session_id {
        Some(id) if draft.before.session(id)?.state == SessionState::Suspended => {
            draft.session(id, |session| session.state = SessionState::Active)
        }
        _ => Ok(()),
    }
}

pub fn suspend(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    draft.session(entry.session()?, |session| session.state = SessionState::Suspended)
}

pub fn end(draft: &mut Draft<'_>, entry: &Entry) -> Result<()> {
    let held = draft.session(entry.session()?, |session| {
        session.state = SessionState::Ended;
        session.task_id
    })?;
    held.map_or(Ok(()), |_| attempts::release(draft, entry))
}
