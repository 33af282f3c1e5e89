//! Keeps both ends of a stream of any length.

use std::collections::VecDeque;

/// The end of the output gets the larger share, because a failing command prints its reason last.
const HEAD_BYTES_MAX: usize = 8 * 1024;
const TAIL_BYTES_MAX: usize = 16 * 1024;

/// The first 8 KiB and the last 16 KiB of what a command wrote to one stream.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// How much the stream carried, kept or not.
    pub total_bytes: u64,
    /// Whether bytes are missing from the middle.
    pub cut: bool,
}

impl Capture {
    pub(crate) fn push(&mut self, bytes: &[u8]) {
        self.total_bytes += bytes.len() as u64;
        self.cut = self.total_bytes > (HEAD_BYTES_MAX + TAIL_BYTES_MAX) as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(HEAD_BYTES_MAX - self.head.len()));
        self.head.extend_from_slice(head);
        let rest = &rest[rest.len().saturating_sub(TAIL_BYTES_MAX)..];
        self.tail.drain(..(self.tail.len() + rest.len()).saturating_sub(TAIL_BYTES_MAX));
        self.tail.extend(rest);
    }

    /// Returns the kept output, with a marker line where bytes were dropped. Invalid UTF-8 becomes
    /// U+FFFD.
    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.cut {
            let omitted = self.total_bytes - (self.head.len() + self.tail.len()) as u64;
            bytes.extend(format!("\n[{omitted} bytes cut]\n").bytes());
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT: usize = HEAD_BYTES_MAX + TAIL_BYTES_MAX;

    fn captured(stream: &str, chunk_bytes: usize) -> Capture {
        let mut capture = Capture::default();
        stream.as_bytes().chunks(chunk_bytes).for_each(|chunk| capture.push(chunk));
        capture
    }

    #[test]
    fn a_stream_that_fits_is_whole_even_with_a_character_across_the_seam() {
        let stream = "账".repeat(KEPT / 3);
        let capture = captured(&stream, 1000);
        assert_eq!((capture.cut, capture.text()), (false, stream));
    }

    #[test]
    fn a_longer_stream_keeps_both_ends_however_it_arrives() {
        let numbers: String = (0..30_000).map(|number| format!("{number} ")).collect();
        for stream in [&numbers[..=KEPT], &numbers] {
            let (head, tail) =
                (&stream[..HEAD_BYTES_MAX], &stream[stream.len() - TAIL_BYTES_MAX..]);
            let expected = format!("{head}\n[{} bytes cut]\n{tail}", stream.len() - KEPT);
            for chunk_bytes in [1, 7, HEAD_BYTES_MAX, TAIL_BYTES_MAX + 1, stream.len()] {
                let capture = captured(stream, chunk_bytes);
                assert!(capture.cut);
                assert_eq!(capture.text(), expected);
            }
        }
    }
}
