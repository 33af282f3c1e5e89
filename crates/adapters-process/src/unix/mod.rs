//! The command stays in this process's group, so that job control, the terminal and a supervisor
//! that kills the group all reach it as they would unwrapped.

#[cfg(target_os = "linux")]
mod bulk;
mod relay;
mod sender;
mod signals;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, Instant};

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use self::relay::Outputs;
pub(crate) use self::signals::die_by;
use crate::watch::{Event, Watch};
use crate::{Finished, Options, program};

const SHELL: &str = "/bin/sh";

/// An error means that the command did not start.
pub(crate) fn run(
    program: &OsStr,
    arguments: &[OsString],
    options: Options,
    every: Duration,
    heartbeat: impl FnMut(),
) -> io::Result<Finished> {
    // Closing `alive` tells the relays that the command has ended.
    let (ended, alive) = io::pipe()?;
    let (relays, outputs) = relay::open(&ended, &options)?;
    let caught = signals::catch()?;
    let mut watch = Watch::start(options.observer);
    let mut child = start(program, arguments, options.dir.as_deref(), outputs)?;

    let pid = Pid::from_child(&child);
    let stop_forwarding = caught.handle();
    let events = watch.sender();
    let forwarder = thread::spawn(move || signals::forward(caught, pid, &events));
    for relay in relays {
        watch.relay(relay.stream, move |tap| relay.run(tap));
    }
    let events = watch.sender();
    thread::spawn(move || {
        // The child is not reaped yet, so it keeps its id and a late signal cannot reach another
        // process.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = retry_on_intr(|| waitid(WaitId::Pid(pid), options));
        let _ = events.send(Event::Ended(Instant::now()));
        drop(alive);
    });

    let finished = watch.finish(every, heartbeat);
    stop_forwarding.close();
    let _ = forwarder.join();
    let status = child.wait().ok();
    Ok(Finished {
        exit_code: status.and_then(|status| status.code()),
        signal: status.and_then(|status| status.signal()),
        ..finished
    })
}

/// An executable file that the system cannot run, such as a script with no `#!` line, is given to
/// the shell, as `execvp` and so `env` do.
fn start(
    program: &OsStr,
    arguments: &[OsString],
    dir: Option<&Path>,
    outputs: Outputs,
) -> io::Result<Child> {
    let spawn = |command: &mut Command| {
        if let Some(dir) = dir {
            // Programs that trust `PWD`, such as make, would otherwise see this process's folder.
            command.current_dir(dir).env("PWD", dir.canonicalize()?);
        }
        outputs.spawn(command.args(arguments))
    };
    match spawn(&mut Command::new(program)) {
        Err(error) if error.raw_os_error() == Some(libc::ENOEXEC) => {
            let is_path = program.as_encoded_bytes().contains(&b'/');
            let script = if is_path {
                program.into()
            } else {
                program::find(program, dir.unwrap_or(Path::new("."))).ok_or(error)?
            };
            spawn(Command::new(SHELL).arg("--").arg(script))
        }
        started => started,
    }
}
