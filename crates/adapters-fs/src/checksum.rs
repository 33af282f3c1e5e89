//! Checksums against accidents: the first 64 bits of BLAKE3, as hex digits.

pub const DIGITS: usize = 16;

pub fn of(pieces: &[&[u8]]) -> String {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        hasher.update(piece);
    }
    finish(&hasher)
}

pub fn finish(hasher: &blake3::Hasher) -> String {
    const_hex::encode(&hasher.finalize().as_bytes()[..DIGITS / 2])
}
