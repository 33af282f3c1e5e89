//! Sends heartbeats on the calling thread, while other threads wait for the command and copy its
//! output.

use std::io::{self, ErrorKind};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::{Capture, Finished, Observer, Stream};

/// Once the command has ended and this process was told to stop, how long a reader gets to take
/// the last output. Without a bound, one that never reads would make this process unstoppable.
const STOP_GRACE: Duration = Duration::from_secs(2);

pub(crate) enum Event {
    Ended(Instant),
    Relayed(io::Result<()>),
    #[cfg_attr(not(unix), expect(dead_code))]
    ToldToStop,
}

/// What the relays have seen. It is shared, so that it can be taken even if a relay is stuck in a
/// write.
#[derive(Default)]
struct Seen {
    stdout: Capture,
    stderr: Capture,
    observer: Option<Observer>,
}

fn lock(seen: &Mutex<Seen>) -> MutexGuard<'_, Seen> {
    seen.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a relay shows each chunk of its stream.
pub(crate) struct Tap {
    stream: Stream,
    seen: Arc<Mutex<Seen>>,
}

impl Tap {
    pub fn push(&self, chunk: &[u8]) {
        let mut seen = lock(&self.seen);
        match self.stream {
            Stream::Stdout => seen.stdout.push(chunk),
            Stream::Stderr => seen.stderr.push(chunk),
        }
        if let Some(observer) = seen.observer.as_mut().filter(|_| !chunk.is_empty()) {
            observer(self.stream, chunk);
        }
    }
}

pub(crate) struct Watch {
    started: Instant,
    sender: Sender<Event>,
    events: Receiver<Event>,
    relays: usize,
    seen: Arc<Mutex<Seen>>,
}

impl Watch {
    pub fn start(observer: Option<Observer>) -> Self {
        let (sender, events) = channel();
        let seen = Arc::new(Mutex::new(Seen { observer, ..Seen::default() }));
        Self { started: Instant::now(), sender, events, relays: 0, seen }
    }

    pub fn sender(&self) -> Sender<Event> {
        self.sender.clone()
    }

    /// Runs `copy` on its own thread.
    pub fn relay(
        &mut self,
        stream: Stream,
        copy: impl FnOnce(&Tap) -> io::Result<()> + Send + 'static,
    ) {
        let (tap, events) = (Tap { stream, seen: self.seen.clone() }, self.sender());
        self.relays += 1;
        thread::spawn(move || events.send(Event::Relayed(copy(&tap))).ok());
    }

    /// Returns once the command has ended and its output is passed on. The status is left unset.
    pub fn finish(self, every: Duration, mut heartbeat: impl FnMut()) -> Finished {
        let mut finished = Finished::default();
        let (mut relays, mut ended, mut told_to_stop) = (self.relays, false, false);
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
        let Seen { stdout, stderr, .. } = mem::take(&mut *lock(&self.seen));
        Finished { stdout, stderr, told_to_stop, ..finished }
    }
}

fn reader_left(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
}
