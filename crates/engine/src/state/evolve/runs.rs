//! Runs, and the latest run of each check.

use tallybook_domain::Result;
use tallybook_domain::id::Id;

use super::{attempts, check_runs};
use crate::journal::{CheckStart, Entry, Fact};
use crate::state::draft::Draft;
use crate::state::keys;

pub fn start(draft: &mut Draft<'_>, entry: &Entry, check: Option<&CheckStart>) -> Result<()> {
    if let Some((attempt_id, check)) = entry.attempt_id.zip(check) {
        if let Some((list, index)) = check.list.zip(check.index) {
            draft.put(keys::check_run(attempt_id, list, index), &entry.id);
        }
        if let Some(id) = &check.id {
            draft.put(keys::check_in(attempt_id, id), &entry.id);
        }
        attempts::note_work(draft, entry)?;
        draft.attempt(attempt_id, |attempt| attempt.latest_check = Some(entry.id))?;
    }
    attempts::count_run(draft, entry, 1)
}

pub fn finish(draft: &mut Draft<'_>, entry: &Entry, run: Id) -> Result<()> {
    // Someone may have said that the run did not happen, and so freed its key. It did happen.
    if draft.before.0.row(&keys::run_end(run))?.is_some()
        && let Some(used) = draft.before.entry(run.seq())?.submission
        && draft.before.0.row(&keys::submission(&used.key))?.is_none()
    {
        draft.put(keys::submission(&used.key), &run.seq());
    }
    draft.put(keys::run_end(run), &entry.id);
    check_runs::finish(draft, run, entry)?;
    attempts::count_run(draft, entry, -1)?;
    attempts::count_action(draft, entry)
}

/// An effect that did not happen gives its key back.
pub fn resolve(draft: &mut Draft<'_>, entry: &Entry, run: Id, happened: bool) -> Result<()> {
    let start = draft.before.entry(run.seq())?;
    if let (Fact::RunStarted { .. }, Some(used)) = (&start.fact, &start.submission) {
        draft.put(keys::run_end(run), &entry.id);
        if !happened {
            draft.remove(keys::submission(&used.key));
        }
    }
    Ok(())
}
