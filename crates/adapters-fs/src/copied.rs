//! Opens a ledger that was copied during a write, so that its files come from different moments.
//!
//! The log names the folder in which it was written, so a copy can be recognised until its first
//! commit.

use crate::Result;
use crate::disk::Access;
use crate::folder::Folder;
use crate::journal::Journal;
use crate::rows::Rows;

/// Opens the journal of a copy, and discards `rows` if they do not fit it.
pub fn reconcile<'a>(folder: &'a Folder, rows: &mut Rows, access: Access) -> Result<Journal<'a>> {
    let (mark, lost) = (rows.status().mark(), rows.status().lost);
    let journal = Journal::open_copy(folder, access, mark)?;
    let head = journal.end.head.seq;
    // A journal that was merely copied earlier than the log still ends in padding. A truncated one
    // does not.
    if head < mark.seq && lost.is_none() && journal.is_padded()? {
        rows.discard(None);
        if access == Access::Write {
            let message = format!(
                "this ledger was copied while it was being written: it ends at entry {head}, and \
                 the original had reached {}",
                mark.seq
            );
            folder.notify("copy_ends_earlier", message);
        }
    } else if !rows.are_whole()? {
        rows.discard(Some(mark));
    }
    Ok(journal)
}
