//! Forwards signals to the command, and ends this process by the signal that killed the command.

use std::ffi::c_int;
use std::sync::mpsc::Sender;
use std::{io, process, ptr};

use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::origin::WithOrigin;
use signal_hook::low_level::emulate_default_handler;

use super::sender::SignalContext;
use crate::watch::Event;

const STOPPING: [c_int; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];

/// Call this before the command starts, so that no signal is missed.
pub(super) fn catch() -> io::Result<SignalsInfo<WithOrigin>> {
    // An ignored signal (`nohup`) is inherited by the command only while it has no handler here.
    let wanted = STOPPING.into_iter().chain([SIGUSR1, SIGUSR2]).filter(|&s| !is_ignored(s));
    // An ignored SIGCHLD, though, would make the kernel discard the command's status.
    SignalsInfo::new(wanted.chain(is_ignored(SIGCHLD).then_some(SIGCHLD)))
}

/// Returns when the handle of `caught` is closed.
pub(super) fn forward(mut caught: SignalsInfo<WithOrigin>, child: Pid, events: &Sender<Event>) {
    for origin in caught.forever().filter(|origin| origin.signal != SIGCHLD) {
        if !SignalContext::of(&origin).reached_whole_group(origin.signal)
            && let Some(signal) = Signal::from_named_raw(origin.signal)
        {
            let _ = kill_process(child, signal);
        }
        if STOPPING.contains(&origin.signal) {
            let _ = events.send(Event::ToldToStop);
        }
    }
}

#[expect(unsafe_code, reason = "no safe wrapper reads a disposition without changing it")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with a null new action the call only writes
    // the current one into it.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub(crate) fn die_by(signal: c_int) -> ! {
    // A core dump of this process would overwrite the command's.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = emulate_default_handler(signal);
    process::exit(128 + signal)
}
