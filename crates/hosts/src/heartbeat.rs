//! When a host's hooks last fired in a project. The time is that of an empty file, so asking costs
//! the same for any ledger, and works when the ledger does not open.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tallybook_files::{create_private_folder, inherit_owner};

use crate::Host;

/// A beat that follows another within this time is not written, so most hooks only look.
const RESOLUTION: Duration = Duration::from_secs(60);

pub struct Heartbeat(PathBuf);

impl Heartbeat {
    /// `project` tells projects apart where they share `ledger_folder`, as a server's clients do.
    pub fn of(host: Host, ledger_folder: &Path, project: Option<&Path>) -> Self {
        let digest = project.map(|it| blake3::hash(it.as_os_str().as_encoded_bytes()).to_hex());
        let name = digest.map_or(host.to_string(), |digest| format!("{host}-{}", &digest[..16]));
        Self(ledger_folder.join("heartbeats").join(name))
    }

    /// Notes that a hook is running now.
    pub fn beat(&self) -> io::Result<()> {
        if self.age().is_some_and(|age| !age.is_zero() && age < RESOLUTION) {
            return Ok(());
        }
        create_private_folder(self.0.parent().expect("the file lies in a folder"))?;
        fs::write(&self.0, "")?;
        inherit_owner(&self.0)
    }

    /// How long ago a hook ran, if one ever has. It is zero if the clock has stepped back since.
    pub fn age(&self) -> Option<Duration> {
        Some(fs::metadata(&self.0).ok()?.modified().ok()?.elapsed().unwrap_or_default())
    }
}
