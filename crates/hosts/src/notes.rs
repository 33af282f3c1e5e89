//! Notes that one process leaves for a later one, such as a hook for the next hook or for the MCP
//! server. A lost note only means that something goes unnoticed, so notes are not synced.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tallybook_domain::request::HostSession;
use tallybook_files::{create_private_folder, inherit_owner, remove_if_older};
use tempfile::NamedTempFile;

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
        remove_expired(self.folder(), LIFETIME);
        self.leave_for_good(content)
    }

    /// Writes a note of a kind that never expires.
    pub(crate) fn leave_for_good(&self, content: &impl Serialize) -> io::Result<()> {
        create_private_folder(self.folder())?;
        // Two hooks may leave one note at once, and a reader must find it whole.
        let mut draft = NamedTempFile::new_in(self.folder())?;
        draft.write_all(&serde_json::to_vec(content)?)?;
        draft.persist(&self.0)?;
        inherit_owner(&self.0)
    }

    /// The notes of one kind that are younger than `lifetime`. The others are removed.
    pub(crate) fn all(ledger_folder: &Path, kind: &str, lifetime: Duration) -> Vec<Self> {
        let folder = ledger_folder.join(kind);
        remove_expired(&folder, lifetime);
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        let is_draft = |it: &fs::DirEntry| it.file_name().as_encoded_bytes().starts_with(b".");
        files.filter(|it| !is_draft(it)).map(|it| Self(it.path())).collect()
    }

    fn folder(&self) -> &Path {
        self.0.parent().expect("a note lies in a folder")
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

fn remove_expired(folder: &Path, lifetime: Duration) {
    for note in fs::read_dir(folder).into_iter().flatten().flatten() {
        remove_if_older(&note, lifetime);
    }
}

/// Who makes an MCP call, and in which working tree.
#[derive(Serialize, Deserialize)]
pub(crate) struct SeenCall {
    pub session: HostSession,
    pub worktree: Option<String>,
}

/// Claude Code tells a hook who makes a call and where, but tells the MCP server only the call's id.
/// This note holds the [`SeenCall`] for an id.
pub(crate) fn of_mcp_call(ledger_folder: &Path, call_id: &str) -> Note {
    Note::new(ledger_folder, "calls", call_id)
}

/// Removes the notes that hold paths or commands, for an erasure. They are about calls that are under
/// way or were denied, and such a call then counts as if no hook had seen it begin.
pub fn erase_notes(ledger_folder: &Path) -> io::Result<()> {
    ["calls", "checks", "compactions"].iter().try_for_each(|kind| {
        match fs::remove_dir_all(ledger_folder.join(kind)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    })
}
