//! The gate's decision.

use super::envelopes::IgnoredBecause;
use super::facts::{Approval, GateFacts, InvolvedTask, Obstacle};
use super::finding::{GateCode, GateFinding, Override};
use super::policy::ApprovalRule;
use super::requirements::{RequiredCheck, Requirements};
use super::runs::CheckEvidence;
use super::standing::{self, CheckStanding};
use super::verdict::{GateVerdict, GatedTask, Overridden};
use crate::NextStep;
use crate::files::ListedFile;
use crate::stage::Stage;

/// Decides whether the commit that `facts` describe meets `requirements`.
pub fn judge(requirements: &Requirements, facts: &GateFacts) -> GateVerdict {
    let (never_ran, checks) = (CheckEvidence::default(), required_checks(requirements, facts));
    let evidence = |check: &RequiredCheck| facts.checks.get(&check.id).unwrap_or(&never_ran);
    let mut found: Vec<_> =
        checks.iter().flat_map(|it| standing::findings(it, evidence(it), facts)).collect();
    found.extend(protected(facts));
    let has_failed = found.iter().any(|it| matches!(it.next_step, NextStep::FixAndCheck(_)));
    if let Some(task) = facts.tasks.iter().find(|task| is_acceptable(task)) {
        // An override of the commit would pass over the task's review as well.
        for it in found.iter_mut().filter(|it| matches!(it.next_step, NextStep::ApproveDespite(_)))
        {
            it.next_step = NextStep::AcceptDespite { task_id: Some(task.task_id.clone()) };
        }
    }
    found.extend(facts.tasks.iter().flat_map(|task| task_findings(task, has_failed, facts)));

    let (mut findings, mut overridden) = (Vec::from_iter(lack_of_receipt(facts)), Vec::new());
    for finding in found {
        match overriding(&finding, facts) {
            Some(by) => overridden.push(Overridden {
                finding,
                reason: by.despite.clone(),
                event_id: by.event_id,
            }),
            None => findings.push(finding),
        }
    }
    let suits = |it: &&Approval| requirements.approval != ApprovalRule::Person || it.is_by_person();
    let suitable: Vec<_> = facts.approvals.iter().filter(suits).collect();
    let covering = suitable
        .iter()
        .copied()
        .filter(|it| it.covers)
        .max_by_key(|it| (it.is_by_person(), it.order));
    if covering.is_none() {
        let awaits_task = findings.iter().any(|it| it.code == GateCode::TaskNotAccepted);
        let lack = lack_of_approval(requirements.approval, &suitable, !checks.is_empty(), facts);
        // Accepting the task will approve the change, so there is nothing more to say until then.
        findings.extend(lack.filter(|it| !awaits_task || it.code == GateCode::ApprovalMissing));
    } else {
        findings.extend(facts.approvals.iter().filter(|it| it.is_left_out).map(left_out));
    }
    GateVerdict {
        passed: findings.is_empty(),
        commit: facts.commit.clone(),
        tree: facts.tree.clone(),
        base: facts.base.as_ref().map(|base| base.commit.clone()),
        base_name: facts.base.as_ref().map(|base| base.name.clone()),
        merge_base: facts.merge_base.clone(),
        changed_count: facts.changed.len(),
        changed_files: ListedFile::first_of(&facts.changed),
        checks: checks.iter().map(|it| CheckStanding::of(it, evidence(it))).collect(),
        tasks: facts.tasks.iter().map(|task| shown(task, facts)).collect(),
        receipts: facts.receipts.clone(),
        approved_by: covering.map(Into::into),
        findings,
        overridden,
    }
}

/// The checks that the gate asks for: the project's, less those that a person retired, and each
/// involved task's own, unless a task that was accepted later covers the commit.
pub fn required_checks(requirements: &Requirements, facts: &GateFacts) -> Vec<RequiredCheck> {
    let covering = || facts.approvals.iter().filter(|approval| approval.covers);
    let is_retired = |check: &RequiredCheck| {
        check.dropped && covering().any(|it| it.is_by_person() && it.retired.contains(&check.id))
    };
    let last_covering = covering().filter(|it| it.task_id.is_some()).map(|it| it.order).max();
    let is_superseded = |task: &InvolvedTask| {
        let own = facts.approvals.iter().find(|it| it.task_id.as_ref() == Some(&task.task_id));
        own.zip(last_covering).is_some_and(|(own, last)| !own.covers && own.order < last)
    };
    let of_project = requirements.checks.iter().filter(|check| !is_retired(check));
    let of_tasks = facts.tasks.iter().filter(|task| !is_superseded(task)).flat_map(|it| &it.checks);
    RequiredCheck::distinct(of_project.chain(of_tasks).cloned())
}

/// A doubt stays overridden for as long as the approval covers the commit. Any other finding is
/// overridden only on the very tree that the person saw.
fn overriding<'a>(finding: &GateFinding, facts: &'a GateFacts) -> Option<&'a Approval> {
    let wanted = Override::from(finding);
    let applies = |it: &&Approval| {
        let holds = if finding.code.is_doubt() { it.covers } else { it.tree == facts.tree };
        holds && it.is_by_person() && it.overrides.contains(&wanted)
    };
    facts.approvals.iter().filter(applies).max_by_key(|approval| approval.order)
}

/// Whoever asks for receipts relies on them for the tasks and the doubts, so having none is no pass.
fn lack_of_receipt(facts: &GateFacts) -> Option<GateFinding> {
    use IgnoredBecause::*;
    let ignored = &facts.receipts.as_ref().filter(|it| it.signers.is_empty())?.ignored;
    let finding = match ignored.iter().any(|it| matches!(it.reason, OtherTree | OtherBase)) {
        true => GateFinding::new(GateCode::ReceiptStale, "the receipt was made for another change"),
        false if ignored.is_empty() => {
            GateFinding::new(GateCode::ReceiptUntrusted, "there is no receipt for these files")
        }
        false => GateFinding::new(
            GateCode::ReceiptUntrusted,
            "no receipt has a valid signature by a key of the base",
        ),
    };
    Some(finding)
}

fn protected(facts: &GateFacts) -> Option<GateFinding> {
    let message = match facts.protected.len() {
        0 => return None,
        1 => "the change touches a protected path",
        _ => "the change touches protected paths",
    };
    let finding = GateFinding::new(GateCode::ProtectedPathChanged, message);
    Some(
        finding
            .naming(": ", &facts.protected)
            .next(NextStep::ApproveDespite(Box::new(facts.scope.clone()))),
    )
}

/// `has_failed` says that a check failed on these files, so that no report of them can be accepted.
fn task_findings(task: &InvolvedTask, has_failed: bool, facts: &GateFacts) -> Vec<GateFinding> {
    let (id, despite) = (&task.task_id, NextStep::ApproveDespite(Box::new(facts.scope.clone())));
    let task_id = Some(id.clone());
    let reject = NextStep::RejectTask { task_id: task_id.clone() };
    let not_accepted = match task.stage {
        Stage::Done | Stage::Archive => None,
        Stage::Review if is_acceptable(task) && !has_failed => {
            Some(("is reported, and waits for its review", NextStep::AcceptTask { task_id }))
        }
        Stage::Review if task.is_reported_done => {
            Some(("is reported as done, against the evidence", reject.clone()))
        }
        Stage::Review => Some(("is reported as blocked or failed", NextStep::ShowTask { task_id })),
        Stage::Active => Some(("is still being worked on", NextStep::ReportTask { task_id })),
        Stage::Inbox if task.agent_id.is_some() => {
            Some(("is back in the inbox", NextStep::WorkOnTask { task_id }))
        }
        Stage::Inbox => Some(("has not been started", NextStep::WorkOnTask { task_id })),
        Stage::Cancelled => {
            Some(("was cancelled, and its work was never accepted", despite.clone()))
        }
    };
    let not_accepted = not_accepted.map(|(state, next_step)| {
        GateFinding::new(GateCode::TaskNotAccepted, format!("{id} {state}")).next(next_step)
    });
    let unfinished = (task.stage.is_finished() && !task.is_reported_done).then(|| {
        let message = format!("{id} was accepted, but its report says blocked or failed");
        GateFinding::new(GateCode::ReportNotDone, message).next(despite.clone())
    });
    let conflict = (!task.conflicts.is_empty()).then(|| {
        let reasons: Vec<_> = task.conflicts.iter().map(|reason| reason.as_str()).collect();
        let message = format!("the evidence of {id} has a conflict: {}", reasons.join(", "));
        let next_step = match task.stage {
            Stage::Review => reject,
            Stage::Active => NextStep::WorkOnTask { task_id: Some(id.clone()) },
            _ => despite,
        };
        GateFinding::new(GateCode::EvidenceConflict, message).next(next_step)
    });
    not_accepted
        .into_iter()
        .chain(unfinished)
        .chain(conflict)
        .map(|finding| finding.about(id))
        .collect()
}

/// An earlier approval covers the commit, but a pass would say that this task's work is in it too.
fn left_out(acceptance: &Approval) -> GateFinding {
    let task_id = acceptance.task_id.clone();
    let id = task_id.as_deref().unwrap_or_default();
    let message = format!("the work that was accepted for {id} is not in this commit");
    let finding = GateFinding::new(GateCode::ChangedAfterApproval, message).about(id);
    finding.naming(". It differs in ", &acceptance.departures).next(NextStep::ShowTask { task_id })
}

fn is_acceptable(task: &InvolvedTask) -> bool {
    task.stage == Stage::Review && task.is_reported_done && task.conflicts.is_empty()
}

/// What follows from having no `suitable` approval that covers the commit.
fn lack_of_approval(
    rule: ApprovalRule,
    suitable: &[&Approval],
    has_checks: bool,
    facts: &GateFacts,
) -> Option<GateFinding> {
    let finding = match (rule, suitable.iter().max_by_key(|approval| approval.order)) {
        (ApprovalRule::None, _) if facts.tasks.is_empty() => {
            let message = "there is no check, no task and no approval for this commit";
            return (!has_checks).then(|| GateFinding::new(GateCode::NothingToProve, message));
        }
        (ApprovalRule::Agent, None) => GateFinding::new(
            GateCode::ApprovalMissing,
            "the settings ask for the approval of another agent or a person, and there is none",
        ),
        (ApprovalRule::Person, None) => GateFinding::new(
            GateCode::ApprovalMissing,
            "the settings ask for a person's approval, and there is none",
        ),
        (_, latest) => {
            let departures = latest.map_or(&[][..], |approval| &approval.departures);
            GateFinding::new(
                GateCode::ChangedAfterApproval,
                "this is not the change that was approved",
            )
            .naming(". It differs in ", departures)
        }
    };
    let awaits_commit = matches!(&facts.obstacle, Some(Obstacle::Uncommitted { tree, .. })
        if suitable.iter().any(|approval| approval.tree == *tree));
    let cure = match rule {
        _ if awaits_commit => NextStep::CommitAndCheck,
        ApprovalRule::Person => NextStep::ApproveAsPerson,
        _ => NextStep::Approve,
    };
    Some(finding.next(cure(Box::new(facts.scope.clone()))))
}

fn shown(task: &InvolvedTask, facts: &GateFacts) -> GatedTask {
    let InvolvedTask { task_id, title, stage, sentence, agent_id, .. } = task.clone();
    let sentence = if sentence.is_empty() { stage.to_string() } else { sentence };
    let acceptances = facts.approvals.iter().filter(|it| it.task_id.as_ref() == Some(&task_id));
    let acceptance = acceptances.min_by_key(|it| !it.is_by_person());
    GatedTask { task_id, title, stage, sentence, agent_id, accepted_by: acceptance.map(Into::into) }
}
