//! Commands that only read the ledger.

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use tallybook_app::{Pages, Reader};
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
    if out.json {
        print_pages(context, reader, Pages::listed_tasks(&filter, limit), out, |page, out| {
            page.iter().try_for_each(|task| listing.item(out, |out| out.text(&task.card)))
        })
        .await?;
    } else {
        let pages = Pages::tasks(&filter, limit);
        print_pages(context, reader, pages, out, |page, out| listing.push(&page, out)).await?;
    }
    listing.finish(out)
}

pub async fn task(context: &Context, id: &str, out: &mut Output) -> Result<()> {
    out.show(&context.service()?.read().await?.task(id)?, render::task)
}

pub async fn sessions(context: &Context, out: &mut Output) -> Result<()> {
    let mut listing = Listing::new("sessions", out);
    let (reader, pages) = (context.service()?.read().await?, Pages::sessions());
    print_pages(context, reader, pages, out, |page, out| listing.push(&page, out)).await?;
    listing.finish(out)
}

pub async fn skills(
    context: &Context,
    task: Option<String>,
    project: Option<PathBuf>,
    out: &mut Output,
) -> Result<()> {
    if let Some(folder) = project {
        let journal = tallybook_adapters_fcop::read_skills(&folder, task.as_deref());
        return out.show(&journal.map_err(super::project::project_error)?, render::skill_journal);
    }
    out.show(&context.service()?.read().await?.skills(task.as_deref())?, render::skills)
}

pub async fn submission(context: &Context, key: &str, out: &mut Output) -> Result<()> {
    out.show(&context.service()?.read().await?.submission(key)?, render::submission)
}

pub async fn activity(context: &Context, args: Activity, out: &mut Output) -> Result<()> {
    let Activity { task: task_id, view: consumer, after, limit, follow } = args;
    crate::delivery::catch_up(context.location()?).await;
    let mut filter = ActivityFilter { task_id, consumer, after, limit };
    let mut listing = Listing { endless: follow, ..Listing::new("events", out) };
    if follow && after.is_some() {
        filter.limit = usize::MAX;
    }
    loop {
        let reader = context.service()?.read().await?;
        let head = reader.head();
        let pages = Pages::activity(&filter, head);
        print_pages(context, reader, pages, out, |page, out| listing.push(&page, out)).await?;
        if !follow {
            return listing.finish(out);
        }
        (filter.after, filter.limit) = (filter.after.max(Some(head)), usize::MAX);
        out.flush()?;
        if out.is_broken_pipe() {
            return Ok(());
        }
        tokio::time::sleep(FOLLOW_PERIOD).await;
    }
}

/// Hands `print` every page. Whenever the output is full, this drops the reader, flushes, and goes
/// on with a new reader, so that whoever pauses the output holds no snapshot open.
pub(super) async fn print_pages<'a, P>(
    context: &'a Context,
    mut reader: Reader<'a>,
    mut pages: Pages<P>,
    out: &mut Output,
    mut print: impl FnMut(P, &mut Output) -> Result<()>,
) -> Result<()> {
    while let Some(page) = pages.next(&reader)? {
        print(page, out)?;
        if out.is_full() && !pages.is_finished() {
            drop(reader);
            out.flush()?;
            reader = context.service()?.read().await?;
        }
    }
    Ok(())
}

/// A list that arrives in pages, as a table or as `{"name": [...]}`.
struct Listing {
    name: &'static str,
    table: Table,
    /// Whether the list never ends. Its JSON is then one object per line.
    endless: bool,
    started: bool,
}

impl Listing {
    fn new(name: &'static str, out: &Output) -> Self {
        Self { name, table: Table::new(out.paint), endless: false, started: false }
    }

    fn push<T: Serialize + Tabular>(&mut self, page: &[T], out: &mut Output) -> Result<()> {
        if out.json {
            return page.iter().try_for_each(|it| self.item(out, |out| out.value(it, "")));
        }
        self.started |= !page.is_empty();
        out.text(&self.table.page(page))
    }

    /// Adds the JSON that `write` produces as the next item of the list.
    fn item(
        &mut self,
        out: &mut Output,
        write: impl FnOnce(&mut Output) -> Result<()>,
    ) -> Result<()> {
        match (self.endless, std::mem::replace(&mut self.started, true)) {
            (true, _) => return write(out).and_then(|()| out.text("\n")),
            (false, true) => out.text(",")?,
            (false, false) => out.text(&format!("{{\"{}\":[", self.name))?,
        }
        write(out)
    }

    fn finish(self, out: &mut Output) -> Result<()> {
        match (out.json, self.started) {
            (true, true) => out.text("]}\n"),
            (true, false) => out.text(&format!("{{\"{}\":[]}}\n", self.name)),
            (false, true) => Ok(()),
            (false, false) => out.text(&format!("No {}.\n", self.name)),
        }
    }
}
