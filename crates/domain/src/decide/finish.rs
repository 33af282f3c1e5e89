//! Reporting on a task, and judging the report.

use super::claim::not_held;
use super::turn::{Draft, Turn};
use super::{author, require_stage};
use crate::id::Id;
use crate::journal::{Entry, Fact};
use crate::request::{DecideTask, Eval, MoveTask, Report, Review, Verdict};
use crate::stage::Stage;
use crate::state::{Session, Task, keys, no_such};
use crate::{Code, Error, Result};

pub fn report(turn: &Turn<'_>, report: Report) -> Result<Draft> {
    let task = turn.state.find_task(&report.task_id)?;
    let late = turn.actor.serving.as_ref().is_none_or(|serving| serving.task_id != task.task_id);
    let (place, tree) = (turn.origin.place.clone(), turn.origin.tree.clone().filter(|_| !late));
    let fact = Fact::Reported { outcome: report.outcome, late, place, tree };
    let mut draft = turn.draft(fact).about(&task).saying(report.body);
    if late {
        draft.attempt_id = Some(lost_attempt(turn, &task)?.ok_or_else(|| not_held(&task))?);
    }
    Ok(draft)
}

/// The attempt at `task` that was taken from this session, or from a parent of it.
fn lost_attempt(turn: &Turn<'_>, task: &Task) -> Result<Option<Id>> {
    let lost = |session: Session| turn.state.get(&keys::lost(task.task_id, session.session_id));
    let mut lineage = turn.actor.session.iter().flat_map(|session| turn.state.lineage(session));
    lineage.find_map(|session| session.and_then(lost).transpose()).transpose()
}

pub fn review(turn: &Turn<'_>, review: Review) -> Result<Draft> {
    let named = find_report(turn, &review.report_id)?;
    let task = turn.state.task(named.task()?.number)?;
    let report_id = require_judge(turn, &task, Some(named.id), "reviewed")?;
    let fact = Fact::Reviewed {
        report_id,
        verdict: review.verdict,
        has_no_body: review.body.is_none() && !review.skills.is_empty(),
        skills: review.skills,
    };
    Ok(turn.draft(fact).about(&task).saying(review.body))
}

pub fn accept(turn: &Turn<'_>, accept: DecideTask) -> Result<Vec<Draft>> {
    decide(turn, accept, Verdict::Approve)
}

pub fn reject(turn: &Turn<'_>, reject: DecideTask) -> Result<Vec<Draft>> {
    decide(turn, reject, Verdict::Reject)
}

fn decide(turn: &Turn<'_>, decision: DecideTask, verdict: Verdict) -> Result<Vec<Draft>> {
    let task = turn.state.find_task(&decision.task_id)?;
    let named = decision.report_id.map(|id| find_report(turn, &id)).transpose()?;
    let done = if verdict == Verdict::Approve { "accepted" } else { "rejected" };
    let report_id = require_judge(turn, &task, named.map(|report| report.id), done)?;

    let mut drafts = Vec::new();
    if turn.actor.is_operator() {
        let review = Fact::Reviewed { report_id, verdict, skills: Vec::new(), has_no_body: false };
        drafts.push(turn.draft(review).about(&task));
    } else if verdict == Verdict::Approve {
        require_approval(turn, &task, report_id)?;
    }
    let fact = match verdict {
        Verdict::Approve => Fact::TaskAccepted { report_id },
        Verdict::Reject => Fact::TaskRejected { report_id },
    };
    drafts.push(turn.draft(fact).about(&task).saying(decision.reason));
    Ok(drafts)
}

pub fn eval(turn: &Turn<'_>, eval: Eval) -> Result<Draft> {
    let (task, review_id) = if eval.subject.parse::<Id>().is_ok() {
        let review = turn.state.find_entry("review", &eval.subject)?;
        if !matches!(review.fact, Fact::Reviewed { .. }) {
            return Err(no_such("review", &eval.subject));
        }
        (turn.state.task(review.task()?.number)?, Some(review.id))
    } else {
        (turn.state.find_task(&eval.subject)?, None)
    };
    Ok(turn.draft(Fact::Evaluated { review_id }).about(&task).saying(eval.body))
}

pub fn archive(turn: &Turn<'_>, archive: MoveTask) -> Result<Draft> {
    let task = turn.state.find_task(&archive.task_id)?;
    require_stage(&task, "archived", &[Stage::Done])?;
    Ok(turn.draft(Fact::TaskArchived {}).about(&task).saying(archive.reason))
}

fn find_report(turn: &Turn<'_>, given: &str) -> Result<Entry> {
    let entry = turn.state.find_entry("report", given)?;
    matches!(entry.fact, Fact::Reported { .. })
        .then_some(entry)
        .ok_or_else(|| no_such("report", given))
}

/// The task's current report, if it awaits a judgement and this turn's actor may give one.
fn require_judge(turn: &Turn<'_>, task: &Task, named: Option<Id>, done: &str) -> Result<Id> {
    let current = task.current_final_report_id;
    if let Some(named) = named.filter(|&named| Some(named) != current) {
        let message = format!("{named} is not the current final report of {}", task.task_id);
        return Err(
            Error::new(Code::ReportNotCurrent, message).detail("current_final_report_id", current)
        );
    }
    require_stage(task, done, &[Stage::Review])?;
    let report_id = current.ok_or_else(|| Error::damaged("a task in review has no report"))?;
    author::require_other(turn, &turn.state.entry(report_id.seq())?).map(|()| report_id)
}

fn require_approval(turn: &Turn<'_>, task: &Task, report_id: Id) -> Result<()> {
    let attempt = task.current_attempt().map(|id| turn.state.attempt(id)).transpose()?;
    let lack = match attempt.and_then(|attempt| attempt.latest_review) {
        Some((_, Verdict::Approve)) => return Ok(()),
        Some((_, Verdict::Reject)) => "its latest review rejects it",
        None => "it has no review",
    };
    let message = format!("the report of {} cannot be accepted: {lack}", task.task_id);
    let hint = format!("Review it first: `tallybook review {report_id} --verdict approve`.");
    Err(Error::new(Code::ReviewRequired, message).hint(hint))
}
