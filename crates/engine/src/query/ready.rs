//! The ready queue: highest priority first, then oldest.

use std::time::Duration;

use tallybook_domain::Result;
use tallybook_domain::request::Priority;
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;

use super::holds::hold_on;
use crate::state::{State, TaskState, keys};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Audience<'a> {
    Anyone,
    /// Addressed to this role, or to none.
    SuitedTo(&'a str),
}

type Rank = (Priority, u64);

fn rank(task: &TaskState) -> Rank {
    (task.spec.priority, task.task_id.number)
}

/// The first `limit` ready tasks that are `wanted` and rank behind `after`.
pub fn ready_tasks(
    state: State<'_>,
    now: Timestamp,
    audience: Audience<'_>,
    after: Option<&TaskState>,
    limit: usize,
    wanted: impl Fn(&TaskState) -> Result<bool>,
) -> Result<Vec<TaskState>> {
    let (role, queues) = match audience {
        Audience::Anyone => (None, all_queues(state)?),
        Audience::SuitedTo(role) => (Some(role), vec![keys::queue(None), keys::queue(Some(role))]),
    };
    let (priority, number) = after.map_or((Priority::P0, 0), rank);
    let mut ready = Vec::new();
    let mut take_first = |numbers: &mut dyn Iterator<Item = Result<u64>>| -> Result<()> {
        let enough = ready.len().saturating_add(limit);
        while ready.len() < enough
            && let Some(number) = numbers.next()
        {
            let task = state.task(number?)?;
            if task.is_free(now)
                && task.suits(role)
                && hold_on(state, &task)?.is_none()
                && wanted(&task)?
            {
                ready.push(task);
            }
        }
        Ok(())
    };
    for queue in queues {
        let start = keys::in_queue(&queue, priority, number + 1);
        take_first(&mut state.range(start, keys::end_of(&queue), Order::Ascending).numbers())?;
    }
    // Lapsed leases lie in order of expiry, so they are ranked by their keys before any is loaded.
    let lapsed_end = keys::expiring(now.plus(Duration::from_millis(1)));
    let lapsed = state.range(keys::LEASES.into(), lapsed_end, Order::Ascending);
    let mut lapsed = lapsed.map(|row| Ok(keys::rank(&row?.0))).collect::<Result<Vec<_>>>()?;
    lapsed.sort_unstable();
    take_first(
        &mut lapsed
            .into_iter()
            .filter(|&rank| rank > (priority, number))
            .map(|(_, number)| Ok(number)),
    )?;
    ready.sort_by_key(rank);
    ready.truncate(limit);
    Ok(ready)
}

/// One look-up a role: each finds a queue, and the next starts past it.
fn all_queues(state: State<'_>) -> Result<Vec<String>> {
    let (mut queues, mut start) = (Vec::new(), keys::QUEUES.to_owned());
    while let Some(row) = state.range(start, keys::end_of(keys::QUEUES), Order::Ascending).next() {
        let queue: String = row?.0.split_inclusive('/').take(2).collect();
        start = keys::end_of(&queue);
        queues.push(queue);
    }
    Ok(queues)
}
