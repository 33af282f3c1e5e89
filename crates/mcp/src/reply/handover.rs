//! What a claim tells of the work that came before it.

use tallybook_domain::text::printable;
use tallybook_domain::view::{EarlierWork, Handover};

use super::bounds::{Cuts, keep_latest};
use super::writing::{self, whereabouts};

/// The most tasks whose work a claim locates.
const EARLIER_TASKS_MAX: usize = 20;

/// Shortens `handover` for the answer's JSON, and gives its lines and the steps that it calls for.
pub fn handover(handover: &mut Handover, cuts: &mut Cuts) -> (Vec<String>, Vec<String>) {
    let Handover { last_report, notes, builds_on } = handover;
    let (mut lines, mut steps) = (Vec::new(), Vec::new());
    if last_report.is_some() {
        steps.push("Go on from the last report on this task.".into());
    }
    if !notes.is_empty() {
        steps.push("Read the notes and answers, and mind who wrote each.".into());
    }
    if keep_latest(notes, |_| false) {
        steps.push("Older notes are left out; activity lists them.".into());
    }
    if builds_on.iter().any(|earlier| earlier.place.is_some()) {
        steps.push("Make sure that your files include the work that this builds on.".into());
    }
    if builds_on.len() > EARLIER_TASKS_MAX {
        builds_on.truncate(EARLIER_TASKS_MAX);
        steps.push("It builds on more tasks, which task_show lists in `after`.".into());
    }
    last_report.iter_mut().chain(notes).for_each(|it| lines.extend(writing::lines(it, cuts)));
    lines.extend(builds_on.iter().map(earlier_work));
    (lines, steps)
}

fn earlier_work(EarlierWork { task_id, title, place }: &EarlierWork) -> String {
    let place = place.as_ref().map(|it| format!(", done {}", whereabouts(it))).unwrap_or_default();
    format!("Builds on {task_id}{place}: {}", printable(title))
}
