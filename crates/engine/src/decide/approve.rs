//! Approving a change, which must be proven unless an operator gives a reason.

use tallybook_domain::gate::{GateCode, GateVerdict, Override, Work};
use tallybook_domain::request::ApproveCommit;
use tallybook_domain::{Code, Error, Result};

use super::author;
use super::context::{DecisionContext, Draft};
use crate::journal::{Fact, Waived};
use crate::query::{conflicts, judge_commit, proof};
use crate::state::TaskState;

/// Refuses a task whose reported work is not proven, unless `despite`. It returns what is waived.
pub fn require_proven_task(
    context: &DecisionContext<'_>,
    task: &TaskState,
    despite: bool,
) -> Result<Waived> {
    let (work, verdict) = proof::of_current_attempt(context.state, task)?;
    let mut waived =
        settle(&work, &verdict, despite, &format!("{} cannot be accepted", task.task_id))?;
    // A conflict does not stop an acceptance, but it would stop the gate afterwards.
    if despite && !conflicts(context.state, context.at, task)?.is_empty() {
        let subject = Some(task.task_id.to_string());
        waived.overrides.push(Override { code: GateCode::EvidenceConflict, subject });
    }
    Ok(waived)
}

pub fn commit(context: &DecisionContext<'_>, approval: ApproveCommit) -> Result<Draft> {
    let ApproveCommit { commit, despite, involved, gate_scope } = approval;
    let is_of_commit =
        |work: &&Work| work.files.head.as_ref() == Some(&commit) && work.files.is_committed();
    let work = context.origin.work.as_deref().filter(is_of_commit);
    let work = work.ok_or_else(|| Error::invalid("an approval needs the files of its commit"))?;
    let tasks =
        involved.iter().map(|id| context.state.find_task(id)).collect::<Result<Vec<_>>>()?;
    if despite.is_some() {
        context.actor.require_operator("approve work that is not proven")?;
    }
    author::require_outsider(context, &work.branches, &tasks)?;

    let mut verdict = judge_commit(context.state, context.at, work, &tasks, gate_scope)?;
    if despite.is_none() {
        // How far the tasks have come is for the gate to say. It is no fault of the commit's files.
        use GateCode::*;
        verdict.findings.retain(|it| !matches!(it.code, TaskNotAccepted | EvidenceConflict));
    }
    let waived =
        settle(work, &verdict, despite.is_some(), &format!("{commit:.10} cannot be approved"))?;
    let mut draft = context.draft(Fact::CommitApproved(waived)).with_work_of(context.origin);
    draft.text.despite = despite;
    Ok(draft)
}

/// Turns the findings of `verdict` into overrides, or else into an error that begins with `refusal`.
fn settle(work: &Work, verdict: &GateVerdict, despite: bool, refusal: &str) -> Result<Waived> {
    if despite {
        let earlier = verdict.overridden.iter().map(|it| &it.finding);
        let dropped = work.checks.iter().filter(|check| check.dropped);
        return Ok(Waived {
            overrides: verdict.findings.iter().chain(earlier).map(Override::from).collect(),
            retired: dropped.map(|check| check.id.clone()).collect(),
        });
    }
    let Some(first) = verdict.findings.first() else { return Ok(Waived::default()) };
    let messages: Vec<_> = verdict.findings.iter().map(|it| it.message.as_str()).collect();
    Err(Error::new(Code::NotProven, format!("{refusal}: {}", messages.join("; ")))
        .next(first.next_step.clone())
        .detail("findings", &verdict.findings))
}
