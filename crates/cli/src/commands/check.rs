//! `tallybook check`: runs the checks that the gate would ask for on the working files.

use serde_json::json;
use tallybook_app::{Examination, Gate, work_of_run};
use tallybook_domain::gate::{
    CheckSpec, CheckStanding, GateCode, GateFinding, GateVerdict, RequiredCheck,
};
use tallybook_domain::text::printable;
use tallybook_domain::view::OpenAttempt;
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

    let (due, mut ran) = (due_checks(&examination, attempt.as_ref(), args.force), Vec::new());
    let mut work = Some(examination.work_of_run());
    for spec in &due {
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
    Ok(if passed { Exit::Fine } else { Exit::Findings })
}

/// A check is due unless the gate would accept it. In an attempt it must also have passed in that
/// attempt, since only that run is linked to the report.
fn due_checks(
    examination: &Examination,
    attempt: Option<&OpenAttempt>,
    force: bool,
) -> Vec<CheckSpec> {
    let verdict = examination.verdict();
    let is_due = |check: &RequiredCheck| {
        force
            || verdict.findings.iter().any(|finding| finding.concerns(&check.id))
            || attempt.is_some_and(|it| it.passed_on.get(&check.id) != Some(&verdict.tree))
    };
    examination.required_checks().into_iter().filter(is_due).flat_map(|check| check.spec).collect()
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
