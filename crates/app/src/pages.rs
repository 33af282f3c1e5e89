//! Long answers, a page at a time.

use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{ActivityFilter, Answer, PAGE_ITEMS_MAX, Query, TaskFilter};
use tallybook_domain::view::{ListedTask, SessionView, TaskCard};
use tallybook_domain::{Code, Error, Result};

use crate::Reader;
use crate::reader::ask;

/// Small enough that each page reuses the memory of the last, while it is still in the cache.
pub(crate) const PAGE_ITEMS: usize = 200;

/// Fetches the next page, and tells whether more may follow.
type Fetch<P> = Box<dyn FnMut(&Reader<'_>) -> Result<(P, bool)> + Send>;

/// A position in a long answer. It holds no snapshot, so each page may come from another
/// [`Reader`]. Each page starts after the last item of the one before, so no item comes twice.
pub struct Pages<P> {
    fetch: Fetch<P>,
    finished: bool,
}

impl<P> Pages<P> {
    fn new(fetch: impl FnMut(&Reader<'_>) -> Result<(P, bool)> + Send + 'static) -> Self {
        Self { fetch: Box::new(fetch), finished: false }
    }

    /// Returns the next page, or `None` after the last. The first page exists even if it is empty.
    pub fn next(&mut self, reader: &Reader<'_>) -> Result<Option<P>> {
        if self.finished {
            return Ok(None);
        }
        let (page, more) = (self.fetch)(reader)?;
        self.finished = !more;
        Ok(Some(page))
    }

    /// Tells whether the last page has been returned.
    pub fn is_finished(&self) -> bool {
        self.finished
    }

    /// Hands `each` all the remaining pages, from one reader.
    pub fn for_each(
        mut self,
        reader: &Reader<'_>,
        mut each: impl FnMut(P) -> Result<()>,
    ) -> Result<()> {
        while let Some(page) = self.next(reader)? {
            each(page)?;
        }
        Ok(())
    }
}

impl<T> Pages<Vec<T>> {
    /// Asks `fetch` for pages until one comes short or `limit` items have passed.
    fn of_items(
        mut limit: usize,
        mut fetch: impl FnMut(&Reader<'_>, usize) -> Result<Vec<T>> + Send + 'static,
    ) -> Self {
        Self::new(move |reader| {
            let page = fetch(reader, limit.min(PAGE_ITEMS))?;
            limit = limit.saturating_sub(page.len());
            let more = page.len() == PAGE_ITEMS && limit > 0;
            Ok((page, more))
        })
    }
}

impl Pages<Vec<TaskCard>> {
    /// The first `limit` tasks that pass `filter`.
    pub fn tasks(filter: &TaskFilter, limit: usize) -> Self {
        let mut filter = filter.clone();
        Self::of_items(limit, move |reader, limit| {
            let page = ask!(reader, Tasks { filter: filter.clone(), limit });
            filter.after = page.last().map(|card| card.task_id.number.to_string());
            Ok(page)
        })
    }
}

impl Pages<Vec<ListedTask>> {
    /// As [`Pages::tasks`], with each card as JSON, which is the quicker way to print many.
    pub fn listed_tasks(filter: &TaskFilter, limit: usize) -> Self {
        let mut filter = filter.clone();
        Self::of_items(limit, move |reader, limit| {
            let page = ask!(reader, ListedTasks { filter: filter.clone(), limit });
            filter.after = page.last().map(|task| task.number.to_string());
            Ok(page)
        })
    }
}

impl Pages<Vec<Event>> {
    /// The selected events up to the entry `through`, oldest first.
    pub fn activity(filter: &ActivityFilter, through: u64) -> Self {
        let (limit, mut filter) = (filter.limit, filter.clone());
        Self::of_items(limit, move |reader, page_limit| {
            if filter.after.is_none() && limit > PAGE_ITEMS {
                let start = ask!(reader, ActivityStart { filter: filter.clone(), through });
                filter.after = Some(start);
            }
            filter.limit = page_limit;
            let page = ask!(reader, Activity { filter: filter.clone(), through });
            filter.after = page.last().map(|event| event.seq);
            Ok(page)
        })
    }
}

impl Pages<Vec<SessionView>> {
    /// All sessions, oldest first.
    pub fn sessions() -> Self {
        let mut after = None;
        Self::of_items(usize::MAX, move |reader, limit| {
            let page = ask!(reader, Sessions { after, limit });
            after = page.last().map(|session| session.session_id);
            Ok(page)
        })
    }
}

impl Pages<Evidence> {
    /// The evidence for the named tasks, or for all, in self-contained pages.
    pub fn evidence(ids: &[String], all_reports: bool) -> Self {
        if ids.is_empty() {
            return Self::evidence_where(TaskFilter::default(), all_reports);
        }
        let ids = ids.to_vec();
        Self::new(move |reader| Ok((reader.evidence_of(&ids, all_reports)?, false)))
    }

    /// As [`Self::evidence`], for the tasks that pass `filter`.
    pub fn evidence_where(mut filter: TaskFilter, all_reports: bool) -> Self {
        Self::new(move |reader| {
            let page =
                ask!(reader, Evidence { ids: Vec::new(), filter: filter.clone(), all_reports });
            filter.after = page.tasks.get(PAGE_ITEMS_MAX - 1).map(|last| last.task_id.clone());
            Ok((*page, filter.after.is_some()))
        })
    }
}

impl Reader<'_> {
    /// Hands `each` the first `limit` tasks that pass `filter`, a page at a time.
    pub fn tasks(
        &self,
        filter: &TaskFilter,
        limit: usize,
        each: impl FnMut(Vec<TaskCard>) -> Result<()>,
    ) -> Result<()> {
        Pages::tasks(filter, limit).for_each(self, each)
    }

    /// As [`Self::tasks`], with each card as JSON, which is the quicker way to print many.
    pub fn listed_tasks(
        &self,
        filter: &TaskFilter,
        limit: usize,
        each: impl FnMut(Vec<ListedTask>) -> Result<()>,
    ) -> Result<()> {
        Pages::listed_tasks(filter, limit).for_each(self, each)
    }

    /// As [`Self::tasks`], all at once.
    pub fn task_list(&self, filter: &TaskFilter, limit: usize) -> Result<Vec<TaskCard>> {
        let mut cards = Vec::new();
        self.tasks(filter, limit, gather(&mut cards))?;
        Ok(cards)
    }

    /// Hands `each` the evidence for the named tasks, or for all, in self-contained pages.
    pub fn evidence(
        &self,
        ids: &[String],
        all_reports: bool,
        each: impl FnMut(Evidence) -> Result<()>,
    ) -> Result<()> {
        Pages::evidence(ids, all_reports).for_each(self, each)
    }

    /// As [`Self::evidence`], for the tasks that pass `filter`.
    pub fn evidence_where(
        &self,
        filter: TaskFilter,
        all_reports: bool,
        each: impl FnMut(Evidence) -> Result<()>,
    ) -> Result<()> {
        Pages::evidence_where(filter, all_reports).for_each(self, each)
    }

    /// Hands `each` the selected events up to [`Self::head`], oldest first, a page at a time.
    pub fn activity(
        &self,
        filter: &ActivityFilter,
        each: impl FnMut(Vec<Event>) -> Result<()>,
    ) -> Result<()> {
        Pages::activity(filter, self.head()).for_each(self, each)
    }

    /// As [`Self::activity`], all at once.
    pub fn event_list(&self, filter: &ActivityFilter) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        self.activity(filter, gather(&mut events))?;
        Ok(events)
    }

    /// Hands `each` all sessions, oldest first, a page at a time.
    pub fn sessions(&self, each: impl FnMut(Vec<SessionView>) -> Result<()>) -> Result<()> {
        Pages::sessions().for_each(self, each)
    }
}

fn gather<T>(all: &mut Vec<T>) -> impl FnMut(Vec<T>) -> Result<()> {
    |page| {
        all.extend(page);
        Ok(())
    }
}
