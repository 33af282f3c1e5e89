//! Reporting on a task, and judging the report.

use tallybook_domain::id::Id;
use tallybook_domain::request::{
    DecideTask, MoveTask, SubmitEval, SubmitReport, SubmitReview, Verdict,
};
use tallybook_domain::stage::Stage;
use tallybook_domain::view::AttemptEnd;
use tallybook_domain::{Code, Error, NextStep, Result};

use super::claim::not_held;
use super::context::{DecisionContext, Draft};
use super::{approve, author, require_stage};
use crate::journal::{Entry, Fact};
use crate::query::is_opposed;
use crate::state::{Session, TaskState, keys, no_such};

pub fn report(context: &DecisionContext<'_>, report: SubmitReport) -> Result<Draft> {
    let task = context.state.find_task(&report.task_id)?;
    let late = context
        .actor
        .served_task
        .as_ref()
        .is_none_or(|served_task| served_task.task_id != task.task_id);
    let work = context.origin.work.clone().filter(|_| !late);
    let tree = work.as_ref().and_then(|work| work.tree()).map(String::from);
    let place = context.origin.place.clone();
    let fact = Fact::Reported { outcome: report.outcome, late, place, tree };
    let draft = context.draft(fact).about(&task).with_body(report.body);
    let mut draft = Draft { work, ..draft.on_branch_of(context.origin) };
    if late {
        draft.attempt_id = Some(lost_attempt(context, &task)?.ok_or_else(|| not_held(&task))?);
    }
    Ok(draft)
}

/// The attempt at `task` that was taken from this session, or from a parent of it.
fn lost_attempt(context: &DecisionContext<'_>, task: &TaskState) -> Result<Option<Id>> {
    let lost = |session: Session| context.state.get(&keys::lost(task.task_id, session.session_id));
    let mut lineage =
        context.actor.session.iter().flat_map(|session| context.state.lineage(session));
    lineage.find_map(|session| session.and_then(lost).transpose()).transpose()
}

pub fn review(context: &DecisionContext<'_>, review: SubmitReview) -> Result<Draft> {
    let named = find_report(context, &review.report_id)?;
    let task = context.state.task(named.task()?.number)?;
    let report_id = require_judge(context, &task, Some(&review.report_id), "reviewed")?;
    if let Some((latest, Verdict::Reject)) = latest_review(context, &task)?
        && context.state.entry(latest.seq())?.by.is_operator()
    {
        context.actor.require_operator("review a report that an operator's review rejects")?;
    }
    let fact = Fact::Reviewed {
        report_id,
        verdict: review.verdict,
        has_no_body: review.body.is_none() && !review.skills.is_empty(),
        skills: review.skills,
    };
    Ok(context.draft(fact).about(&task).with_body(review.body))
}

pub fn accept(context: &DecisionContext<'_>, accept: DecideTask) -> Result<Vec<Draft>> {
    if accept.despite.is_some() {
        context.actor.require_operator("accept work that is not proven")?;
    }
    decide(context, accept, Verdict::Approve)
}

pub fn reject(context: &DecisionContext<'_>, reject: DecideTask) -> Result<Vec<Draft>> {
    if reject.despite.is_some() {
        return Err(Error::invalid(
            "`despite` is for accepting, and a rejection needs only a reason",
        ));
    }
    decide(context, reject, Verdict::Reject)
}

fn decide(
    context: &DecisionContext<'_>,
    decision: DecideTask,
    verdict: Verdict,
) -> Result<Vec<Draft>> {
    let task = context.state.find_task(&decision.task_id)?;
    let done = if verdict == Verdict::Approve { "accepted" } else { "rejected" };
    let report_id = require_judge(context, &task, decision.report_id.as_deref(), done)?;

    let mut drafts = Vec::new();
    if context.actor.is_operator() {
        if verdict == Verdict::Approve {
            require_named_if_replaced(context, &task, decision.report_id.as_deref())?;
        }
        let review = Fact::Reviewed { report_id, verdict, skills: Vec::new(), has_no_body: false };
        drafts.push(context.draft(review).about(&task));
    } else if verdict == Verdict::Approve {
        require_approval(context, &task, report_id)?;
    }
    let fact = match verdict {
        Verdict::Approve => {
            let waived = approve::require_proven_task(context, &task, decision.despite.is_some())?;
            let over_objection = is_opposed(context.state, context.at, &task)?;
            Fact::TaskAccepted { report_id, waived, over_objection }
        }
        Verdict::Reject => Fact::TaskRejected { report_id },
    };
    let mut draft = context.draft(fact).about(&task).with_body(decision.reason);
    draft.text.despite = decision.despite;
    drafts.push(draft);
    Ok(drafts)
}

pub fn eval(context: &DecisionContext<'_>, eval: SubmitEval) -> Result<Draft> {
    let (task, review_id) = if eval.subject.parse::<Id>().is_ok() {
        let review = context.state.find_entry("review", &eval.subject)?;
        if !matches!(review.fact, Fact::Reviewed { .. }) {
            return Err(no_such("review", &eval.subject));
        }
        (context.state.task(review.task()?.number)?, Some(review.id))
    } else {
        (context.state.find_task(&eval.subject)?, None)
    };
    Ok(context.draft(Fact::Evaluated { review_id }).about(&task).with_body(eval.body))
}

pub fn archive(context: &DecisionContext<'_>, archive: MoveTask) -> Result<Draft> {
    let task = context.state.find_task(&archive.task_id)?;
    require_stage(&task, "archived", &[Stage::Done])?;
    Ok(context.draft(Fact::TaskArchived {}).about(&task).with_body(archive.reason))
}

pub fn reopen(context: &DecisionContext<'_>, reopen: MoveTask) -> Result<Draft> {
    context.actor.require_operator("reopen a task")?;
    let task = context.state.find_task(&reopen.task_id)?;
    require_stage(&task, "reopened", &[Stage::Done, Stage::Archive, Stage::Cancelled])?;
    Ok(context.draft(Fact::TaskReopened {}).about(&task).with_body(reopen.reason))
}

fn find_report(context: &DecisionContext<'_>, given: &str) -> Result<Entry> {
    let entry = context.state.find_entry("report", given)?;
    matches!(entry.fact, Fact::Reported { .. })
        .then_some(entry)
        .ok_or_else(|| no_such("report", given))
}

/// The task's current report, if it awaits a judgement and this turn's actor may give one.
fn require_judge(
    context: &DecisionContext<'_>,
    task: &TaskState,
    named: Option<&str>,
    done: &str,
) -> Result<Id> {
    let report = report_in_review(context, task, named, done)?;
    author::require_other(context, &report).map(|()| report.id)
}

/// The task's current report, if it awaits a decision and no other was `named`.
pub fn report_in_review(
    context: &DecisionContext<'_>,
    task: &TaskState,
    named: Option<&str>,
    done: &str,
) -> Result<Entry> {
    let named = named.map(|id| find_report(context, id)).transpose()?.map(|report| report.id);
    let current = task.current_final_report_id;
    if let Some(named) = named.filter(|&named| Some(named) != current) {
        let message = format!("{named} is not the current final report of {}", task.task_id);
        return Err(
            Error::new(Code::ReportNotCurrent, message).detail("current_final_report_id", current)
        );
    }
    require_stage(task, done, &[Stage::Review])?;
    let report_id = current.ok_or_else(|| Error::damaged("a task in review has no report"))?;
    context.state.entry(report_id.seq())
}

/// An author can replace its report while someone is reading it. So a decision on a report that took
/// another's place must name it, unless the report has been reviewed by its id.
pub fn require_named_if_replaced(
    context: &DecisionContext<'_>,
    task: &TaskState,
    named: Option<&str>,
) -> Result<()> {
    let (None, Some(attempt), Some(current)) =
        (named, task.last_attempt, task.current_final_report_id)
    else {
        return Ok(());
    };
    let attempt = context.state.attempt(attempt)?;
    let (None, Some(previous)) = (attempt.latest_review, attempt.previous) else { return Ok(()) };
    if !matches!(context.state.attempt(previous)?.end, Some((AttemptEnd::Withdrawn, _))) {
        return Ok(());
    }
    let message = format!(
        "the author of {} replaced its report, so the one that you read may be gone",
        task.task_id
    );
    let name = NextStep::NameReport { report_id: current.to_string() };
    Err(Error::new(Code::ReportNotCurrent, message)
        .next(name)
        .detail("current_final_report_id", current))
}

fn latest_review(context: &DecisionContext<'_>, task: &TaskState) -> Result<Option<(Id, Verdict)>> {
    task.current_attempt().map_or(Ok(None), |id| Ok(context.state.attempt(id)?.latest_review))
}

fn require_approval(context: &DecisionContext<'_>, task: &TaskState, report_id: Id) -> Result<()> {
    let lack = match latest_review(context, task)? {
        Some((_, Verdict::Approve)) => return Ok(()),
        Some((_, Verdict::Reject)) => "its latest review rejects it",
        None => "it has no review",
    };
    let message = format!("the report of {} cannot be accepted: {lack}", task.task_id);
    let review = NextStep::Review { report_id: Some(report_id.to_string()) };
    Err(Error::new(Code::ReviewRequired, message).next(review))
}
