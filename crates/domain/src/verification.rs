//! The result of verifying a whole ledger.

use serde::Serialize;

use crate::NextStep;
use crate::journal::Anchor;

named_enum! {
    /// A kind of damage that verification can find.
    #[non_exhaustive]
    pub enum Flaw {
        /// An entry's bytes do not give the hash that is stored with it.
        EntryEdited = "entry_edited",
        /// The journal skips one or more entries.
        EntryMissing = "entry_missing",
        /// An entry is not where it was written.
        EntryOutOfOrder = "entry_out_of_order",
        /// What is stored for an entry is not an entry.
        EntryUnreadable = "entry_unreadable",
        /// A newer Tallybook wrote an entry.
        EntryVersionUnknown = "entry_version_unknown",
        /// Text, a raw payload or a request digest is not what its entry committed to.
        PartEdited = "part_edited",
        /// Text, a raw payload or a request digest is gone, with no erasure on record.
        PartMissing = "part_missing",
        /// The journal once held more entries than it does now.
        TailLost = "tail_lost",
        /// The journal does not hold the entry that the anchor names.
        AnchorMismatch = "anchor_mismatch",
        /// Derived state disagrees with the journal.
        StateMismatch = "state_mismatch",
        /// A task file is missing, or is not what the journal says.
        TaskFileMismatch = "task_file_mismatch",
    }
}

impl Flaw {
    /// Explains the flaw to a person.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::EntryEdited => "An entry's bytes do not give the hash that is stored with it.",
            Self::EntryMissing => "The journal skips one or more entries.",
            Self::EntryOutOfOrder => "An entry is not where it was written.",
            Self::EntryUnreadable => "What is stored for an entry is not an entry.",
            Self::EntryVersionUnknown => "A newer Tallybook wrote an entry.",
            Self::PartEdited => "Text, raw or a request digest is not what its entry committed to.",
            Self::PartMissing => {
                "Text, raw or a request digest is gone, with no erasure on record."
            }
            Self::TailLost => "The journal once held more entries than it does now.",
            Self::AnchorMismatch => "The journal does not hold the entry that the anchor names.",
            Self::StateMismatch => "Derived state disagrees with the journal.",
            Self::TaskFileMismatch => "A task file is missing, or is not what the journal says.",
        }
    }

    /// Returns what to do about the flaw.
    pub fn next_step(self) -> NextStep {
        match self {
            Self::EntryVersionUnknown => crate::Code::FormatUnsupported.next_step(),
            Self::StateMismatch | Self::TaskFileMismatch => NextStep::Repair,
            Self::TailLost => NextStep::AcceptLoss,
            Self::PartEdited | Self::PartMissing => NextStep::EraseDamagedText,
            _ => NextStep::other("Import a backup into a new ledger; an entry is never rewritten."),
        }
    }
}

/// One piece of damage that verification found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The kind of damage.
    pub code: Flaw,
    /// The entry concerned; `None` for a derived row.
    pub seq: Option<u64>,
    /// A description of the damage, for people.
    pub message: String,
}

/// The result of verifying a ledger.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Verification {
    /// Whether no damage was found.
    pub ok: bool,
    /// The number of entries in the journal.
    pub entries: u64,
    /// The end of the journal. Keep a copy elsewhere to detect a later rewrite.
    pub anchor: Anchor,
    /// The damage that was found, up to the first 100 findings.
    pub problems: Vec<Finding>,
}
