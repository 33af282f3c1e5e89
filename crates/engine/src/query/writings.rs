//! Reading reports, reviews, EVALs, notes and answers.

use tallybook_domain::Result;
use tallybook_domain::id::Id;
use tallybook_domain::view::{Writing, WritingKind};

use crate::journal::{Entry, Fact};
use crate::state::State;

/// One [`TextBudget`] loads texts until they add up to this.
const TEXT_BYTES_MAX: usize = 2 << 20;

/// The entry at `seq`, if it is a writing. Its text is left out once `budget` is spent.
pub(super) fn writing(
    state: State<'_>,
    seq: u64,
    budget: &mut TextBudget,
) -> Result<Option<Writing>> {
    let Entry { id, at, fact, attempt_id, by, .. } = state.named_entry(seq)?;
    let kind = match fact {
        Fact::Reported { outcome, late, place, .. } => {
            WritingKind::Report { report_id: id, attempt_id, outcome, late, place }
        }
        Fact::Reviewed { report_id, verdict, skills, .. } => {
            WritingKind::Review { review_id: id, report_id, verdict, skills }
        }
        Fact::Evaluated { review_id } => WritingKind::Eval { eval_id: id, review_id },
        Fact::TaskNoted {} => WritingKind::Note { note_id: id },
        Fact::TaskAnswered { report_id } => WritingKind::Answer { answer_id: id, report_id },
        _ => return Ok(None),
    };
    let body = budget.load(id, || state.body(seq))?;
    let by_operator = by.is_operator();
    Ok(Some(Writing {
        kind,
        at,
        session_id: by.session_id,
        agent_id: by.agent_id,
        by_operator,
        body,
    }))
}

/// Keeps an answer small however much was written.
#[derive(Default)]
pub(super) struct TextBudget {
    spent: usize,
    /// Some text was not loaded.
    pub ran_out: bool,
    always_loaded: Option<Id>,
}

impl TextBudget {
    pub fn always_loading(always_loaded: Option<Id>) -> Self {
        Self { always_loaded, ..Self::default() }
    }

    pub fn load(
        &mut self,
        of: Id,
        text: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        let is_left_out = self.spent >= TEXT_BYTES_MAX && self.always_loaded != Some(of);
        self.ran_out |= is_left_out;
        let text = if is_left_out { None } else { text()? };
        self.spent += text.as_ref().map_or(0, String::len);
        Ok(text)
    }
}
