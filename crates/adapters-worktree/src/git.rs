//! Starts git and reads what it prints.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, thread};

use bstr::ByteSlice;

/// A git command in `folder`. It has the user's settings, but no variable that could point it at
/// another repository, and it sees objects as they are stored, whatever `git replace` says. In a
/// partial clone it fetches nothing, since that would write to the repository.
pub(crate) fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    for name in env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG_") && name != "GIT_EXEC_PATH" {
            git.env_remove(name);
        }
    }
    git.env("LC_ALL", "C").env("GIT_NO_REPLACE_OBJECTS", "1").env("GIT_OPTIONAL_LOCKS", "0");
    git.env("GIT_NO_LAZY_FETCH", "1");
    git.current_dir(folder).stdin(Stdio::null()).args(["-c", "core.fsmonitor=false"]);
    git
}

/// Runs git in `folder`, and returns what it printed.
pub(crate) fn ask(folder: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    stdout_of(command(folder).args(args).output().map_err(not_started)?)
}

/// As [`ask`], for the commands that exit with 1 to say "no" or "none". That gives `None`.
pub(crate) fn ask_if_any(folder: &Path, args: &[&str]) -> io::Result<Option<Vec<u8>>> {
    let output = command(folder).args(args).output().map_err(not_started)?;
    if output.status.code() == Some(1) { Ok(None) } else { stdout_of(output).map(Some) }
}

/// Runs git in `folder` to its end, whether it succeeds or not, with `input` as its standard input.
pub(crate) fn output_when_fed(folder: &Path, args: &[&str], input: &[u8]) -> io::Result<Output> {
    let mut git = command(folder);
    git.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = git.spawn().map_err(not_started)?;
    let mut pipe = child.stdin.take().expect("the input is piped");
    // If git stops reading early, its status says why.
    both(move || pipe.write_all(input), || child.wait_with_output()).1
}

/// The standard output of a git process that succeeded and could read all that it needed.
pub(crate) fn stdout_of(output: Output) -> io::Result<Vec<u8>> {
    if !output.status.success() || output.stderr.lines().any(tells_of_unread_files) {
        return Err(failure(&output.stderr));
    }
    Ok(output.stdout)
}

/// An error that repeats git's own message.
pub(crate) fn failure(stderr: &[u8]) -> io::Error {
    io::Error::other(format!("git: {}", stderr.trim_ascii().to_str_lossy().replace('\n', "; ")))
}

/// Explains why git did not start. The kind is [`ErrorKind::Unsupported`] if it is not installed.
pub(crate) fn not_started(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::NotFound => io::Error::new(ErrorKind::Unsupported, "git is not installed"),
        kind => io::Error::new(kind, format!("git could not be started: {error}")),
    }
}

/// Git only warns of a folder or file that it cannot read, and still succeeds. The words "unable to
/// access" are about a settings file, which a sandbox may hide without harm.
fn tells_of_unread_files(line: &[u8]) -> bool {
    line.contains_str("could not open directory")
        || (line.ends_with(b"Permission denied") && !line.contains_str("unable to access"))
}

/// Splits the output of a command that was given `-z`.
pub(crate) fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_str("\0").filter(|record| !record.is_empty())
}

/// Joins paths into the input of a command that is given `-z`.
pub(crate) fn input_of<'a>(paths: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.iter().chain(b"\0")).copied().collect()
}

/// Bytes from git as text. Bytes that are not UTF-8 become U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

/// Does two things at the same time.
pub(crate) fn both<A: Send, B>(
    one: impl FnOnce() -> A + Send,
    other: impl FnOnce() -> B,
) -> (A, B) {
    thread::scope(|scope| {
        let one = scope.spawn(one);
        let other = other();
        (one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), other)
    })
}
