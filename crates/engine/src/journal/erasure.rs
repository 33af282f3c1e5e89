//! Which parts an erasure removes, and so which parts may be absent without damage.

use std::collections::BTreeSet;

use tallybook_domain::journal::Part;

use super::{Entry, Fact};

impl Entry {
    /// Whether erasing raw by age takes `part` of this entry. The request digest goes with the
    /// raw, since it would confirm a guess at it.
    pub(crate) fn loses_with_raw(&self, part: Part) -> bool {
        part != Part::Text && self.beside.raw.is_some()
    }
}

/// The parts found absent while reading a journal, until a later entry accounts for them.
#[derive(Debug, Default)]
pub(super) struct Absences {
    /// In order, each with whether erasing by age would explain it.
    found: Vec<(u64, Part, bool)>,
    erased: BTreeSet<u64>,
}

impl Absences {
    pub fn note(&mut self, entry: &Entry, part: Part) {
        self.found.push((entry.seq, part, entry.loses_with_raw(part)));
    }

    pub fn account_for(&mut self, fact: &Fact) {
        match *fact {
            Fact::Erased { ref events, .. } => self.erased.extend(events.iter().map(|it| it.seq())),
            Fact::RawErased { through, .. } => {
                self.found.retain(|&(seq, _, by_age)| !by_age || seq > through);
            }
            _ => {}
        }
    }

    pub fn unexplained(self) -> impl Iterator<Item = (u64, Part)> {
        let found = self.found.into_iter().map(|(seq, part, _)| (seq, part));
        found.filter(move |(seq, _)| !self.erased.contains(seq))
    }
}
