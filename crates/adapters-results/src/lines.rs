//! Splits a stream into lines without colour, in bounded memory.

use anstream::adapter::strip_bytes;
use memchr::{memchr, memchr_iter};

/// A longer line loses its middle. Runners put their marks at the ends of a line.
const LINE_BYTES_MAX: usize = 4096;
const END_BYTES: usize = LINE_BYTES_MAX / 2;
const ESCAPE: u8 = 0x1b;

#[derive(Default)]
pub(crate) struct Lines {
    /// The line that the last chunk left unfinished.
    partial: Vec<u8>,
    /// Room for a line without its colour codes.
    plain: Vec<u8>,
}

impl Lines {
    /// Calls `each` with every line that `chunk` completes, without its line ending.
    pub fn split(&mut self, chunk: &[u8], mut each: impl FnMut(&[u8])) {
        // One search of the whole chunk spares most output a search of each line.
        let coloured = memchr(ESCAPE, chunk).is_some();
        let mut start = 0;
        for end in memchr_iter(b'\n', chunk) {
            let line = &chunk[start..end];
            start = end + 1;
            if !self.partial.is_empty() || line.len() > LINE_BYTES_MAX {
                self.keep(line);
                self.flush(&mut each);
            } else if coloured {
                each(without_return(without_colour(line, &mut self.plain)));
            } else {
                each(without_return(line));
            }
        }
        self.keep(&chunk[start..]);
    }

    /// Calls `each` with the unfinished line, if there is one.
    pub fn flush(&mut self, mut each: impl FnMut(&[u8])) {
        if !self.partial.is_empty() {
            each(without_return(without_colour(&self.partial, &mut self.plain)));
            self.partial.clear();
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = END_BYTES.saturating_sub(self.partial.len());
        let (head, rest) = bytes.split_at(bytes.len().min(room));
        self.partial.extend_from_slice(head);
        self.partial.extend_from_slice(&rest[rest.len().saturating_sub(END_BYTES)..]);
        if self.partial.len() > LINE_BYTES_MAX {
            self.partial.drain(END_BYTES..self.partial.len() - END_BYTES);
        }
    }
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Colour codes such as `ESC[1;32m` are skipped here, which is several times faster than the full
/// parser. That takes over at any other code.
fn without_colour<'a>(line: &'a [u8], plain: &'a mut Vec<u8>) -> &'a [u8] {
    let mut start = 0;
    plain.clear();
    for escape in memchr_iter(ESCAPE, line) {
        plain.extend_from_slice(&line[start..escape]);
        let code = line[escape + 1..].strip_prefix(b"[").unwrap_or_default();
        let digits = code.iter().take_while(|byte| matches!(byte, b'0'..=b';')).count();
        if code.get(digits) != Some(&b'm') {
            strip_bytes(&line[escape..]).for_each(|text| plain.extend_from_slice(text));
            return plain;
        }
        start = escape + b"\x1b[m".len() + digits;
    }
    if start == 0 {
        return line;
    }
    plain.extend_from_slice(&line[start..]);
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of(stream: &str, chunk_bytes: usize) -> Vec<String> {
        let (mut lines, mut found) = (Lines::default(), Vec::new());
        let mut each = |line: &[u8]| found.push(String::from_utf8(line.to_vec()).unwrap());
        for chunk in stream.as_bytes().chunks(chunk_bytes) {
            lines.split(chunk, &mut each);
            assert!(lines.partial.capacity() <= 4 * LINE_BYTES_MAX);
        }
        lines.flush(each);
        found
    }

    #[test]
    fn lines_are_the_same_however_they_arrive() {
        let (head, tail) = ("h".repeat(END_BYTES), "t".repeat(END_BYTES));
        let middle = "m".repeat(50_000);
        let stream = format!("a\r\n\n\x1b[1;32m✔\tb\x1b(B\x1b[m\r\n{head}{middle}{tail}\nlast");
        for chunk_bytes in [1, 2, 7, END_BYTES, LINE_BYTES_MAX + 1, stream.len()] {
            let expected = ["a", "", "✔\tb", &format!("{head}{tail}"), "last"];
            assert_eq!(lines_of(&stream, chunk_bytes), expected);
        }
    }
}
