//! Distinguishes a terminal's signal, which the command also received, from a signal that must be
//! forwarded.

use std::ffi::c_int;

use libc::pid_t;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT};
use signal_hook::low_level::siginfo::Origin;

#[derive(Clone, Copy)]
enum Sender {
    Kernel,
    InThisSession,
    Elsewhere,
}

/// What is known when a signal arrives.
#[derive(Clone, Copy)]
pub(super) struct SignalContext {
    sender: Sender,
    /// Linux names no sender for a terminal's signal. macOS names the process that wrote the
    /// keystroke, such as the terminal emulator, so there a sender outside the session counts as
    /// the terminal while this process is in its foreground.
    terminal_may_be_named: bool,
    leads_session: bool,
}

impl SignalContext {
    pub fn of(origin: &Origin) -> Self {
        let own_pid = rustix::process::getpid().as_raw_pid();
        let session = session_of(own_pid);
        let sender = match origin.process.map(|process| process.pid) {
            None => Sender::Kernel,
            Some(pid) if pid > 0 && session_of(pid) == session => Sender::InThisSession,
            Some(_) => Sender::Elsewhere,
        };
        Self {
            sender,
            terminal_may_be_named: cfg!(target_os = "macos") && is_in_foreground(),
            leads_session: session == own_pid,
        }
    }

    /// A terminal's signals go to its whole foreground group, except that a hang-up goes to the
    /// leader of the session alone. When a process signals the group, nothing tells that from a
    /// signal to this process, and the command gets it a second time.
    pub fn reached_whole_group(self, signal: c_int) -> bool {
        match (signal, self.sender) {
            (SIGINT | SIGQUIT, Sender::Kernel) => true,
            (SIGINT | SIGQUIT, Sender::Elsewhere) => self.terminal_may_be_named,
            (SIGHUP, Sender::Kernel) => !self.leads_session,
            _ => false,
        }
    }
}

/// Returns -1 if there is no such process, and 0 if the session's leader is outside this PID
/// namespace, as it is in many containers and sandboxes.
#[expect(unsafe_code, reason = "rustix's wrapper assumes that a session's id is never 0")]
fn session_of(pid: pid_t) -> pid_t {
    // SAFETY: the call takes a number and returns one, and touches no memory.
    unsafe { libc::getsid(pid) }
}

fn is_in_foreground() -> bool {
    let terminal = std::fs::File::open("/dev/tty");
    terminal.is_ok_and(|it| rustix::termios::tcgetpgrp(it) == Ok(rustix::process::getpgrp()))
}

#[test]
fn only_what_the_terminal_sent_to_the_group_is_held_back() {
    use Sender::*;
    use signal_hook::consts::SIGTERM;

    for (signal, sender, terminal_may_be_named, leads_session, held_back) in [
        (SIGINT, Kernel, false, false, true),
        (SIGINT, Elsewhere, false, false, false),
        (SIGINT, Elsewhere, true, false, true),
        (SIGQUIT, Elsewhere, true, true, true),
        (SIGINT, InThisSession, true, false, false),
        (SIGTERM, Elsewhere, true, false, false),
        (SIGHUP, Elsewhere, true, false, false),
        (SIGHUP, Kernel, false, false, true),
        (SIGHUP, Kernel, false, true, false),
    ] {
        let context = SignalContext { sender, terminal_may_be_named, leads_session };
        assert_eq!(context.reached_whole_group(signal), held_back, "signal {signal}");
    }
}
