//! Sends heartbeats on the calling thread, while other threads wait for the command and copy its
//! output.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::{Capture, Finished};

/// Once the command has ended and this process was told to stop, how long a reader gets to take
/// the last output. Without a bound, one that never reads would make this process unstoppable.
const STOP_GRACE: Duration = Duration::from_secs(2);

pub(crate) enum Event {
    Ended(Instant),
    Relayed(io::Result<()>),
    #[cfg_attr(not(unix), expect(dead_code))]
    ToldToStop,
}

/// The capture is shared, so that it can be read even if its relay is stuck in a write.
#[derive(Clone, Default)]
pub(crate) struct SharedCapture(Arc<Mutex<Capture>>);

impl SharedCapture {
    pub fn lock(&self) -> MutexGuard<'_, Capture> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Watch {
    started: Instant,
    sender: Sender<Event>,
    events: Receiver<Event>,
    /// The capture of stdout, then that of stderr if stderr has its own relay.
    captures: Vec<SharedCapture>,
}

impl Watch {
    pub fn start() -> Self {
        let (sender, events) = channel();
        Self { started: Instant::now(), sender, events, captures: Vec::new() }
    }

    pub fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    /// Runs `copy` on its own thread. The first call is for stdout, the second for stderr.
    pub fn relay(&mut self, copy: impl FnOnce(&SharedCapture) -> io::Result<()> + Send + 'static) {
        let (capture, events) = (SharedCapture::default(), self.sender());
        self.captures.push(capture.clone());
        thread::spawn(move || events.send(Event::Relayed(copy(&capture))).ok());
    }

    /// Returns once the command has ended and its output is passed on. The status is left unset.
    pub fn finish(self, every: Duration, mut heartbeat: impl FnMut()) -> Finished {
        let mut finished = Finished::default();
        let (mut relays, mut ended, mut told_to_stop) = (self.captures.len(), false, false);
        let mut last_beat = self.started;
        while !ended || relays > 0 {
            let stopping = ended && told_to_stop;
            let wait =
                if stopping { STOP_GRACE } else { every.saturating_sub(last_beat.elapsed()) };
            match self.events.recv_timeout(wait) {
                Ok(Event::Ended(at)) => (ended, finished.duration) = (true, at - self.started),
                Ok(Event::ToldToStop) => told_to_stop = true,
                Ok(Event::Relayed(result)) => {
                    relays -= 1;
                    if let Some(error) = result.err().filter(|error| !reader_left(error)) {
                        finished.output_error = Some(error.to_string());
                    }
                }
                Err(RecvTimeoutError::Timeout) if !stopping => {
                    heartbeat();
                    last_beat = Instant::now();
                }
                Err(_) => break,
            }
        }
        let mut captures = self.captures.iter().map(|capture| capture.lock().clone());
        finished.stdout = captures.next().unwrap_or_default();
        finished.stderr = captures.next().unwrap_or_default();
        finished
    }
}

fn reader_left(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
}
