//! The journal, as the `panel` projection shows it.

use askama::Template;
use serde::Deserialize;
use tallybook_app::Reader;
use tallybook_domain::projection::Consumer;
use tallybook_domain::query::EventSearch;
use tallybook_domain::{Error, Result};

use crate::events::EventRow;
use crate::{SourceKind, Visitor, render, show};

const EVENTS_SHOWN_MAX: usize = 100;

/// The parameters of the page's filters and links. An empty one selects everything.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct EventFilters {
    agent: String,
    task: String,
    failed: String,
    /// The cursor at which the previous page ended.
    before: String,
}

impl EventFilters {
    fn is_narrowed(&self) -> bool {
        [&self.agent, &self.task, &self.failed].iter().any(|it| !it.trim().is_empty())
    }

    fn search(&self) -> Result<EventSearch> {
        let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let before = given(&self.before).map(|seq| seq.parse()).transpose();
        Ok(EventSearch {
            task_id: given(self.task.trim().trim_start_matches('#')),
            agent: given(&self.agent),
            failed: !self.failed.is_empty(),
            before: before.map_err(|_| Error::invalid("`before` must be the `seq` of an event"))?,
            consumer: Consumer::WebPanel,
            limit: EVENTS_SHOWN_MAX,
        })
    }
}

#[derive(Template)]
#[template(path = "activity.html")]
struct ActivityPage<'a> {
    source_kind: SourceKind,
    visitor: &'a Visitor,
    filters: &'a EventFilters,
    rows: Vec<EventRow>,
    next: Option<u64>,
    head: u64,
}

impl ActivityPage<'_> {
    const PATH: &'static str = "/activity";

    fn offers_output(&self) -> bool {
        self.visitor.may_read_raw()
    }
}

/// A page of the selected events, newest first.
pub fn activity(reader: &Reader<'_>, visitor: &Visitor, filters: &EventFilters) -> Result<String> {
    let page = reader.older_events(filters.search()?)?;
    Ok(render(&ActivityPage {
        source_kind: SourceKind::Ledger,
        visitor,
        filters,
        rows: EventRow::titled(reader, page.events)?,
        next: page.next,
        head: reader.head(),
    }))
}
