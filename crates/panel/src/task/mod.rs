//! One task: how it stands, the work, the decision beside it, and then the evidence and history.

mod confirmation;
mod document;

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::diagnostic::{Diagnosis, NOTICE, Status};
use tallybook_domain::files::ListedFile;
use tallybook_domain::id::Id;
use tallybook_domain::place::Place;
use tallybook_domain::projection::Consumer;
use tallybook_domain::query::EventSearch;
use tallybook_domain::request::Verdict;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Situation;
use tallybook_domain::view::TaskView;
use tallybook_domain::{Error, NextStep, Result, text};

use self::confirmation::Confirmation;
pub use self::confirmation::Recorded;
use self::document::Document;
use crate::events::EventRow;
use crate::tag::Tag;
use crate::{Choice, SourceKind, TaskForm, Visitor, chain, markdown, render, show};

const EVENTS_SHOWN_MAX: usize = 20;

/// The form that stands beside the work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Offer {
    Decision,
    Answer,
    Reopening,
    Nothing,
}

#[derive(Template)]
#[template(path = "task/page.html")]
struct TaskPage<'a> {
    source_kind: SourceKind,
    visitor: &'a Visitor,
    view: &'a TaskView,
    tags: Vec<Tag>,
    diagnosis: Diagnosis,
    /// The report that counts now, followed by its reviews.
    current: Vec<Document<'a>>,
    /// All other writings, newest first.
    history: Vec<Document<'a>>,
    rows: Vec<EventRow>,
    has_older_events: bool,
    /// A page that confirms a write holds no form, so a second click finds nothing to press.
    confirmation: Option<Confirmation>,
    refused: Option<(&'a TaskForm, &'a Error)>,
}

impl<'a> TaskPage<'a> {
    const PATH: &'static str = "/tasks";

    fn new(reader: &Reader<'_>, visitor: &'a Visitor, view: &'a TaskView) -> Result<Self> {
        let id = view.card.task_id.to_string();
        let (current, history) = document::current_and_history(view);
        let timeline = reader.older_events(EventSearch {
            task_id: Some(id.clone()),
            agent: None,
            failed: false,
            before: None,
            consumer: Consumer::WebPanel,
            limit: EVENTS_SHOWN_MAX,
        })?;
        Ok(Self {
            source_kind: SourceKind::Ledger,
            visitor,
            view,
            tags: Tag::of_task(&view.card, reader.now(), usize::MAX),
            diagnosis: reader.diagnosis_of(&[id])?,
            current,
            history,
            has_older_events: timeline.next.is_some(),
            rows: timeline.events.into_iter().map(EventRow::untitled).collect(),
            confirmation: None,
            refused: None,
        })
    }

    fn offer(&self) -> Offer {
        match self.view.card.stage {
            Stage::Review if self.view.card.situation == Situation::Question => Offer::Answer,
            Stage::Review => Offer::Decision,
            Stage::Done | Stage::Archive | Stage::Cancelled => Offer::Reopening,
            Stage::Inbox | Stage::Active => Offer::Nothing,
        }
    }

    fn asks_for_a_reason(&self) -> bool {
        self.view.card.situation.needs_owner()
    }

    /// What to do about a task that no form here moves on.
    fn advice(&self) -> Option<String> {
        let step = self.view.card.next_step().filter(|_| self.offer() == Offer::Nothing);
        step.filter(|step| !matches!(step, NextStep::ShowTask { .. })).as_ref().map(show::hint)
    }

    fn offers_output(&self) -> bool {
        self.visitor.may_read_raw() && self.confirmation.is_none()
    }

    /// The refused text that belongs in the note's field, or else in the offered form's.
    fn typed(&self, is_note: bool) -> String {
        let form = self.refused.map(|(form, _)| form);
        let form = form.filter(|form| (form.choice == Choice::Note) == is_note);
        form.filter(|form| self.has_field_for(form))
            .map(|it| text::canonical(&it.text))
            .unwrap_or_default()
    }

    fn has_field_for(&self, form: &TaskForm) -> bool {
        match form.choice {
            Choice::Note => self.visitor.may_write(),
            Choice::Answer => self.offer() == Offer::Answer && self.visitor.may_operate(),
            Choice::Reopen => self.offer() == Offer::Reopening && self.visitor.may_operate(),
            _ => self.offer() == Offer::Decision && self.visitor.may_operate(),
        }
    }

    fn last_review(&self, wanted: Verdict) -> Option<Id> {
        self.view.current_reviews().find(|&(_, verdict)| verdict == wanted).map(|(id, _)| id)
    }

    fn is_review_rejecting(&self) -> bool {
        self.view.current_reviews().next().is_some_and(|(_, verdict)| verdict == Verdict::Reject)
    }

    /// The files that the report changes, with existing tests first.
    fn changed_files(&self) -> Vec<&ListedFile> {
        let mut files: Vec<_> = self.view.change.iter().flat_map(|it| &it.changed_files).collect();
        files.sort_by_key(|file| !file.existing_test);
        files
    }

    /// Where the current final report was made or, failing that, the current attempt began.
    fn place(&self) -> Option<&Place> {
        let view = self.view;
        let attempt =
            view.attempts.last().filter(|it| Some(it.attempt_id) == view.current_attempt_id);
        view.reported_place().or(attempt.and_then(|attempt| attempt.place.as_ref()))
    }
}

#[derive(Template)]
#[template(path = "task/replaced.html")]
struct ReplacedPage<'a> {
    source_kind: SourceKind,
    view: &'a TaskView,
    form: &'a TaskForm,
}

impl ReplacedPage<'_> {
    const PATH: &'static str = "/tasks";
}

/// A task's page, which confirms the write that `recorded` names, if it names one.
pub fn task(
    reader: &Reader<'_>,
    visitor: &Visitor,
    id: &str,
    recorded: &Recorded,
) -> Result<String> {
    let view = &reader.task(id)?;
    let confirmation = Confirmation::of(reader, view.card.task_id, recorded)?;
    Ok(render(&TaskPage { confirmation, ..TaskPage::new(reader, visitor, view)? }))
}

/// The answer to a form that was refused. If its report no longer counts, the page only links to
/// the task, so that nobody decides on a report which they have not yet read.
pub fn refused_form(
    reader: &Reader<'_>,
    visitor: &Visitor,
    id: &str,
    form: &TaskForm,
    refusal: &Error,
) -> Result<String> {
    let view = &reader.task(id)?;
    let current = view.current_final_report_id.map(|id| id.to_string());
    if form.report_id.is_some() && form.report_id != current {
        return Ok(render(&ReplacedPage { source_kind: SourceKind::Ledger, view, form }));
    }
    Ok(render(&TaskPage {
        refused: Some((form, refusal)),
        ..TaskPage::new(reader, visitor, view)?
    }))
}
