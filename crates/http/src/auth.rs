//! Authenticates callers: by a bearer token on any route, or by a browser's cookie on the panel.

use std::time::{Duration, Instant};

use axum::extract::{RawQuery, Request, State};
use axum::http::header::{ACCEPT, AUTHORIZATION, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use tallybook_domain::access::hash_of;
use tallybook_domain::journal::Hash;
use tallybook_domain::request::Scope;
use tallybook_domain::{Code, Error, Result};

use crate::app::App;
use crate::credentials::{Caller, lock};
use crate::reply::Problem;

pub(crate) const SIGN_IN: &str = "/sign-in";

/// A cached permit only lets the server read a request. The snapshot or transaction checks the
/// token again.
const REMEMBERED_FOR: Duration = Duration::from_secs(1);

impl App {
    pub async fn bearer(&self, headers: &HeaderMap) -> Result<Caller> {
        let missing =
            || Error::new(Code::Unauthorized, "send a token, as `Authorization: Bearer TOKEN`");
        self.identify(bearer_token(headers).ok_or_else(missing)?).await
    }

    /// Looks the token up in the ledger, bypassing the cache.
    pub async fn look_up(&self, token: Hash) -> Result<Caller> {
        let permit = self.stored_permit(token).await.inspect_err(|_| {
            lock(&self.credentials.remembered).remove(&token.0);
        })?;
        lock(&self.credentials.remembered).insert(token.0, (permit.clone(), Instant::now()));
        Ok(Caller { token: Some(token), permit })
    }

    async fn identify(&self, token: Hash) -> Result<Caller> {
        let (link, permit) = &self.credentials.link;
        if token == *link {
            return Ok(Caller { token: None, permit: permit.clone() });
        }
        if self.is_project() {
            return Err(Error::new(Code::Unauthorized, "the token is not known")
                .hint("Use the link that the server printed when it started."));
        }
        let remembered = lock(&self.credentials.remembered).get(&token.0).cloned();
        match remembered.filter(|(_, since)| since.elapsed() < REMEMBERED_FOR) {
            Some((permit, _)) => Ok(Caller { token: Some(token), permit }),
            None => self.look_up(token).await,
        }
    }

    async fn visitor(&self, method: &Method, headers: &HeaderMap) -> Result<Caller> {
        let cookie = self.credentials.token_of_cookie(headers);
        let caller = match cookie.filter(|_| !headers.contains_key(AUTHORIZATION)) {
            None => self.bearer(headers).await?,
            // The guard has refused any `Origin` but ours.
            Some(token) if method.is_safe() || headers.contains_key(ORIGIN) => {
                self.identify(token).await?
            }
            Some(_) => {
                let message = "with a cookie, only the panel's own pages can change anything";
                return Err(Error::new(Code::InsufficientScope, message));
            }
        };
        caller.permit.require(Scope::Read).map(|()| caller)
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<Hash> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| hash_of(secret.trim()))
}

/// Lets only those who may read reach the panel, whose handlers take an `Extension<Caller>`.
pub(crate) async fn authenticate_panel(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Response {
    let (method, headers) = (request.method().clone(), request.headers());
    match app.visitor(&method, headers).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller.clone());
            let mut response = next.run(request).await;
            response.extensions_mut().insert(caller);
            response
        }
        Err(error) => refusal(error, request.headers()),
    }
}

/// Swaps the token in a link for a cookie, and takes it out of the address bar.
pub(crate) async fn sign_in(
    State(app): State<App>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let mut pairs = form_urlencoded::parse(query.as_deref().unwrap_or_default().as_bytes());
    let token = hash_of(pairs.find(|(name, _)| name == "token").unwrap_or_default().1.trim());
    if let Err(error) = app.identify(token).await.and_then(|it| it.permit.require(Scope::Read)) {
        return refusal(error, &headers);
    }
    let behind_tls = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = app.credentials.new_cookie(token) + if behind_tls { "; Secure" } else { "" };
    ([(SET_COOKIE, cookie)], Redirect::to("/")).into_response()
}

fn refusal(error: Error, headers: &HeaderMap) -> Response {
    let accepts = headers.get(ACCEPT).and_then(|types| types.to_str().ok());
    if error.code == Code::Unauthorized && accepts.is_some_and(|it| it.contains("text/html")) {
        return (StatusCode::UNAUTHORIZED, Html(include_str!("sign_in.html"))).into_response();
    }
    Problem::from(error).into_response()
}
