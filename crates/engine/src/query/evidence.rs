//! The ledger's own records, as input for the diagnostic.

use tallybook_domain::Result;
use tallybook_domain::diagnostic::{self as record, Evidence, Reason, Status, diagnose};
use tallybook_domain::id::Id;
use tallybook_domain::state::Order;
use tallybook_domain::time::Timestamp;

use super::checks;
use crate::journal::Fact;
use crate::state::{Attempt, State, TaskState, keys};

/// What a diagnosis of `tasks` needs: their current attempts, and what hangs on those.
/// `all_reports` adds the earlier, progress and late reports, which a reconciliation lists.
pub fn evidence(
    state: State<'_>,
    now: Timestamp,
    tasks: &[TaskState],
    all_reports: bool,
) -> Result<Evidence> {
    let mut evidence = Evidence::default();
    for task in tasks {
        evidence.tasks.push(record::Task {
            task_id: task.task_id.to_string(),
            stage: task.stage,
            role: task.spec.to.clone(),
            revision: Some(task.revision.into()),
            current_attempt_id: name(task.current_attempt()),
            current_final_report_id: name(task.current_final_report_id),
            source: source(task.event_id),
            ..record::Task::default()
        });
        let mut reported = None;
        if let Some(id) = task.current_attempt() {
            let attempt = state.attempt(id)?;
            add_work(&mut evidence, now, task, &attempt);
            add_judgement(&mut evidence, &attempt);
            if let Some(id) = attempt.report_id {
                let mut report = report_record(id, &attempt);
                if !task.checks.is_empty() || attempt.has_project_checks {
                    let entry = reported.insert(state.entry(id.seq())?);
                    report = checks::with_reported_outcome(report, &entry.fact);
                }
                evidence.reports.push(report);
            }
        }
        evidence.checks.extend(checks::records(
            state,
            task,
            task.current_attempt(),
            reported.as_ref(),
        )?);
        if all_reports {
            add_other_reports(&mut evidence, state, task)?;
        }
    }
    Ok(evidence)
}

/// The reasons of the conflicts in the diagnosis of `task`.
pub fn conflicts(state: State<'_>, now: Timestamp, task: &TaskState) -> Result<Vec<Reason>> {
    let diagnosis = diagnose(&evidence(state, now, std::slice::from_ref(task), false)?, now);
    let edges = diagnosis.tasks.iter().flat_map(|task| &task.edges);
    let mut conflicts: Vec<_> =
        edges.filter(|edge| edge.status == Status::Conflict).map(|edge| edge.reason_code).collect();
    conflicts.dedup();
    Ok(conflicts)
}

fn attempt_record(attempt: &Attempt) -> record::Attempt {
    record::Attempt {
        attempt_id: attempt.attempt_id.to_string(),
        task_id: attempt.task_id.to_string(),
        session_id: Some(attempt.session_id.to_string()),
        lease_id: Some(attempt.lease_id.to_string()),
        revision: Some(attempt.revision.into()),
        source: source(attempt.attempt_id),
        ..record::Attempt::default()
    }
}

fn add_work(evidence: &mut Evidence, now: Timestamp, task: &TaskState, attempt: &Attempt) {
    let (task_id, attempt_id) = (task.task_id.to_string(), attempt.attempt_id.to_string());
    let session_id = attempt.session_id.to_string();
    evidence.attempts.push(attempt_record(attempt));
    evidence.leases.push(record::Lease {
        lease_id: attempt.lease_id.to_string(),
        attempt_id: attempt_id.clone(),
        task_id: Some(task_id.clone()),
        session_id: Some(session_id.clone()),
        expires_at: task.lease.as_ref().map(|lease| lease.expiry(now)),
        source: source(attempt.attempt_id),
    });
    for (tally, self_reported) in [(attempt.observed, false), (attempt.self_reported, true)] {
        evidence.actions.extend(tally.latest.map(|id| record::Action {
            attempt_id: Some(attempt_id.clone()),
            task_id: Some(task_id.clone()),
            self_reported,
            source: source(id),
            ..record::Action::default()
        }));
    }
    evidence.executions.push(record::Execution {
        source: format!("session {session_id}"),
        session_id,
        attempt_id: Some(attempt_id),
        task_id: Some(task_id),
    });
}

fn add_judgement(evidence: &mut Evidence, attempt: &Attempt) {
    let task_id = || Some(attempt.task_id.to_string());
    let latest = attempt.latest_review.map(|(id, _)| id);
    let evaluated = attempt.eval.and_then(|(_, review)| review).filter(|&id| Some(id) != latest);
    evidence.reviews.extend(evaluated.into_iter().chain(latest).map(|id| record::Review {
        review_id: id.to_string(),
        report_id: name(attempt.report_id),
        task_id: task_id(),
        source: source(id),
    }));
    evidence.evals.extend(attempt.eval.map(|(id, review)| record::Eval {
        eval_id: id.to_string(),
        review_id: name(review),
        task_id: task_id(),
        source: source(id),
        ..record::Eval::default()
    }));
}

fn report_record(id: Id, attempt: &Attempt) -> record::Report {
    record::Report {
        report_id: id.to_string(),
        task_id: Some(attempt.task_id.to_string()),
        attempt_id: Some(attempt.attempt_id.to_string()),
        source: source(id),
        ..record::Report::default()
    }
}

fn add_other_reports(evidence: &mut Evidence, state: State<'_>, task: &TaskState) -> Result<()> {
    let mut listed = std::collections::BTreeSet::from_iter(task.current_attempt());
    for seq in state.list(&keys::writings_of(task.task_id), Order::Ascending).numbers() {
        let entry = state.entry(seq?)?;
        if let (&Fact::Reported { outcome, late, .. }, Some(id)) = (&entry.fact, entry.attempt_id)
            && Some(entry.id) != task.current_final_report_id
        {
            let attempt = state.attempt(id)?;
            let report = report_record(entry.id, &attempt);
            evidence.reports.push(record::Report { progress: outcome.is_none(), late, ..report });
            evidence.attempts.extend(listed.insert(id).then(|| attempt_record(&attempt)));
        }
    }
    Ok(())
}

fn name(id: Option<Id>) -> Option<String> {
    id.map(|id| id.to_string())
}

fn source(entry: Id) -> String {
    format!("event {entry}")
}
