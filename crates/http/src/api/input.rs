//! A request's arguments, from its path, query, headers and body, within their limits.

use std::collections::BTreeMap;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::http::HeaderMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tallybook_domain::limits::{PAYLOAD_BYTES_MAX, too_large};
use tallybook_domain::request::Payload;
use tallybook_domain::{Error, Result};
use tallybook_wire::Object;

use super::route::Call;
use crate::app::App;

/// Room for the longest text that the ledger takes, with every byte of it escaped.
pub(super) const ARGUMENT_BYTES_MAX: usize = 8 << 20;

/// The key may be bare, or a quoted string as RFC 8941 writes it.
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

pub(super) async fn query<T: DeserializeOwned>(call: &mut Call) -> Result<T> {
    let mut arguments = Object::new();
    for (name, value) in form_urlencoded::parse(call.parts.uri.query().unwrap_or("").as_bytes()) {
        if arguments.insert(name.into(), value.into()).is_some() {
            return Err(Error::invalid("the query gives an argument twice"));
        }
    }
    let implied = implied(call).await?;
    call.route.schema.read(merged(arguments, implied)?)
}

/// A payload is set apart as text, since as a tree it could take many times its size.
pub(super) async fn arguments<T: DeserializeOwned + Send + 'static>(
    call: &mut Call,
    body: Body,
) -> Result<(T, Payload)> {
    let (implied, route) = (implied(call).await?, call.route.clone());
    let takes_payload = route.schema.has("payload");
    let bytes_max = ARGUMENT_BYTES_MAX + if takes_payload { PAYLOAD_BYTES_MAX } else { 0 };
    parse_body(&call.app, body, bytes_max, move |bytes| {
        let bytes = if bytes.trim_ascii().is_empty() { b"{}" } else { bytes };
        let mut members: BTreeMap<String, &RawValue> = json(bytes)?;
        let payload = takes_payload.then(|| members.remove("payload")).flatten().map(RawValue::get);
        if bytes.len() - payload.map_or(0, str::len) > ARGUMENT_BYTES_MAX {
            return Err(too_large("the request, without its payload,", ARGUMENT_BYTES_MAX));
        }
        let members = members.into_iter().map(|(name, it)| Ok((name, json(it.get().as_bytes())?)));
        let arguments = route.schema.read(merged(members.collect::<Result<_>>()?, implied)?)?;
        Ok((arguments, payload.map(Payload::parse).transpose()?.unwrap_or_default()))
    })
    .await
}

pub(super) fn json<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).map_err(
        |error| {
            let cause: String = error.to_string().chars().take(300).collect();
            Error::invalid(format!("the body is not the JSON object that was expected: {cause}"))
                .hint("/openapi.json says what each route takes.")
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

/// The arguments that the route and its path give.
async fn implied(call: &mut Call) -> Result<Object> {
    let mut implied = call.route.fixed.clone();
    if let Some(name) = call.route.in_path {
        let path = Path::<String>::from_request_parts(&mut call.parts, &()).await;
        let Path(value) = path.map_err(|_| Error::invalid("the path is not UTF-8"))?;
        implied.insert(name.into(), value.into());
    }
    Ok(implied)
}

fn merged(mut given: Object, implied: Object) -> Result<Object> {
    for (name, value) in implied {
        if given.get(&name).is_some_and(|it: &Value| !it.is_null() && *it != value) {
            return Err(Error::invalid(format!("`{name}` differs from what the path says"))
                .hint("Leave it out."));
        }
        given.insert(name, value);
    }
    Ok(given)
}
