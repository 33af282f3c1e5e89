//! Who is calling: a bearer token anywhere, or on the panel a browser's cookie.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::extract::{RawQuery, Request, State};
use axum::http::header::{ACCEPT, AUTHORIZATION, COOKIE, ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Redirect, Response};
use tallybook_app::OsEntropy;
use tallybook_domain::access::{Permit, hash_of};
use tallybook_domain::journal::Hash;
use tallybook_domain::request::Scope;
use tallybook_domain::{Code, Error, Result};
use tallybook_ports::Entropy;

use crate::app::App;
use crate::reply::Problem;

pub(crate) const SIGN_IN: &str = "/sign-in";

/// A remembered permit only lets a request be read. The snapshot or transaction checks it again.
const REMEMBERED_FOR: Duration = Duration::from_secs(1);

#[derive(Debug, Clone)]
pub(crate) struct Caller {
    /// The hash of a stored token; `None` for that of the link, which no store knows.
    pub token: Option<Hash>,
    pub permit: Permit,
}

/// Both maps hold only tokens that the ledger has known, each once.
pub(crate) struct Credentials {
    link: (Hash, Permit),
    remembered: Mutex<HashMap<[u8; 32], (Permit, Instant)>>,
    /// From the hash of a cookie to that of its token. Browsers send a cookie to every port of a
    /// host, so it must not be the token itself.
    cookies: Mutex<HashMap<[u8; 32], Hash>>,
    cookie_name: String,
    cookie_salt: [u8; 32],
}

impl Credentials {
    pub fn new(link_token: &str, link_permit: Permit, port: u16) -> Self {
        Self {
            link: (hash_of(link_token), link_permit),
            remembered: Mutex::default(),
            cookies: Mutex::default(),
            cookie_name: format!("tallybook_{port}"),
            cookie_salt: OsEntropy.seed(),
        }
    }

    /// Forgets a token that the ledger has refused.
    pub fn heed(&self, caller: &Caller, error: &Error) {
        if let (Code::Unauthorized, Some(token)) = (error.code, caller.token) {
            lock(&self.remembered).remove(&token.0);
        }
    }

    fn new_cookie(&self, token: Hash) -> String {
        let value = Hash::of(&[self.cookie_salt, token.0].concat()).to_string();
        lock(&self.cookies).insert(hash_of(&value).0, token);
        format!("{}={value}; Path=/; HttpOnly; SameSite=Strict", self.cookie_name)
    }

    fn token_of_cookie(&self, headers: &HeaderMap) -> Option<Hash> {
        let lines =
            headers.get_all(COOKIE).iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
        let pairs =
            lines.flat_map(|line| line.split(';')).filter_map(|it| it.trim().split_once('='));
        let mut ours = pairs.filter(|(name, _)| *name == self.cookie_name);
        ours.find_map(|(_, value)| lock(&self.cookies).get(&hash_of(value).0).copied())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl App {
    pub async fn bearer(&self, headers: &HeaderMap) -> Result<Caller> {
        let missing =
            || Error::new(Code::Unauthorized, "send a token, as `Authorization: Bearer TOKEN`");
        self.identify(bearer_token(headers).ok_or_else(missing)?).await
    }

    /// Asks the ledger, whatever is remembered.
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
pub(crate) async fn admit_visitor(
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
