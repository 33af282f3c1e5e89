//! The web panel's routes, for a caller who may read. `tallybook-panel` makes the pages.

mod page_request;
mod writes;

use axum::Router;
use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Redirect, Response};
use axum::routing::get;
use page_request::PageRequest;
use tallybook_app::SystemClock;
use tallybook_panel::{self as pages, NewTaskForm, project};
use tallybook_ports::Clock;

use crate::app::App;

pub(crate) fn routes() -> Router<App> {
    let pages = Router::new()
        .route("/", get(home))
        .route("/board", get(board))
        .route("/conflicts", get(conflicts))
        .route("/conflicts/decided", get(decided_conflicts))
        .route("/new", get(new_task).post(writes::create_task))
        .route("/tasks/{id}", get(task).post(writes::write_to_task))
        // Only a form may read raw, so whoever opens this address is led to where the forms are.
        .route("/output", get(Redirect::to("/activity")).post(writes::show_output))
        .route("/activity", get(activity))
        .route("/charts", get(charts))
        .route("/reconciliation", get(reconciliation));
    pages::ASSETS.iter().fold(pages, |router, asset| {
        let reply = ([(CONTENT_TYPE, asset.media_type)], asset.content);
        router.route(&format!("/assets/{}", asset.name), get(reply))
    })
}

async fn home(request: PageRequest) -> Response {
    match request.app.is_project() {
        true => board(request).await,
        false => request.ledger(pages::status).await,
    }
}

async fn board(request: PageRequest) -> Response {
    match request.app.is_project() {
        true => request.project(|it, listing| project::board(it, SystemClock.now(), listing)).await,
        false => request.ledger_with_query(pages::board).await,
    }
}

async fn conflicts(request: PageRequest) -> Response {
    match request.app.is_project() {
        true => {
            request.project(|it, listing| project::conflicts(it, SystemClock.now(), listing)).await
        }
        false => request.ledger(|reader, _| pages::conflicts(reader)).await,
    }
}

async fn decided_conflicts(request: PageRequest) -> Response {
    request.ledger_with_query(|reader, _, listing| pages::decided_conflicts(reader, listing)).await
}

async fn new_task(request: PageRequest) -> Response {
    request.ledger(|_, visitor| Ok(pages::new_task(visitor, &NewTaskForm::default(), None))).await
}

async fn task(request: PageRequest, Path(id): Path<String>) -> Response {
    if request.app.is_project() {
        return request.project(move |it, _| project::task(it, SystemClock.now(), &id)).await;
    }
    request
        .ledger_with_query(move |reader, visitor, asked| pages::task(reader, visitor, &id, asked))
        .await
}

async fn activity(request: PageRequest) -> Response {
    request.ledger_with_query(pages::activity).await
}

async fn charts(request: PageRequest) -> Response {
    request.ledger(|reader, _| pages::charts(reader)).await
}

async fn reconciliation(request: PageRequest) -> Response {
    request.project(project::reconciliation).await
}
