//! What a check of a whole ledger finds.

use serde::Serialize;

use crate::NextStep;
use crate::journal::Anchor;

named_enum! {
    #[non_exhaustive]
    pub enum Flaw {
        EntryEdited = "entry_edited",
        EntryMissing = "entry_missing",
        EntryOutOfOrder = "entry_out_of_order",
        EntryUnreadable = "entry_unreadable",
        EntryVersionUnknown = "entry_version_unknown",
        PartEdited = "part_edited",
        PartMissing = "part_missing",
        TailLost = "tail_lost",
        AnchorMismatch = "anchor_mismatch",
        StateMismatch = "state_mismatch",
        TaskFileMismatch = "task_file_mismatch",
    }
}

impl Flaw {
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

    /// What to do about it.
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub code: Flaw,
    /// The entry concerned; `None` for a derived row.
    pub seq: Option<u64>,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Verification {
    pub ok: bool,
    pub entries: u64,
    pub anchor: Anchor,
    /// At most the first 100.
    pub problems: Vec<Finding>,
}
