//! Lists of tasks.

use serde::{Deserialize, Serialize};

use super::{Audience, PAGE_ITEMS_MAX, ready_tasks};
use crate::id::{Id, TaskId};
use crate::journal::ERASED;
use crate::request::Priority;
use crate::stage::Stage;
use crate::state::{Order, Row, State, Task, card_json, decode, into_card, keys};
use crate::time::Timestamp;
use crate::{Result, limits, text};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskFilter {
    pub stage: Option<Stage>,
    pub to: Option<String>,
    pub label: Option<String>,
    /// Only ready tasks, in the order in which they would be claimed. Otherwise oldest first.
    pub ready: bool,
    /// Found in the id, title, labels or body, in any letter case.
    pub search: Option<String>,
    /// The last task of the page before.
    pub after: Option<String>,
}

/// A task at a glance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskCard {
    pub task_id: TaskId,
    pub title: String,
    pub stage: Stage,
    pub priority: Priority,
    pub revision: u32,
    pub from: Option<String>,
    pub to: Option<String>,
    pub thread_key: Option<String>,
    pub labels: Vec<String>,
    pub ready: bool,
    pub blocked_by: Vec<TaskId>,
    /// The agent that holds it, even if its lease has lapsed.
    pub holder: Option<String>,
    pub session_id: Option<Id>,
    pub expires_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

impl TaskCard {
    pub fn of(task: Task, now: Timestamp) -> Self {
        Self {
            task_id: task.task_id,
            created_at: task.created_at(),
            ready: task.is_ready(now),
            title: task.title.unwrap_or_else(|| ERASED.into()),
            stage: task.stage,
            priority: task.spec.priority,
            revision: task.revision,
            from: task.spec.from,
            to: task.spec.to,
            thread_key: task.spec.thread,
            labels: task.spec.labels,
            blocked_by: task.blocked_by,
            session_id: task.lease.as_ref().map(|lease| lease.session_id),
            expires_at: task.lease.as_ref().map(|lease| lease.expiry(now)),
            holder: task.lease.map(|lease| lease.agent_id),
        }
    }
}

/// The first `limit` tasks that pass `filter`, each in the form that `shape` gives it.
pub fn tasks<T>(
    state: State<'_>,
    now: Timestamp,
    filter: &TaskFilter,
    limit: usize,
    shape: impl Fn(Task) -> T,
) -> Result<Vec<T>> {
    let filter = &filter.canonical()?;
    let after = filter.after.as_deref().map(|id| state.find_task(id)).transpose()?;
    if filter.ready {
        let audience = filter.to.as_deref().map_or(Audience::Anyone, Audience::SuitedTo);
        let wanted = |task: &Task| filter.passes(state, task);
        let ready = ready_tasks(state, now, audience, after.as_ref(), limit, wanted)?;
        return Ok(ready.into_iter().map(shape).collect());
    }
    let index = filter.narrowest_index();
    let mut rows = rows_after(state, index.as_deref().unwrap_or(keys::TASKS), after, limit);
    let mut passing = Vec::with_capacity(limit.min(PAGE_ITEMS_MAX));
    while passing.len() < limit
        && let Some((key, value)) = rows.next().transpose()?
    {
        let task =
            if index.is_some() { state.task(keys::number(&key))? } else { decode(&key, &value)? };
        if filter.passes(state, &task)? {
            passing.push(shape(task));
        }
    }
    Ok(passing)
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedTask {
    pub number: u64,
    /// A [`TaskCard`] as JSON.
    #[serde(deserialize_with = "only_json")]
    pub card: String,
}

/// A card is printed as it is, so one from a server must be nothing else.
fn only_json<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<String, D::Error> {
    let text = String::deserialize(from)?;
    serde_json::from_str::<TaskCard>(&text).map(|_| text).map_err(serde::de::Error::custom)
}

/// As [`tasks`]. With no filter, most cards are taken as they are stored.
pub fn listed_tasks(
    state: State<'_>,
    now: Timestamp,
    filter: &TaskFilter,
    limit: usize,
) -> Result<Vec<ListedTask>> {
    let listed =
        |task: Task| ListedTask { number: task.task_id.number, card: card_json(task, now) };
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
    after: Option<Task>,
    expected: usize,
) -> impl Iterator<Item = Result<Row>> + use<'a> {
    let start = keys::item(list, after.map_or(0, |task| task.task_id.number) + 1);
    state.range(start, keys::end_of(list), Order::Ascending).expecting(expected)
}

impl TaskFilter {
    pub(super) fn canonical(&self) -> Result<Self> {
        let label = |label| limits::identifier("the label", label);
        Ok(Self {
            to: self.to.as_deref().map(limits::role).transpose()?,
            label: self.label.as_deref().map(label).transpose()?,
            search: self.search.as_deref().map(|words| text::canonical(words).to_lowercase()),
            ..self.clone()
        })
    }

    /// Open stages stay small however long the history is; the closed ones only grow.
    fn narrowest_index(&self) -> Option<String> {
        let open = self.stage.filter(|&stage| stage <= Stage::Review);
        (open.map(keys::in_stage))
            .or_else(|| self.label.as_deref().map(keys::labelled))
            .or_else(|| self.to.as_deref().map(keys::addressed_to))
            .or_else(|| self.stage.map(keys::in_stage))
    }

    pub(super) fn passes(&self, state: State<'_>, task: &Task) -> Result<bool> {
        let fits = self.stage.is_none_or(|stage| stage == task.stage)
            && (self.to.is_none() || self.to == task.spec.to)
            && self.label.as_ref().is_none_or(|label| task.spec.labels.contains(label));
        let Some(words) = self.search.as_ref().filter(|_| fits) else { return Ok(fits) };
        let has_words = |text: &String| text.to_lowercase().contains(words);
        let id = task.task_id.to_string();
        Ok(task.title.iter().chain(&task.spec.labels).chain([&id]).any(has_words)
            || state.body_of(task)?.as_ref().is_some_and(has_words))
    }
}
