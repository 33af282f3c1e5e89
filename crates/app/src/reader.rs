//! Reads, the same for a ledger here and for one on a server.

use tallybook_domain::diagnostic::{Diagnosis, Evidence, diagnose};
use tallybook_domain::outcome::Outcome;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{
    ActivityFilter, Answer, Briefing, Column, ColumnFilter, ListedTask, Moment, PAGE_ITEMS_MAX,
    Query, SessionView, Skills, TaskCard, TaskFilter, TaskView,
};
use tallybook_domain::request::{Origin, Request};
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Code, Error, Result};

/// Answers queries: from one snapshot here, or each from a fresh one on a server.
pub trait Answers: Send {
    fn answer(&self, query: Query) -> Result<Answer>;
}

/// It cannot write, and cannot reach raw.
pub struct Reader<'a> {
    source: Box<dyn Answers + 'a>,
    moment: Moment,
}

/// Asks, and takes the answer of the same name.
macro_rules! ask {
    ($source:expr, $name:ident $arguments:tt) => {
        match $source.answer(Query::$name $arguments)? {
            Answer::$name(answer) => answer,
            _ => return Err(Error::new(Code::StoreUnavailable, "the answer is to another query")),
        }
    };
}

impl<'a> Reader<'a> {
    pub fn new(source: Box<dyn Answers + 'a>) -> Result<Self> {
        Ok(Self { moment: ask!(source, Moment {}), source })
    }

    /// The moment at which this view judges leases.
    pub fn now(&self) -> Timestamp {
        self.moment.now
    }

    /// The `seq` of the last entry.
    pub fn head(&self) -> u64 {
        self.moment.head
    }

    /// For a server, on behalf of another reader.
    pub fn answer(&self, query: Query) -> Result<Answer> {
        self.source.answer(query)
    }

    pub fn task(&self, id: &str) -> Result<TaskView> {
        Ok(*ask!(self.source, Task { id: id.into() }))
    }

    /// Hands `each` the first `limit` tasks that pass `filter`, a page at a time.
    pub fn tasks(
        &self,
        filter: &TaskFilter,
        limit: usize,
        each: impl FnMut(Vec<TaskCard>) -> Result<()>,
    ) -> Result<()> {
        let fetch = |filter, limit| Ok(ask!(self.source, Tasks { filter, limit }));
        task_pages(filter, limit, fetch, |card| card.task_id.number, each)
    }

    /// As [`Self::tasks`], with each card as JSON, which is the quicker way to print many.
    pub fn listed_tasks(
        &self,
        filter: &TaskFilter,
        limit: usize,
        each: impl FnMut(Vec<ListedTask>) -> Result<()>,
    ) -> Result<()> {
        let fetch = |filter, limit| Ok(ask!(self.source, ListedTasks { filter, limit }));
        task_pages(filter, limit, fetch, |task| task.number, each)
    }

    /// As [`Self::tasks`], all at once.
    pub fn task_list(&self, filter: &TaskFilter, limit: usize) -> Result<Vec<TaskCard>> {
        let mut cards = Vec::new();
        self.tasks(filter, limit, gather(&mut cards))?;
        Ok(cards)
    }

    pub fn column(&self, filter: ColumnFilter) -> Result<Column> {
        Ok(ask!(self.source, Column(filter)))
    }

    /// Hands `each` the evidence for the named tasks, or for all, in self-contained pages.
    pub fn evidence(
        &self,
        ids: &[String],
        all_reports: bool,
        mut each: impl FnMut(Evidence) -> Result<()>,
    ) -> Result<()> {
        if ids.is_empty() {
            return self.evidence_where(TaskFilter::default(), all_reports, each);
        }
        each(self.evidence_of(ids, all_reports)?)
    }

    /// Of the named tasks, and of none if none is named.
    pub fn evidence_of(&self, ids: &[String], all_reports: bool) -> Result<Evidence> {
        if ids.is_empty() {
            return Ok(Evidence::default());
        }
        let (ids, filter) = (ids.into(), TaskFilter::default());
        Ok(*ask!(self.source, Evidence { ids, filter, all_reports }))
    }

    /// Of the named tasks, and of none if none is named.
    pub fn diagnosis_of(&self, ids: &[String]) -> Result<Diagnosis> {
        Ok(diagnose(&self.evidence_of(ids, false)?, self.now()))
    }

    /// As [`Self::evidence`], for the tasks that pass `filter`.
    pub fn evidence_where(
        &self,
        mut filter: TaskFilter,
        all_reports: bool,
        mut each: impl FnMut(Evidence) -> Result<()>,
    ) -> Result<()> {
        loop {
            let page = ask!(
                self.source,
                Evidence { ids: Vec::new(), filter: filter.clone(), all_reports }
            );
            filter.after = page.tasks.get(PAGE_ITEMS_MAX - 1).map(|last| last.task_id.clone());
            each(*page)?;
            if filter.after.is_none() {
                return Ok(());
            }
        }
    }

    /// Hands `each` the selected events up to [`Self::head`], oldest first, a page at a time.
    pub fn activity(
        &self,
        filter: &ActivityFilter,
        each: impl FnMut(Vec<Event>) -> Result<()>,
    ) -> Result<()> {
        let (limit, through, mut filter) = (filter.limit, self.head(), filter.clone());
        if filter.after.is_none() && limit > PAGE_ITEMS {
            filter.after =
                Some(ask!(self.source, ActivityStart { filter: filter.clone(), through }));
        }
        let next = |limit| {
            filter.limit = limit;
            let page = ask!(self.source, Activity { filter: filter.clone(), through });
            filter.after = page.last().map(|event| event.seq);
            Ok(page)
        };
        pages(limit, next, each)
    }

    /// As [`Self::activity`], all at once.
    pub fn event_list(&self, filter: &ActivityFilter) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.activity(filter, gather(&mut events))?;
        Ok(events)
    }

    /// Hands `each` all sessions, oldest first, a page at a time.
    pub fn sessions(&self, each: impl FnMut(Vec<SessionView>) -> Result<()>) -> Result<()> {
        let mut after = None;
        let next = |limit| {
            let page = ask!(self.source, Sessions { after, limit });
            after = page.last().map(|session| session.session_id);
            Ok(page)
        };
        pages(usize::MAX, next, each)
    }

    pub fn briefing(&self, origin: &Origin) -> Result<Briefing> {
        Ok(*ask!(self.source, Briefing(origin.clone().into())))
    }

    /// The working tree whose fingerprint `request` should carry.
    pub fn tree_to_see(&self, request: &Request) -> Result<Option<String>> {
        Ok(ask!(self.source, TreeToSee(request.clone().into())))
    }

    pub fn skills(&self, task: Option<&str>) -> Result<Skills> {
        Ok(ask!(self.source, Skills { task: task.map(Into::into) }))
    }

    /// What a retry under `key` would be told.
    pub fn submission(&self, key: &str) -> Result<Outcome> {
        Ok(*ask!(self.source, Submission { key: key.into() }))
    }
}

/// Small enough that each page reuses the memory of the last, while it is still in the cache.
const PAGE_ITEMS: usize = 200;

/// Passes pages from `next` to `each` until one comes short or `limit` items have passed.
fn pages<T>(
    mut limit: usize,
    mut next: impl FnMut(usize) -> Result<Vec<T>>,
    mut each: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    loop {
        let page = next(limit.min(PAGE_ITEMS))?;
        let full = page.len() == PAGE_ITEMS;
        limit = limit.saturating_sub(page.len());
        each(page)?;
        if !full || limit == 0 {
            return Ok(());
        }
    }
}

/// As [`pages`], for tasks in any form: each page is fetched after the last task of the one before.
pub fn task_pages<T>(
    filter: &TaskFilter,
    limit: usize,
    fetch: impl Fn(TaskFilter, usize) -> Result<Vec<T>>,
    number_of: impl Fn(&T) -> u64,
    each: impl FnMut(Vec<T>) -> Result<()>,
) -> Result<()> {
    let mut filter = filter.clone();
    let next = |limit| {
        let page = fetch(filter.clone(), limit)?;
        filter.after = page.last().map(|task| number_of(task).to_string());
        Ok(page)
    };
    pages(limit, next, each)
}

fn gather<T>(all: &mut Vec<T>) -> impl FnMut(Vec<T>) -> Result<()> {
    |page| {
        all.extend(page);
        Ok(())
    }
}
