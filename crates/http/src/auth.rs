//! Authenticates callers: by a bearer token on any route, or by a browser's cookie on the panel.

use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, ORIGIN};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use tallybook_domain::access::hash_of;
use tallybook_domain::journal::Hash;
use tallybook_domain::request::Scope;
use tallybook_domain::{Code, Error, Result};

use crate::app::App;
use crate::credentials::{Caller, lock};
use crate::refusal::{page_or_problem, wants_page};
use crate::sign_in;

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

    pub async fn identify(&self, token: Hash) -> Result<Caller> {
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

/// Lets only those who may read reach the panel, whose handlers take an `Extension<Caller>`. The
/// assets are open to all: they are the same on every server, and the sign-in form needs them.
pub(crate) async fn authenticate_panel(
    State(app): State<App>,
    mut request: Request,
    next: Next,
) -> Response {
    if request.uri().path().starts_with("/assets/") {
        return next.run(request).await;
    }
    let detour = wants_page(request.headers()).then(|| sign_in::detour(&app, &request));
    let (method, headers) = (request.method().clone(), request.headers());
    let response = match app.visitor(&method, headers).await {
        Ok(caller) => {
            request.extensions_mut().insert(caller.clone());
            let mut response = next.run(request).await;
            response.extensions_mut().insert(caller);
            response
        }
        Err(error) => page_or_problem(&app, request.headers(), error.into()),
    };
    // A token that was revoked a moment ago is refused only by the handler's own read or write.
    match detour {
        Some(form) if response.status() == StatusCode::UNAUTHORIZED => form(),
        _ => response,
    }
}
