//! The key that seals browsers' cookies. It lies in the ledger's folder, and in no store or export.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tallybook_app::OsEntropy;
use tallybook_files::inherit_owner_of_open;
use tallybook_ports::Entropy;
use tempfile::NamedTempFile;

use crate::output;

const FILE: &str = "cookie.key";

/// A server can run from a folder that it may not write to. Its key then lasts until it stops.
pub fn kept_in(folder: &Path) -> [u8; 32] {
    read_or_create(folder).unwrap_or_else(|error| {
        let file = folder.join(FILE);
        output::note(&format!(
            "cannot use {}: {error}; a restart will sign browsers out",
            file.display()
        ));
        OsEntropy.seed()
    })
}

/// Only its owner can read the file. It is never overwritten, so servers that start together agree.
fn read_or_create(folder: &Path) -> io::Result<[u8; 32]> {
    let file = folder.join(FILE);
    if !file.exists() {
        let mut draft = NamedTempFile::new_in(folder)?;
        inherit_owner_of_open(draft.as_file(), draft.path())?;
        draft.write_all(&OsEntropy.seed())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(&file) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => return Err(lost.error),
            _ => {}
        }
    }
    fs::read(file)?.try_into().map_err(|_| io::Error::other("it is damaged, so delete it"))
}
