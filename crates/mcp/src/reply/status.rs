//! What needs the owner, and what is under way.

use std::collections::BTreeMap;

use serde_json::json;
use tallybook_domain::view::StatusView;

use super::Reply;
use super::lists::{card, listed};

/// The most tasks that any one list of the status holds.
const TASKS_MAX: usize = 30;

pub fn status(mut status: StatusView) -> Reply {
    let (mut lines, mut left_out) = (Vec::new(), BTreeMap::new());
    for (name, heading, cards) in [
        ("needs_you", "Needs the user", &mut status.needs_you),
        ("ready_to_accept", "Ready to accept", &mut status.ready_to_accept),
        ("in_progress", "In progress", &mut status.in_progress),
        ("ready", "Ready to claim", &mut status.ready),
    ] {
        if cards.len() > TASKS_MAX {
            left_out.insert(name, cards.split_off(TASKS_MAX).len());
        }
        lines.extend((!cards.is_empty()).then(|| format!("{heading}:")));
        lines.extend(cards.iter().map(card));
    }
    if lines.is_empty() {
        lines.push("Nothing is under way, and no task is ready.".into());
    }
    let steps = [
        (!status.needs_you.is_empty())
            .then(|| "Tell the user of each task that needs them.".into()),
        listed("Left out", left_out.iter().map(|(list, count)| format!("{count} of {list}")))
            .map(|told| format!("{told}. task_list gives every task of a stage.")),
        status.more_ready.then(|| "More are ready: task_list with ready: true.".into()),
    ];
    let mut reply = Reply::new(&status, lines).advising(steps.into_iter().flatten());
    if !left_out.is_empty() {
        reply.json["left_out"] = json!(left_out);
    }
    reply
}
