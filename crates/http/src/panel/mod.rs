//! The web panel's routes, for a caller who may read. `tallybook-panel` makes the pages.

mod page_request;

use axum::Router;
use axum::body::Body;
use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use page_request::PageRequest;
use tallybook_app::{OsEntropy, SystemClock};
use tallybook_domain::Error;
use tallybook_domain::journal::Hash;
use tallybook_domain::projection::Consumer;
use tallybook_domain::request::Scope;
use tallybook_panel::{self as pages, Decision, DecisionForm, project};
use tallybook_ports::{Clock, Entropy};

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
            get(async |page_request: PageRequest| {
                page_request.ledger(|it, _| pages::activity(it)).await
            }),
        )
        .route("/activity/live", get(live))
        .route(
            "/charts",
            get(async |page_request: PageRequest| {
                page_request.ledger(|it, _| pages::charts(it)).await
            }),
        )
        .route(
            "/reconciliation",
            get(async |page_request: PageRequest| {
                page_request.project(project::reconciliation).await
            }),
        );
    pages::ASSETS.iter().fold(pages, |router, asset| {
        let reply = ([(CONTENT_TYPE, asset.media_type)], asset.content);
        router.route(&format!("/assets/{}", asset.name), get(reply))
    })
}

async fn board(page_request: PageRequest) -> Response {
    match page_request.app.is_project() {
        true => {
            page_request.project(|it, listing| project::board(it, SystemClock.now(), listing)).await
        }
        false => page_request.ledger(pages::board).await,
    }
}

async fn conflicts(page_request: PageRequest) -> Response {
    match page_request.app.is_project() {
        true => {
            page_request
                .project(|it, listing| project::conflicts(it, SystemClock.now(), listing))
                .await
        }
        false => page_request.ledger(pages::conflicts).await,
    }
}

async fn task(page_request: PageRequest, Path(id): Path<String>) -> Response {
    match page_request.app.is_project() {
        true => page_request.project(move |it, _| project::task(it, SystemClock.now(), &id)).await,
        false => task_with(&page_request, id, DecisionForm::default()).await,
    }
}

async fn task_with(page_request: &PageRequest, id: String, form_state: DecisionForm) -> Response {
    let key = || format!("panel-{}", Hash::of(&OsEntropy.seed()));
    let form_state = DecisionForm {
        key: page_request.caller.permit.allows(Scope::Operator).then(key),
        ..form_state
    };
    page_request.ledger(move |reader, _| pages::task(reader, &id, &form_state)).await
}

/// Records a decision, and redirects to the task. After a refusal, it shows the task with the
/// cause.
async fn decide(page_request: PageRequest, Path(id): Path<String>, body: Body) -> Response {
    let decision: Decision = match page_request.form(body).await {
        Ok(decision) => decision,
        Err(error) => return page_request.failure(error),
    };
    let command = decision.command(&id);
    let refusal =
        match page_request.app.execute(&page_request.caller, command, Some(decision.key)).await {
            Ok(_) => {
                let id: String = form_urlencoded::byte_serialize(id.trim().as_bytes()).collect();
                return Redirect::to(&format!("/tasks/{id}")).into_response();
            }
            Err(refusal) => Problem::from(refusal),
        };
    let form_state =
        DecisionForm { key: None, refusal: Some(refusal.error), reason: decision.reason };
    let mut page = task_with(&page_request, id, form_state).await;
    if page.status().is_success() {
        *page.status_mut() = refusal.status;
    }
    page
}

async fn live(
    page_request: PageRequest,
    headers: axum::http::HeaderMap,
) -> Result<Response, Problem> {
    let after = page_request.listing.after.map(|seq| seq.parse()).transpose();
    let after = after.map_err(|_| Error::invalid("`after` must be the `seq` of an event"))?;
    Ok(events::stream(
        page_request.app,
        page_request.caller,
        &headers,
        Consumer::WebPanel,
        None,
        after,
    )
    .await?)
}
