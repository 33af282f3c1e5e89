//! Counts syncs with `strace`. It slows every call, so nothing is timed under it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use tempfile::NamedTempFile;

use crate::Result;

pub struct Trace {
    strace: PathBuf,
    log: NamedTempFile,
}

impl Trace {
    /// Returns `None` where there is no `strace`.
    pub fn new() -> Result<Option<Self>> {
        let path = env::var_os("PATH").unwrap_or_default();
        let found = env::split_paths(&path).map(|it| it.join("strace")).find(|it| it.is_file());
        found.map(|strace| Ok(Self { strace, log: NamedTempFile::new()? })).transpose()
    }

    /// Takes the traced program as its next argument. With `-D`, that program is our own child.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.strace);
        command.args(["-D", "-f", "-qq", "-A", "-e", "trace=fsync,fdatasync", "-o"]);
        command.arg(self.log.path());
        command
    }

    /// Counts the syncs so far. A log, unlike a summary, shows which of a server's calls a sync
    /// belongs to.
    pub fn syncs(&self) -> Result<usize> {
        Ok(fs::read_to_string(&self.log)?.matches("sync(").count())
    }
}
