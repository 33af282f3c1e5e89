//! The arguments of reads, and the domain's filters that they stand for.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::stage::Stage;
use tallybook_domain::{Error, GateScope, Result};

use crate::page;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Nothing {}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Paging {
    /// Default 20, at most 100
    pub limit: Option<usize>,
    /// The last page's next_cursor
    pub cursor: Option<String>,
}

impl Paging {
    /// All tasks from the cursor on, and the size of the page.
    pub fn tasks(&self) -> Result<(TaskFilter, usize)> {
        let after = self.position::<TaskId>()?.map(|id| id.to_string());
        Ok((TaskFilter { after, ..TaskFilter::default() }, page::size(self.limit)?))
    }

    /// The last session of the page before, and the size of the page.
    pub fn sessions(&self) -> Result<(Option<Id>, usize)> {
        Ok((self.position()?, page::size(self.limit)?))
    }

    fn position<T: FromStr>(&self) -> Result<Option<T>> {
        let foreign = |_| {
            Error::invalid("`cursor` is not one that this list gave")
                .hint("Send the last page's `next_cursor` unchanged, or leave it out.")
        };
        self.cursor.as_deref().map(str::parse).transpose().map_err(foreign)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskList {
    #[schemars(with = "Option<String>", extend("enum" = Stage::NAMES))]
    pub stage: Option<Stage>,
    /// A role
    pub to: Option<String>,
    pub label: Option<String>,
    /// Only claimable tasks, most urgent first
    #[serde(default)]
    pub ready: bool,
    /// A number, or words of its text, link or branch
    pub search: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl TaskList {
    /// The filter, and the size of the page.
    pub fn query(self) -> Result<(TaskFilter, usize)> {
        let Self { stage, to, label, ready, search, paging } = self;
        let (TaskFilter { after, .. }, size) = paging.tasks()?;
        Ok((TaskFilter { stage, to, label, ready, search, after }, size))
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TaskShow {
    /// The id, or just its number
    pub task_id: String,
    /// Read only the text of this id: the task, or an item in it
    pub text_of: Option<String>,
    /// Read the text from this character on
    pub offset: Option<usize>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Diagnose {
    /// Leave out for all tasks
    pub task_id: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Gate {
    /// Besides those that it finds
    #[serde(default)]
    pub task_ids: Vec<String>,
    /// Default HEAD; from another worktree, give your branch
    pub commit: Option<String>,
    /// What it merges into
    pub base: Option<String>,
}

impl From<Gate> for GateScope {
    fn from(Gate { task_ids, commit, base }: Gate) -> Self {
        Self { tasks: task_ids, commit, base }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Activity {
    pub task_id: Option<String>,
    /// Start after this seq; 0 is the beginning
    pub after: Option<u64>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Activity {
    pub fn filter(self) -> Result<ActivityFilter> {
        let after = self.paging.position()?.or(self.after);
        let limit = page::size(self.paging.limit)?;
        Ok(ActivityFilter { task_id: self.task_id, after, limit, ..ActivityFilter::default() })
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct OneTask {
    /// The id, or just its number
    pub task_id: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Skills {
    /// Count only this task's
    pub task_id: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Submission {
    pub key: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Follow {
    pub task_id: Option<String>,
    /// Start after this seq; 0 is the beginning, and the default is now
    pub after: Option<u64>,
}
