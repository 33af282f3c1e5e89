//! One stage's tasks for a board, at a cost that does not grow with the stage.

use tallybook_domain::Result;
use tallybook_domain::query::{ColumnFilter, PAGE_ITEMS_MAX, TaskFilter};
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::Column;

use super::card::card;
use super::evidence::conflicts;
use super::list::TaskMatcher;
use crate::state::{Recent, State, keys};

pub fn column(state: State<'_>, now: Timestamp, filter: &ColumnFilter) -> Result<Column> {
    let words =
        TaskMatcher::new(&TaskFilter { search: filter.search.clone(), ..TaskFilter::default() })?;
    let list = keys::in_stage(filter.stage);
    let count = state.stage_counts()?[&filter.stage] as usize;

    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    let order = if filter.stage.is_open() { Order::Ascending } else { Order::Descending };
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
        let recent = Recent::over(state.0);
        let state = State(&recent);
        let task = state.task(number)?;
        last = Some(task.task_id);
        if words.passes(state, &task)?
            && (!filter.in_conflict || !conflicts(state, now, &task)?.is_empty())
        {
            cards.push(card(state, now, task)?);
        }
    }
    Ok(Column { cards, count, next: None })
}
