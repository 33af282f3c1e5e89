//! Destroying the copies of what was erased, at a cost that does not depend on the ledger's size.

use crate::Result;
use crate::folder::{ASIDE, DERIVED, JOURNAL};
use crate::journal::{self, TORN_STEM};
use crate::rows::Wipe;
use crate::snapshot::FsSnapshot;

/// Removes every stray file and folds the log into the tree. After that, only the tree's free
/// pages hold replaced rows, and the caller goes on to wipe them.
pub fn begin(mut snapshot: FsSnapshot) -> Result<Wipe> {
    let folder = snapshot.folder;
    snapshot.prepare_to_change()?;
    journal::remove_unfinished(folder)?;
    folder.sweep(JOURNAL, |name| name.ends_with(".tmp"))?;
    if folder.sweep(ASIDE, |name| name.starts_with(TORN_STEM))? > 0 {
        let message = format!(
            "the incomplete commits under {ASIDE}/ were deleted as they may hold erased text"
        );
        folder.notify("torn_tail_deleted", message);
    }
    let tree = snapshot.rows.fold_log()?;
    let is_stray = |name: &str| name.ends_with(".tmp") || name.starts_with("tree-") && name != tree;
    folder.sweep(DERIVED, is_stray)?;
    Wipe::begin(folder)
}
