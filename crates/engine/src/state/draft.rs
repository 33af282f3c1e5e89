//! The rows that one entry changes, with the indexes kept in step.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tallybook_domain::Result;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::stage::Stage;
use tallybook_domain::state::Changes;

use super::read::decode;
use super::{Attempt, Session, StageCounts, State, TaskState, keys, task_row};

pub(super) struct Draft<'a> {
    pub before: State<'a>,
    /// Each touched task as it was, if it was, and as it is now.
    tasks: BTreeMap<TaskId, (Option<TaskState>, TaskState)>,
    changes: Changes,
}

impl<'a> Draft<'a> {
    pub fn new(before: State<'a>) -> Self {
        Self { before, tasks: BTreeMap::new(), changes: Changes::new() }
    }

    pub fn put(&mut self, key: String, value: &impl Serialize) {
        self.changes.insert(key, Some(serde_json::to_string(value).expect("rows serialise")));
    }

    pub fn remove(&mut self, key: String) {
        self.changes.insert(key, None);
    }

    /// Adds a row whose key says it all.
    pub fn mark(&mut self, key: String) {
        self.changes.insert(key, Some(String::new()));
    }

    pub fn add_task(&mut self, task: TaskState) {
        self.tasks.insert(task.task_id, (None, task));
    }

    pub fn task(&mut self, id: TaskId) -> Result<&mut TaskState> {
        let (_, task) = match self.tasks.entry(id) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let task = self.before.task(id.number)?;
                slot.insert((Some(task.clone()), task))
            }
        };
        Ok(task)
    }

    /// A task's stage, with the changes so far.
    pub fn stage_of(&self, id: TaskId) -> Result<Stage> {
        match self.tasks.get(&id) {
            Some((_, task)) => Ok(task.stage),
            None => Ok(self.before.task(id.number)?.stage),
        }
    }

    pub fn attempt<R>(&mut self, id: Id, change: impl FnOnce(&mut Attempt) -> R) -> Result<R> {
        self.update(keys::attempt(id), |before| before.attempt(id), change)
    }

    pub fn session<R>(&mut self, id: Id, change: impl FnOnce(&mut Session) -> R) -> Result<R> {
        self.update(keys::session(id), |before| before.session(id), change)
    }

    /// Changes a row of counts, which starts at its default.
    pub fn count<T, R>(&mut self, key: String, change: impl FnOnce(&mut T) -> R) -> Result<R>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        self.update(key.clone(), |before| Ok(before.get(&key)?.unwrap_or_default()), change)
    }

    fn update<T: Serialize + DeserializeOwned, R>(
        &mut self,
        key: String,
        load: impl FnOnce(State<'a>) -> Result<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let mut value = match self.changes.get(&key) {
            Some(Some(drafted)) => decode(&key, drafted)?,
            _ => load(self.before)?,
        };
        let result = change(&mut value);
        self.put(key, &value);
        Ok(result)
    }

    pub fn finish(mut self) -> Result<Changes> {
        for (id, (old, new)) in std::mem::take(&mut self.tasks) {
            if old.as_ref() == Some(&new) {
                continue;
            }
            if let Some(left) = old.as_ref().map(|old| old.stage).filter(|&it| it != new.stage) {
                let record = |counts: &mut StageCounts| counts.record_move(left, new.stage);
                self.count(keys::STAGE_COUNTS.into(), record)?;
            }
            let mut stale: Changes =
                old.iter().flat_map(index_keys).map(|key| (key, None)).collect();
            for key in index_keys(&new) {
                if stale.remove(&key).is_none() {
                    self.mark(key);
                }
            }
            self.changes.extend(stale);
            self.changes.insert(keys::task(id.number), Some(task_row::encode(new)));
        }
        Ok(self.changes)
    }
}

fn index_keys(task: &TaskState) -> Vec<String> {
    let (spec, number) = (&task.spec, task.task_id.number);
    let unblocked = task.blocked_by.is_empty();
    let lease = task.lease.as_ref().filter(|_| unblocked);
    let open_title = task.title.as_deref().filter(|_| task.stage.is_open());
    let lists = [keys::in_stage(task.stage)]
        .into_iter()
        .chain(spec.to.as_deref().map(keys::addressed_to))
        .chain(spec.labels.iter().map(|label| keys::labelled(label)))
        .chain(open_title.map(keys::titled))
        .chain((task.is_stranded && task.stage == Stage::Inbox).then(|| keys::STRANDED.into()))
        .chain(spec.after.iter().map(|&earlier| keys::following(earlier)))
        .chain(spec.parent.filter(|it| !spec.after.contains(it)).map(keys::following));
    let queue = match lease {
        Some(lease) => Some(keys::expiring(lease.grant.expires_at)),
        None => (task.stage == Stage::Inbox && unblocked).then(|| keys::queue(spec.to.as_deref())),
    };
    let queued = queue.map(|queue| keys::in_queue(&queue, spec.priority, number));
    lists.map(|list| keys::item(&list, number)).chain(queued).collect()
}
