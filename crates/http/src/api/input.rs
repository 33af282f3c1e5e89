//! Parses a request's idempotency key and JSON body, within their limits.

use axum::body::Body;
use axum::http::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use tallybook_domain::{Error, Result};
use tallybook_wire::Object;

use crate::app::App;

/// Room for the longest text that the ledger takes, with every byte of it escaped.
pub(super) const ARGUMENT_BYTES_MAX: usize = 8 << 20;

/// The idempotency key may be bare, or a quoted string as RFC 8941 writes it.
pub(super) fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let malformed =
        || Error::invalid("`Idempotency-Key` must be one key of visible ASCII characters");
    let mut values = headers.get_all("idempotency-key").iter();
    let Some(value) = values.next() else { return Ok(None) };
    let value = value.to_str().ok().filter(|_| values.next().is_none()).ok_or_else(malformed)?;
    if !value.starts_with('"') {
        return Ok(Some(value.into()));
    }
    serde_json::from_str(value).map_err(|_| malformed())
}

pub(super) fn one_key(header: Option<String>, body: Option<String>) -> Result<Option<String>> {
    match (header, body) {
        (Some(header), Some(body)) if header != body => {
            Err(Error::invalid("`key` differs from `Idempotency-Key`"))
        }
        (header, body) => Ok(header.or(body)),
    }
}

pub(super) fn json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).map_err(
        |error| {
            let cause: String = error.to_string().chars().take(300).collect();
            Error::invalid(format!("the body is not the JSON object that was expected: {cause}"))
                .hint("/openapi.json says what each route takes.")
                .caused_by(error)
        },
    )
}

pub(super) async fn parse_body<T: Send + 'static>(
    app: &App,
    body: Body,
    bytes_max: usize,
    parse: impl FnOnce(&[u8]) -> Result<T> + Send + 'static,
) -> Result<T> {
    let mut received = app.bodies.receive(body, bytes_max).await?;
    if !received.is_large() {
        return parse(&received.bytes);
    }
    let bytes = std::mem::take(&mut received.bytes);
    app.blocking(move || parse(&bytes)).await
}

pub(super) fn merged(mut given: Object, implied: Object) -> Result<Object> {
    for (name, value) in implied {
        if given.get(&name).is_some_and(|it: &Value| !it.is_null() && *it != value) {
            return Err(Error::invalid(format!("`{name}` differs from what the path says"))
                .hint("Leave it out."));
        }
        given.insert(name, value);
    }
    Ok(given)
}
