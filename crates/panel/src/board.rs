//! The board: tasks by stage, and the results of a search.

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::query::ColumnFilter;
use tallybook_domain::request::Priority;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Situation;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::{Column, StatusView, TaskCard};

use crate::tag::Tag;
use crate::{Listing, SourceKind, Visitor, listing, render, show, tally};

const LABELS_SHOWN_MAX: usize = 4;

#[derive(Template)]
#[template(path = "board.html")]
pub(crate) struct BoardPage<'a> {
    pub source_kind: SourceKind,
    pub listing: &'a Listing,
    pub lanes: Vec<Lane>,
    pub tally: Vec<(Situation, String)>,
    pub may_create: bool,
    /// How many problems were met in reading another tool's project.
    pub unread: usize,
}

impl BoardPage<'_> {
    const PATH: &'static str = "/board";

    fn total(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.count).sum()
    }

    fn cards_shown(&self) -> u64 {
        self.lanes.iter().map(|lane| lane.cards.len() as u64).sum()
    }

    fn has_more(&self) -> bool {
        self.lanes.iter().any(|lane| lane.next.is_some())
    }
}

pub(crate) struct Lane {
    pub stage: Stage,
    /// How many tasks the stage holds, whatever was searched for.
    pub count: u64,
    pub cards: Vec<Card>,
    pub next: Option<String>,
}

/// A ledger's task, or one of another tool's project, which has no situation or priority.
pub(crate) struct Card {
    pub id: String,
    pub number: Option<u64>,
    pub title: String,
    pub situation: Option<Tag>,
    pub sentence: String,
    pub priority: Option<Priority>,
    pub tags: Vec<Tag>,
}

impl Card {
    fn new(task: TaskCard, now: Timestamp) -> Self {
        Self {
            id: task.task_id.to_string(),
            number: Some(task.task_id.number),
            situation: Some(Tag::of_situation(&task.situation)),
            priority: Some(task.priority).filter(|&it| it != Priority::DEFAULT),
            tags: Tag::of_task(&task, now, LABELS_SHOWN_MAX),
            title: task.title,
            sentence: task.sentence,
        }
    }

    /// Whether the sentence is only the tag's word again, such as "Ready".
    fn is_told_by_its_tag(&self) -> bool {
        self.situation.as_ref().is_some_and(|tag| tag.text == self.sentence)
    }
}

/// Unless `listing` narrows it, the board holds every task that is under way or needs its owner.
pub fn board(reader: &Reader<'_>, visitor: &Visitor, listing: &Listing) -> Result<String> {
    let status = (!listing.is_narrowed()).then(|| reader.status()).transpose()?;
    let lane = |stage| {
        let Column { cards, count, next } = match &status {
            Some(status) => overview(reader, status, listing.filter(stage))?,
            None => reader.column(listing.filter(stage))?,
        };
        let cards = cards.into_iter().map(|task| Card::new(task, reader.now())).collect();
        Ok(Lane { stage, count: count as u64, cards, next: next.map(|id| id.to_string()) })
    };
    Ok(render(&BoardPage {
        source_kind: SourceKind::Ledger,
        listing,
        lanes: listing.stages().map(lane).collect::<Result<_>>()?,
        tally: status.as_ref().map(tally::by_situation).unwrap_or_default(),
        may_create: visitor.may_write(),
        unread: 0,
    }))
}

/// A stage's lane on the whole board. An open stage begins with its most pressing tasks.
fn overview(reader: &Reader<'_>, status: &StatusView, filter: ColumnFilter) -> Result<Column> {
    let stage = filter.stage;
    let mut column = match stage {
        Stage::Active | Stage::Review => listing::whole_column(reader, filter)?,
        Stage::Inbox => reader.column(filter)?,
        Stage::Done | Stage::Archive | Stage::Cancelled => return reader.column(filter),
    };
    let lies_further = |task: &&TaskCard| {
        task.stage == stage && column.next.is_some_and(|last| task.task_id > last)
    };
    column.cards.extend(status.needs_you.iter().filter(lies_further).cloned());
    column.cards.sort_by_key(|task| task.situation);
    Ok(column)
}
