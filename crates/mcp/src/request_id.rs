//! Finds the id of a request in a line that cannot be parsed, or is too long to keep.

use rmcp::model::RequestId;
use serde::Deserialize;

const MEMBER_BYTES_MAX: usize = 1024;

/// Scans a line for the request id. It tracks only strings and brackets, and parses each short
/// member of the outermost object separately, so an error in one member does not hide another.
#[derive(Default)]
pub struct IdFinder {
    depth: usize,
    in_string: bool,
    escaped: bool,
    member: Vec<u8>,
    pub id: Option<RequestId>,
}

impl IdFinder {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let was_inside = self.depth > 0;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' if self.in_string => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b',' | b'}' if self.depth == 1 => {
                    self.end_member();
                    continue;
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if was_inside && self.member.len() < MEMBER_BYTES_MAX {
                self.member.push(byte);
            }
        }
    }

    fn end_member(&mut self) {
        #[derive(Deserialize)]
        struct Member {
            id: RequestId,
        }
        if let Ok(Member { id }) = serde_json::from_slice(&[b"{", &*self.member, b"}"].concat()) {
            self.id.get_or_insert(id);
        }
        self.member.clear();
    }
}
