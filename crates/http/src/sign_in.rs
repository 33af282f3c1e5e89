//! Signing a browser in: the form, and the swap of a token for a cookie.

use axum::Extension;
use axum::body::Body;
use axum::extract::{RawQuery, Request, State};
use axum::http::header::{REFERER, SET_COOKIE, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use tallybook_domain::access::hash_of;
use tallybook_domain::request::Scope;
use tallybook_domain::{Code, Error};

use crate::app::App;
use crate::refusal::{page_or_problem, wants_page};

pub(crate) const PATH: &str = "/sign-in";

const FORM_BYTES_MAX: usize = 16 << 10;

/// What the form says of a token that was refused. Its address names only the code, so a link
/// cannot put words on the page.
const REFUSALS: [(Code, &str); 2] = [
    (
        Code::Unauthorized,
        "That token is not known, or was revoked. A printed link lasts only until its server stops.",
    ),
    (Code::InsufficientScope, "That token may not read the panel. It needs the scope “read”."),
];
const ENDED: &str = "You were signed out: the token was revoked, or the server that printed your \
    link has stopped.";
const NOT_RECORDED: &str =
    "You were signed out, so nothing was recorded. Sign in, and send it again.";

/// Returns a function that gives the form in place of what `request` asks for. Signing in there
/// leads to that page, or back to the page that sent a write.
pub(crate) fn detour(app: &App, request: &Request) -> impl FnOnce() -> Response + use<> {
    let (asked, notice) = if request.method().is_safe() {
        let had_cookie = app.credentials.cookies(request.headers()).next().is_some();
        (Some(request.uri().clone()), if had_cookie { ENDED } else { "" })
    } else {
        let sender = request.headers().get(REFERER).map(|it| Uri::try_from(it.as_bytes()));
        (sender.and_then(Result::ok), NOT_RECORDED)
    };
    move || {
        let next = asked.as_ref().and_then(Uri::path_and_query).map_or("/", |it| it.as_str());
        let challenge = [(WWW_AUTHENTICATE, "Bearer")];
        (StatusCode::UNAUTHORIZED, challenge, Extension(Code::Unauthorized), form(next, notice))
            .into_response()
    }
}

/// Takes the token of a link, or shows the form.
pub(crate) async fn open(
    State(app): State<App>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
) -> Response {
    let field = |name| field(query.as_deref().unwrap_or_default().as_bytes(), name);
    let (token, next) = (field("token"), field("next"));
    if !token.is_empty() || !wants_page(&headers) {
        return admit(&app, &headers, &token, &next).await;
    }
    let refusal = REFUSALS.iter().find(|(code, _)| code.to_string() == field("refused"));
    form(&next, refusal.map_or("", |(_, notice)| notice)).into_response()
}

/// Takes the token of the form, into which a whole link may have been pasted.
pub(crate) async fn submit(
    State(app): State<App>,
    RawQuery(query): RawQuery,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let given = match app.bodies.receive(body, FORM_BYTES_MAX).await {
        Ok(form) => field(&form.bytes, "token"),
        Err(error) => return page_or_problem(&app, &headers, error.into()),
    };
    let token = given.split_once("?token=").map_or(&*given, |(_, token)| token);
    admit(&app, &headers, token, &field(query.unwrap_or_default().as_bytes(), "next")).await
}

/// A browser is redirected even if its token is refused, so that none stays in the address bar.
async fn admit(app: &App, headers: &HeaderMap, token: &str, next: &str) -> Response {
    let token = hash_of(token.trim());
    if let Err(error) = app.identify(token).await.and_then(|it| it.permit.require(Scope::Read)) {
        return refuse(app, headers, error, next);
    }
    let behind_tls = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let cookie = app.credentials.new_cookie(token) + if behind_tls { "; Secure" } else { "" };
    ([(SET_COOKIE, cookie)], Redirect::to(own_page(next))).into_response()
}

fn refuse(app: &App, headers: &HeaderMap, error: Error, next: &str) -> Response {
    if wants_page(headers) && REFUSALS.iter().any(|(code, _)| *code == error.code) {
        let form = format!("{}&refused={}", address(next), error.code);
        return (Extension(error.code), Redirect::to(&form)).into_response();
    }
    page_or_problem(app, headers, error.into())
}

/// Nothing here needs escaping: the notice is one of this file's, and the address is encoded.
fn form(next: &str, notice: &'static str) -> Html<String> {
    Html(format!(include_str!("sign_in.html"), action = address(next), notice = notice))
}

fn address(next: &str) -> String {
    format!("{PATH}?next={}", String::from_iter(form_urlencoded::byte_serialize(next.as_bytes())))
}

/// Returns `next` if it is a page of this server, or else the first page. Browsers take `//` for
/// the start of a host, read `\` as `/`, and drop tabs and line breaks.
fn own_page(next: &str) -> &str {
    let is_path = next.strip_prefix('/').is_some_and(|rest| !rest.starts_with(['/', '\\']));
    if is_path && next.bytes().all(|byte| byte.is_ascii_graphic()) { next } else { "/" }
}

fn field(encoded: &[u8], wanted: &str) -> String {
    form_urlencoded::parse(encoded).find(|(name, _)| name == wanted).unwrap_or_default().1.into()
}
