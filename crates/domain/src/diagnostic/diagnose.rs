//! Puts the edges of each task together.

use std::collections::BTreeSet;

use super::checks::Checks;
use super::current_report::{ReportChoice, Reports};
use super::evidence::Evidence;
use super::keys::{Groups, HasIds, IdIndex, bare_id};
use super::outcome::{Diagnosis, Edge, Summary, TaskDiagnosis};
use super::oversight::ReviewEdges;
use super::ownership::Owners;
use super::records::Task;
use super::work::AttemptEdges;
use crate::text::printable;
use crate::time::Timestamp;

/// The error for an id that matches no task in the evidence.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("no task has the id {}", printable(.id))]
#[non_exhaustive]
pub struct UnknownTask {
    /// The id that was asked for.
    pub id: String,
}

/// Diagnoses every task, in order of id. `at` decides only whether a lease has expired.
pub fn diagnose(evidence: &Evidence, at: Timestamp) -> Diagnosis {
    diagnose_positions(&Owners::new(evidence), 0..evidence.tasks.len(), at)
}

/// Diagnoses the tasks that `ids` name, in order of id. An empty list selects every task.
///
/// An id may be whole, short, a file name, a path or the bare number at the end of a short id, in
/// any letter case. An id that matches several tasks selects them all.
pub fn diagnose_tasks(
    evidence: &Evidence,
    ids: &[impl AsRef<str>],
    at: Timestamp,
) -> Result<Diagnosis, UnknownTask> {
    if ids.is_empty() {
        return Ok(diagnose(evidence, at));
    }
    let owners = Owners::new(evidence);
    let positions = select(&owners.tasks, ids)?;
    Ok(diagnose_positions(&owners, positions.into_iter(), at))
}

fn select(tasks: &IdIndex<Task>, ids: &[impl AsRef<str>]) -> Result<BTreeSet<usize>, UnknownTask> {
    let by_number = Groups::new(0..tasks.all.len(), |at| {
        tasks.all[at].short().0.rsplit('-').next()?.parse::<u64>().ok()
    });
    let mut selected = BTreeSet::new();
    for id in ids.iter().map(|id| id.as_ref().trim()) {
        let found: Vec<usize> = match [id, bare_id(id)].map(|it| tasks.find(it)) {
            [found, _] | [_, found] if !found.is_empty() => found.collect(),
            _ => by_number.get(id.parse().ok()).collect(),
        };
        if found.is_empty() {
            return Err(UnknownTask { id: id.into() });
        }
        selected.extend(found);
    }
    Ok(selected)
}

fn diagnose_positions(
    owners: &Owners,
    positions: impl Iterator<Item = usize>,
    now: Timestamp,
) -> Diagnosis {
    let work = AttemptEdges::new(owners, now);
    let reports = Reports::new(owners);
    let oversight = ReviewEdges::new(owners);
    let checks = Checks::new(owners);
    let tasks = positions.map(|at| {
        let task = owners.tasks.all[at];
        let attempt = work.current_attempt(at);
        let attempt_id = attempt.map(|it| &it.attempt_id).or(task.current_attempt_id.as_ref());
        let attempt_id = attempt_id.map(String::as_str);
        let choice = reports.choose(at, attempt_id, |it| oversight.is_reviewed(it));
        let edges: Vec<Edge> = (work.edges(at, attempt).into_iter())
            .chain([reports.edge(at, &choice)])
            .chain(oversight.edges(at, &choice))
            .chain(checks.edges(at, attempt_id, &choice))
            .collect();
        TaskDiagnosis {
            task_id: task.task_id.clone(),
            stage: task.stage,
            current_final_report_id: match choice {
                ReportChoice::Current(report) => Some(owners.reports.all[report].report_id.clone()),
                _ => None,
            },
            summary: Summary::of(edges.iter().map(|edge| edge.status)),
            edges,
        }
    });
    Diagnosis::new(tasks.collect(), &owners.evidence.problems)
}
