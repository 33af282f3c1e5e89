//! The end of the journal, onto which the next entry goes.

use std::time::Duration;

use tallybook_domain::journal::Anchor;
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Error, NextStep, Result};

use super::State;
use crate::journal::{Entry, lost_end};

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
            return Err(Error::damaged(lost_end(anchor, mark)).next(NextStep::AcceptLoss));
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

    /// How far a clock may be behind the last entry before the ledger believes it. Machines that
    /// share a ledger differ by less.
    pub(crate) const CLOCK_SKEW_MAX: Duration = Duration::from_secs(5 * 60);

    /// Whether `clock` is so far behind the last entry that one of the two must be wrong.
    pub fn is_ahead_of(self, clock: Timestamp) -> bool {
        Self::is_in_future(self.at, clock)
    }

    /// Whether `at` is further ahead of `clock` than the skew between machines explains.
    pub(crate) fn is_in_future(at: Timestamp, clock: Timestamp) -> bool {
        clock.plus(Self::CLOCK_SKEW_MAX) < at
    }

    /// The ledger's time. It waits for a clock that is slightly behind. It follows one that is far
    /// behind, or else one write with a clock far ahead would stop time until that date.
    pub fn moment(self, clock: Timestamp) -> Timestamp {
        if self.is_ahead_of(clock) { clock } else { clock.max(self.at) }
    }
}
