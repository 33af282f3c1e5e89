//! A seeded clock and source of randomness, shared by every handle.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use tallybook_domain::time::Timestamp;
use tallybook_ports::{Clock, Entropy};

use crate::disk::locked;

const START_MS: i64 = 1_800_000_000_000;
const MINUTE_MS: i64 = 60_000;
const YEAR_MS: i64 = 365 * 24 * 60 * MINUTE_MS;

#[derive(Clone)]
pub struct SimulatedEnvironment(Arc<Mutex<Shared>>);

struct Shared {
    rng: Rng,
    now_ms: i64,
    /// How wrong the clock is at present.
    offset_ms: i64,
}

impl SimulatedEnvironment {
    pub fn new(rng: Rng) -> Self {
        Self(Arc::new(Mutex::new(Shared { rng, now_ms: START_MS, offset_ms: 0 })))
    }

    /// Moves a correct clock a year ahead or behind, or corrects a wrong clock. Returns whether it
    /// corrected the clock.
    pub fn jump_or_return(&self) -> bool {
        let shared = &mut *locked(&self.0);
        let was_wrong = shared.offset_ms != 0;
        let jump = if shared.rng.bool() { YEAR_MS } else { -YEAR_MS };
        shared.offset_ms = if was_wrong { 0 } else { jump };
        was_wrong
    }
}

impl Clock for SimulatedEnvironment {
    /// The clock usually ticks forward. Sometimes it steps back, or jumps past a lease or into
    /// another day.
    fn now(&self) -> Timestamp {
        let Shared { rng, now_ms, offset_ms } = &mut *locked(&self.0);
        *now_ms += match rng.u8(..100) {
            0..3 => -rng.i64(..).rem_euclid(90 * MINUTE_MS),
            3..8 => rng.i64(0..90 * MINUTE_MS),
            8 => 24 * 60 * MINUTE_MS,
            _ => rng.i64(0..2_000),
        };
        Timestamp::from_unix_ms(*now_ms + *offset_ms)
    }
}

impl Entropy for SimulatedEnvironment {
    fn seed(&self) -> [u8; 32] {
        let mut seed = [0; 32];
        locked(&self.0).rng.fill(&mut seed);
        seed
    }
}
