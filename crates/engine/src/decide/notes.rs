//! Notes on a task, and answers to its questions.

use tallybook_domain::Result;
use tallybook_domain::request::{AnswerTask, NoteTask, WorkOutcome};

use super::context::{DecisionContext, Draft};
use super::finish::{report_in_review, require_named_if_replaced};
use super::{author, wrong_stage};
use crate::journal::Fact;

pub fn note(context: &DecisionContext<'_>, note: NoteTask) -> Result<Draft> {
    let task = context.state.find_task(&note.task_id)?;
    Ok(context.draft(Fact::TaskNoted {}).about(&task).with_body(Some(note.text)))
}

/// Those who may judge a report may answer it. An asker that needs no answer claims its task back.
pub fn answer(context: &DecisionContext<'_>, answer: AnswerTask) -> Result<Draft> {
    let task = context.state.find_task(&answer.task_id)?;
    let report = report_in_review(context, &task, answer.report_id.as_deref(), "answered")?;
    if !matches!(report.fact, Fact::Reported { outcome: Some(WorkOutcome::Blocked), .. }) {
        let message = format!("{} asks nothing: its report does not say `blocked`", task.task_id);
        return Err(wrong_stage(&task, message));
    }
    author::require_other(context, &report)?;
    require_named_if_replaced(context, &task, answer.report_id.as_deref())?;
    let answered = context.draft(Fact::TaskAnswered { report_id: report.id });
    Ok(answered.about(&task).with_body(Some(answer.text)))
}
