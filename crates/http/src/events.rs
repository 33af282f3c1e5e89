//! Server-sent events. An event's id is its `seq`, so a client resumes with `Last-Event-ID`.

use std::time::Duration;

use axum::Extension;
use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use tallybook_domain::projection::{Consumer, Event};
use tallybook_domain::query::ActivityFilter;
use tallybook_domain::{Error, Result};
use tokio::sync::watch;

use crate::app::App;
use crate::connections::StreamOwner;
use crate::credentials::Caller;

const POLL: Duration = Duration::from_millis(100);
const PAGE: usize = 200;

/// Streams what follows `Last-Event-ID`, or else `after`, or else this moment. It ends when the
/// token is revoked, the store fails or the server stops.
pub(crate) async fn stream(
    app: App,
    caller: Caller,
    headers: &HeaderMap,
    consumer: Consumer,
    task_id: Option<String>,
    after: Option<u64>,
) -> Result<Response> {
    let resumed = headers.get("last-event-id").filter(|id| !id.is_empty()).map(|id| {
        let seq = id.to_str().ok().and_then(|id| id.parse().ok());
        seq.ok_or_else(|| Error::invalid("`Last-Event-ID` must be the `seq` of an event"))
    });
    let after = match resumed.transpose()?.or(after) {
        Some(after) => after,
        None => app.read(&caller, |reader| Ok(reader.head())).await?,
    };
    let filter = ActivityFilter { task_id, consumer, after: Some(after), limit: PAGE };
    let owner = Extension(StreamOwner(caller.permit.caller.clone()));
    let mut follower = Follower { head: app.head.subscribe(), app, caller, filter };
    let first = follower.page().await?;
    let later = stream::unfold(follower, |mut it| async { Some((it.next().await?, it)) });
    let events = stream::iter([first]).chain(later).flat_map(stream::iter);
    let events =
        events.map(|event| sse::Event::default().id(event.seq.to_string()).json_data(event));
    // An id with no data dispatches no event, but gives a reconnecting client its place to resume.
    let opening = stream::iter([Ok(sse::Event::default().id(after.to_string()))]);
    let response = Sse::new(opening.chain(events)).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], owner, response).into_response())
}

struct Follower {
    app: App,
    caller: Caller,
    filter: ActivityFilter,
    head: watch::Receiver<u64>,
}

impl Follower {
    async fn next(&mut self) -> Option<Vec<Event>> {
        let seen = self.filter.after;
        tokio::select! {
            biased;
            () = self.app.stopped() => return None,
            _ = self.head.wait_for(|&head| Some(head) > seen) => {}
            // A revocation adds an entry, which normally wakes the stream, but the client may have
            // named a later `seq`.
            () = tokio::time::sleep(Duration::from_secs(5)) => {}
        }
        let app = self.app.clone();
        let _turn = app.stream_reads.acquire().await;
        self.page().await.ok()
    }

    async fn page(&mut self) -> Result<Vec<Event>> {
        let filter = self.filter.clone();
        let look = self
            .app
            .read(&self.caller, move |reader| Ok((reader.event_list(&filter)?, reader.head())));
        let (events, head) = look.await?;
        let through = events.get(PAGE - 1).map_or(head, |last| last.seq);
        self.filter.after = self.filter.after.max(Some(through));
        Ok(events)
    }
}

/// Polls the store for its head, since other processes write too. One poll serves all streams, and
/// none is made while no stream listens.
pub(crate) async fn watch_head(app: App) {
    loop {
        tokio::time::sleep(POLL).await;
        if app.head.receiver_count() > 0
            && let Ok(head) = app.read_head().await
        {
            app.head.send_if_modified(|known| std::mem::replace(known, head) != head);
        }
    }
}
