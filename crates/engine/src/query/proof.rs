//! What the ledger alone knows of the checks on a set of files, and the verdicts that follow.

use std::collections::BTreeMap;

use tallybook_domain::diagnostic::Reason;
use tallybook_domain::gate::{
    Approval, Base, Baseline, ChangeKey, CheckEvidence, CheckId, FinishedRun, GateCode, GateFacts,
    GateFinding, GateVerdict, RequiredCheck, Requirements, RunHistory, Work, judge,
};
use tallybook_domain::id::Id;
use tallybook_domain::request::WorkOutcome;
use tallybook_domain::view::TraceState;
use tallybook_domain::{GateScope, NextStep, Result};

use super::checks::{own_checks, standings};
use super::traces;
use crate::journal::Entry;
use crate::state::{FirstRun, State, TaskState, keys};

/// Judges the files of the task's current final report or, until there is one, those that its
/// current attempt saw last.
pub fn of_current_attempt(state: State<'_>, task: &TaskState) -> Result<(Work, GateVerdict)> {
    let attempt = task.current_attempt().map(|id| state.attempt(id)).transpose()?;
    let latest = attempt.and_then(|attempt| attempt.report_id.or(attempt.latest_work));
    of_task(state, task, latest.map(|id| state.entry(id.seq())).transpose()?.as_ref())
}

/// Judges the files that `seen`, a report or a run, recorded for `task`. The findings are those that
/// stop an acceptance.
pub fn of_task(
    state: State<'_>,
    task: &TaskState,
    seen: Option<&Entry>,
) -> Result<(Work, GateVerdict)> {
    let work = seen.map_or(Ok(None), |entry| state.work_of(entry))?.unwrap_or_default();
    let own = own_checks(state, task)?;
    let checks = RequiredCheck::distinct(work.checks.iter().chain(&own).cloned());
    let mut facts = facts_of(state, &work, &checks)?;
    if let Some(report) = seen.filter(|entry| entry.v == 1) {
        facts.checks = evidence_in_format_1(state, task, report, &own)?;
    }
    let mut verdict = judge_without_approval(checks, &facts);
    let task_id = Some(task.task_id.to_string());
    for finding in &mut verdict.findings {
        let task_id = task_id.clone();
        finding.next_step = match finding.next_step {
            NextStep::RunChecks(_) => NextStep::CheckReported { task_id },
            NextStep::RepeatChecks { times, .. } => {
                let scope = GateScope { tasks: Vec::from_iter(task_id), ..GateScope::default() };
                NextStep::RepeatChecks { scope: scope.into(), times }
            }
            NextStep::ApproveDespite(_) | NextStep::GetBaseline { .. } => {
                NextStep::AcceptDespite { task_id }
            }
            _ => NextStep::RejectTask { task_id },
        };
    }
    let outcome = seen.and_then(Entry::reported_outcome);
    if let Some(outcome) = outcome.filter(|&it| it != WorkOutcome::Done) {
        let finding =
            GateFinding::new(GateCode::ReportNotDone, format!("its report says `{outcome}`"));
        let next_step = match outcome {
            WorkOutcome::Blocked => NextStep::AnswerTask { task_id },
            _ => NextStep::RejectTask { task_id },
        };
        verdict.findings.insert(0, finding.about(task.task_id).next(next_step));
    }
    Ok((work, verdict))
}

/// An approval is what is being asked for, so its absence is no finding.
pub(super) fn judge_without_approval(checks: Vec<RequiredCheck>, facts: &GateFacts) -> GateVerdict {
    use GateCode::*;
    let mut verdict = judge(&Requirements { checks, ..Requirements::default() }, facts);
    verdict.findings.retain(|it| !matches!(it.code, NothingToProve | ChangedAfterApproval));
    verdict
}

pub(super) fn facts_of(
    state: State<'_>,
    work: &Work,
    checks: &[RequiredCheck],
) -> Result<GateFacts> {
    let base = work.base.clone().zip(work.merge_base.clone());
    Ok(GateFacts {
        tree: work.files.tree.clone(),
        base: base.map(|(name, commit)| Base { name, commit }),
        merge_base: work.merge_base.clone(),
        changed: work.changed.clone(),
        protected: work.protected.clone(),
        checks: evidence_of_each(state, work, checks.iter())?,
        approvals: overriding_approvals(state, work)?,
        ..GateFacts::default()
    })
}

/// The earlier approvals of the very same files that overrode anything. Without git, the ledger
/// can tell only of these whether they cover `work`.
fn overriding_approvals(state: State<'_>, work: &Work) -> Result<Vec<Approval>> {
    let Some(tree) = work.tree() else { return Ok(Vec::new()) };
    let mut approvals = Vec::new();
    for trace in traces::of_tree(state, &ChangeKey::of_tree(tree))? {
        if let (TraceState::Approved(approval), Some(approved)) = (trace.state, trace.work)
            && approval.tree == tree
            && !approval.overrides.is_empty()
        {
            approvals.push(Approval { covers: approved.merge_base == work.merge_base, ..approval });
        }
    }
    Ok(approvals)
}

pub(super) fn evidence_of_each<'a>(
    state: State<'_>,
    work: &Work,
    checks: impl Iterator<Item = &'a RequiredCheck>,
) -> Result<BTreeMap<CheckId, CheckEvidence>> {
    checks.map(|check| Ok((check.id.clone(), evidence_of(state, work, &check.id)?))).collect()
}

fn evidence_of(state: State<'_>, work: &Work, check: &CheckId) -> Result<CheckEvidence> {
    let Some(tree) = work.tree() else { return Ok(CheckEvidence::default()) };
    let history =
        |tree| Ok(state.get::<RunHistory>(&keys::runs_on(tree, check))?.unwrap_or_default());
    let text_of = |id: Id| state.text_of(&state.entry(id.seq())?);
    let mut evidence = CheckEvidence { runs: history(tree)?, ..CheckEvidence::default() };
    let Some(latest) = &mut evidence.runs.latest else {
        let changed: Option<Id> = state.get(&keys::changed_during(tree, check))?;
        evidence.changed_during_run = changed.map(text_of).transpose()?.map(|text| text.paths);
        evidence.differing = work.differing.get(check).cloned();
        return Ok(evidence);
    };
    if let Some(named) = latest.event_id.map(text_of).transpose()?.and_then(|text| text.tests) {
        latest.tests = named;
    }
    if let Some((merge_base, base_tree)) =
        work.merge_base.as_ref().zip(work.merge_base_tree.as_deref())
    {
        let mut first_counts = None;
        for branch in &work.branches {
            let first: Option<FirstRun> = state.get(&keys::first_run(branch, merge_base, check))?;
            // A run is no baseline for itself.
            let other = first.filter(|it| it.tree != tree || it.counts != latest.tests.counts);
            first_counts = first_counts.or(other.and_then(|it| it.counts));
        }
        let on_base: Result<_> = history(base_tree);
        evidence.baseline = Baseline::choose(&on_base?, first_counts);
    }
    Ok(evidence)
}

/// Format 1 kept no history of runs on a tree, so the report's check edges stand in for it.
fn evidence_in_format_1(
    state: State<'_>,
    task: &TaskState,
    report: &Entry,
    own: &[RequiredCheck],
) -> Result<BTreeMap<CheckId, CheckEvidence>> {
    let mut found = BTreeMap::new();
    for (check, edge) in own.iter().zip(standings(state, task, report)?) {
        let evidence: &mut CheckEvidence = found.entry(check.id.clone()).or_default();
        match (edge.reason_code, edge.exit_code) {
            (Reason::CheckRanOnReportedTree | Reason::ReportContradictsCheck, Some(exit_code)) => {
                evidence.runs.record(FinishedRun { exit_code, ..FinishedRun::default() });
            }
            (Reason::CheckStale, Some(0)) => evidence.differing = Some(Vec::new()),
            _ => {}
        }
    }
    Ok(found)
}
