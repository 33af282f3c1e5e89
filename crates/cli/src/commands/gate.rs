//! `tallybook gate`, `tallybook approve` and `tallybook task diff`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde_json::json;
use tallybook_adapters_worktree::Checkout;
use tallybook_app::{Examination, Gate};
use tallybook_domain::diagnostic::Format;
use tallybook_domain::gate::GateVerdict;
use tallybook_domain::text::printable_block;
use tallybook_domain::{Error, GateScope, NextStep, Result};
use tallybook_ports::{Repository, Worktrees};

use super::Exit;
use super::receipt_texts::ReceiptTexts;
use crate::args;
use crate::context::Context;
use crate::output::Output;
use crate::render;
use crate::wording::{hint, theme};

pub async fn gate(context: &Context, args: args::Gate, out: &mut Output) -> Result<Exit> {
    out.json |= args.format == Format::Json;
    let format = if out.json { Format::Json } else { args.format };
    let verdict = match args.receipts.as_slice() {
        [] => {
            let service = context.caught_up_service().await.map_err(suggest_a_receipt)?;
            Gate { service, repository: &context.checkout()? }.judge(&args.scope.into()).await?
        }
        receipts => judge_with_receipts(context, &args.scope.into(), receipts).await?,
    };
    out.text(&verdict.render(format, theme(out.paint.0), hint))?;
    Ok(if verdict.passed { Exit::Fine } else { Exit::Findings })
}

/// A gate that finds no ledger is most likely in a CI job's clone, where a new one would know nothing.
fn suggest_a_receipt(error: Error) -> Error {
    if error.next_step != NextStep::CreateLedger {
        return error;
    }
    error.hint(
        "In a clone, judge from a receipt with `--receipt notes` or `--receipt FILE`. To run the checks here instead, start with `tallybook init`.",
    )
}

/// A ledger adds its facts if there is one. One that exists and cannot be read is still an error.
async fn judge_with_receipts(
    context: &Context,
    scope: &GateScope,
    receipts: &[PathBuf],
) -> Result<GateVerdict> {
    let has_ledger = context.has_ledger()?;
    let without_ledger =
        || Ok(Checkout::open(Path::new(&context.place()?.worktree), Path::new("")));
    let repository = &if has_ledger { context.checkout() } else { without_ledger() }?;
    let range = repository.commit_range(scope.commit.as_deref(), scope.base.as_deref())?;
    let given = ReceiptTexts::read(receipts, repository, &range.files.tree)?;
    let mut examination = match scope.tasks.first() {
        _ if has_ledger => {
            Gate { service: context.caught_up_service().await?, repository }
                .examine(range, scope)
                .await?
        }
        None => Examination::without_ledger(repository, range, scope)?,
        Some(id) => {
            return Err(Error::invalid(format!(
                "there is no ledger here in which to look up the task {id}"
            ))
            .hint(
                "Name the task when you make the receipt: `tallybook receipt ID --signer KEY`.",
            ));
        }
    };
    given.add_to(&mut examination, repository)?;
    Ok(examination.verdict())
}

pub async fn approve(context: &Context, args: args::Approve, out: &mut Output) -> Result<()> {
    let gate =
        Gate { service: context.caught_up_service().await?, repository: &context.checkout()? };
    let scope = args.scope.into();
    let approved = gate.approve(&scope, args.despite, context.origin(), context.key.clone()).await;
    out.show(&approved.map_err(|refusal| context.advise(refusal))?, render::outcome)
}

pub async fn diff(context: &Context, id: &str, out: &mut Output) -> Result<()> {
    let task = context.service()?.read().await?.task(id)?;
    let task_id = task.card.task_id;
    let reported = task.change.as_ref().ok_or_else(|| {
        Error::not_found(format!("{task_id} has no final report that recorded its files"))
            .next(NextStep::ShowTask { task_id: Some(task_id.number.to_string()) })
    })?;
    // What was never committed exists only in the reporter's working tree.
    let trees = context.trees()?;
    let reported_in = task.reported_place().map(|place| place.worktree.as_str());
    let checkout = match reported_in.filter(|root| trees.is_of_project(root)) {
        Some(root) => trees.checkout(root),
        None => context.checkout()?,
    };
    if !out.json && !io::stdout().is_terminal() {
        return checkout.diff(&reported.change, &mut io::stdout().lock());
    }
    let mut patch = Vec::new();
    checkout.diff(&reported.change, &mut patch)?;
    let patch = String::from_utf8_lossy(&patch);
    let document = json!({"task_id": task_id, "change": reported, "patch": patch});
    out.show(&document, |_, _| printable_block(&patch).into_owned())
}

impl From<args::Judged> for GateScope {
    fn from(args::Judged { tasks, commit, base }: args::Judged) -> Self {
        Self { tasks, commit, base }
    }
}
