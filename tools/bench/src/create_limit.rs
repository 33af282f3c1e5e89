//! When a measurement of creates per second ends.

use std::time::{Duration, Instant};

pub const LIMIT: Duration = Duration::from_secs(3);

pub fn keep_going(started: Instant, made: usize, most: usize) -> bool {
    made < most && started.elapsed() < LIMIT
}
