//! Runs one command as if it were not wrapped, and reports its status and output.

mod capture;
mod options;
#[cfg(not(unix))]
mod portable;
mod program;
#[cfg(unix)]
mod unix;
mod watch;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::process;
use std::time::Duration;

pub use crate::capture::Capture;
pub use crate::options::{Observer, Options, Stream};
#[cfg(not(unix))]
use crate::portable as platform;
pub use crate::program::names_a_program;
#[cfg(unix)]
use crate::unix as platform;

/// The statuses that shells give to a command that they cannot start.
const NOT_EXECUTABLE: i32 = 126;
const NOT_FOUND: i32 = 127;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Finished {
    /// The exit status, or `None` if a signal ended the command. With a `spawn_error`, the status
    /// is 127 (not found) or 126.
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    /// Whether a signal such as Ctrl-C asked it to stop. It may have caught that, and exited.
    pub told_to_stop: bool,
    /// Why the command did not start.
    pub spawn_error: Option<String>,
    /// Why output could not be passed on, such as a full disk. A closed pipe is not an error.
    pub output_error: Option<String>,
    pub duration: Duration,
    /// Holds both streams when they lead to one place, as on a terminal or after `2>&1`: the
    /// command then gets a single pipe, since two would lose the order of its writes.
    pub stdout: Capture,
    pub stderr: Capture,
}

/// Runs `argv` with this process's stdin, and passes its output through. Until that is done,
/// `heartbeat` is called on this thread, `every` so long after it last returned.
///
/// On Unix, signals that are sent to this process go to the command instead, and they stay without
/// effect on this process afterwards, so that it can record the end and then call
/// [`Finished::exit`]. The call does not wait for what the command left in the background, whose
/// later output is passed on but not captured.
pub fn run(
    argv: &[OsString],
    options: Options,
    every: Duration,
    heartbeat: impl FnMut(),
) -> Finished {
    let Some((program, arguments)) = argv.split_first() else {
        return Finished::unstarted(NOT_FOUND, "no command was given".to_owned());
    };
    if let Some(dir) = options.dir.as_ref().filter(|dir| !dir.is_dir()) {
        return Finished::unstarted(NOT_EXECUTABLE, format!("{} is not a folder", dir.display()));
    }
    platform::run(program, arguments, options, every, heartbeat).unwrap_or_else(|error| match error
        .kind()
    {
        ErrorKind::NotFound => Finished::unstarted(NOT_FOUND, "command not found".to_owned()),
        _ => Finished::unstarted(NOT_EXECUTABLE, error.to_string()),
    })
}

impl Finished {
    fn unstarted(exit_code: i32, why: String) -> Self {
        Self { exit_code: Some(exit_code), spawn_error: Some(why), ..Self::default() }
    }

    /// Ends this process as the command ended: with its status, or by its signal. A success whose
    /// output was lost becomes status 1, as the command's own write would have failed.
    pub fn exit(self) -> ! {
        let _ = io::stdout().flush();
        #[cfg(unix)]
        if let Some(signal) = self.signal {
            unix::die_by(signal);
        }
        process::exit(match self.exit_code {
            Some(0) if self.output_error.is_some() => 1,
            code => code.unwrap_or(1),
        })
    }
}
