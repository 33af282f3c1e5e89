//! Follows a conversation that goes on under a new session id after its context is compacted.
//!
//! Claude Code does not say which id a new one continues. It does announce each compaction under the
//! old id, so the two are joined if exactly one compaction is under way in that folder.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::Note;

const UNDER_WAY: &str = "compactions";
/// A compaction that was announced longer ago has failed.
const DURATION_MAX: Duration = Duration::from_secs(30 * 60);

fn announcement(ledger_folder: &Path, id: &str) -> Note {
    Note::new(ledger_folder, UNDER_WAY, id)
}

fn alias(ledger_folder: &Path, id: &str) -> Note {
    Note::new(ledger_folder, "aliases", id)
}

/// The id under which the conversation `id` began.
pub fn first_id(ledger_folder: &Path, id: String) -> String {
    alias(ledger_folder, &id).read().unwrap_or(id)
}

/// Notes that the conversation `id`, which works in `folder`, is about to be compacted.
pub fn begin(ledger_folder: &Path, id: &str, folder: &str) -> io::Result<()> {
    announcement(ledger_folder, id).leave(&(folder, first_id(ledger_folder, id.into())))
}

/// Notes that the conversation `id` goes on under that id.
pub fn call_off(ledger_folder: &Path, id: &str) {
    announcement(ledger_folder, id).remove();
}

/// Notes that a compaction in `folder` has ended, and that its conversation now has `id`.
pub fn end(ledger_folder: &Path, id: &str, folder: &str) -> io::Result<()> {
    let (own, alias) = (announcement(ledger_folder, id), alias(ledger_folder, id));
    if own.exists() || alias.exists() {
        // An id that is its own alias takes no other's place when its end is delivered again.
        if !alias.exists() {
            alias.leave_for_good(&id)?;
        }
        own.remove();
        return Ok(());
    }
    let under_way = Note::all(ledger_folder, UNDER_WAY, DURATION_MAX);
    // A note that cannot be read may be of this folder too.
    let mut here = under_way.iter().map(|note| (note, note.read::<(String, String)>()));
    let mut next = || here.find(|(_, read)| read.as_ref().is_none_or(|(it, _)| it == folder));
    if let (Some((note, Some((_, first)))), None) = (next(), next()) {
        alias.leave_for_good(&first)?;
        note.remove();
    }
    Ok(())
}
