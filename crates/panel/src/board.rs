//! The board: tasks by stage.

use std::time::Duration;

use askama::Template;
use serde::Deserialize;
use tallybook_app::Reader;
use tallybook_domain::query::ColumnFilter;
use tallybook_domain::request::Priority;
use tallybook_domain::stage::Stage;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::{Column, TaskCard};
use tallybook_domain::{Code, Result};

use crate::{SourceKind, render, show};

/// What the links and the search form of a list ask for.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    /// If set, only this stage is shown, in longer pages.
    pub stage: Option<Stage>,
    pub search: String,
    /// The cursor at which the previous page ended.
    pub after: Option<String>,
}

impl Listing {
    pub(crate) fn stages(&self) -> impl Iterator<Item = Stage> {
        Stage::ALL.iter().copied().filter(|&stage| self.stage.is_none_or(|only| only == stage))
    }

    pub(crate) fn words(&self) -> Option<&str> {
        Some(self.search.trim()).filter(|words| !words.is_empty())
    }

    pub(crate) fn page_size(&self) -> usize {
        if self.stage.is_some() { 96 } else { 12 }
    }

    pub(crate) fn filter(&self, stage: Stage) -> ColumnFilter {
        ColumnFilter {
            stage,
            search: self.words().map(Into::into),
            in_conflict: false,
            after: self.after.clone(),
            limit: self.page_size(),
        }
    }
}

#[derive(Template)]
#[template(path = "board.html")]
pub(crate) struct BoardPage<'a> {
    pub source_kind: SourceKind,
    pub listing: &'a Listing,
    pub lanes: Vec<Lane>,
    /// The task whose id or number was searched for, however far down its stage it lies.
    pub named: Option<TaskCard>,
    /// How many problems were met in reading another tool's project.
    pub unread: usize,
}

impl BoardPage<'_> {
    const PATH: &'static str = "/";
}

pub(crate) struct Lane {
    pub stage: Stage,
    pub count: String,
    pub cards: Vec<Card>,
    pub next: Option<String>,
}

pub(crate) struct Card {
    pub id: String,
    pub title: Option<String>,
    pub priority: Option<Priority>,
    pub tags: Vec<Tag>,
}

pub(crate) struct Tag {
    /// A class of the style sheet.
    pub tone: &'static str,
    pub text: String,
}

pub fn board(reader: &Reader<'_>, listing: &Listing) -> Result<String> {
    let lane = |stage| {
        let Column { cards, count, next } = reader.column(listing.filter(stage))?;
        let more = if count > Column::COUNTED_MAX { "+" } else { "" };
        Ok(Lane {
            stage,
            count: show::number(count.min(Column::COUNTED_MAX)) + more,
            cards: shown(reader, cards)?,
            next: next.map(|id| id.to_string()),
        })
    };
    let lanes = listing.stages().map(lane).collect::<Result<_>>()?;
    let named = match listing.words().map(|words| reader.task(words)) {
        Some(Err(error)) if error.code == Code::NotFound => None,
        found => found.transpose()?.map(|view| view.card),
    };
    Ok(render(&BoardPage { source_kind: SourceKind::Ledger, listing, lanes, named, unread: 0 }))
}

/// Work under way is marked where its records disagree.
fn shown(reader: &Reader<'_>, tasks: Vec<TaskCard>) -> Result<Vec<Card>> {
    let under_way = tasks.iter().filter(|task| matches!(task.stage, Stage::Active | Stage::Review));
    let ids: Vec<_> = under_way.map(|task| task.task_id.to_string()).collect();
    let diagnosed = reader.diagnosis_of(&ids)?.tasks;
    let card = |task: TaskCard| {
        let (id, mut tags) = (task.task_id.to_string(), tags(&task, reader.now(), 4));
        if diagnosed.iter().any(|it| it.task_id == id && it.summary.conflict > 0) {
            tags.insert(0, Tag { tone: "conflict", text: "in conflict".into() });
        }
        Card { id, tags, priority: Some(task.priority), title: Some(task.title) }
    };
    Ok(tasks.into_iter().map(card).collect())
}

/// Who holds a task and for how long, what it waits for, its role and its first labels.
pub(crate) fn tags(task: &TaskCard, now: Timestamp, labels_max: usize) -> Vec<Tag> {
    let mut tags = Vec::new();
    let mut tag = |tone, text| tags.push(Tag { tone, text });
    if let Some((holder, expiry)) = task.holder.as_ref().zip(task.expires_at) {
        let span = show::span(Duration::from_millis(expiry.unix_ms().abs_diff(now.unix_ms())));
        match expiry > now {
            true => tag("active", format!("{holder} · lease ends in {span}")),
            false => tag("missing", format!("{holder} · lease lapsed {span} ago")),
        }
    }
    match task.blocked_by.as_slice() {
        [] => {}
        [only] => tag("missing", format!("waits for {only}")),
        many => tag("missing", format!("waits for {} tasks", many.len())),
    }
    if let Some(role) = &task.to {
        tag("plain", format!("to {role}"));
    }
    task.labels.iter().take(labels_max).for_each(|label| tag("plain", label.clone()));
    if task.labels.len() > labels_max {
        tag("plain", format!("+{}", task.labels.len() - labels_max));
    }
    tags
}
