//! One request for a page: what it asks, and how a page or an error is sent back.

use axum::Extension;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tallybook_app::{OsEntropy, Reader};
use tallybook_domain::diagnostic::Evidence;
use tallybook_domain::journal::Hash;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::Command;
use tallybook_domain::{Code, Error, Result};
use tallybook_panel::{Listing, Visitor};
use tallybook_ports::Entropy;

use crate::app::App;
use crate::body::BODY_WAIT;
use crate::credentials::Caller;
use crate::refusal::error_page;

/// Room for the longest reason that the ledger takes, with every byte of it escaped.
const FORM_BYTES_MAX: usize = 4 << 20;

pub(super) struct PageRequest {
    pub app: App,
    pub caller: Caller,
    query: String,
}

impl FromRequestParts<App> for PageRequest {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let caller = Extension::<Caller>::from_request_parts(parts, app).await;
        let Extension(caller) = caller.map_err(IntoResponse::into_response)?;
        Ok(Self { app: app.clone(), caller, query: parts.uri.query().unwrap_or_default().into() })
    }
}

impl PageRequest {
    pub fn visitor(&self) -> Visitor {
        let nonce = Hash::of(&OsEntropy.seed()).to_string();
        Visitor { permit: self.caller.permit.clone(), nonce }
    }

    pub async fn ledger(
        &self,
        page: impl FnOnce(&Reader<'_>, &Visitor) -> Result<String> + Send + 'static,
    ) -> Response {
        let visitor = self.visitor();
        self.reply(self.app.read(&self.caller, move |reader| page(reader, &visitor)).await)
    }

    /// As [`Self::ledger`], for a page whose address has parameters.
    pub async fn ledger_with_query<Q: DeserializeOwned>(
        &self,
        page: impl FnOnce(&Reader<'_>, &Visitor, &Q) -> Result<String> + Send + 'static,
    ) -> Response {
        let query = self.query.clone();
        self.ledger(move |reader, visitor| page(reader, visitor, &fields(query.as_bytes())?)).await
    }

    pub async fn project(
        &self,
        page: impl FnOnce(&Evidence, &Listing) -> Result<String> + Send + 'static,
    ) -> Response {
        let query = self.query.clone();
        let page = move |evidence| page(&evidence, &fields(query.as_bytes())?);
        self.reply(self.app.read_project(page).await)
    }

    pub async fn execute(&self, command: Command, key: String) -> Result<Outcome> {
        self.app.execute(&self.caller, command, Some(key)).await
    }

    pub async fn form<T: DeserializeOwned>(&self, body: Body) -> Result<T> {
        let Ok(form) = self.app.bodies.receive(body, FORM_BYTES_MAX).await else {
            let message = format!(
                "a form must arrive whole within {BODY_WAIT:?}, and hold at most {} MiB",
                FORM_BYTES_MAX >> 20
            );
            return Err(Error::new(Code::LimitExceeded, message));
        };
        fields(&form.bytes)
    }

    pub fn failure(&self, error: Error) -> Response {
        error_page(&self.app, error.into())
    }

    fn reply(&self, page: Result<String>) -> Response {
        page.map_or_else(|error| self.failure(error), |page| Html(page).into_response())
    }
}

fn fields<T: DeserializeOwned>(encoded: &[u8]) -> Result<T> {
    serde_json::from_value(form_urlencoded::parse(encoded).collect::<Value>()).map_err(|error| {
        Error::invalid(format!("the address or form is malformed: {error}"))
            .hint("Use the panel's own links and buttons.")
            .caused_by(error)
    })
}
