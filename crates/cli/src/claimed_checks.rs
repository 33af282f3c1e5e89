//! Which commands are the checks of tasks that were claimed on this machine.
//!
//! A hook runs before every shell command, and must know a check without opening the ledger. So a
//! claim leaves a note for each of its checks, named by the check's id.

use std::path::Path;

use tallybook_domain::gate::CheckSpec;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_hosts::Note;

use crate::location::LedgerLocation;

/// Notes the checks in the answer to a claim. Without its note, a check still counts when
/// `tallybook check` runs it, so a failure here does not undo the claim.
pub fn remember(location: &LedgerLocation, outcome: &Outcome) {
    let Detail::Claim { checks, .. } = &outcome.detail else { return };
    if !checks.is_empty() && location.prepare_local_files().is_ok() {
        for instruction in checks {
            _ = note(location.local_files(), &CheckSpec::of_stored(&instruction.check)).leave(&());
        }
    }
}

pub fn contains(ledger_folder: &Path, check: &CheckSpec) -> bool {
    note(ledger_folder, check).exists()
}

fn note(ledger_folder: &Path, check: &CheckSpec) -> Note {
    Note::new(ledger_folder, "claimed-checks", &check.id().to_string())
}
