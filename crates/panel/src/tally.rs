//! How many tasks are in each situation, which the status page and the board both begin with.

use std::collections::BTreeMap;

use tallybook_domain::status::Situation;
use tallybook_domain::view::StatusView;

use crate::show;

/// Returns the situations that occur, the most pressing first, each with its count.
pub(crate) fn by_situation(status: &StatusView) -> Vec<(Situation, String)> {
    let lists = [&status.needs_you, &status.ready_to_accept, &status.in_progress, &status.ready];
    let mut counts = BTreeMap::<Situation, usize>::new();
    for task in lists.into_iter().flatten() {
        *counts.entry(task.situation).or_default() += 1;
    }
    let shown = |(situation, count)| {
        let more = if situation == Situation::Ready && status.more_ready { "+" } else { "" };
        (situation, show::number(count) + more)
    };
    counts.into_iter().map(shown).collect()
}
