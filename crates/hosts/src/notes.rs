//! Claude Code tells a hook the session of a call, but tells the MCP server only the call's id. The
//! hook leaves a note file that maps the call's id to the session. A note is needed only during the
//! call, so it is not synced.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tallybook_domain::request::HostSession;
use tallybook_files::{create_private_folder, inherit_owner, remove_if_older};

const FOLDER: &str = "calls";
/// Notes expire because a denied call never collects its note. The lifetime is long because a
/// permission prompt may stay open for days.
const LIFETIME: Duration = Duration::from_secs(7 * 86_400);

pub fn leave(ledger_folder: &Path, call_id: &str, session: &HostSession) -> io::Result<()> {
    let folder = ledger_folder.join(FOLDER);
    create_private_folder(&folder)?;
    for note in fs::read_dir(&folder)?.flatten() {
        remove_if_older(&note, LIFETIME);
    }
    let path = path(ledger_folder, call_id);
    fs::write(&path, serde_json::to_vec(session)?)?;
    inherit_owner(&path)
}

pub fn take(ledger_folder: &Path, call_id: &str) -> Option<HostSession> {
    let path = path(ledger_folder, call_id);
    let note = fs::read(&path).ok()?;
    _ = fs::remove_file(path);
    serde_json::from_slice(&note).ok()
}

fn path(ledger_folder: &Path, call_id: &str) -> PathBuf {
    ledger_folder.join(FOLDER).join(&blake3::hash(call_id.as_bytes()).to_hex()[..32])
}
