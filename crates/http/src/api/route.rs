//! One route of the API: its OpenAPI description, its handler, and how it reads its arguments.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;
use tallybook_app::Reader;
use tallybook_domain::limits::{PAYLOAD_BYTES_MAX, too_large};
use tallybook_domain::place::Place;
use tallybook_domain::request::{Command, Origin, Payload, Request, Scope};
use tallybook_domain::session::EvidenceSource;
use tallybook_domain::{Error, Result};
use tallybook_wire::{Object, Schema, Write};

use super::answers::Answer;
use super::input::{self, ARGUMENT_BYTES_MAX, json, merged, parse_body};
use crate::app::App;
use crate::credentials::Caller;
use crate::reply;

type Handler = Box<dyn Fn(Call, Body) -> BoxFuture<'static, Result<Response>> + Send + Sync>;

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub scope: Scope,
    pub kind: Kind,
    pub answer: Answer,
    pub status: StatusCode,
    pub needs_key: bool,
    /// The schema of all the route's arguments, wherever in the request they come from.
    pub schema: Schema,
    /// The argument that the path's one parameter gives.
    pub in_path: Option<&'static str>,
    /// Arguments that the route itself gives.
    pub fixed: Object,
    pub handler: Handler,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Write,
    Read,
    Stream,
    /// A route that uses the domain's own types, which may change with any version.
    Internal,
}

/// A request from a known caller with enough scope.
pub(super) struct Call {
    pub app: App,
    pub caller: Caller,
    pub route: Arc<Route>,
    pub parts: Parts,
}

/// A route's name and summary.
pub(super) type NameAndSummary = (&'static str, &'static str);

impl Route {
    pub fn new<F: Future<Output = Result<Response>> + Send + 'static>(
        (method, path): (Method, &'static str),
        (name, summary): NameAndSummary,
        (kind, answer): (Kind, Answer),
        schema: Schema,
        handler: impl Fn(Call, Body) -> F + Send + Sync + 'static,
    ) -> Self {
        Self {
            method,
            path,
            name,
            summary,
            scope: if kind == Kind::Write { Scope::Write } else { Scope::Read },
            kind,
            answer,
            status: StatusCode::OK,
            needs_key: false,
            schema,
            in_path: path.contains('{').then_some("task_id"),
            fixed: Object::new(),
            handler: Box::new(move |call, body| handler(call, body).boxed()),
        }
    }

    pub fn read<
        T: JsonSchema + DeserializeOwned + Send + 'static,
        A: JsonSchema + Serialize + 'static,
    >(
        path: &'static str,
        about: NameAndSummary,
        look: fn(&Reader<'_>, T) -> Result<A>,
    ) -> Self {
        let handler = move |mut call: Call, _| async move {
            let arguments = query(&mut call).await?;
            call.app
                .read(&call.caller, move |reader| Ok(reply::json(&look(reader, arguments)?)))
                .await
        };
        let kind = (Kind::Read, Answer::json::<A>());
        Self::new((Method::GET, path), about, kind, Schema::of::<T>(), handler)
    }

    pub fn write<T: JsonSchema + DeserializeOwned + Send + 'static>(
        path: &'static str,
        about: NameAndSummary,
        command: fn(T) -> Result<Command>,
    ) -> Self {
        Self::write_on_tree(path, about, move |arguments| Ok((command(arguments)?, None)))
    }

    /// A write whose arguments may also name the git tree that it is about.
    pub fn write_on_tree<T: JsonSchema + DeserializeOwned + Send + 'static>(
        path: &'static str,
        about: NameAndSummary,
        command: impl Fn(T) -> Result<(Command, Option<String>)> + Copy + Send + Sync + 'static,
    ) -> Self {
        let handler = move |call, body| write(call, body, command);
        let kind = (Kind::Write, Answer::Outcome("None"));
        Self::new((Method::POST, path), about, kind, Schema::of::<Write<T>>(), handler)
            .keeping_empty(&["key"])
    }

    /// Dropping an empty value of these arguments would silently lose a change or a safeguard.
    pub fn keeping_empty(self, arguments: &[&'static str]) -> Self {
        Self { schema: self.schema.keeping_empty(arguments), ..self }
    }

    /// Names the variant of `Detail` that the write's outcome has.
    pub fn answering(self, detail: &'static str) -> Self {
        Self { answer: Answer::Outcome(detail), ..self }
    }

    pub fn creating(self) -> Self {
        Self { status: StatusCode::CREATED, ..self }
    }

    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Makes the path's parameter supply `argument` instead of a task id.
    pub fn naming(self, argument: &'static str) -> Self {
        Self { in_path: Some(argument), ..self }
    }

    pub fn fixing(mut self, argument: &str, value: impl Into<Value>) -> Self {
        self.fixed.insert(argument.into(), value.into());
        self
    }
}

async fn write<T: DeserializeOwned + Send + 'static>(
    mut call: Call,
    body: Body,
    command: impl Fn(T) -> Result<(Command, Option<String>)>,
) -> Result<Response> {
    let header_key = input::idempotency_key(&call.parts.headers)?;
    if call.route.needs_key && header_key.is_none() {
        return Err(Error::invalid("the `Idempotency-Key` header is missing")
            .hint("Choose a unique name for this write, and send the same one when you retry."));
    }
    let (Write { arguments, key, session_id }, given) =
        arguments::<Write<T>>(&mut call, body).await?;
    let (mut command, tree) = command(arguments)?;
    match &mut command {
        Command::RecordAction(action) => action.payload = given,
        Command::RecordSkill(skill) => skill.payload = given,
        _ => {}
    }
    let work = call.app.work_unseen(&command, tree).await?;
    // A run counts as a check only with a place. This one has no path, so that nothing on the
    // server's machine is ever taken for the client's working tree.
    let unseen = Place { worktree: String::new(), branch: None, head: None };
    let place = matches!(command, Command::RecordCheck(_)).then_some(unseen);
    // The origin starts with the highest trust, and the token's scopes then lower it.
    let origin = Origin {
        session: session_id,
        place,
        work,
        records_as: EvidenceSource::SdkToolCall,
        ..Origin::operator("")
    };
    let request = Request { command, key: input::one_key(header_key, key)?, origin };
    let outcome = call.app.submit(&call.caller, request).await?;
    Ok((call.route.status, reply::json(&outcome)).into_response())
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

/// Reads the arguments from the body. The raw payload is kept as text, since a parsed tree could
/// take many times its size.
async fn arguments<T: DeserializeOwned + Send + 'static>(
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
