//! `tallybook check`: runs the checks that the gate would ask for on the working files.

use serde_json::json;
use tallybook_app::{Gate, Reader, work_of_run};
use tallybook_domain::gate::{CheckSpec, CheckStanding, GateCode, GateFinding, GateVerdict};
use tallybook_domain::stage::Stage;
use tallybook_domain::text::printable;
use tallybook_domain::{GateScope, NextStep, Result};
use tallybook_ports::Repository;

use super::Exit;
use super::receipt_texts::ReceiptTexts;
use crate::args::Check;
use crate::context::Context;
use crate::output::{self, Output};
use crate::recorded_run::{CheckRun, RecordedRun};
use crate::wording::{hint, theme};

pub async fn check(context: &Context, args: Check, out: &mut Output) -> Result<Exit> {
    let (service, repository) = (context.caught_up_service().await?, &context.checkout()?);
    let attempt = service.read().await?.open_attempt(None, &context.origin())?;
    let asked = GateScope { tasks: args.tasks, base: args.base, commit: None };
    let mut scope = asked.clone();
    scope.tasks.extend(attempt.as_ref().map(|attempt| attempt.task_id.to_string()));
    let (gate, files) = (Gate { service, repository }, repository.files()?);
    let mut examination = gate.examine_working_files(files.clone(), &scope).await?;
    let receipts = ReceiptTexts::read(&args.receipts, repository, &files.tree)?;
    receipts.add_to(&mut examination, repository)?;

    let due = match args.force {
        true => examination.required_checks(),
        false => examination.due_checks(attempt.as_ref()),
    };
    let (mut work, mut ran) = (Some(examination.work_of_run()), Vec::new());
    for spec in due.iter().flat_map(|check| &check.spec) {
        announce(spec, out)?;
        let run = RecordedRun {
            argv: spec.argv().into_iter().map(Into::into).collect(),
            claims: Default::default(),
            key: None,
            check: Some(CheckRun { spec, repository, work: work.clone() }),
            stdout_to_stderr: out.json,
        };
        let ended = run.run(context).await?;
        ran.push(spec.id());
        if ended.command.told_to_stop {
            break;
        }
        if ended.files.as_ref() != work.as_ref().map(|work| &work.files) {
            let base = scope.base.as_deref();
            work = ended.files.map(|files| work_of_run(repository, files, base)).transpose()?;
        }
    }
    if !ran.is_empty() {
        context.caught_up_service().await?;
        examination = gate.examine_working_files(files, &scope).await?;
        receipts.add_to(&mut examination, repository)?;
    }
    examination.facts.scope = asked;

    let mut verdict = examination.verdict();
    let checks = verdict.checks.clone();
    verdict.findings.retain(|finding| checks.iter().any(|check| finding.concerns(&check.id)));
    // A doubt is for the gate to weigh. The check itself has passed.
    let passed = verdict.findings.iter().all(|finding| finding.code.is_doubt());
    if out.json {
        let findings = verdict.to_json(hint)["findings"].take();
        let (tree, checks) = (&verdict.tree, &verdict.checks);
        out.value(&json!({"passed": passed, "tree": tree, "ran": ran, "checks": checks, "findings": findings}), "\n")?;
    } else {
        out.text(&summary(&verdict, ran.is_empty(), out))?;
    }
    if !examination.facts.scope.tasks.is_empty() {
        out.flush()?;
        let tasks = &examination.facts.scope.tasks;
        note_other_reported_files(&service.read().await?, tasks, &verdict.tree)?;
    }
    Ok(if passed { Exit::Fine } else { Exit::Findings })
}

/// Without this note, passes on other files would look as if they proved a named task's report.
fn note_other_reported_files(reader: &Reader<'_>, tasks: &[String], tree: &str) -> Result<()> {
    for id in tasks {
        let task = reader.task(id)?;
        let differs = task.change.is_some_and(|reported| reported.change.files.tree != tree);
        if task.card.stage == Stage::Review && differs {
            let number = task.card.task_id.number;
            output::note(&format!(
                "task {number} reported other files than these, so these results do not count for its report. `tallybook task show {number}` says where the reported files are"
            ));
        }
    }
    Ok(())
}

fn announce(spec: &CheckSpec, out: &mut Output) -> Result<()> {
    if out.json {
        output::note(&format!("running {spec}"));
        return Ok(());
    }
    out.text(&format!("{}\n", out.paint.strong(&printable(&format!("$ {spec}")))))?;
    out.flush()
}

/// The findings that a check's own line does not explain, and then one line for each check.
fn summary(verdict: &GateVerdict, nothing_ran: bool, out: &Output) -> String {
    if verdict.checks.is_empty() {
        return format!("There is no check to run. {}\n", hint(&NextStep::AddCheck));
    }
    let theme = theme(out.paint.0);
    let says_more = |it: &&GateFinding| {
        !matches!(it.next_step, NextStep::FixAndCheck(_) | NextStep::RunChecks(_))
            || it.code == GateCode::CheckResultsUnreadable
    };
    let findings: String =
        verdict.findings.iter().filter(says_more).map(|it| it.to_text(theme, &hint)).collect();
    let lead = if nothing_ran { "Nothing needs to run on these files.\n" } else { "\n" };
    let gap = if findings.is_empty() { "" } else { "\n" };
    format!("{lead}{findings}{gap}{}", CheckStanding::to_text(&verdict.checks, theme))
}
