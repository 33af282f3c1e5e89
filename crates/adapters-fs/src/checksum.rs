//! Checksums that detect accidental damage: 64-bit XXH3, as hex digits. The hash chain detects
//! forgery.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

pub const DIGITS: usize = 16;

#[derive(Default)]
pub struct Checksum {
    hasher: XxHash3_64,
    pub bytes: u64,
}

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        self.hasher.write(bytes);
        self.bytes += bytes.len() as u64;
    }

    pub fn finish(&self) -> String {
        const_hex::encode(self.hasher.finish().to_be_bytes())
    }
}

pub fn of(pieces: &[&[u8]]) -> String {
    let mut sum = Checksum::default();
    pieces.iter().for_each(|piece| sum.add(piece));
    sum.finish()
}
