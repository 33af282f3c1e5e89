//! Lists of tasks.

use tallybook_domain::query::{PAGE_ITEMS_MAX, TaskFilter};
use tallybook_domain::stage::Stage;
use tallybook_domain::state::{Order, Row};
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::ListedTask;
use tallybook_domain::{Result, text};

use super::{Audience, ready_tasks};
use crate::state::{State, TaskState, card_json, decode, into_card, keys};
use crate::validate;

/// The first `limit` tasks that pass `filter`, each in the form that `shape` gives it.
pub fn tasks<T>(
    state: State<'_>,
    now: Timestamp,
    filter: &TaskFilter,
    limit: usize,
    shape: impl Fn(TaskState) -> T,
) -> Result<Vec<T>> {
    let matcher = TaskMatcher::new(filter)?;
    let filter = &matcher.0;
    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    if filter.ready {
        let audience = filter.to.as_deref().map_or(Audience::Anyone, Audience::SuitedTo);
        let wanted = |task: &TaskState| matcher.passes(state, task);
        let ready = ready_tasks(state, now, audience, after.as_ref(), limit, wanted)?;
        return Ok(ready.into_iter().map(shape).collect());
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
            passing.push(shape(task));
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
    let listed =
        |task: TaskState| ListedTask { number: task.task_id.number, card: card_json(task, now) };
    if *filter != (TaskFilter { after: filter.after.clone(), ..TaskFilter::default() }) {
        return tasks(state, now, filter, limit, listed);
    }
    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    let of_row = |(key, value): Row| match into_card(value) {
        Ok(card) => Ok(ListedTask { number: keys::number(&key), card }),
        Err(row) => decode(&key, &row).map(listed),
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
pub(super) struct TaskMatcher(TaskFilter);

impl TaskMatcher {
    pub fn new(filter: &TaskFilter) -> Result<Self> {
        let label = |label| validate::identifier("the label", label);
        Ok(Self(TaskFilter {
            to: filter.to.as_deref().map(validate::role).transpose()?,
            label: filter.label.as_deref().map(label).transpose()?,
            search: filter.search.as_deref().map(|words| text::canonical(words).to_lowercase()),
            ..filter.clone()
        }))
    }

    /// Open stages stay small however long the history is; the closed ones only grow.
    fn narrowest_index(&self) -> Option<String> {
        let Self(filter) = self;
        let open = filter.stage.filter(|&stage| stage <= Stage::Review);
        (open.map(keys::in_stage))
            .or_else(|| filter.label.as_deref().map(keys::labelled))
            .or_else(|| filter.to.as_deref().map(keys::addressed_to))
            .or_else(|| filter.stage.map(keys::in_stage))
    }

    pub fn passes(&self, state: State<'_>, task: &TaskState) -> Result<bool> {
        let Self(filter) = self;
        let fits = filter.stage.is_none_or(|stage| stage == task.stage)
            && (filter.to.is_none() || filter.to == task.spec.to)
            && filter.label.as_ref().is_none_or(|label| task.spec.labels.contains(label));
        let Some(words) = filter.search.as_ref().filter(|_| fits) else { return Ok(fits) };
        let has_words = |text: &String| text.to_lowercase().contains(words);
        let id = task.task_id.to_string();
        Ok(task.title.iter().chain(&task.spec.labels).chain([&id]).any(has_words)
            || state.body_of(task)?.as_ref().is_some_and(has_words))
    }
}
