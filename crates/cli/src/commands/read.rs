//! Commands that only look.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use tallybook_domain::Result;
use tallybook_domain::query::{ActivityFilter, TaskFilter};

use crate::args::{Activity, List};
use crate::context::Context;
use crate::output::Output;
use crate::render::{self, Table, Tabular};

const FOLLOW_PERIOD: Duration = Duration::from_millis(200);

pub async fn tasks(context: &Context, args: List, out: &mut Output) -> Result<()> {
    let List { stage, to, label, ready, search, after, limit } = args;
    let filter = TaskFilter { stage, to, label, ready, search, after };
    let mut listing = Listing::new("tasks", out);
    let reader = context.service()?.read().await?;
    let limit = limit.unwrap_or(usize::MAX);
    if listing.out.json {
        reader.listed_tasks(&filter, limit, |page| {
            page.iter().try_for_each(|task| listing.item(|out| out.text(&task.card)))
        })?;
    } else {
        reader.tasks(&filter, limit, |page| listing.push(&page))?;
    }
    listing.finish()
}

pub async fn task(context: &Context, id: &str, out: &mut Output) -> Result<()> {
    out.show(&context.service()?.read().await?.task(id)?, render::task)
}

pub async fn sessions(context: &Context, out: &mut Output) -> Result<()> {
    let mut listing = Listing::new("sessions", out);
    context.service()?.read().await?.sessions(|page| listing.push(&page))?;
    listing.finish()
}

pub async fn skills(
    context: &Context,
    task: Option<String>,
    project: Option<PathBuf>,
    out: &mut Output,
) -> Result<()> {
    if let Some(folder) = project {
        let journal = tallybook_adapters_fcop::read_skills(&folder, task.as_deref());
        return out.show(&journal.map_err(super::diagnose::unread)?, render::skill_journal);
    }
    out.show(&context.service()?.read().await?.skills(task.as_deref())?, render::skills)
}

pub async fn submission(context: &Context, key: &str, out: &mut Output) -> Result<()> {
    out.show(&context.service()?.read().await?.submission(key)?, render::submission)
}

pub async fn activity(context: &Context, args: Activity, out: &mut Output) -> Result<()> {
    let Activity { task: task_id, view: consumer, after, limit, follow } = args;
    super::hook::catch_up(context).await?;
    let mut filter = ActivityFilter { task_id, consumer, after, limit };
    let mut listing = Listing { endless: follow, ..Listing::new("events", out) };
    if follow && after.is_some() {
        filter.limit = usize::MAX;
    }
    loop {
        let reader = context.service()?.read().await?;
        reader.activity(&filter, |page| listing.push(&page))?;
        if !follow {
            return listing.finish();
        }
        (filter.after, filter.limit) = (filter.after.max(Some(reader.head())), usize::MAX);
        drop(reader);
        listing.out.flush()?;
        if listing.out.reader_left() {
            return Ok(());
        }
        tokio::time::sleep(FOLLOW_PERIOD).await;
    }
}

/// A list that arrives in pages, as a table or as `{"name": [...]}`.
struct Listing<'a> {
    name: &'static str,
    out: &'a mut Output,
    table: Table,
    /// It has no end, so its JSON is one object a line.
    endless: bool,
    started: bool,
}

impl<'a> Listing<'a> {
    fn new(name: &'static str, out: &'a mut Output) -> Self {
        Self { name, table: Table::new(out.paint), out, endless: false, started: false }
    }

    fn push<T: Serialize + Tabular>(&mut self, page: &[T]) -> Result<()> {
        if self.out.json {
            return page.iter().try_for_each(|it| self.item(|out| out.value(it, "")));
        }
        self.started |= !page.is_empty();
        self.out.text(&self.table.page(page))
    }

    /// Puts the JSON that `write` gives in its place.
    fn item(&mut self, write: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
        match (self.endless, std::mem::replace(&mut self.started, true)) {
            (true, _) => return write(self.out).and_then(|()| self.out.text("\n")),
            (false, true) => self.out.text(",")?,
            (false, false) => self.out.text(&format!("{{\"{}\":[", self.name))?,
        }
        write(self.out)
    }

    fn finish(self) -> Result<()> {
        match (self.out.json, self.started) {
            (true, true) => self.out.text("]}\n"),
            (true, false) => self.out.text(&format!("{{\"{}\":[]}}\n", self.name)),
            (false, true) => Ok(()),
            (false, false) => self.out.text(&format!("No {}.\n", self.name)),
        }
    }
}
