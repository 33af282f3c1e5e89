//! What the standard library alone can do: no signals, and output is read until its pipes close.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::watch::{Event, Tap, Watch};
use crate::{Finished, Options, Stream, program};

pub(crate) fn run(
    program: &OsStr,
    arguments: &[OsString],
    options: Options,
    every: Duration,
    heartbeat: impl FnMut(),
) -> io::Result<Finished> {
    // By itself, `Command` tries only `.exe`, and so misses `npm.cmd`.
    let dir = std::env::current_dir()?.join(options.dir.unwrap_or_default());
    let found = program::find(program, &dir);
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    command.args(arguments).current_dir(dir);
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let Options { outlives_reader, stdout_to_stderr, .. } = options;
    let stderr_end = if stdout_to_stderr { stdout_end.try_clone()? } else { stderr_end };
    let mut watch = Watch::start(options.observer);
    let mut child = command.stdout(stdout_end).stderr(stderr_end).spawn()?;
    drop(command);
    if stdout_to_stderr {
        watch.relay(Stream::Stdout, move |tap| copy(stdout, io::stderr(), tap, outlives_reader));
    } else {
        watch.relay(Stream::Stdout, move |tap| copy(stdout, io::stdout(), tap, outlives_reader));
        watch.relay(Stream::Stderr, move |tap| copy(stderr, io::stderr(), tap, outlives_reader));
    }
    let events = watch.sender();
    let waiter = thread::spawn(move || {
        let status = child.wait();
        let _ = events.send(Event::Ended(Instant::now()));
        status.ok()?.code()
    });
    let finished = watch.finish(every, heartbeat);
    Ok(Finished { exit_code: waiter.join().ok().flatten(), ..finished })
}

fn copy(
    mut from: impl Read,
    mut to: impl Write,
    tap: &Tap,
    outlives_reader: bool,
) -> io::Result<()> {
    let mut buffer = [0; 16 * 1024];
    let mut passed_on = Ok(());
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 {
            return passed_on;
        }
        tap.push(&buffer[..count]);
        passed_on =
            passed_on.and_then(|()| to.write_all(&buffer[..count])).and_then(|()| to.flush());
        if passed_on.is_err() && !outlives_reader {
            return passed_on;
        }
    }
}
