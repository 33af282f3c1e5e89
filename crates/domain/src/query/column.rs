//! One stage's tasks for a board, at a cost that does not grow with the stage.

use serde::{Deserialize, Serialize};

use super::{PAGE_ITEMS_MAX, TaskCard, TaskFilter, evidence};
use crate::Result;
use crate::diagnostic::diagnose;
use crate::id::TaskId;
use crate::stage::Stage;
use crate::state::{Order, State, Task, keys};
use crate::time::Timestamp;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnFilter {
    pub stage: Stage,
    /// As in [`TaskFilter`].
    pub search: Option<String>,
    /// Only tasks whose diagnosis has a conflict.
    pub in_conflict: bool,
    /// [`Column::next`] of the page before.
    pub after: Option<String>,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Oldest first in an open stage, newest first in a closed one.
    pub cards: Vec<TaskCard>,
    /// All tasks of the stage, counted no further than one past [`Self::COUNTED_MAX`].
    pub count: usize,
    /// The last task that was looked at, if the stage has more. A page can be short, or empty,
    /// and still have a next.
    pub next: Option<TaskId>,
}

impl Column {
    pub const COUNTED_MAX: usize = 1_000;
    /// One page looks at no more tasks than this.
    pub const EXAMINED_MAX: usize = 2_000;
}

pub fn column(state: State<'_>, now: Timestamp, filter: &ColumnFilter) -> Result<Column> {
    let words =
        TaskFilter { search: filter.search.clone(), ..TaskFilter::default() }.canonical()?;
    let list = keys::in_stage(filter.stage);
    let mut counted = state.list(&list, Order::Ascending).take(Column::COUNTED_MAX + 1);
    let count = counted.try_fold(0, |count, row| row.map(|_| count + 1))?;

    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    let order = if filter.stage <= Stage::Review { Order::Ascending } else { Order::Descending };
    let rows = match (after.map(|task| task.task_id.number), order) {
        (None, _) => state.list(&list, order),
        (Some(last), Order::Ascending) => {
            state.range(keys::item(&list, last + 1), keys::end_of(&list), order)
        }
        (Some(last), Order::Descending) => {
            state.range(list.clone(), keys::item(&list, last), order)
        }
    };
    let (mut cards, mut last) = (Vec::new(), None);
    for (examined, number) in rows.numbers().enumerate() {
        let number = number?;
        if cards.len() == filter.limit.min(PAGE_ITEMS_MAX) || examined == Column::EXAMINED_MAX {
            return Ok(Column { cards, count, next: last });
        }
        let task = state.task(number)?;
        last = Some(task.task_id);
        if words.passes(state, &task)? && (!filter.in_conflict || in_conflict(state, now, &task)?) {
            cards.push(TaskCard::of(task, now));
        }
    }
    Ok(Column { cards, count, next: None })
}

fn in_conflict(state: State<'_>, now: Timestamp, task: &Task) -> Result<bool> {
    let evidence = evidence(state, now, std::slice::from_ref(task), false)?;
    Ok(diagnose(&evidence, now).summary.conflict > 0)
}
