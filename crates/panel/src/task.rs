//! One task: its evidence, its history and, apart from those, the decision on its report.

use askama::Template;
use serde::Deserialize;
use tallybook_app::Reader;
use tallybook_domain::diagnostic::{Diagnosis, NOTICE, Status};
use tallybook_domain::files::ListedFile;
use tallybook_domain::id::Id;
use tallybook_domain::place::Place;
use tallybook_domain::projection::Event;
use tallybook_domain::request::{Command, DecideTask, SubmitReview, Verdict, WorkOutcome};
use tallybook_domain::stage::Stage;
use tallybook_domain::view::{TaskView, Writing, WritingKind};
use tallybook_domain::{Error, Result, text};

use crate::activity::{self, EVENTS_SHOWN_MAX};
use crate::board::{self, Tag};
use crate::{SourceKind, chain, render, show};

/// The state of the form that decides on a report, including the result of the last submission.
#[derive(Debug, Clone, Default)]
pub struct DecisionForm {
    /// A fresh idempotency key for the form. If it is `None`, no form is shown.
    pub key: Option<String>,
    pub refusal: Option<Error>,
    /// The reason that the user had typed when the submission was refused.
    pub reason: String,
}

/// The form that a task's page posts to its own address.
#[derive(Debug, Clone, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    /// The report that the visitor was shown, so that a later one is never judged unseen.
    pub report_id: String,
    pub key: String,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Accept,
    /// Accept work that is not proven. With no reason, it is refused as a plain acceptance is.
    AcceptDespite,
    Reject,
    ReviewApprove,
    ReviewReject,
}

impl Decision {
    pub fn command(&self, task_id: &str) -> Command {
        let reason = Some(self.reason.clone()).filter(|reason| !reason.trim().is_empty());
        let report_id = self.report_id.clone();
        let verdict = match self.choice {
            Choice::Accept | Choice::AcceptDespite | Choice::ReviewApprove => Verdict::Approve,
            Choice::Reject | Choice::ReviewReject => Verdict::Reject,
        };
        let decide = |report_id, reason| DecideTask {
            task_id: task_id.into(),
            report_id,
            reason,
            despite: None,
        };
        match self.choice {
            Choice::Accept => Command::AcceptTask(decide(Some(report_id), reason)),
            Choice::AcceptDespite => {
                Command::AcceptTask(DecideTask { despite: reason, ..decide(Some(report_id), None) })
            }
            Choice::Reject => Command::RejectTask(decide(Some(report_id), reason)),
            Choice::ReviewApprove | Choice::ReviewReject => Command::Review(SubmitReview {
                report_id,
                verdict,
                skills: Vec::new(),
                body: reason,
            }),
        }
    }
}

#[derive(Template)]
#[template(path = "task.html")]
struct TaskPage<'a> {
    source_kind: SourceKind,
    view: &'a TaskView,
    tags: Vec<Tag>,
    place: Option<&'a Place>,
    /// The report that awaits a decision.
    pending: Option<Id>,
    /// The files that the report changes, with existing tests first.
    changed_files: Vec<&'a ListedFile>,
    diagnosis: Diagnosis,
    documents: Vec<Document<'a>>,
    events: Vec<Event>,
    form_state: &'a DecisionForm,
}

impl TaskPage<'_> {
    const PATH: &'static str = "/tasks";
}

/// A report, review or EVAL, with its heading and tags.
struct Document<'a> {
    id: Id,
    kind: &'static str,
    tags: Vec<Tag>,
    writing: &'a Writing,
}

pub fn task(reader: &Reader<'_>, id: &str, form_state: &DecisionForm) -> Result<String> {
    let view = &reader.task(id)?;
    let id = view.card.task_id.to_string();
    let writings = view.reports.iter().chain(&view.reviews).chain(&view.evals);
    let mut documents: Vec<_> = writings.map(|writing| document(view, writing)).collect();
    documents.sort_by_key(|document| std::cmp::Reverse(document.id.seq()));
    let mut changed_files: Vec<_> = view.change.iter().flat_map(|it| &it.changed_files).collect();
    changed_files.sort_by_key(|file| !file.existing_test);
    Ok(render(&TaskPage {
        source_kind: SourceKind::Ledger,
        view,
        tags: board::tags(&view.card, reader.now(), usize::MAX),
        place: place(view),
        pending: view.current_final_report_id.filter(|_| view.card.stage == Stage::Review),
        diagnosis: reader.diagnosis_of(std::slice::from_ref(&id))?,
        changed_files,
        documents,
        events: activity::latest(reader, Some(id))?,
        form_state,
    }))
}

/// Where the current final report was made or, failing that, the current attempt began.
fn place(view: &TaskView) -> Option<&Place> {
    let reported = view.reports.iter().find_map(|report| match &report.kind {
        WritingKind::Report { report_id, place, .. } => {
            place.as_ref().filter(|_| Some(*report_id) == view.current_final_report_id)
        }
        _ => None,
    });
    let attempt = view.attempts.last().filter(|it| Some(it.attempt_id) == view.current_attempt_id);
    reported.or(attempt.and_then(|attempt| attempt.place.as_ref()))
}

fn document<'a>(view: &TaskView, writing: &'a Writing) -> Document<'a> {
    let mut tags = Vec::new();
    let mut tag = |tone, text: &str| tags.push(Tag { tone, text: text.into() });
    let (id, kind) = match &writing.kind {
        WritingKind::Report { report_id, outcome, late, .. } => {
            if let Some(outcome) = outcome {
                let tone = if *outcome == WorkOutcome::Done { "plain" } else { "missing" };
                tag(tone, &format!("says {outcome}"));
            }
            if *late {
                tag("missing", "late");
            }
            if Some(*report_id) == view.current_final_report_id {
                tag("active", "current");
            }
            (*report_id, if outcome.is_some() { "Final report" } else { "Progress report" })
        }
        WritingKind::Review { review_id, report_id, verdict, skills } => {
            match verdict {
                Verdict::Approve => tag("linked", "approves"),
                Verdict::Reject => tag("conflict", "rejects"),
            }
            if Some(*report_id) != view.current_final_report_id {
                tag("plain", "an earlier report");
            }
            skills.iter().for_each(|skill| tag("plain", skill));
            (*review_id, "Review")
        }
        WritingKind::Eval { eval_id, .. } => (*eval_id, "EVAL"),
    };
    Document { id, kind, tags, writing }
}
