//! The answers to the API's reads.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::response::Response;
use serde::Serialize;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::{self, Evidence};
use tallybook_domain::projection::Consumer;
use tallybook_domain::query::{Answer, Query, TaskFilter};
use tallybook_domain::view::TaskCard;
use tallybook_wire::{self as wire, Page};

use super::route::{Call, query};
use crate::{events, reply};

pub(super) fn tasks(reader: &Reader<'_>, list: wire::TaskList) -> Result<Response> {
    Ok(listed("tasks", cards(reader, list.query()?)?))
}

pub(super) fn sessions(reader: &Reader<'_>, paging: wire::Paging) -> Result<Response> {
    let (after, size) = paging.sessions()?;
    let Answer::Sessions(sessions) = reader.answer(Query::Sessions { after, limit: size + 1 })?
    else {
        unreachable!("a ledger answers the query that it is asked");
    };
    Ok(listed("sessions", Page::of(sessions, size, |it| it.session_id.to_string())))
}

pub(super) fn activity(reader: &Reader<'_>, activity: wire::Activity) -> Result<Response> {
    let page = Page::of_events(activity.filter()?, |filter| reader.event_list(filter))?;
    Ok(listed("events", page))
}

pub(super) fn diagnosis(reader: &Reader<'_>, task: wire::OneTask) -> Result<Response> {
    Ok(reply::json(&reader.diagnosis_of(&[task.task_id])?))
}

pub(super) fn diagnoses(reader: &Reader<'_>, list: wire::TaskList) -> Result<Response> {
    let (evidence, cursor) = evidence_page(reader, list, false)?;
    Ok(paged(diagnostic::diagnose(&evidence, reader.now()), cursor))
}

pub(super) fn reconciliation(reader: &Reader<'_>, list: wire::TaskList) -> Result<Response> {
    let (evidence, cursor) = evidence_page(reader, list, true)?;
    Ok(paged(diagnostic::reconcile(&evidence), cursor))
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

fn listed<T: Serialize>(name: &str, page: Page<T>) -> Response {
    paged(BTreeMap::from([(name, page.items)]), page.next_cursor)
}

fn paged(answer: impl Serialize, next_cursor: Option<String>) -> Response {
    #[derive(Serialize)]
    struct Paged<T> {
        #[serde(flatten)]
        answer: T,
        next_cursor: Option<String>,
    }
    reply::json(&Paged { answer, next_cursor })
}
