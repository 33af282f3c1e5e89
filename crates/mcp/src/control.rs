//! How other threads stop the server, and how a slow call learns that nobody wants its answer.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;

/// How long a server that is ending waits for one answer from its ledger.
const LAST_WAIT: Duration = Duration::from_secs(2);

/// A flag that is set when the client cancels a call.
pub(crate) type Cancelled = Arc<AtomicBool>;

#[derive(Default)]
pub struct Control {
    stop: Notify,
    is_ending: AtomicBool,
    is_out_of_patience: AtomicBool,
    current_call: Mutex<Cancelled>,
}

impl Control {
    /// Ends the server after the call under way.
    pub fn stop(&self) {
        self.begin_ending();
        self.stop.notify_one();
    }

    /// Returns whether to abandon a wait for the ledger that has lasted `waited`. A stopping server
    /// that has timed out once does not wait again.
    pub fn should_give_up(&self, waited: Duration) -> bool {
        if self.is_ending.load(SeqCst) && waited >= LAST_WAIT {
            self.is_out_of_patience.store(true, SeqCst);
        }
        self.is_out_of_patience.load(SeqCst)
            || self.current_call.lock().unwrap_or_else(PoisonError::into_inner).load(SeqCst)
    }

    pub(crate) fn begin_ending(&self) {
        self.is_ending.store(true, SeqCst);
    }

    pub(crate) fn attend_to(&self, call: Cancelled) {
        *self.current_call.lock().unwrap_or_else(PoisonError::into_inner) = call;
    }

    pub(crate) async fn stopped(&self) {
        self.stop.notified().await;
    }
}
