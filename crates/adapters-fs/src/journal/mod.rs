//! The journal's segments, and where they end.

mod draft;
mod erase;
mod line;
mod page;
mod search;
mod split;
mod write;

use std::ops::Range;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tallybook_domain::journal::Anchor;

use self::draft::first_unfinished;
pub use self::draft::{Draft, remove_unfinished};
pub use self::erase::Erasures;
use self::line::{COMMIT_LINE_BYTES_MAX, Kind, Line};
pub use self::page::Page;
pub use self::write::TORN_STEM;
use crate::Result;
use crate::disk::Access;
use crate::folder::{File, Folder, JOURNAL, Source};
use crate::stream::Lines;

/// A segment is extended by this padding, so that most syncs have no new file length to record.
static PADDING: [u8; 64 << 10] = [b' '; _];
/// A padded segment's length is a multiple of this, which an edit is unlikely to keep.
const BLOCK_BYTES: u64 = 4 << 10;
/// Once a segment has this many bytes, the next commit starts a new segment.
const SEGMENT_BYTES: u64 = 16 << 20;

/// The position in the journal just after a commit.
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
    /// The segment that contains `end`. It is held open because an erasure replaces the file with
    /// one whose lines have other offsets.
    file: Option<File>,
    /// Whether anything but padding follows `end`.
    pub has_tail: bool,
    /// The earlier segment that a reader used last, since its next look-up is often nearby. A writer
    /// keeps none, because its own erasure may replace the file.
    held: Option<Mutex<Option<Segment>>>,
}

/// An open segment, its size and the records that it should hold.
struct Segment {
    file: File,
    size: u64,
    seqs: Range<u64>,
}

impl<'a> Journal<'a> {
    /// Opens the journal and finds its end, at `hint` or else by reading the last segment. Commits
    /// up to `mark` were acknowledged, so they count even if their checksums fail.
    pub fn open(folder: &'a Folder, access: Access, hint: Position, mark: Anchor) -> Result<Self> {
        let mut journal = Self { end: hint, ..Self::unopened(folder, access) };
        if let Some(file) = folder.open(&segment_name(hint.segment), access)?
            && commit_ends_at(&file, hint)?
        {
            if !is_padding(&file, hint.offset)? {
                journal.advance(&file, mark, false)?;
            }
            let is_last = match journal.has_tail {
                true => segments(folder)?.last() == Some(&hint.segment),
                false => !folder.exists(&segment_name(journal.end.head.seq + 1))?,
            };
            if is_last {
                return Ok(Self { file: Some(file), ..journal });
            }
        }
        Self::find_end(folder, access, mark, false)
    }

    /// As [`Self::open`], for a journal that may have been copied while it grew. Such a copy can
    /// show padding and then later commits, and it ends where that padding begins.
    pub fn open_copy(folder: &'a Folder, access: Access, mark: Anchor) -> Result<Self> {
        Self::find_end(folder, access, mark, true)
    }

    fn unopened(folder: &'a Folder, access: Access) -> Self {
        let held = matches!(access, Access::Read).then(Mutex::default);
        Self { folder, end: Position::default(), file: None, has_tail: false, held }
    }

    fn find_end(folder: &'a Folder, access: Access, mark: Anchor, is_copy: bool) -> Result<Self> {
        let mut journal = Self::unopened(folder, access);
        for segment in segments(folder)?.into_iter().rev() {
            let Some(file) = folder.open(&segment_name(segment), access)? else { continue };
            journal.end = Position { segment, ..Position::default() };
            journal.advance(&file, mark, is_copy && is_padded(&file)?)?;
            if journal.end.offset > 0 {
                return Ok(Self { file: Some(file), ..journal });
            }
            journal.has_tail = true;
        }
        Ok(Self { end: Position::default(), ..journal })
    }

    /// Repeats the syncs that a writer may have missed because it died.
    pub fn sync(&self) -> Result<()> {
        self.file.as_ref().map_or(Ok(()), File::sync)?;
        self.folder.sync_dir(JOURNAL)
    }

    /// Whether the padding is gone, as after a failed or torn commit was cut off. The cut may not
    /// be synced yet, and a power cut would then bring the commit back.
    pub fn was_cut(&self) -> Result<bool> {
        self.file.as_ref().map_or(Ok(false), |file| Ok(file.size()? == self.end.offset))
    }

    /// Whether the last segment ends as a writer leaves it.
    pub fn is_padded(&self) -> Result<bool> {
        self.file.as_ref().map_or(Ok(false), is_padded)
    }

    /// Moves `end` past the last valid commit of `file`.
    fn advance(&mut self, file: &File, mark: Anchor, stop_at_padding: bool) -> Result<()> {
        let end = &mut self.end;
        let (mut has_tail, mut unsound) = (false, None);
        let mut lines = Lines::new(file, end.offset..u64::MAX);
        while let Some((offset, bytes)) = lines.next()? {
            if stop_at_padding && bytes.starts_with(b" ") {
                has_tail |= !is_padding(file, offset)?;
                break;
            }
            let counts = match Line::parse(bytes) {
                Some(Line { seq, kind: Kind::Commit(commit) }) => {
                    // A segment is named only after its first commit is synced, so that commit
                    // cannot be torn. CRLF fails every checksum, but comes from an editor and never
                    // from a torn write.
                    let sound = seq <= mark.seq
                        || end.offset == 0
                        || bytes.ends_with(b"\r\n")
                        || commit.is_whole(seq, file, offset)?;
                    // A commit begins only after the previous one is synced, so two bad commits in
                    // a row mean an edit. If the second were cut off, the first would be mistaken
                    // for a torn write.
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
                // A missing line break is restored when the tail is cut off.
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

fn first_of_segment(name: &str) -> Option<u64> {
    let first = name.strip_suffix(".jsonl")?.parse().ok()?;
    (segment_name(first) == format!("{JOURNAL}/{name}")).then_some(first)
}

/// Returns the first `seq` of each committed segment, in order.
fn segments(folder: &Folder) -> Result<Vec<u64>> {
    let names = folder.list(JOURNAL)?;
    let limit = first_unfinished(&names).unwrap_or(u64::MAX);
    let firsts = names.iter().filter_map(|name| first_of_segment(name));
    let mut segments: Vec<u64> = firsts.filter(|&first| first < limit).collect();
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

fn padding_after(offset: u64) -> &'static [u8] {
    &PADDING[(offset % BLOCK_BYTES) as usize..]
}

fn is_padded(file: &File) -> Result<bool> {
    let size = file.size()?;
    Ok(size > 0 && size.is_multiple_of(BLOCK_BYTES) && file.read(size - 1, 1)? == b" ")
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
