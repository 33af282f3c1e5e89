//! The answers to the API's reads.

use axum::body::Body;
use axum::response::Response;
use schemars::JsonSchema;
use serde::Serialize;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::{self, Diagnosis, Evidence, Reconciliation};
use tallybook_domain::projection::{Consumer, Event};
use tallybook_domain::query::{Answer, Query, TaskFilter};
use tallybook_domain::view::{SessionView, TaskCard};
use tallybook_wire::{self as wire, Page};

use super::route::{Call, query};
use crate::events;

/// One page of a list.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub(super) struct Paged<T> {
    #[serde(flatten)]
    answer: T,
    /// Sent back as `cursor`, it gives the next page. It is `None` on the last.
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Tasks {
    tasks: Vec<TaskCard>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Sessions {
    sessions: Vec<SessionView>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Events {
    events: Vec<Event>,
}

pub(super) fn tasks(reader: &Reader<'_>, list: wire::TaskList) -> Result<Paged<Tasks>> {
    let Page { items: tasks, next_cursor } = cards(reader, list.query()?)?;
    Ok(Paged { answer: Tasks { tasks }, next_cursor })
}

pub(super) fn sessions(reader: &Reader<'_>, paging: wire::Paging) -> Result<Paged<Sessions>> {
    let (after, size) = paging.sessions()?;
    let Answer::Sessions(sessions) = reader.answer(Query::Sessions { after, limit: size + 1 })?
    else {
        unreachable!("a ledger answers the query that it is asked");
    };
    let page = Page::of(sessions, size, |it| it.session_id.to_string());
    Ok(Paged { answer: Sessions { sessions: page.items }, next_cursor: page.next_cursor })
}

pub(super) fn activity(reader: &Reader<'_>, activity: wire::Activity) -> Result<Paged<Events>> {
    let page = Page::of_events(activity.filter()?, |filter| reader.event_list(filter))?;
    Ok(Paged { answer: Events { events: page.items }, next_cursor: page.next_cursor })
}

pub(super) fn diagnosis(reader: &Reader<'_>, task: wire::OneTask) -> Result<Diagnosis> {
    reader.diagnosis_of(&[task.task_id])
}

pub(super) fn diagnoses(reader: &Reader<'_>, list: wire::TaskList) -> Result<Paged<Diagnosis>> {
    let (evidence, next_cursor) = evidence_page(reader, list, false)?;
    Ok(Paged { answer: diagnostic::diagnose(&evidence, reader.now()), next_cursor })
}

pub(super) fn reconciliation(
    reader: &Reader<'_>,
    list: wire::TaskList,
) -> Result<Paged<Reconciliation>> {
    let (evidence, next_cursor) = evidence_page(reader, list, true)?;
    Ok(Paged { answer: diagnostic::reconcile(&evidence), next_cursor })
}

pub(super) async fn stream(mut call: Call, _: Body) -> Result<Response> {
    let wire::Follow { task_id, after } = query(&mut call).await?;
    let headers = &call.parts.headers;
    events::stream(call.app, call.caller, headers, Consumer::ActivityApi, task_id, after).await
}

fn cards(reader: &Reader<'_>, (filter, size): (TaskFilter, usize)) -> Result<Page<TaskCard>> {
    Page::of_tasks(size, |limit| reader.task_list(&filter, limit))
}

fn evidence_page(
    reader: &Reader<'_>,
    list: wire::TaskList,
    all_reports: bool,
) -> Result<(Evidence, Option<String>)> {
    let page = cards(reader, list.query()?)?;
    let ids: Vec<_> = page.items.iter().map(|card| card.task_id.to_string()).collect();
    Ok((reader.evidence_of(&ids, all_reports)?, page.next_cursor))
}
