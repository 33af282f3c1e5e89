//! The version of the folder's layout, which the file `state` holds.
//!
//! Layout 1 had no version, and kept its rows in a folder named `state`. Its programs open
//! `state/log` for every read, and for every write once they hold the lock. A file in place of that
//! folder therefore stops them, even if they are running already.

use tallybook_ports::StoreError;

use crate::Result;
use crate::disk::Access;
use crate::folder::{Folder, STATE, Source};

const VERSION: u32 = 2;
const BEFORE_VERSION: &str = "Tallybook file store, layout ";
const FILE_BYTES_MAX: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Layout 1, or a change from it that was cut short. The next commit finishes the change.
    Older,
    Current,
}

impl Layout {
    /// Fails if the layout is one that this program does not know.
    pub fn of(folder: &Folder) -> Result<Self> {
        let read = || {
            let file = folder.open(STATE, Access::Read)?;
            file.map_or(Ok(Vec::new()), |file| file.read(0, FILE_BYTES_MAX))
        };
        let bytes = match read() {
            Ok(bytes) => bytes,
            Err(_) if folder.is_dir(STATE) => return Ok(Self::Older),
            // A writer may have replaced the folder since the first attempt.
            Err(_) => read()?,
        };
        // After a power cut, a file can have its full length but contain only zeroes.
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(Self::Older);
        }
        let text = String::from_utf8_lossy(&bytes);
        let version = text.lines().next().and_then(|line| line.strip_prefix(BEFORE_VERSION));
        let cause = match version.and_then(|number| number.parse::<u32>().ok()) {
            Some(VERSION) => return Ok(Self::Current),
            Some(other) => format!(
                "it names layout {other}, and this Tallybook knows layouts up to {VERSION}; upgrade it"
            ),
            None => "it names no layout; delete it, and the next write puts it back".into(),
        };
        Err(StoreError::unavailable(format!("use {}", folder.path(STATE).display()), cause))
    }
}

/// Durably writes the current layout version, which stops programs that use layout 1. The caller
/// has already copied the rows of layout 1.
pub fn raise(folder: &Folder) -> Result<()> {
    if folder.is_dir(STATE) {
        // The log is removed first, because a log without its tree would count as damage.
        folder.sweep(STATE, |name| name == "log")?;
        folder.sweep(STATE, |_| true)?;
        folder.remove_dir(STATE)?;
    }
    // The file stays empty until its name is durable, so a version that can be read is final.
    let file = folder.open_or_create(STATE)?;
    folder.sync_dir("")?;
    let text = format!("{BEFORE_VERSION}{VERSION}\nThis file keeps older programs out.\n");
    file.write(text.as_bytes(), 0)
}
