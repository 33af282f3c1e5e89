//! Erasures and losses.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::journal::Anchor;

use super::skills;
use crate::journal::{ERASED, Entry};
use crate::state::draft::Draft;
use crate::state::{StageCounts, keys};

pub fn erase(draft: &mut Draft<'_>, entry: &Entry, events: &[Id], redefines: bool) -> Result<()> {
    for seq in events.iter().map(|event| event.seq()) {
        draft.mark(keys::erased(seq));
        skills::erase(draft, seq)?;
        if redefines {
            let task = draft.task(entry.task()?)?;
            task.title.take_if(|_| task.title_seq == seq);
            task.body_seq.take_if(|body_seq| *body_seq == seq);
            task.link.take_if(|(_, link_seq)| *link_seq == seq);
            if task.checks_seq == Some(seq) {
                task.checks.fill(ERASED.into());
            }
        }
    }
    Ok(())
}

/// `so_far` is the count of an erasure that has more steps to go.
pub fn erase_raw(draft: &mut Draft<'_>, through: u64, so_far: Option<usize>) -> Result<()> {
    match so_far {
        Some(payloads) => draft.put(keys::RAW_ERASED_SO_FAR.into(), &payloads),
        None => draft.remove(keys::RAW_ERASED_SO_FAR.into()),
    }
    draft.count(keys::RAW_ERASED_THROUGH.into(), |seq: &mut u64| *seq = through.max(*seq))
}

/// Each lost entry may have made a task that someone knows by its number, so as many are skipped.
pub fn accept_loss(draft: &mut Draft<'_>, entry: &Entry, mark: Anchor) -> Result<()> {
    let lost = mark.seq.saturating_sub(entry.seq - 1).min(u32::MAX.into());
    let through = draft.before.last_task_number()? + lost;
    draft.put(keys::LOST_TASKS_THROUGH.into(), &through);
    draft
        .count(keys::STAGE_COUNTS.into(), |counts: &mut StageCounts| counts.skipped_numbers += lost)
}
