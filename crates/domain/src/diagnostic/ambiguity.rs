//! Finds tasks that cannot be told apart by the ids that refer to them.
//!
//! Two tasks may share a short id: some projects answer `TASK-…-001-PM-to-DEV` with
//! `TASK-…-001-DEV-to-PM`. That is a conflict only when a record refers to a task by the shared id.
//! This module checks attempts, checks and EVALs; `ownership` checks reports.

use std::collections::BTreeMap;
use std::ops::Range;

use super::outcome::{Finding, Source};
use super::ownership::{Owners, SOURCES_MAX};
use super::reason::Reason;

pub(super) struct Ambiguities<'a> {
    owners: &'a Owners<'a>,
    /// Maps a task's position to a reference that matches both that task and another.
    keys: BTreeMap<usize, TaskReference<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TaskReference<'a> {
    location: &'a str,
    task_id: &'a str,
}

impl<'a> Ambiguities<'a> {
    pub fn new(owners: &'a Owners<'a>) -> Self {
        let all = owners.evidence;
        let attempts = all.attempts.iter().map(|it| (&*it.source, &*it.task_id));
        let checks = all.checks.iter().map(|it| (&*it.check, &*it.task_id));
        let evals = all.evals.iter().filter_map(|it| Some((&*it.source, it.task_id.as_deref()?)));
        // The smallest reference to each set of tasks is kept, so input order cannot affect the
        // result.
        let mut by_tasks = BTreeMap::new();
        for (location, task_id) in attempts.chain(checks).chain(evals) {
            let (key, Range { start, end }) =
                (TaskReference { location, task_id }, owners.tasks.find(task_id));
            if end - start > 1 {
                let least = by_tasks.entry((start, end)).or_insert(key);
                *least = key.min(*least);
            }
        }
        let each_task = |((start, end), key)| (start..end).map(move |at: usize| (at, key));
        Self { owners, keys: by_tasks.into_iter().flat_map(each_task).collect() }
    }

    /// Returns the conflict if another task has the same whole id, or a reference matches both
    /// tasks.
    pub fn of(&self, at: usize) -> Option<Finding> {
        let tasks = &self.owners.tasks;
        let (key, rivals) = match tasks.copies(at) {
            copies @ [_, _, ..] => (None, copies),
            _ => {
                let TaskReference { location, task_id } = *self.keys.get(&at)?;
                (Some(Source::new(location, "task_id", task_id)), &tasks.all[tasks.find(task_id)])
            }
        };
        let rivals = rivals.iter().take(SOURCES_MAX).map(|task| task.id_source());
        Some(Reason::TaskIdAmbiguous.citing(key.into_iter().chain(rivals)))
    }
}
