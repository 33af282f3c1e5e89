//! `tallybook status`: what needs the owner or, with no tasks, how the checks stand here.

use serde::Serialize;
use tallybook_app::Gate;
use tallybook_domain::gate::{CheckStanding, GateVerdict};
use tallybook_domain::view::StatusView;
use tallybook_domain::{GateScope, Result};
use tallybook_ports::Repository;

use crate::context::Context;
use crate::output::Output;
use crate::render;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    status: &'a StatusView,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<&'a [CheckStanding]>,
}

pub async fn status(context: &Context, out: &mut Output) -> Result<()> {
    let status = context.caught_up_service().await?.read().await?.status()?;
    let here = if status.has_tasks() { None } else { Some(judge_working_files(context).await?) };
    let document = Document { status: &status, checks: here.as_ref().map(|it| &it.checks[..]) };
    out.show(&document, |_, paint| match &here {
        Some(verdict) => render::status_without_tasks(verdict, paint),
        None => render::status(&status, paint),
    })
}

async fn judge_working_files(context: &Context) -> Result<GateVerdict> {
    let (service, repository) = (context.service()?, &context.checkout()?);
    let gate = Gate { service, repository };
    Ok(gate.examine_working_files(repository.files()?, &GateScope::default()).await?.verdict())
}
