//! What a task's row says of its parent and of the tasks that it comes after.

use tallybook_domain::Result;
use tallybook_domain::id::TaskId;
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Order;

use crate::state::draft::Draft;
use crate::state::keys;

/// Brings the tasks that depend on `moved` up to date with its new stage.
pub fn refresh_followers(draft: &mut Draft<'_>, moved: TaskId) -> Result<()> {
    let state = draft.before;
    let mut numbers = state.list(&keys::following(moved), Order::Ascending).numbers();
    numbers.try_for_each(|number| refresh(draft, state.task(number?)?.task_id))
}

pub fn refresh(draft: &mut Draft<'_>, id: TaskId) -> Result<()> {
    let task = draft.task(id)?;
    // Work that was accepted never starts to wait again.
    let earlier = if task.stage.is_finished() { &task.blocked_by } else { &task.spec.after };
    let (earlier, parent) = (earlier.clone(), task.spec.parent);
    let mut is_stranded =
        parent.map(|id| draft.stage_of(id)).transpose()? == Some(Stage::Cancelled);
    let mut blocked_by = Vec::new();
    for id in earlier {
        let stage = draft.stage_of(id)?;
        blocked_by.extend((!stage.is_finished()).then_some(id));
        is_stranded |= stage == Stage::Cancelled;
    }
    let task = draft.task(id)?;
    (task.blocked_by, task.is_stranded) = (blocked_by, is_stranded);
    Ok(())
}
