//! What the standard library alone can do: no signals, and output is read until its pipes close.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use crate::watch::{Event, SharedCapture, Watch};
use crate::{Finished, program};

pub(crate) fn run(
    program: &OsStr,
    arguments: &[OsString],
    every: Duration,
    heartbeat: impl FnMut(),
) -> io::Result<Finished> {
    // By itself, `Command` tries only `.exe`, and so misses `npm.cmd`.
    let found = program::find(program, &std::env::current_dir()?);
    let mut command = Command::new(found.unwrap_or_else(|| program.into()));
    command.args(arguments);
    let ((stdout, stdout_end), (stderr, stderr_end)) = (io::pipe()?, io::pipe()?);
    let mut watch = Watch::start();
    let mut child = command.stdout(stdout_end).stderr(stderr_end).spawn()?;
    drop(command);
    watch.relay(move |capture| copy(stdout, io::stdout(), capture));
    watch.relay(move |capture| copy(stderr, io::stderr(), capture));
    let events = watch.sender();
    let waiter = thread::spawn(move || {
        let status = child.wait();
        let _ = events.send(Event::Ended(Instant::now()));
        status.ok()?.code()
    });
    let finished = watch.finish(every, heartbeat);
    Ok(Finished { exit_code: waiter.join().ok().flatten(), ..finished })
}

fn copy(mut from: impl Read, mut to: impl Write, capture: &SharedCapture) -> io::Result<()> {
    let mut buffer = [0; 16 * 1024];
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 {
            return Ok(());
        }
        capture.lock().push(&buffer[..count]);
        to.write_all(&buffer[..count])?;
        to.flush()?;
    }
}
