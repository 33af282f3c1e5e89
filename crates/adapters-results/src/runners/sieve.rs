//! Compares the first bytes of a line with many patterns at once.

const WIDTH: usize = 4;
const PATTERNS_MAX: usize = u64::BITS as usize;

pub(super) struct Sieve {
    /// For each position and each byte, one bit for each pattern that allows the byte there.
    allowed: [[u64; 256]; WIDTH],
    owners: [usize; PATTERNS_MAX],
    patterns: usize,
}

impl Sieve {
    pub const EMPTY: Self =
        Self { allowed: [[0; 256]; WIDTH], owners: [0; PATTERNS_MAX], patterns: 0 };

    pub const fn add(&mut self, owner: usize, mut patterns: &[&str]) {
        while let [pattern, rest @ ..] = patterns {
            let mut cell = 0;
            while cell < WIDTH * 256 {
                let (position, byte) = (cell / 256, cell % 256);
                if position >= pattern.len() || allows(pattern.as_bytes()[position], byte as u8) {
                    self.allowed[position][byte] |= 1 << self.patterns;
                }
                cell += 1;
            }
            self.owners[self.patterns] = owner;
            self.patterns += 1;
            patterns = rest;
        }
    }

    /// The owners of the patterns that `line` may start with, in the order in which they were added.
    #[inline]
    pub fn owners(&self, line: &[u8]) -> impl Iterator<Item = usize> {
        let byte = |position| usize::from(*line.get(position).unwrap_or(&b' '));
        let all = if line.is_empty() { 0 } else { u64::MAX };
        let mut matches = (0..WIDTH).fold(all, |bits, at| bits & self.allowed[at][byte(at)]);
        std::iter::from_fn(move || {
            let owner = *self.owners.get(matches.trailing_zeros() as usize)?;
            matches &= matches - 1;
            Some(owner)
        })
    }
}

const fn allows(pattern: u8, byte: u8) -> bool {
    match pattern {
        b'#' => byte.is_ascii_digit(),
        b'*' => matches!(
            byte,
            b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b'u' | b',' | b'-' | b' '
        ),
        _ => byte == pattern,
    }
}
