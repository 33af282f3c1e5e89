//! Checking a journal from its first record to its last, without holding it.

use tallybook_domain::journal::{Anchor, Hash, Part, Record};
use tallybook_domain::verification::{Finding, Flaw, Verification};
use tallybook_domain::{Code, Error, Result};

use super::Entry;
use super::erasure::Absences;
use super::export::is_left_out;

#[derive(Debug, Default)]
pub struct Audit {
    /// The furthest record so far.
    head: Anchor,
    entries: u64,
    /// Anchors that the journal must pass through.
    expected: Vec<Anchor>,
    /// The parts that records come without, which are not checked.
    unloaded: &'static [Part],
    absences: Absences,
    findings: Vec<Finding>,
}

impl Audit {
    pub const FINDINGS_MAX: usize = 100;

    /// `expected` are anchors that were kept outside the journal.
    pub fn new(expected: impl IntoIterator<Item = Anchor>) -> Self {
        let expected = expected.into_iter().filter(|&it| it != Anchor::default()).collect();
        Self { expected, ..Self::default() }
    }

    /// For the records after `head`, which come with their text alone: all that a replay needs.
    pub fn for_replay(head: Anchor) -> Self {
        Self { head, unloaded: &[Part::Raw, Part::Request], ..Self::default() }
    }

    pub fn first_fault(&self) -> Option<Error> {
        self.findings.first().map(|finding| match finding.code {
            Flaw::EntryVersionUnknown => Error::new(Code::FormatUnsupported, &finding.message),
            _ => Error::damaged(&finding.message),
        })
    }

    /// Ends the audit, with its first finding as the error.
    pub fn require_sound(mut self) -> Result<()> {
        self.end_of_journal();
        self.first_fault().map_or(Ok(()), Err)
    }

    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn head(&self) -> Anchor {
        self.head
    }

    /// For an entry whose hash holds, but which no rule could have made.
    pub fn reject(&mut self, seq: u64) {
        let message = format!("entry {seq} does not follow from those before it");
        self.report(Flaw::EntryUnreadable, Some(seq), message);
    }

    pub fn report(&mut self, code: Flaw, seq: Option<u64>, message: String) {
        if self.findings.len() < Self::FINDINGS_MAX {
            self.findings.push(Finding { code, seq, message });
        }
    }

    /// Takes the next record, with all its parts. Returns its entry while all is well so far.
    pub fn check(&mut self, record: &Record) -> Option<Entry> {
        let seq = record.seq;
        self.entries += 1;
        self.check_link(record);
        if seq > self.head.seq {
            self.head = record.anchor();
        }
        let entry = match Entry::parse(record) {
            Ok(entry) => entry,
            // An entry that fails its hash needs no second finding.
            Err(_) if self.findings.last().is_some_and(|it| it.seq == Some(seq)) => return None,
            Err(error) => {
                let newer = error.code == Code::FormatUnsupported;
                let code = if newer { Flaw::EntryVersionUnknown } else { Flaw::EntryUnreadable };
                self.report(code, Some(seq), error.message);
                return None;
            }
        };
        Part::ALL.iter().for_each(|&part| self.check_part(&entry, record, part));
        self.absences.account_for(&entry.fact);
        self.is_clean().then_some(entry)
    }

    /// The store could not make a record of what it holds for `seq`.
    pub fn skip_unreadable(&mut self, seq: u64, detail: String) {
        self.report(Flaw::EntryUnreadable, Some(seq), detail);
        self.head = Anchor { seq: seq.max(self.head.seq + 1), hash: Hash::default() };
    }

    fn check_link(&mut self, record: &Record) {
        let (seq, next) = (record.seq, self.head.seq + 1);
        let follows_unreadable = self.head.seq > 0 && self.head.hash == Hash::default();
        if seq < next {
            self.findings.retain(|it| (it.code, it.seq) != (Flaw::EntryMissing, Some(seq)));
            let message = format!("entry {seq} comes after entry {}", self.head.seq);
            self.report(Flaw::EntryOutOfOrder, Some(seq), message);
        } else if seq > next {
            let message = format!("entry {seq} stands where entry {next} should");
            self.report(Flaw::EntryMissing, Some(next), message);
        } else if !follows_unreadable && self.head.followed_by(&record.entry) != record.anchor() {
            let message = format!("entry {seq} does not match its hash");
            self.report(Flaw::EntryEdited, Some(seq), message);
        }
        let met: Vec<_> = self.expected.extract_if(.., |anchor| anchor.seq == seq).collect();
        if met.iter().any(|anchor| anchor.hash != record.hash) {
            let message = format!("the journal up to entry {seq} is not the one that was anchored");
            self.report(Flaw::AnchorMismatch, Some(seq), message);
        }
    }

    fn check_part(&mut self, entry: &Entry, record: &Record, part: Part) {
        if self.unloaded.contains(&part)
            || (is_left_out(record, part) && entry.beside.raw.is_some())
        {
            return;
        }
        let seq = record.seq;
        let found = record.parts[part].as_ref().map(|stored| Hash::of(stored.as_bytes()));
        if found.is_none() && entry.beside[part].is_some() {
            self.absences.note(entry, part);
        } else if found != entry.beside[part] {
            let message = format!("the {part} of entry {seq} was changed");
            self.report(Flaw::PartEdited, Some(seq), message);
        }
    }

    /// Call after the last record.
    pub fn end_of_journal(&mut self) {
        for (seq, part) in std::mem::take(&mut self.absences).unexplained() {
            self.report(Flaw::PartMissing, Some(seq), format!("the {part} of entry {seq} is gone"));
        }
        if let Some(beyond) = self.expected.drain(..).max_by_key(|anchor| anchor.seq) {
            if beyond.seq > self.head.seq {
                self.report(Flaw::TailLost, Some(self.head.seq + 1), lost_end(self.head, beyond));
            } else {
                let message = format!("the journal has no entry {}", beyond.seq);
                self.report(Flaw::AnchorMismatch, Some(beyond.seq), message);
            }
        }
    }

    pub fn finish(self) -> Verification {
        let Self { head, entries, findings, .. } = self;
        Verification { ok: findings.is_empty(), entries, anchor: head, problems: findings }
    }
}

pub(crate) fn lost_end(head: Anchor, mark: Anchor) -> String {
    format!("the journal ends at entry {}, but it once reached {}", head.seq, mark.seq)
}
