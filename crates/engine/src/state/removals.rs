//! What a store must remove when an erasure is recorded.

use tallybook_domain::Result;
use tallybook_domain::journal::Part;

use super::State;
use crate::journal::{Entry, Fact};

impl Entry {
    /// The parts that the store must remove because of this entry.
    pub fn removals(&self, state: State<'_>) -> Result<Vec<(u64, Part)>> {
        let mut removals = Vec::new();
        match self.fact {
            Fact::Erased { ref events, .. } => {
                for event in events {
                    removals.extend(Part::ALL.iter().map(|&part| (event.seq(), part)));
                }
            }
            Fact::RawErased { from, through, .. } => {
                for entry in state.entries(from..=through) {
                    let entry = entry?;
                    let lost = entry.beside.present().filter(|it| entry.loses_with_raw(it.0));
                    removals.extend(lost.map(|(part, _)| (entry.seq, part)));
                }
            }
            _ => {}
        }
        Ok(removals)
    }
}
