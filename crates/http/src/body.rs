//! Receives a request's body within limits on size, time and the memory of all bodies together.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use futures_util::StreamExt;
use tallybook_domain::limits::too_large;
use tallybook_domain::{Error, Result};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout_at};

/// A body up to this size does not count against the shared memory budget.
const SMALL_BYTES_MAX: usize = 64 << 10;
/// Larger bodies share this much memory. Each is charged for the bytes that have arrived, so a
/// stalled upload blocks nobody.
const SHARED_BYTES: usize = 32 << 20;
/// When the shared memory is used up, only this many bodies at a time may grow to their limit.
const TURNS: usize = 4;
pub(crate) const BODY_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Bodies {
    shared_bytes: Semaphore,
    turns: Semaphore,
}

/// A received body. Its memory counts against the budget until this value is dropped.
pub(crate) struct Received<'a> {
    pub bytes: Vec<u8>,
    share: SemaphorePermit<'a>,
    turn: Option<SemaphorePermit<'a>>,
}

impl Received<'_> {
    pub fn is_large(&self) -> bool {
        self.bytes.len() > SMALL_BYTES_MAX
    }
}

impl Bodies {
    pub fn new() -> Self {
        Self { shared_bytes: Semaphore::new(SHARED_BYTES), turns: Semaphore::new(TURNS) }
    }

    pub async fn receive(&self, body: Body, bytes_max: usize) -> Result<Received<'_>> {
        if body.size_hint().lower() > bytes_max as u64 {
            return Err(too_large("the request", bytes_max));
        }
        let share = self.shared_bytes.try_acquire_many(0).expect("it is never closed");
        let mut received = Received { bytes: Vec::new(), share, turn: None };
        let (mut chunks, mut deadline) = (body.into_data_stream(), Instant::now() + BODY_WAIT);
        let late = |_| Error::invalid(format!("the body took more than {BODY_WAIT:?} to arrive"));
        while let Some(chunk) = timeout_at(deadline, chunks.next()).await.map_err(late)? {
            let chunk = chunk.map_err(|_| Error::invalid("the body was cut short"))?;
            received.bytes.extend_from_slice(&chunk);
            if received.bytes.len() > bytes_max {
                return Err(too_large("the request", bytes_max));
            }
            if !received.is_large() || received.turn.is_some() {
                continue;
            }
            match self.shared_bytes.try_acquire_many(chunk.len() as u32) {
                Ok(more) => received.share.merge(more),
                Err(_) => {
                    received.turn = self.turns.acquire().await.ok();
                    deadline = Instant::now() + BODY_WAIT;
                }
            }
        }
        Ok(received)
    }
}
