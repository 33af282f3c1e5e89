//! One route of the API: what the document says of it, and how it is answered.

use std::sync::Arc;

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tallybook_app::Reader;
use tallybook_domain::request::{Command, Origin, Request, Scope};
use tallybook_domain::session::EvidenceSource;
use tallybook_domain::{Error, Result};
use tallybook_wire::{Object, Schema, Write};

use super::input;
use crate::app::App;
use crate::auth::Caller;
use crate::reply;

type Handler = Box<dyn Fn(Call, Body) -> BoxFuture<'static, Result<Response>> + Send + Sync>;

pub(super) struct Route {
    pub method: Method,
    pub path: &'static str,
    pub name: &'static str,
    pub summary: &'static str,
    pub scope: Scope,
    pub kind: Kind,
    pub status: StatusCode,
    pub needs_key: bool,
    /// Of all its arguments, wherever they come from.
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
    /// A read, with the members that its answer always has.
    Read(&'static [&'static str]),
    Stream,
    /// It speaks the domain's own types, which may change with any version.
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
pub(super) type About = (&'static str, &'static str);

impl Route {
    pub fn new<F: Future<Output = Result<Response>> + Send + 'static>(
        (method, path): (Method, &'static str),
        (name, summary): About,
        kind: Kind,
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
            status: StatusCode::OK,
            needs_key: false,
            schema,
            in_path: path.contains('{').then_some("task_id"),
            fixed: Object::new(),
            handler: Box::new(move |call, body| handler(call, body).boxed()),
        }
    }

    pub fn read<T: JsonSchema + DeserializeOwned + Send + 'static>(
        path: &'static str,
        about: About,
        members: &'static [&'static str],
        look: fn(&Reader<'_>, T) -> Result<Response>,
    ) -> Self {
        let handler = move |mut call: Call, _| async move {
            let arguments = input::query(&mut call).await?;
            call.app.read(&call.caller, move |reader| look(reader, arguments)).await
        };
        Self::new((Method::GET, path), about, Kind::Read(members), Schema::of::<T>(), handler)
    }

    pub fn write<T: JsonSchema + DeserializeOwned + Send + 'static>(
        path: &'static str,
        about: About,
        command: fn(T) -> Result<Command>,
    ) -> Self {
        let handler = move |call, body| write(call, body, command);
        Self::new((Method::POST, path), about, Kind::Write, Schema::of::<Write<T>>(), handler)
            .keeping_empty(&["key"])
    }

    /// Dropping an empty value of these arguments would silently lose a change or a safeguard.
    pub fn keeping_empty(self, arguments: &[&'static str]) -> Self {
        Self { schema: self.schema.keeping_empty(arguments), ..self }
    }

    pub fn creating(self) -> Self {
        Self { status: StatusCode::CREATED, ..self }
    }

    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// The path names this argument, and not a task.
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
    command: fn(T) -> Result<Command>,
) -> Result<Response> {
    let header_key = input::idempotency_key(&call.parts.headers)?;
    if call.route.needs_key && header_key.is_none() {
        return Err(Error::invalid("the `Idempotency-Key` header is missing")
            .hint("Choose a unique name for this write, and send the same one when you retry."));
    }
    let (Write { arguments, key, session_id }, given) =
        input::arguments::<Write<T>>(&mut call, body).await?;
    let mut command = command(arguments)?;
    match &mut command {
        Command::RecordAction(action) => action.payload = given,
        Command::RecordSkill(skill) => skill.payload = given,
        _ => {}
    }
    // This asks for the most trust; the token's scopes lower it.
    let origin = Origin {
        session: session_id,
        records_as: EvidenceSource::SdkToolCall,
        ..Origin::operator("")
    };
    let request = Request { command, key: input::one_key(header_key, key)?, origin };
    let outcome = call.app.submit(&call.caller, request).await?;
    Ok((call.route.status, reply::json(&outcome)).into_response())
}
