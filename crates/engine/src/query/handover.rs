//! What a claim tells the new holder of the work before its own.

use tallybook_domain::Result;
use tallybook_domain::state::Order;
use tallybook_domain::view::{EarlierWork, Handover};

use super::writings::{TextBudget, writing};
use crate::journal::Fact;
use crate::state::{State, TaskState, keys};

const WRITINGS_EXAMINED_MAX: usize = 200;
const NOTES_MAX: usize = 10;
const EARLIER_TASKS_MAX: usize = 50;

/// Only what was written before the entry `claim` is told, so that a retry is told the same.
pub fn handover(state: State<'_>, task: &TaskState, claim: u64) -> Result<Handover> {
    let mut handover = Handover::default();
    let (mut for_report, mut for_notes) = (TextBudget::default(), TextBudget::default());
    let list = keys::writings_of(task.task_id);
    let earlier = state.range(list.clone(), keys::item(&list, claim), Order::Descending).numbers();
    for seq in earlier.take(WRITINGS_EXAMINED_MAX) {
        let entry = state.entry(seq?)?;
        match entry.fact {
            Fact::Reported { .. } if handover.last_report.is_none() => {
                let report = writing(state, entry.seq, &mut for_report)?;
                handover.last_report = report.filter(|report| report.body.is_some());
            }
            Fact::TaskNoted {} | Fact::TaskAnswered { .. } if handover.notes.len() < NOTES_MAX => {
                handover.notes.extend(writing(state, entry.seq, &mut for_notes)?);
            }
            _ => {}
        }
    }
    handover.notes.reverse();
    for id in task.spec.after.iter().take(EARLIER_TASKS_MAX) {
        let earlier = state.task(id.number)?;
        let place = earlier.current_final_report_id.map_or(Ok(None), |it| state.place_of(it))?;
        let title = earlier.shown_title().into();
        handover.builds_on.push(EarlierWork { task_id: *id, title, place });
    }
    Ok(handover)
}
