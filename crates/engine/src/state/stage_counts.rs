//! How many tasks are in each stage.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tallybook_domain::Result;
use tallybook_domain::stage::Stage;

use super::keys;
use super::read::State;

/// The inbox is not counted, so that creating a task writes no further row. It holds the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StageCounts {
    beyond_inbox: BTreeMap<Stage, u64>,
    /// The task numbers that were skipped after a loss.
    pub skipped_numbers: u64,
}

impl StageCounts {
    pub fn record_move(&mut self, from: Stage, to: Stage) {
        for (stage, change) in [(from, -1), (to, 1)] {
            if stage != Stage::Inbox {
                let count = self.beyond_inbox.entry(stage).or_default();
                *count = count.saturating_add_signed(change);
            }
        }
    }
}

impl State<'_> {
    /// The number of tasks in every stage, at a cost that does not grow with them.
    pub(crate) fn stage_counts(self) -> Result<BTreeMap<Stage, u64>> {
        let stored: StageCounts = self.get(keys::STAGE_COUNTS)?.unwrap_or_default();
        let elsewhere = stored.skipped_numbers + stored.beyond_inbox.values().sum::<u64>();
        let mut counts: BTreeMap<_, _> = Stage::ALL.iter().map(|&stage| (stage, 0)).collect();
        counts.extend(stored.beyond_inbox);
        counts.insert(Stage::Inbox, self.last_task_number()?.saturating_sub(elsewhere));
        Ok(counts)
    }
}
