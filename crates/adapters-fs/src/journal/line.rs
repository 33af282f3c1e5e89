//! The three kinds of line in a segment.

use serde::{Deserialize, Serialize};
use tallybook_domain::journal::{Anchor, Hash, Part, Record};

use super::padding_after;
use crate::checksum::Checksum;
use crate::folder::{Folder, Source};
use crate::stream::{LINE_BYTES_MAX, SpillBuffer};
use crate::{Result, refused};

pub const COMMIT_LINE_BYTES_MAX: u64 = 200;

pub struct Line<'a> {
    pub seq: u64,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Entry { hash: Hash, entry: &'a str },
    Part(Part, &'a str),
    Commit(Commit),
}

/// A commit line. It covers the preceding `bytes`, whose last record has the hash `hash`.
#[derive(Serialize, Deserialize)]
pub struct Commit {
    pub hash: Hash,
    bytes: u64,
    sum: String,
}

impl<'a> Line<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let text = std::str::from_utf8(bytes.strip_prefix(b"{\"seq\":")?.trim_ascii_end()).ok()?;
        let (seq, rest) = text.strip_suffix('}')?.split_once(',')?;
        let (name, value) = rest.split_once(':')?;
        let kind = match name.strip_prefix('"')?.strip_suffix('"')? {
            "hash" => {
                let (hash, rest) = value.strip_prefix('"')?.split_once('"')?;
                Kind::Entry { hash: hash.parse().ok()?, entry: rest.strip_prefix(",\"entry\":")? }
            }
            "commit" => Kind::Commit(serde_json::from_str(value).ok()?),
            part => Kind::Part(part.parse().ok()?, value),
        };
        // The bound keeps the arithmetic on a damaged `seq` from overflowing.
        Some(Self { seq: seq.parse().ok().filter(|&seq| seq < u64::MAX / 2)?, kind })
    }
}

impl Commit {
    /// Returns whether the bytes before this commit's line, which is at `offset`, match its
    /// checksum.
    pub fn is_whole(&self, seq: u64, source: &dyn Source, offset: u64) -> Result<bool> {
        let Some(start) = offset.checked_sub(self.bytes) else { return Ok(false) };
        let mut body = Checksum::default();
        for at in (start..offset).step_by(1 << 16) {
            body.add(&source.read(at, (offset - at).min(1 << 16))?);
        }
        Ok(sum(body, Anchor { seq, hash: self.hash }) == self.sum)
    }
}

fn sum(mut body: Checksum, head: Anchor) -> String {
    body.add(head.to_string().as_bytes());
    body.finish()
}

/// Lines on their way into a segment.
pub struct LineWriter<'a> {
    pub buffer: SpillBuffer<'a>,
    /// The checksum of the bytes since the last commit line.
    body: Checksum,
}

impl<'a> LineWriter<'a> {
    pub fn new(folder: &'a Folder) -> Self {
        Self { buffer: SpillBuffer::new(folder, "journal/next.tmp"), body: Checksum::default() }
    }

    pub fn push_record(&mut self, record: &Record) -> Result<()> {
        let Record { seq, hash, entry, parts } = record;
        let mut lines = vec![format!("{{\"seq\":{seq},\"hash\":\"{hash}\",\"entry\":{entry}}}\n")];
        lines.extend(
            parts.present().map(|(part, json)| format!("{{\"seq\":{seq},\"{part}\":{json}}}\n")),
        );
        for line in lines {
            if line.len() > LINE_BYTES_MAX || line.find('\n') != Some(line.len() - 1) {
                return Err(refused(format!("record {seq} does not fit on lines of 64 MiB")));
            }
            self.push_line(line.as_bytes())?;
        }
        Ok(())
    }

    pub fn push_line(&mut self, line: &[u8]) -> Result<()> {
        self.body.add(line);
        self.buffer.push(line)
    }

    pub fn push_commit(&mut self, head: Anchor) -> Result<()> {
        let body = std::mem::take(&mut self.body);
        let commit = Commit { hash: head.hash, bytes: body.bytes, sum: sum(body, head) };
        let line = format!("{{\"seq\":{},\"commit\":{}}}\n", head.seq, crate::json(&commit));
        self.buffer.push(line.as_bytes())
    }

    /// Pads the lines as a segment, syncs them and renames them to `name`. The caller must sync the
    /// folder.
    pub fn persist(&mut self, name: &str) -> Result<()> {
        self.buffer.push(padding_after(self.buffer.size()))?;
        self.buffer.persist(name)
    }
}
