//! The ledger's part in judging a commit, which may involve several tasks.

use tallybook_domain::gate::{GateFacts, GateVerdict, InvolvedTask, RequiredCheck, Work};
use tallybook_domain::id::Id;
use tallybook_domain::request::WorkOutcome;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::GateRecords;
use tallybook_domain::{GateScope, Result};

use super::card::describe;
use super::checks::own_checks;
use super::evidence::conflicts;
use super::proof::{evidence_of_each, facts_of, judge_without_approval};
use super::traces;
use crate::state::{State, TaskState, keys};

/// What the gate needs to know of `tasks`, and of the project's and their checks on `work`.
pub fn gate_records(
    state: State<'_>,
    now: Timestamp,
    tasks: &[TaskState],
    work: &Work,
) -> Result<GateRecords> {
    let mut records = GateRecords::default();
    for task in tasks {
        records.tasks.push(involved_task(state, now, task)?);
        records.acceptances.extend(traces::acceptance(state, task)?);
    }
    let own = records.tasks.iter().flat_map(|task| &task.checks);
    records.checks = evidence_of_each(state, work, work.checks.iter().chain(own))?;
    for (check, _) in records.checks.iter().filter(|(_, it)| it.runs.latest.is_none()) {
        let mut nearby = Vec::new();
        for branch in work.branches.iter().take(1).map(Some).chain([None]) {
            if let Some(run) = state.get::<Id>(&keys::latest_pass(check, branch))? {
                nearby.extend(state.work_of(&state.entry(run.seq())?)?.map(|work| work.files));
            }
        }
        nearby.dedup();
        records.passed_nearby.insert(check.clone(), nearby);
    }
    Ok(records)
}

fn involved_task(state: State<'_>, now: Timestamp, task: &TaskState) -> Result<InvolvedTask> {
    let report = state.final_report(task)?;
    Ok(InvolvedTask {
        task_id: task.task_id.to_string(),
        event_id: Some(task.event_id),
        title: task.shown_title().into(),
        stage: task.stage,
        sentence: describe(state, now, task)?.1,
        agent_id: task.last_attempt.map(|id| state.attempt(id)).transpose()?.map(|it| it.agent_id),
        is_reported_done: report.is_some_and(|it| it.reported_outcome() == Some(WorkOutcome::Done)),
        conflicts: conflicts(state, now, task)?,
        checks: own_checks(state, task)?,
    })
}

/// Judges a commit that is to be approved. `work` lists every check that the gate asks for, but
/// without the text of a task's own, which only that task keeps.
pub fn judge_commit(
    state: State<'_>,
    now: Timestamp,
    work: &Work,
    tasks: &[TaskState],
    scope: GateScope,
) -> Result<GateVerdict> {
    let mut tasks =
        tasks.iter().map(|it| involved_task(state, now, it)).collect::<Result<Vec<_>>>()?;
    let own: Vec<_> = tasks.iter_mut().flat_map(|task| std::mem::take(&mut task.checks)).collect();
    let named = |check: &RequiredCheck| match check.spec {
        Some(_) => check.clone(),
        None => own.iter().find(|own| own.id == check.id).unwrap_or(check).clone(),
    };
    let checks: Vec<_> = work.checks.iter().map(named).collect();
    let facts = GateFacts { scope, tasks, ..facts_of(state, work, &checks)? };
    Ok(judge_without_approval(checks, &facts))
}
