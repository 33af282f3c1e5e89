//! Notes that one process leaves for a later one, such as a hook for the next hook or for the MCP
//! server. A lost note only means that something goes unnoticed, so notes are not synced.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tallybook_files::{create_private_folder, inherit_owner, remove_if_older};

/// Notes expire because a denied call never collects its note. The lifetime is long because a
/// permission prompt may stay open for days.
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);

/// The place of one note, which may not exist.
pub struct Note(PathBuf);

impl Note {
    /// The note about `subject` in the folder `kind`, below the ledger's folder.
    pub fn new(ledger_folder: &Path, kind: &str, subject: &str) -> Self {
        Self(ledger_folder.join(kind).join(&blake3::hash(subject.as_bytes()).to_hex()[..32]))
    }

    /// Writes the note, and removes the expired ones of its kind.
    pub fn leave(&self, content: &impl Serialize) -> io::Result<()> {
        let folder = self.0.parent().expect("a note lies in a folder");
        create_private_folder(folder)?;
        for note in fs::read_dir(folder)?.flatten() {
            remove_if_older(&note, LIFETIME);
        }
        fs::write(&self.0, serde_json::to_vec(content)?)?;
        inherit_owner(&self.0)
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(&self.0).ok()?).ok()
    }

    pub fn remove(&self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Claude Code tells a hook the session of a call, but tells the MCP server only the call's id. This
/// note maps the one to the other.
pub(crate) fn of_mcp_call(ledger_folder: &Path, call_id: &str) -> Note {
    Note::new(ledger_folder, "calls", call_id)
}
