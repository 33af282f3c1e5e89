//! The queue of tasks whose records disagree.

use askama::Template;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::{NOTICE, Status, TaskDiagnosis};
use tallybook_domain::query::ColumnFilter;
use tallybook_domain::stage::Stage;

use crate::{Listing, SourceKind, chain, render, show};

#[derive(Template)]
#[template(path = "conflicts.html")]
pub(crate) struct ConflictsPage<'a> {
    pub source_kind: SourceKind,
    pub listing: &'a Listing,
    /// Each task's diagnosis, with its title if the source has one.
    pub tasks: Vec<(Option<String>, TaskDiagnosis)>,
    /// The stages that have more pages, each with the cursor of its next page.
    pub further: Vec<(Stage, String)>,
    pub unread: usize,
}

impl ConflictsPage<'_> {
    const PATH: &'static str = "/conflicts";
}

pub fn conflicts(reader: &Reader<'_>, listing: &Listing) -> Result<String> {
    let mut page = ConflictsPage {
        source_kind: SourceKind::Ledger,
        listing,
        tasks: Vec::new(),
        further: Vec::new(),
        unread: 0,
    };
    // A task with no current attempt has nothing that could disagree.
    for stage in listing.stages().filter(|&stage| stage == Stage::Active || stage.is_submitted()) {
        let column = reader.column(ColumnFilter { in_conflict: true, ..listing.filter(stage) })?;
        for card in column.cards {
            let diagnosis = reader.diagnosis_of(&[card.task_id.to_string()])?;
            let titled = |task| (Some(card.title.clone()), task);
            page.tasks.extend(diagnosis.tasks.into_iter().map(titled));
        }
        page.further.extend(column.next.map(|id| (stage, id.to_string())));
    }
    Ok(render(&page))
}
