//! The read-only pages of another tool's project. Its lists are paged by position.

use std::collections::HashMap;

use askama::Template;
use tallybook_domain::diagnostic::{
    Diagnosis, Evidence, NOTICE, Reconciliation, Status, Task, TaskDiagnosis, diagnose,
    diagnose_tasks, reconcile,
};
use tallybook_domain::stage::Stage;
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Error, Result, text};

use crate::board::{BoardPage, Card, Lane};
use crate::conflicts::ConflictsPage;
use crate::tag::Tag;
use crate::{Listing, SourceKind, chain, render, show};

const ROWS_SHOWN_MAX: usize = 100;

pub fn board(evidence: &Evidence, now: Timestamp, listing: &Listing) -> Result<String> {
    let diagnosis = diagnose(evidence, now);
    let words = text::folded(listing.words().unwrap_or_default());
    let records = records_by_id(evidence);
    let record = |task: &TaskDiagnosis| records.get(task.task_id.as_str()).copied();
    let title = |task: &TaskDiagnosis| record(task).and_then(|it| it.title.clone());
    let has_words = |task: &&TaskDiagnosis| {
        let named = text::folded(&format!("{} {}", task.task_id, title(task).unwrap_or_default()));
        words.split_whitespace().all(|word| named.contains(word))
    };
    let card = |task: &TaskDiagnosis| Card {
        id: task.task_id.clone(),
        number: None,
        title: title(task).unwrap_or_else(|| task.task_id.clone()),
        situation: None,
        sentence: record(task).map(|it| it.source.clone()).unwrap_or_default(),
        priority: None,
        tags: Tag::of_summary(&task.summary),
    };
    let lane = |stage| {
        let mut tasks = in_stage(&diagnosis, stage);
        let count = tasks.len() as u64;
        tasks.retain(has_words);
        let next = cut(&mut tasks, listing, listing.page_size())?;
        Ok(Lane { stage, count, cards: tasks.into_iter().map(card).collect(), next })
    };
    Ok(render(&BoardPage {
        source_kind: SourceKind::Project,
        listing,
        lanes: listing.stages().map(lane).collect::<Result<_>>()?,
        tally: Vec::new(),
        may_create: false,
        unread: diagnosis.problems.len(),
    }))
}

/// The conflicts of every stage, since nothing in such a folder says that one was seen and let pass.
pub fn conflicts(evidence: &Evidence, now: Timestamp, listing: &Listing) -> Result<String> {
    let diagnosis = diagnose(evidence, now);
    let mut tasks: Vec<_> = listing.stages().flat_map(|it| in_stage(&diagnosis, it)).collect();
    tasks.retain(|task| task.summary.conflict > 0);
    let total = Some(tasks.len() as u64);
    let next = cut(&mut tasks, listing, ROWS_SHOWN_MAX)?;
    Ok(render(&ConflictsPage {
        source_kind: SourceKind::Project,
        are_decided: false,
        tasks: tasks.into_iter().map(|task| (None, task.clone())).collect(),
        titles: titles(evidence),
        total,
        further: Vec::from_iter(next.map(|next| (format!("after={next}"), "Next page".into()))),
        unread: diagnosis.problems.len(),
    }))
}

#[derive(Template)]
#[template(path = "project_task.html")]
struct TaskPage<'a> {
    source_kind: SourceKind,
    id: &'a str,
    record: Option<&'a Task>,
    diagnosis: &'a Diagnosis,
    unread: usize,
}

impl TaskPage<'_> {
    const PATH: &'static str = "/tasks";

    /// Such a folder's evidence holds no verdicts.
    fn is_review_rejecting(&self) -> bool {
        false
    }
}

/// Renders every task that `id` matches.
pub fn task(evidence: &Evidence, now: Timestamp, id: &str) -> Result<String> {
    let diagnosis = diagnose_tasks(evidence, &[id], now).map_err(|unknown| {
        Error::not_found(unknown.to_string()).hint("The board has them all.").caused_by(unknown)
    })?;
    let id = if let [only] = diagnosis.tasks.as_slice() { &only.task_id } else { id };
    let unread = diagnosis.problems.len();
    let record = evidence.tasks.iter().find(|task| task.task_id == id);
    let diagnosis = &diagnosis;
    Ok(render(&TaskPage { source_kind: SourceKind::Project, id, record, unread, diagnosis }))
}

#[derive(Template)]
#[template(path = "reconciliation.html")]
struct ReconciliationPage {
    source_kind: SourceKind,
    page: Reconciliation,
    report_count: u64,
    problem_count: u64,
    next: Option<String>,
}

impl ReconciliationPage {
    const PATH: &'static str = "/reconciliation";
}

/// What could not be read, and who owns each report, the gravest findings first.
pub fn reconciliation(evidence: &Evidence, listing: &Listing) -> Result<String> {
    let mut page = reconcile(evidence);
    page.reports.sort_by_key(|row| row.reason_code);
    let (report_count, problem_count) = (page.reports.len() as u64, page.problems.len() as u64);
    let next = cut(&mut page.reports, listing, ROWS_SHOWN_MAX)?;
    let next = next.or(cut(&mut page.problems, listing, ROWS_SHOWN_MAX)?);
    Ok(render(&ReconciliationPage {
        source_kind: SourceKind::Project,
        page,
        report_count,
        problem_count,
        next,
    }))
}

fn records_by_id(evidence: &Evidence) -> HashMap<&str, &Task> {
    evidence.tasks.iter().map(|task| (task.task_id.as_str(), task)).collect()
}

fn titles(evidence: &Evidence) -> HashMap<String, String> {
    let titled = |task: &Task| Some((task.task_id.clone(), task.title.clone()?));
    evidence.tasks.iter().filter_map(titled).collect()
}

fn in_stage(diagnosis: &Diagnosis, stage: Stage) -> Vec<&TaskDiagnosis> {
    let mut tasks: Vec<_> = diagnosis.tasks.iter().filter(|task| task.stage == stage).collect();
    if stage > Stage::Review {
        tasks.reverse();
    }
    tasks
}

/// Keeps only the page that `listing` asks for, and returns where the next page begins.
fn cut<T>(items: &mut Vec<T>, listing: &Listing, size: usize) -> Result<Option<String>> {
    let start: usize = (listing.after.as_deref().map_or(Ok(0), str::parse))
        .map_err(|_| Error::invalid("`after` must be a number").hint("Start from the board."))?;
    items.drain(..start.min(items.len()));
    let next = (items.len() > size).then(|| (start + size).to_string());
    items.truncate(size);
    Ok(next)
}
