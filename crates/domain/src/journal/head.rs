//! The end of the journal, onto which the next entry goes.

use super::{Anchor, Entry, Flaw};
use crate::state::State;
use crate::time::Timestamp;
use crate::{Error, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Head {
    pub anchor: Anchor,
    pub at: Timestamp,
}

impl Head {
    /// Fails if the last entry is of a version that this program does not know, or if `mark`, the
    /// head as noted outside the journal, shows that acknowledged entries are gone. Writing on
    /// would then give out their task ids and keys a second time.
    pub fn load(state: State<'_>, anchor: Anchor, mark: Option<Anchor>) -> Result<Self> {
        Self::default().reload(state, anchor, mark)
    }

    /// As [`Self::load`], reading nothing if the head is still this one.
    pub fn reload(self, state: State<'_>, anchor: Anchor, mark: Option<Anchor>) -> Result<Self> {
        if let Some(mark) = mark.filter(|mark| mark.seq > anchor.seq) {
            return Err(Error::damaged(lost_end(anchor, mark)).hint(Flaw::TailLost.hint()));
        }
        Ok(match anchor.seq {
            0 => Self::default(),
            _ if anchor == self.anchor => self,
            seq => Self { anchor, at: state.entry(seq)?.at },
        })
    }

    pub fn after(entry: &Entry, anchor: Anchor) -> Self {
        Self { anchor, at: entry.at }
    }

    /// The ledger's time, which does not follow a clock that steps back.
    pub fn moment(self, clock: Timestamp) -> Timestamp {
        clock.max(self.at)
    }
}

pub(super) fn lost_end(head: Anchor, mark: Anchor) -> String {
    format!("the journal ends at entry {}, but it once reached {}", head.seq, mark.seq)
}
