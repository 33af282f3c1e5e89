//! The web panel's routes, for a caller who may read. `tallybook-panel` makes the pages.

mod visit;

use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use tallybook_app::{OsEntropy, SystemClock};
use tallybook_domain::Error;
use tallybook_domain::journal::Hash;
use tallybook_domain::projection::Consumer;
use tallybook_domain::request::Scope;
use tallybook_panel::{self as pages, Decision, Desk, project};
use tallybook_ports::{Clock, Entropy};
use visit::Visit;

use crate::app::App;
use crate::events;
use crate::reply::Problem;

pub(crate) fn routes() -> Router<App> {
    let pages = Router::new()
        .route("/", get(board))
        .route("/conflicts", get(conflicts))
        .route("/tasks/{id}", get(task).post(decide))
        .route(
            "/activity",
            get(async |visit: Visit| visit.ledger(|it, _| pages::activity(it)).await),
        )
        .route("/activity/live", get(live))
        .route("/charts", get(async |visit: Visit| visit.ledger(|it, _| pages::charts(it)).await))
        .route(
            "/reconciliation",
            get(async |visit: Visit| visit.project(project::reconciliation).await),
        );
    pages::ASSETS.iter().fold(pages, |router, asset| {
        let reply = ([(CONTENT_TYPE, asset.media_type)], asset.content);
        router.route(&format!("/assets/{}", asset.name), get(reply))
    })
}

async fn board(visit: Visit) -> Response {
    match visit.app.is_project() {
        true => visit.project(|it, listing| project::board(it, SystemClock.now(), listing)).await,
        false => visit.ledger(pages::board).await,
    }
}

async fn conflicts(visit: Visit) -> Response {
    match visit.app.is_project() {
        true => {
            visit.project(|it, listing| project::conflicts(it, SystemClock.now(), listing)).await
        }
        false => visit.ledger(pages::conflicts).await,
    }
}

async fn task(visit: Visit, Path(id): Path<String>) -> Response {
    match visit.app.is_project() {
        true => visit.project(move |it, _| project::task(it, SystemClock.now(), &id)).await,
        false => task_with(&visit, id, Desk::default()).await,
    }
}

async fn task_with(visit: &Visit, id: String, desk: Desk) -> Response {
    let key = || format!("panel-{}", Hash::of(&OsEntropy.seed()));
    let desk = Desk { key: visit.caller.permit.allows(Scope::Operator).then(key), ..desk };
    visit.ledger(move |reader, _| pages::task(reader, &id, &desk)).await
}

/// Leads back to the task or, on a refusal, shows it with the cause.
async fn decide(visit: Visit, Path(id): Path<String>, body: Body) -> Response {
    let decision: Decision = match visit.form(body).await {
        Ok(decision) => decision,
        Err(error) => return visit.failure(error),
    };
    let command = decision.command(&id);
    let refusal = match visit.app.execute(&visit.caller, command, Some(decision.key)).await {
        Ok(_) => {
            let id: String = form_urlencoded::byte_serialize(id.trim().as_bytes()).collect();
            return Redirect::to(&format!("/tasks/{id}")).into_response();
        }
        Err(refusal) => Problem::from(refusal),
    };
    let desk = Desk { key: None, refusal: Some(refusal.error), reason: decision.reason };
    let mut page = task_with(&visit, id, desk).await;
    if page.status().is_success() {
        *page.status_mut() = refusal.status;
    }
    page
}

async fn live(visit: Visit, headers: axum::http::HeaderMap) -> Result<Response, Problem> {
    let after = visit.listing.after.map(|seq| seq.parse()).transpose();
    let after = after.map_err(|_| Error::invalid("`after` must be the `seq` of an event"))?;
    Ok(events::stream(visit.app, visit.caller, &headers, Consumer::WebPanel, None, after).await?)
}
