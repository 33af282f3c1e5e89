//! How a command is run, where that differs from running it unwrapped.

use std::path::PathBuf;

/// One of a command's two outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    /// It also carries stderr when both lead to one place, as [`crate::Finished::stdout`] does.
    Stdout,
    Stderr,
}

/// Sees each chunk of output, in the order of its stream. It is called on other threads,
/// one call at a time, and is dropped before [`crate::run`] returns.
pub type Observer = Box<dyn FnMut(Stream, &[u8]) + Send>;

/// The default runs the command as if it were not wrapped.
#[derive(Default)]
pub struct Options {
    /// The command's folder, if not this process's. A relative path to the program starts there.
    pub dir: Option<PathBuf>,
    /// When its output can no longer be passed on, as under `| head`, the command gets no SIGPIPE.
    /// It runs to its end, and its output is still captured and observed.
    pub outlives_reader: bool,
    /// Passes the command's stdout to this process's stderr. Both streams then lead to one place.
    pub stdout_to_stderr: bool,
    pub observer: Option<Observer>,
}
