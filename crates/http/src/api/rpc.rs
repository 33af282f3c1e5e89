//! The routes through which Tallybook's own client sends any request or query.

use axum::body::Body;
use axum::response::Response;
use tallybook_domain::query::Query;
use tallybook_domain::request::{Command, Request};
use tallybook_domain::{Code, Error, Result};

use super::input::{self, ARGUMENT_BYTES_MAX, parse_body};
use super::route::Call;
use crate::reply;

pub(super) async fn write(Call { app, caller, parts, .. }: Call, body: Body) -> Result<Response> {
    let mut request: Request =
        parse_body(&app, body, ARGUMENT_BYTES_MAX, |it| input::json(it)).await?;
    if matches!(request.command, Command::ReadRaw(_)) {
        return Err(Error::new(Code::InsufficientScope, "raw is not read through this route")
            .hint("Use POST /v1/events/{id}/raw."));
    }
    request.key = input::one_key(input::idempotency_key(&parts.headers)?, request.key)?;
    if request.origin.work.is_none() {
        request.origin.work = app.work_unseen(&request.command, None).await?;
    }
    Ok(reply::json(&app.submit(&caller, request).await?))
}

pub(super) async fn read(Call { app, caller, .. }: Call, body: Body) -> Result<Response> {
    let mut query = parse_body(&app, body, ARGUMENT_BYTES_MAX, |it| input::json(it)).await?;
    if let Query::Briefing(origin) | Query::OpenAttempt { origin, .. } = &mut query {
        origin.caller.clone_from(&caller.permit.caller);
    }
    app.read(&caller, |reader| Ok(reply::json(&reader.answer(query)?))).await
}

/// It answers from a snapshot, so that a revoked token or a ledger that does not open is an error.
pub(super) async fn permit(Call { app, caller, .. }: Call, body: Body) -> Result<Response> {
    let _: serde::de::IgnoredAny =
        parse_body(&app, body, ARGUMENT_BYTES_MAX, |it| input::json(it)).await?;
    app.read(&caller, |_| Ok(())).await.map(|()| reply::json(&caller.permit))
}
