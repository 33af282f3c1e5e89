//! Randomness, derived from a seed so that a write can be replayed in a test.

/// The random bits for the ids and salts of one write.
pub struct Rng(blake3::OutputReader);

impl Rng {
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(blake3::Hasher::new_keyed(&seed).finalize_xof())
    }

    pub(crate) fn next_u128(&mut self) -> u128 {
        let mut bytes = [0; 16];
        self.0.fill(&mut bytes);
        u128::from_le_bytes(bytes)
    }
}
