//! Times whole processes.
//!
//! Linux starts a child's peak memory at its parent's. So this process stays small: it discards
//! large output, and leaves all work with the library to workers.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::Result;
use crate::samples::Samples;

/// The search path of every process whose environment is cleared.
pub const PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Runs each command in turn, from start to exit. The first only warms the caches.
pub fn time_each(commands: impl IntoIterator<Item = Command>) -> Result<Samples> {
    let (mut times, mut peak_bytes) = (Vec::new(), None);
    for mut command in commands {
        let run = run(command.stdout(Stdio::null()))?;
        times.push(run.time);
        peak_bytes = peak_bytes.max(run.peak_bytes);
    }
    Samples::new(times.into_iter().skip(1).collect(), peak_bytes)
}

#[derive(Default)]
pub struct Run {
    pub time: Duration,
    /// What it and its children used, or zero where the system does not tell.
    pub processor_time: Duration,
    pub peak_bytes: Option<u64>,
    /// The standard output, which is empty unless it was piped.
    pub stdout: String,
}

/// A command that fails is an error, never a timing.
pub fn run(command: &mut Command) -> Result<Run> {
    run_fed(command, Stdio::null())
}

pub fn run_fed(command: &mut Command, input: Stdio) -> Result<Run> {
    finish(command.stdin(input), 0, io::read_to_string)
}

/// Runs a command that must exit with `code`.
pub fn expect(command: &mut Command, code: i32) -> Result<Run> {
    finish(command.stdin(Stdio::null()), code, io::read_to_string)
}

/// Reads and discards the output, which must have at least so many `bytes`.
pub fn drain(command: &mut Command, bytes: usize) -> Result<Run> {
    finish(command.stdin(Stdio::null()).stdout(Stdio::piped()), 0, |mut pipe| {
        let (mut buffer, mut total) = (vec![0; 128 << 10], 0);
        while let count @ 1.. = pipe.read(&mut buffer)? {
            total += count;
        }
        if total < bytes {
            return Err(io::Error::other(format!("only {total} of {bytes} bytes arrived")));
        }
        Ok(String::new())
    })
}

fn finish(
    command: &mut Command,
    code: i32,
    read: impl FnOnce(ChildStdout) -> io::Result<String>,
) -> Result<Run> {
    let started = Instant::now();
    let mut child = command.spawn().map_err(|error| format!("{}: {error}", name(command)))?;
    let stdout = child.stdout.take().map(read).transpose()?.unwrap_or_default();
    let (status, used) = wait(child)?;
    let time = started.elapsed();
    if status.code() != Some(code) {
        return Err(format!("{}: {status} {stdout}", name(command)).into());
    }
    Ok(Run { time, stdout, ..used })
}

pub fn output(command: &mut Command) -> Result<Run> {
    run(command.stdout(Stdio::piped()))
}

/// Writes out what earlier work left in the cache, or the next timed sync would wait behind it.
pub fn settle_disk() -> Result<()> {
    if cfg!(unix) { run(&mut Command::new("sync")).map(drop) } else { Ok(()) }
}

/// Names a command without its later arguments and environment, which may hold a database's
/// password.
fn name(command: &Command) -> String {
    let first = command.get_args().next().unwrap_or_default();
    format!("{} {}", command.get_program().display(), first.display())
}

/// A long-running child process that exchanges one JSON value per line. It is killed when dropped.
pub struct ChildProcess {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl ChildProcess {
    pub fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let stdout = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, stdout })
    }

    pub fn send(&mut self, line: &str) -> Result<()> {
        Ok(self.child.stdin.as_ref().expect("it is piped").write_all(line.as_bytes())?)
    }

    pub fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        match self.stdout.read_line(&mut line)? {
            0 => Err("the process ended without an answer".into()),
            _ => Ok(line),
        }
    }

    pub fn ask(&mut self, message: &Value) -> Result<(Value, Duration)> {
        let message = format!("{message}\n");
        let started = Instant::now();
        self.send(&message)?;
        let (line, time) = (self.line()?, started.elapsed());
        Ok((serde_json::from_str(&line)?, time))
    }

    /// Returns the peak memory of the process so far, on systems that have `/proc`.
    pub fn peak_bytes(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
        Some(kibibytes.parse::<u64>().ok()? * 1024)
    }
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library does not tell what a child used")]
fn wait(child: Child) -> Result<(ExitStatus, Run)> {
    use std::os::unix::process::ExitStatusExt;

    const BYTES_PER_UNIT: u64 = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    let mut status = 0;
    // SAFETY: all zeroes is a valid `rusage`, and both pointers outlive the call.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    if waited < 0 {
        return Err(io::Error::last_os_error().into());
    }
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    let used = Run {
        processor_time: duration(usage.ru_utime) + duration(usage.ru_stime),
        peak_bytes: Some(usage.ru_maxrss as u64 * BYTES_PER_UNIT),
        ..Run::default()
    };
    Ok((ExitStatus::from_raw(status), used))
}

#[cfg(not(unix))]
fn wait(mut child: Child) -> Result<(ExitStatus, Run)> {
    Ok((child.wait()?, Run::default()))
}
