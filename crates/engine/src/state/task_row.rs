//! A task's row. After the task comes its card as JSON, so that a long list is copied, and not
//! decoded and encoded again. A change to that JSON is therefore a change to the stored rows.

use tallybook_domain::stage::Stage;
use tallybook_domain::status::{Situation, TaskProgress};
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::TaskCard;

use super::TaskState;
use crate::journal::ERASED;

/// JSON holds no bare control character.
const BEFORE_CARD: char = '\u{1f}';
/// A longer row goes without its card, so that rows stay several to a page.
const ROW_BYTES_MAX: usize = 960;

pub(super) fn encode(task: TaskState) -> String {
    let row = serde_json::to_string(&task).expect("rows serialise");
    let Some(progress) = task.progress_by_row().filter(|_| row.len() < ROW_BYTES_MAX) else {
        return row;
    };
    let card = task.into_card(Timestamp::default(), progress.describe());
    let card = serde_json::to_string(&card).expect("cards serialise");
    if row.len() + card.len() < ROW_BYTES_MAX { format!("{row}{BEFORE_CARD}{card}") } else { row }
}

pub(super) fn without_card(row: &str) -> &str {
    row.split_once(BEFORE_CARD).map_or(row, |(task, _)| task)
}

/// The card, or else the row as it was.
pub(crate) fn into_card(mut row: String) -> Result<String, String> {
    let Some(end) = row.find(BEFORE_CARD).filter(|_| row.ends_with('}')) else { return Err(row) };
    row.drain(..=end);
    Ok(row)
}

impl TaskState {
    /// How far it has come, unless that depends on the time or on other rows.
    pub(crate) fn progress_by_row(&self) -> Option<TaskProgress<'static>> {
        match self.stage {
            Stage::Inbox if self.blocked_by.is_empty() && self.spec.parent.is_none() => {
                Some(TaskProgress::Unclaimed { returned: self.returned, hold: None })
            }
            Stage::Inbox | Stage::Active | Stage::Review => None,
            Stage::Done | Stage::Archive => {
                Some(TaskProgress::Accepted { despite: self.is_accepted_despite })
            }
            Stage::Cancelled => Some(TaskProgress::Cancelled),
        }
    }

    pub(crate) fn into_card(
        self,
        now: Timestamp,
        (situation, sentence): (Situation, String),
    ) -> TaskCard {
        TaskCard {
            task_id: self.task_id,
            created_at: self.created_at(),
            ready: situation == Situation::Ready,
            situation,
            sentence,
            link: self.link.map(|(link, _)| link),
            title: self.title.unwrap_or_else(|| ERASED.into()),
            stage: self.stage,
            priority: self.spec.priority,
            revision: self.revision,
            from: self.spec.from,
            to: self.spec.to,
            thread_key: self.spec.thread,
            labels: self.spec.labels,
            blocked_by: self.blocked_by,
            session_id: self.lease.as_ref().map(|lease| lease.session_id),
            expires_at: self.lease.as_ref().map(|lease| lease.expiry(now)),
            holder: self.lease.map(|lease| lease.agent_id),
        }
    }
}
