//! The journal's segments, and where they end.

mod line;
mod page;
mod search;
mod write;

use serde::{Deserialize, Serialize};
use tallybook_domain::journal::Anchor;

pub use self::line::Draft;
use self::line::{COMMIT_LINE_BYTES_MAX, Kind, Line};
pub use self::page::Page;
pub use self::write::{Erasures, TORN_STEM};
use crate::Result;
use crate::disk::Access;
use crate::folder::{File, Folder, JOURNAL, Source};
use crate::stream::Lines;

/// What a segment is extended by, so that most syncs have no new length to record.
static PADDING: [u8; 64 << 10] = [b' '; _];

/// The place after a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Position {
    pub head: Anchor,
    /// The first `seq` of the segment.
    segment: u64,
    offset: u64,
}

/// The journal as it stood when it was opened.
pub struct Journal<'a> {
    folder: &'a Folder,
    pub end: Position,
    /// The segment of `end`. It is held open because an erasure moves the lines of the next file
    /// by its name.
    file: Option<File>,
    /// Whether anything but padding follows `end`.
    pub has_tail: bool,
}

impl<'a> Journal<'a> {
    /// Finds the end: at once if it is at `hint`, otherwise by reading the last segment. Commits
    /// up to `mark` were acknowledged, so they count even if their checksums fail.
    pub fn open(folder: &'a Folder, access: Access, hint: Position, mark: Anchor) -> Result<Self> {
        let mut journal = Self { folder, end: hint, file: None, has_tail: false };
        if let Some(file) = folder.open(&segment_name(hint.segment), access)?
            && commit_ends_at(&file, hint)?
        {
            if !is_padding(&file, hint.offset)? {
                journal.advance(&file, mark)?;
            }
            let is_last = match journal.has_tail {
                true => segments(folder)?.last() == Some(&hint.segment),
                false => !folder.exists(&segment_name(journal.end.head.seq + 1))?,
            };
            if is_last {
                return Ok(Self { file: Some(file), ..journal });
            }
        }
        journal.has_tail = false;
        for segment in segments(folder)?.into_iter().rev() {
            let Some(file) = folder.open(&segment_name(segment), access)? else { continue };
            journal.end = Position { segment, ..Position::default() };
            journal.advance(&file, mark)?;
            if journal.end.offset > 0 {
                return Ok(Self { file: Some(file), ..journal });
            }
            journal.has_tail = true;
        }
        Ok(Self { end: Position::default(), ..journal })
    }

    /// Finishes the syncs that a writer may have died before.
    pub fn sync(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), File::sync)?;
        self.folder.sync_dir(JOURNAL)
    }

    /// Whether the padding is gone, as after a failed or torn commit was cut off. The cut may not
    /// be synced yet, and a power cut would then bring the commit back.
    pub fn was_cut(&self) -> Result<bool> {
        self.file.as_ref().map_or(Ok(false), |file| Ok(file.size()? == self.end.offset))
    }

    /// Moves `end` past the last commit of `file` that counts.
    fn advance(&mut self, file: &File, mark: Anchor) -> Result<()> {
        let end = &mut self.end;
        let (mut has_tail, mut unsound) = (false, None);
        let mut lines = Lines::new(file, end.offset..u64::MAX);
        while let Some((offset, bytes)) = lines.next()? {
            let counts = match Line::parse(bytes) {
                Some(Line { seq, kind: Kind::Commit(commit) }) => {
                    // A segment gets its name once its first commit is synced: that one cannot tear.
                    // CRLF fails every checksum, but comes from an editor and never from a tear.
                    let sound = seq <= mark.seq
                        || end.offset == 0
                        || bytes.ends_with(b"\r\n")
                        || commit.is_whole(seq, file, offset)?;
                    // A commit begins only once the one before is synced, so two bad ones in a row
                    // were edited. Cutting the second would leave the first to pass for torn.
                    let counts = sound || unsound.is_some_and(|before| before < seq);
                    unsound = (!sound).then_some(seq);
                    let out_of_order = end.head == mark && seq <= mark.seq;
                    if counts && !out_of_order {
                        end.head = Anchor { seq, hash: commit.hash };
                    }
                    counts
                }
                Some(line) => end.offset > 0 && line.seq <= end.head.seq,
                None => false,
            };
            let text = bytes.trim_ascii_end();
            if counts {
                // A lost line break is put back along with the cutting of the tail.
                has_tail = !bytes.ends_with(b"\n");
                end.offset = offset + if has_tail { text.len() + 1 } else { bytes.len() } as u64;
            } else if !text.is_empty() {
                has_tail = true;
            }
        }
        self.has_tail |= has_tail;
        Ok(())
    }
}

fn segment_name(first: u64) -> String {
    format!("{JOURNAL}/{first:012}.jsonl")
}

/// The first `seq` of each segment, in order.
fn segments(folder: &Folder) -> Result<Vec<u64>> {
    let first = |name: &String| {
        let first = name.strip_suffix(".jsonl")?.parse().ok()?;
        (segment_name(first) == format!("{JOURNAL}/{name}")).then_some(first)
    };
    let mut segments: Vec<u64> = folder.list(JOURNAL)?.iter().filter_map(first).collect();
    segments.sort_unstable();
    Ok(segments)
}

/// The index of the segment where `seq` belongs.
fn segment_of(segments: &[u64], seq: u64) -> usize {
    segments.partition_point(|&first| first <= seq).saturating_sub(1)
}

fn commit_ends_at(file: &File, position: Position) -> Result<bool> {
    let length = position.offset.min(COMMIT_LINE_BYTES_MAX);
    let bytes = file.read(position.offset - length, length)?;
    let last = bytes.strip_suffix(b"\n").and_then(|text| text.rsplit(|&byte| byte == b'\n').next());
    Ok(match last.and_then(Line::parse) {
        Some(Line { seq, kind: Kind::Commit(commit) }) => {
            bytes.len() as u64 == length && position.head == Anchor { seq, hash: commit.hash }
        }
        _ => false,
    })
}

/// Reads to the end of the file, as a power cut can keep a later sector and drop an earlier one.
fn is_padding(file: &File, mut offset: u64) -> Result<bool> {
    let mut buffer = [0; 16 << 10];
    loop {
        match file.read_at(&mut buffer, offset)? {
            0 => return Ok(true),
            count if buffer[..count] == PADDING[..count] => offset += count as u64,
            _ => return Ok(false),
        }
    }
}
