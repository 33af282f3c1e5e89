//! `diagnose` and `reconcile`, over the ledger, a foreign folder or a file of evidence.

use tallybook_adapters_fcop as fcop;
use tallybook_app::{Pages, SystemClock};
use tallybook_domain::diagnostic::{
    self, DiagnosisWriter, Evidence, FailOn, Format, ReconciliationWriter, diagnose_tasks,
};
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Error, Result};
use tallybook_ports::Clock;

use super::Exit;
use super::project::project_error;
use super::read::print_pages;
use crate::args::{Diagnose, DiagnoseFormat, DiagnosticOptions, Reconcile};
use crate::context::Context;
use crate::input;
use crate::output::{self, Output};
use crate::wording::theme;

const EVIDENCE_BYTES_MAX: usize = 1 << 30;

pub async fn diagnose(context: &Context, args: Diagnose, out: &mut Output) -> Result<Exit> {
    let format = match args.format {
        DiagnoseFormat::Evidence => None,
        _ if out.json => Some(Format::Json),
        DiagnoseFormat::Text => Some(Format::Text),
        DiagnoseFormat::Markdown => Some(Format::Markdown),
        DiagnoseFormat::Json => Some(Format::Json),
    };
    out.json |= format == Some(Format::Json);
    let start =
        if args.tasks.is_empty() { DiagnosisWriter::new } else { DiagnosisWriter::in_detail };
    let mut writer = format.map(|format| start(format, theme(out.paint.0)));
    let (mut gathered, mut text, mut failed) = (Evidence::default(), String::new(), false);
    let (options, all_reports) = (&args.options, format.is_none());
    each_page(context, options, &args.tasks, all_reports, out, |evidence, ids, now, out| {
        let at = args.at.unwrap_or(now);
        let diagnosis = match ids {
            [] => diagnostic::diagnose(&evidence, at),
            ids => diagnose_tasks(&evidence, ids, at).map_err(|unknown| {
                Error::not_found(unknown.to_string()).hint("Leave the id out to see every task.")
            })?,
        };
        failed |= args.options.fail_on.is_some_and(|on| diagnosis.fails(on));
        match &mut writer {
            Some(writer) => write_in_pages(diagnosis, writer, options, out)?,
            None => gathered.append(evidence),
        }
        Ok(())
    })
    .await?;
    if options.fail_on == Some(FailOn::Missing)
        && options.project.is_none()
        && options.evidence.is_none()
    {
        failed |= falls_short(context, &args.tasks).await?;
    }
    match writer {
        Some(writer) => writer.finish(&mut text),
        None => text = serde_json::to_string_pretty(&gathered).expect("evidence serialises") + "\n",
    }
    out.text(&text).map(|()| if failed { Exit::Findings } else { Exit::Fine })
}

/// Scripts gate on named tasks, and well-connected records of bad work must not pass them.
async fn falls_short(context: &Context, ids: &[String]) -> Result<bool> {
    let mut found = false;
    for id in ids {
        let task = context.service()?.read().await?.task(id)?;
        if let Some(why) = task.shortfall() {
            output::note(&format!("{} fails, because {why}", task.card.task_id));
            found = true;
        }
    }
    Ok(found)
}

pub async fn reconcile(context: &Context, args: Reconcile, out: &mut Output) -> Result<Exit> {
    out.json |= args.format == Format::Json;
    let format = if out.json { Format::Json } else { args.format };
    let mut writer = ReconciliationWriter::new(format, theme(out.paint.0));
    let (mut text, mut failed) = (String::new(), false);
    each_page(context, &args.options, &[], true, out, |evidence, _, _, out| {
        let reconciliation = diagnostic::reconcile(&evidence);
        failed |= args.options.fail_on.is_some_and(|on| reconciliation.fails(on));
        writer.push(&reconciliation, &mut text);
        drain(&mut text, &args.options, out)
    })
    .await?;
    writer.finish(&mut text);
    out.text(&text).map(|()| if failed { Exit::Findings } else { Exit::Fine })
}

/// Hands `each` the evidence, the ids that are still to be picked from it, and the moment.
async fn each_page(
    context: &Context,
    options: &DiagnosticOptions,
    ids: &[String],
    all_reports: bool,
    out: &mut Output,
    mut each: impl FnMut(Evidence, &[String], Timestamp, &mut Output) -> Result<()>,
) -> Result<()> {
    if let Some(folder) = &options.project {
        let evidence = fcop::read_project_with_sessions(folder, options.sessions.as_deref())
            .map_err(project_error)?;
        return each(evidence, ids, SystemClock.now(), out);
    }
    if let Some(file) = &options.evidence {
        let evidence = input::read_json("the evidence", file, EVIDENCE_BYTES_MAX)?;
        return each(evidence, ids, SystemClock.now(), out);
    }
    let reader = context.service()?.read().await?;
    let (now, pages) = (reader.now(), Pages::evidence(ids, all_reports));
    print_pages(context, reader, pages, out, |page, out| each(page, &[], now, out)).await
}

/// A project is diagnosed whole, and its text would take as much memory again.
fn write_in_pages(
    mut page: diagnostic::Diagnosis,
    writer: &mut DiagnosisWriter,
    options: &DiagnosticOptions,
    out: &mut Output,
) -> Result<()> {
    const PAGE_TASKS: usize = 1024;
    let (mut tasks, mut text) = (std::mem::take(&mut page.tasks).into_iter(), String::new());
    for _ in 0..tasks.len().div_ceil(PAGE_TASKS).max(1) {
        page.tasks = tasks.by_ref().take(PAGE_TASKS).collect();
        writer.push(&page, &mut text);
        page.problems.clear();
        drain(&mut text, options, out)?;
    }
    Ok(())
}

/// A page of the ledger comes with its snapshot open, so only [`print_pages`] may flush it.
fn drain(text: &mut String, options: &DiagnosticOptions, out: &mut Output) -> Result<()> {
    let is_of_ledger = options.project.is_none() && options.evidence.is_none();
    if is_of_ledger { out.text(text) } else { out.stream(text) }.map(|()| text.clear())
}
