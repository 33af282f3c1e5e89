//! Reading an entry together with its erasable names.

use tallybook_domain::Result;
use tallybook_domain::gate::Work;
use tallybook_domain::id::Id;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::place::Place;

use super::{State, keys};
use crate::journal::{Entry, Fact, Names, Text};

impl State<'_> {
    /// The entry at `seq`, with those of its names that may still be shown.
    pub(crate) fn named_entry(self, seq: u64) -> Result<Entry> {
        self.named(&self.record(seq, &[Part::Text])?)
    }

    /// As [`Self::named_entry`], for a record that was loaded with its text.
    pub(crate) fn named(self, record: &Record) -> Result<Entry> {
        let mut entry = Entry::parse(record)?;
        // Text that was tampered with gives no names. `verify` reports it.
        if entry.restore_names(record).is_err()
            || (entry.has_names_inside() && self.0.row(&keys::erased(entry.seq))?.is_some())
        {
            entry.fact.restore_names(Names::default());
        }
        if entry.v == 1 && self.never_started(&entry)? {
            entry.fact.forget_program();
        }
        Ok(entry)
    }

    /// The text beside `entry`, which is empty after an erasure.
    pub(crate) fn text_of(self, entry: &Entry) -> Result<Text> {
        if entry.beside.text.is_none() {
            return Ok(Text::default());
        }
        // Text that was tampered with counts as empty. `verify` reports it.
        let record = self.record(entry.seq, &[Part::Text])?;
        Ok(entry.open(&record, Part::Text).ok().flatten().unwrap_or_default())
    }

    /// The files that `entry` is about, with their names unless those were erased.
    pub(crate) fn work_of(self, entry: &Entry) -> Result<Option<Work>> {
        let Some(unnamed) = &entry.work else { return Ok(None) };
        Ok(Some(*self.text_of(entry)?.work.unwrap_or_else(|| unnamed.clone())))
    }

    /// Where an attempt was claimed or a report was filed, unless that was erased.
    pub(crate) fn place_of(self, event: Id) -> Result<Option<Place>> {
        Ok(match self.named_entry(event.seq())?.fact {
            Fact::TaskClaimed { place, .. } | Fact::Reported { place, .. } => place,
            _ => None,
        })
    }

    /// Format 1 kept a run's first word even if it named no program, and so may be a secret.
    fn never_started(self, entry: &Entry) -> Result<bool> {
        Ok(match &entry.fact {
            Fact::RunStarted { .. } => {
                self.run_end(entry.id)?.is_some_and(|it| it.fact.never_started())
            }
            fact => fact.never_started(),
        })
    }
}

impl Entry {
    /// Whether it is a format 1 entry of a kind that holds its names inside itself.
    pub(crate) fn has_names_inside(&self) -> bool {
        self.v == 1 && self.fact.can_hold_names()
    }

    /// Takes its names from the text of `record`, which has none after an erasure.
    pub(crate) fn restore_names(&mut self, record: &Record) -> Result<()> {
        if self.fact.can_hold_names() && !self.has_names_inside() {
            let text: Option<Text> = self.open(record, Part::Text)?;
            self.fact.restore_names(text.unwrap_or_default().names);
        }
        Ok(())
    }
}
