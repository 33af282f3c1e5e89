//! The journal, as the `web_panel` projection shows it.

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::projection::{Consumer, Event};
use tallybook_domain::query::ActivityFilter;
use tallybook_domain::session::Binding;

use crate::{SourceKind, render, show};

pub(crate) const EVENTS_SHOWN_MAX: usize = 100;

#[derive(Template)]
#[template(path = "activity.html")]
struct ActivityPage {
    source_kind: SourceKind,
    events: Vec<Event>,
    head: u64,
}

impl ActivityPage {
    const PATH: &'static str = "/activity";
}

/// The latest events. The page then listens at `/activity/live?after=SEQ` for more.
pub fn activity(reader: &Reader<'_>) -> Result<String> {
    let events = latest(reader, None)?;
    Ok(render(&ActivityPage { source_kind: SourceKind::Ledger, events, head: reader.head() }))
}

/// Returns the latest events, newest first.
pub(crate) fn latest(reader: &Reader<'_>, task_id: Option<String>) -> Result<Vec<Event>> {
    let (consumer, mut events) = (Consumer::WebPanel, Vec::new());
    let filter = ActivityFilter { task_id, consumer, after: None, limit: EVENTS_SHOWN_MAX };
    reader.activity(&filter, |page| {
        events.extend(page);
        Ok(())
    })?;
    events.reverse();
    Ok(events)
}

pub(crate) fn went_wrong(event: &Event) -> bool {
    event.session_binding == Binding::InvalidClaim
        || event.payload.fields.succeeded() == Some(false)
}
