//! Errors outside the API's routes: a page for a browser, a problem for a program.

use axum::Extension;
use axum::extract::State;
use axum::http::header::ACCEPT;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use tallybook_domain::Error;
use tallybook_panel::SourceKind;

use crate::app::App;
use crate::reply::Problem;

pub(crate) fn wants_page(headers: &HeaderMap) -> bool {
    let accepted = headers.get(ACCEPT).and_then(|types| types.to_str().ok());
    accepted.is_some_and(|types| types.contains("text/html"))
}

pub(crate) fn page_or_problem(app: &App, headers: &HeaderMap, problem: Problem) -> Response {
    if wants_page(headers) { error_page(app, problem) } else { problem.into_response() }
}

pub(crate) fn error_page(app: &App, Problem { status, error }: Problem) -> Response {
    let source_kind = if app.is_project() { SourceKind::Project } else { SourceKind::Ledger };
    (status, Extension(error.code), Html(tallybook_panel::failure(source_kind, &error)))
        .into_response()
}

pub(crate) async fn unknown_route(
    State(app): State<App>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    if wants_page(&headers) && !is_api(&uri) {
        let error = Error::not_found("there is no page at this address");
        return page_or_problem(&app, &headers, error.into());
    }
    Problem::from(Error::not_found("there is no such route").hint("/openapi.json lists them."))
        .into_response()
}

pub(crate) async fn other_method(State(app): State<App>, uri: Uri, headers: HeaderMap) -> Response {
    let error =
        Error::invalid("the route does not take this method").hint("`Allow` lists those it takes.");
    let problem = Problem { status: StatusCode::METHOD_NOT_ALLOWED, error };
    if is_api(&uri) { problem.into_response() } else { page_or_problem(&app, &headers, problem) }
}

/// The API answers with problems, whatever its client says that it accepts.
fn is_api(uri: &Uri) -> bool {
    uri.path().split('/').nth(1) == Some("v1")
}
