//! The API. One table of routes makes both the router and the OpenAPI document.

mod answers;
mod input;
mod openapi;
mod reads;
mod route;
mod rpc;
mod table;

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on};
use schemars::JsonSchema;
use serde::Serialize;
use tallybook_domain::{Class, Code, Error, Result};

use self::answers::Answer;
use self::route::{Call, Route};
use crate::app::App;
use crate::credentials::Caller;
use crate::reply::{self, Problem};

pub(crate) fn routes() -> Router<App> {
    let table = table::routes();
    let document = Bytes::from(openapi::document(&table, Answer::json::<Health>()).to_string());
    let open = Router::new()
        .route("/openapi.json", get(async move || ([(CONTENT_TYPE, "application/json")], document)))
        .route("/healthz", get(health));
    table.into_iter().map(Arc::new).fold(open, |router, route| {
        let method = MethodFilter::try_from(route.method.clone()).expect("a standard method");
        let path = route.path;
        router.route(path, on(method, move |State(app), request| serve(app, route, request)))
    })
}

/// The answer of a server that can read its ledger.
#[derive(Serialize, JsonSchema)]
struct Health {
    ok: bool,
}

/// This route needs no token, so it does not reveal the cause of a failure.
async fn health(State(app): State<App>) -> Result<Response, Problem> {
    if !app.is_project() {
        app.read_head().await.map_err(|error| Error::new(error.code, error.code.meaning()))?;
    }
    Ok(reply::json(&Health { ok: true }))
}

async fn serve(app: App, route: Arc<Route>, request: Request) -> Response {
    let caller = match app.bearer(request.headers()).await {
        Ok(caller) => caller,
        Err(error) => return Problem::from(error).into_response(),
    };
    let mut response = match answer(&app, &caller, route, request).await {
        Ok(response) => response,
        Err(error) => Problem::from(unless_revoked(&app, &caller, error).await).into_response(),
    };
    response.extensions_mut().insert(caller);
    response
}

async fn answer(
    app: &App,
    caller: &Caller,
    route: Arc<Route>,
    request: Request,
) -> Result<Response> {
    app.ledger()?;
    caller.permit.require(route.scope)?;
    let (parts, body) = request.into_parts();
    (route.handler)(
        Call { app: app.clone(), caller: caller.clone(), route: route.clone(), parts },
        body,
    )
    .await
}

/// A request that is refused early never reaches the ledger, and only the ledger knows whether the
/// token was revoked.
async fn unless_revoked(app: &App, caller: &Caller, error: Error) -> Error {
    let early = error.code.class() == Class::BadInput || error.code == Code::InsufficientScope;
    let Some(token) = caller.token.filter(|_| early) else { return error };
    app.look_up(token).await.err().filter(|it| it.code == Code::Unauthorized).unwrap_or(error)
}
