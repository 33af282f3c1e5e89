//! The queue of tasks whose records disagree and, apart from it, those that were accepted so.

use std::collections::HashMap;

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::{NOTICE, Status, TaskDiagnosis};
use tallybook_domain::query::ColumnFilter;
use tallybook_domain::stage::Stage;
use tallybook_domain::view::TaskCard;

use crate::{Listing, SourceKind, chain, listing, render, show};

#[derive(Template)]
#[template(path = "conflicts.html")]
pub(crate) struct ConflictsPage {
    pub source_kind: SourceKind,
    pub are_decided: bool,
    /// Each task's diagnosis, with its card if it is a ledger's task.
    pub tasks: Vec<(Option<TaskCard>, TaskDiagnosis)>,
    /// The titles of another tool's tasks, by id.
    pub titles: HashMap<String, String>,
    /// How many there are on all pages, where that is known.
    pub total: Option<u64>,
    /// The links to further pages, each as its query and its text.
    pub further: Vec<(String, String)>,
    pub unread: usize,
}

impl ConflictsPage {
    const PATH: &'static str = "/conflicts";

    fn of_ledger(reader: &Reader<'_>, cards: Vec<TaskCard>) -> Result<Self> {
        let mut tasks = Vec::new();
        for card in cards {
            let diagnosed = reader.diagnosis_of(&[card.task_id.to_string()])?.tasks.pop();
            tasks.extend(diagnosed.map(|task| (Some(card), task)));
        }
        Ok(Self {
            source_kind: SourceKind::Ledger,
            are_decided: false,
            tasks,
            titles: HashMap::new(),
            total: None,
            further: Vec::new(),
            unread: 0,
        })
    }
}

/// Every open conflict. It reads only the tasks that are under way.
pub fn conflicts(reader: &Reader<'_>) -> Result<String> {
    let mut cards = Vec::new();
    for stage in [Stage::Review, Stage::Active] {
        let filter = ColumnFilter { in_conflict: true, ..Listing::default().filter(stage) };
        cards.extend(listing::whole_column(reader, filter)?.cards);
    }
    let total = Some(cards.len() as u64);
    Ok(render(&ConflictsPage { total, ..ConflictsPage::of_ledger(reader, cards)? }))
}

/// A page of the conflicts over which a task was accepted, newest first.
pub fn decided_conflicts(reader: &Reader<'_>, listing: &Listing) -> Result<String> {
    let (mut cards, mut further) = (Vec::new(), Vec::new());
    for stage in listing.stages().filter(|stage| stage.is_finished()) {
        let column = reader.column(ColumnFilter { in_conflict: true, ..listing.filter(stage) })?;
        cards.extend(column.cards);
        further.extend(column.next.map(|next| {
            (format!("stage={stage}&after={next}"), format!("Look through the rest of {stage}"))
        }));
    }
    let total = (further.is_empty() && listing.stage.is_none()).then_some(cards.len() as u64);
    let page = ConflictsPage::of_ledger(reader, cards)?;
    Ok(render(&ConflictsPage { are_decided: true, total, further, ..page }))
}
