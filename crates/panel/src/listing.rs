//! What the address of a list asks for, and the pages of a stage that answer it.

use serde::Deserialize;
use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::query::{ColumnFilter, PAGE_ITEMS_MAX};
use tallybook_domain::stage::Stage;
use tallybook_domain::view::Column;

/// The parameters of a list's links and of its search form.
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

    pub(crate) fn is_narrowed(&self) -> bool {
        self.stage.is_some() || self.words().is_some()
    }

    pub(crate) fn page_size(&self) -> usize {
        if self.is_narrowed() { 96 } else { 12 }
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

/// Follows `filter` to the end of its stage, which must be one that does not grow with history.
pub(crate) fn whole_column(reader: &Reader<'_>, filter: ColumnFilter) -> Result<Column> {
    let filter = ColumnFilter { limit: PAGE_ITEMS_MAX, ..filter };
    let mut whole = reader.column(filter.clone())?;
    while let Some(last) = whole.next {
        let page =
            reader.column(ColumnFilter { after: Some(last.to_string()), ..filter.clone() })?;
        whole.cards.extend(page.cards);
        whole.next = page.next;
    }
    Ok(whole)
}
