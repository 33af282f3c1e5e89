//! The real clock and the real source of randomness.

use std::time::SystemTime;

use tallybook_domain::id::Id;
use tallybook_domain::journal::Hash;
use tallybook_domain::time::Timestamp;
use tallybook_ports::{Clock, Entropy};

/// The operating system's wall clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::default().plus(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }
}

/// The operating system's secure random number generator.
pub struct OsEntropy;

impl Entropy for OsEntropy {
    fn seed(&self) -> [u8; 32] {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).expect("the operating system supplies random bytes");
        seed
    }
}

/// 128 random bits, as hex digits.
pub fn random_name() -> String {
    format!("{:.32}", Hash(OsEntropy.seed()))
}

/// A new id, with the present time in it.
pub fn random_id() -> Id {
    let seed = OsEntropy.seed();
    Id::new(SystemClock.now(), u128::from_le_bytes(std::array::from_fn(|index| seed[index])))
}
