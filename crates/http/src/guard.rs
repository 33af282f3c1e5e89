//! What every request passes: the `Host` and `Origin` checks, the security headers and the log.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tallybook_domain::Code;

use crate::app::App;
use crate::credentials::Caller;
use crate::head;
use crate::reply::Problem;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Each header is set unless the route has already set it.
static HEADERS: [(HeaderName, HeaderValue); 4] = [
    (header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY)),
    (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    // Under `no-referrer`, the panel's own forms would send `Origin: null`.
    (header::REFERRER_POLICY, HeaderValue::from_static("same-origin")),
    (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
];

/// One line of the access log. The route is logged as its pattern, so no text from the client is
/// logged.
#[derive(Serialize)]
struct AccessLogLine<'a> {
    method: &'a str,
    route: Option<&'a str>,
    status: u16,
    duration_us: u128,
    caller: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a Code>,
}

pub(crate) async fn guard(State(app): State<App>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = match app.hosts.check(request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) => Problem { status: StatusCode::FORBIDDEN, error }.into_response(),
    };
    for (name, value) in &HEADERS {
        response.headers_mut().entry(name).or_insert(value.clone());
    }
    let route = route.as_ref().map(MatchedPath::as_str);
    // Each open Activity page asks once a second, which would bury every other line.
    if route == Some(head::PATH) && response.status().is_success() {
        return response;
    }
    let known = ["GET", "HEAD", "POST", "PATCH", "PUT", "DELETE", "OPTIONS"];
    app.log.line(&AccessLogLine {
        method: known.into_iter().find(|&it| it == method).unwrap_or("OTHER"),
        route,
        status: response.status().as_u16(),
        duration_us: started.elapsed().as_micros(),
        caller: response.extensions().get::<Caller>().map(|it| it.permit.caller.as_str()),
        code: response.extensions().get(),
    });
    response
}
