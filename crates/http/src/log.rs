//! Logs JSON lines on standard error. A separate thread writes them, so a stalled reader loses log
//! lines and never delays requests.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, thread};

use serde::Serialize;
use serde_json::json;
use tallybook_app::SystemClock;
use tallybook_domain::time::Timestamp;
use tallybook_ports::Clock;

const PERIOD: Duration = Duration::from_millis(50);
const HELD_BYTES_MAX: usize = 4 << 20;
const LAST_WRITE_WAIT: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(crate) struct Log(Arc<Mutex<Buffer>>);

#[derive(Default)]
struct Buffer {
    lines: Vec<u8>,
    dropped: u64,
}

impl Log {
    /// `fields` must serialise as an object.
    pub fn line(&self, fields: &impl Serialize) {
        #[derive(Serialize)]
        struct Line<T> {
            at: Timestamp,
            #[serde(flatten)]
            fields: T,
        }
        let mut held = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if held.lines.len() > HELD_BYTES_MAX {
            held.dropped += 1;
            return;
        }
        let line = Line { at: SystemClock.now(), fields };
        serde_json::to_writer(&mut held.lines, &line).expect("log lines serialise");
        held.lines.push(b'\n');
    }

    /// Writes lines as they come until `work` is done.
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let ((working, ended), (writing, written)) = (mpsc::channel::<()>(), mpsc::channel::<()>());
        let log = self.clone();
        thread::spawn(move || {
            while ended.recv_timeout(PERIOD) == Err(mpsc::RecvTimeoutError::Timeout) {
                log.flush();
            }
            log.flush();
            drop(writing);
        });
        let result = work();
        drop(working);
        let _ = written.recv_timeout(LAST_WRITE_WAIT);
        result
    }

    fn flush(&self) {
        let held = mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let _ = io::stderr().write_all(&held.lines);
        if held.dropped > 0 {
            self.line(&json!({"dropped_lines": held.dropped}));
        }
    }
}
