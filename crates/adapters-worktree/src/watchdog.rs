//! A small shell process that stops git and removes a scratch folder if Tallybook is killed.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::sync::{Mutex, PoisonError};

/// Each line of the script's input lists the git processes that are running. The input ends when
/// Tallybook exits or is killed, and the script then cleans up.
#[cfg(unix)]
const SCRIPT: &str = r#"running=
while read -r line; do running=$line; done
kill -KILL $running
command -p rm -rf -- "$1""#;

pub(crate) struct Watchdog {
    /// This is `None` where there is no POSIX shell. The folder is then left to the next sweep.
    shell: Option<Child>,
    running: Mutex<BTreeSet<u32>>,
}

impl Watchdog {
    /// Starts a watchdog that removes `folder` if this process ends before the watchdog is dropped.
    pub fn over(folder: &Path) -> Self {
        Self { shell: start_shell(folder), running: Mutex::default() }
    }

    /// As [`Command::output`], but the command does not outlive this process.
    pub fn output_of(&self, command: &mut Command) -> io::Result<Output> {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let pid = child.id();
        self.update(|running| running.insert(pid));
        let output = child.wait_with_output();
        self.update(|running| running.remove(&pid));
        output
    }

    fn update(&self, change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut running);
        if let Some(mut input) = self.shell.as_ref().and_then(|shell| shell.stdin.as_ref()) {
            let pids: Vec<_> = running.iter().map(u32::to_string).collect();
            let _ = input.write_all((pids.join(" ") + "\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.shell {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}

/// In a process group of its own, the shell survives a signal to this process's group.
#[cfg(unix)]
fn start_shell(folder: &Path) -> Option<Child> {
    use std::os::unix::process::CommandExt;

    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "tallybook-watchdog"]).arg(folder).env_clear().process_group(0);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
}

#[cfg(not(unix))]
fn start_shell(_: &Path) -> Option<Child> {
    None
}
