//! Lists of tasks.

use tallybook_domain::Result;
use tallybook_domain::query::{PAGE_ITEMS_MAX, TaskFilter};
use tallybook_domain::state::{Order, Row};
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::ListedTask;

use super::card::card;
use super::search::Search;
use super::{Audience, ready_tasks};
use crate::state::{State, TaskState, decode, into_card, keys};
use crate::validate;

/// The first `limit` tasks that pass `filter`.
pub fn tasks(
    state: State<'_>,
    now: Timestamp,
    filter: &TaskFilter,
    limit: usize,
) -> Result<Vec<TaskState>> {
    let matcher = TaskMatcher::new(filter)?;
    let filter = &matcher.filter;
    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    if filter.ready {
        let audience = filter.to.as_deref().map_or(Audience::Anyone, Audience::SuitedTo);
        let wanted = |task: &TaskState| matcher.passes(state, task);
        return ready_tasks(state, now, audience, after.as_ref(), limit, wanted);
    }
    let index = matcher.narrowest_index();
    let mut rows = rows_after(state, index.as_deref().unwrap_or(keys::TASKS), after, limit);
    let mut passing = Vec::with_capacity(limit.min(PAGE_ITEMS_MAX));
    while passing.len() < limit
        && let Some((key, value)) = rows.next().transpose()?
    {
        let task =
            if index.is_some() { state.task(keys::number(&key))? } else { decode(&key, &value)? };
        if matcher.passes(state, &task)? {
            passing.push(task);
        }
    }
    Ok(passing)
}

/// As [`tasks`]. With no filter, most cards are taken as they are stored.
pub fn listed_tasks(
    state: State<'_>,
    now: Timestamp,
    filter: &TaskFilter,
    limit: usize,
) -> Result<Vec<ListedTask>> {
    let listed = |task: TaskState| {
        let card = card(state, now, task)?;
        let json = serde_json::to_string(&card).expect("cards serialise");
        Ok(ListedTask { number: card.task_id.number, card: json })
    };
    if *filter != (TaskFilter { after: filter.after.clone(), ..TaskFilter::default() }) {
        return tasks(state, now, filter, limit)?.into_iter().map(listed).collect();
    }
    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    let of_row = |(key, value): Row| match into_card(value) {
        Ok(card) => Ok(ListedTask { number: keys::number(&key), card }),
        Err(row) => listed(decode(&key, &row)?),
    };
    rows_after(state, keys::TASKS, after, limit).take(limit).map(|row| of_row(row?)).collect()
}

fn rows_after<'a>(
    state: State<'a>,
    list: &str,
    after: Option<TaskState>,
    expected: usize,
) -> impl Iterator<Item = Result<Row>> + use<'a> {
    let start = keys::item(list, after.map_or(0, |task| task.task_id.number) + 1);
    state.range(start, keys::end_of(list), Order::Ascending).expecting(expected)
}

/// A [`TaskFilter`] whose words are in canonical form.
pub(super) struct TaskMatcher {
    filter: TaskFilter,
    search: Option<Search>,
}

impl TaskMatcher {
    pub fn new(filter: &TaskFilter) -> Result<Self> {
        let label = |label| validate::identifier("the label", label);
        let filter = TaskFilter {
            to: filter.to.as_deref().map(validate::role).transpose()?,
            label: filter.label.as_deref().map(label).transpose()?,
            ..filter.clone()
        };
        Ok(Self { search: filter.search.as_deref().map(Search::new), filter })
    }

    /// Open stages stay small however long the history is; the closed ones only grow.
    fn narrowest_index(&self) -> Option<String> {
        let filter = &self.filter;
        let open = filter.stage.filter(|stage| stage.is_open());
        (open.map(keys::in_stage))
            .or_else(|| filter.label.as_deref().map(keys::labelled))
            .or_else(|| filter.to.as_deref().map(keys::addressed_to))
            .or_else(|| filter.stage.map(keys::in_stage))
    }

    pub fn passes(&self, state: State<'_>, task: &TaskState) -> Result<bool> {
        let filter = &self.filter;
        let fits = filter.stage.is_none_or(|stage| stage == task.stage)
            && (filter.to.is_none() || filter.to == task.spec.to)
            && filter.label.as_ref().is_none_or(|label| task.spec.labels.contains(label));
        self.search.as_ref().filter(|_| fits).map_or(Ok(fits), |search| search.finds(state, task))
    }
}
