//! Reads and writes the bytes of an index, as `gitformat-index(5)` describes them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use bstr::ByteSlice;

use crate::errors::{at, if_present};
use crate::tree::{Entry, Format};
use crate::worktree::Worktree;

const ASSUMED_UNCHANGED: u16 = 0x8000;
const HAS_MORE_FLAGS: u16 = 0x4000;
const STAGE_SHIFT: u16 = 12;
/// The flags hold the length of a path up to this, and this for a longer one.
const LENGTH_MASK: u16 = 0xfff;
/// These two are among the second flags.
const SKIPPED: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

/// An index as it was at one moment.
pub(crate) struct IndexFile {
    pub bytes: Vec<u8>,
    pub written: SystemTime,
}

impl IndexFile {
    /// The repository's own index, if it has one yet.
    pub fn of(worktree: &Worktree) -> io::Result<Option<Self>> {
        Self::read(&worktree.git_dir.join("index"))
    }

    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let Some(mut file) = if_present(File::open(path), path)? else { return Ok(None) };
        let (written, mut bytes) = (file.metadata()?.modified()?, Vec::new());
        file.read_to_end(&mut bytes).map_err(|error| at(path, error))?;
        Ok(Some(Self { bytes, written }))
    }

    /// The entries, in order. It is `None` if only git can read them: in a split index, a sparse
    /// one, a damaged one or one of a later version, and where no commit tells how long an id is.
    pub fn entries(&self, worktree: &Worktree) -> Option<Vec<Staged>> {
        parse(&self.bytes, Format::of(&worktree.place().head?))
    }
}

/// One entry of the index.
pub(crate) struct Staged {
    pub path: Vec<u8>,
    pub entry: Entry,
    /// The side of a conflict, or zero.
    pub stage: u8,
    pub is_skipped: bool,
    pub is_assumed_unchanged: bool,
    /// How the file looked when it had this entry's content, if that is known.
    #[cfg_attr(not(unix), allow(dead_code, reason = "only Unix has the survey"))]
    pub seen: Option<Stat>,
}

impl Staged {
    /// Whether a flag tells git not to look at the file.
    pub fn is_flagged(&self) -> bool {
        self.is_skipped || self.is_assumed_unchanged
    }
}

/// What an index keeps of a file's metadata. Each number is cut to 32 bits.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stat {
    /// The seconds and nanoseconds of the last change to the inode.
    pub changed: [u32; 2],
    /// The same, of the last change to the content.
    pub modified: [u32; 2],
    pub inode: u32,
    /// The user and the group.
    pub owner: [u32; 2],
    pub size: u32,
}

fn parse(bytes: &[u8], format: Format) -> Option<Vec<Staged>> {
    let mut rest = Reader(bytes.get(..bytes.len().checked_sub(format.width())?)?);
    let (b"DIRC", version @ 2..=4) = (rest.take(4)?, rest.number()?) else { return None };
    let count = rest.number()? as usize;
    let mut staged: Vec<Staged> = Vec::with_capacity(count.min(bytes.len() / 60));
    for _ in 0..count {
        let previous = (version == 4).then(|| staged.last().map_or(&[][..], |it| &it.path));
        staged.push(rest.entry(format, previous)?);
    }
    while !rest.0.is_empty() {
        // An extension may be passed over only if its name begins with a capital.
        rest.take(4).filter(|name| name[0].is_ascii_uppercase())?;
        let length = rest.number()?;
        rest.take(length as usize)?;
    }
    is_in_order(&staged).then_some(staged)
}

/// No true tree could be made from entries that are out of order.
pub(crate) fn is_in_order(staged: &[Staged]) -> bool {
    staged.is_sorted_by(|one, next| (&one.path, one.stage) < (&next.path, next.stage))
}

/// An index of `staged`, which are in order, without their flags and times.
pub(crate) fn bytes_of(staged: &[&Staged], format: Format) -> Vec<u8> {
    let mut bytes = [*b"DIRC", 2u32.to_be_bytes(), (staged.len() as u32).to_be_bytes()].concat();
    for it in staged {
        let start = bytes.len();
        bytes.extend([0, 0, 0, 0, 0, 0, it.entry.mode, 0, 0, 0].map(u32::to_be_bytes).concat());
        format.append_id(&mut bytes, &it.entry.id);
        let length = it.path.len().min(LENGTH_MASK.into()) as u16;
        bytes.extend((u16::from(it.stage) << STAGE_SHIFT | length).to_be_bytes());
        bytes.extend(&it.path);
        bytes.resize(start + padded(bytes.len() - start), 0);
    }
    let checksum = format.hash(b"", &bytes);
    format.append_id(&mut bytes, &checksum);
    bytes
}

/// One to eight zero bytes end an entry, so that its length is a multiple of eight.
fn padded(length: usize) -> usize {
    (length + 1).next_multiple_of(8)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes(self.take(4)?.try_into().ok()?))
    }

    fn flags(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.take(2)?.try_into().ok()?))
    }

    /// Seven bits to a byte, where each byte that is followed by another counts one more.
    fn short_number(&mut self) -> Option<usize> {
        let mut number = 0usize;
        loop {
            let byte = self.take(1)?[0];
            number += usize::from(byte & 0x7f);
            if byte < 0x80 {
                return Some(number);
            }
            number = number.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    /// Version 4 spells a path by how it differs from the `previous` one, and pads nothing.
    fn entry(&mut self, format: Format, previous: Option<&[u8]>) -> Option<Staged> {
        let before = self.0.len();
        let changed = [self.number()?, self.number()?];
        let modified = [self.number()?, self.number()?];
        let (_device, inode, mode) = (self.number()?, self.number()?, self.number()?);
        let (owner, size) = ([self.number()?, self.number()?], self.number()?);
        let id = const_hex::encode(self.take(format.width())?);
        let flags = self.flags()?;
        let more = if flags & HAS_MORE_FLAGS == 0 { 0 } else { self.flags()? };
        let shared = match previous {
            Some(previous) => &previous[..previous.len().checked_sub(self.short_number()?)?],
            None => &[],
        };
        let path = [shared, self.take(self.0.find_byte(0)?)?].concat();
        let read = before - self.0.len();
        self.take(if previous.is_some() { 1 } else { padded(read) - read })?;
        let is_understood = more & !(SKIPPED | INTENT_TO_ADD) == 0
            && usize::from(flags & LENGTH_MASK) == path.len().min(LENGTH_MASK.into());
        let stage = (flags >> STAGE_SHIFT & 3) as u8;
        let seen = Stat { changed, modified, inode, owner, size };
        is_understood.then_some(Staged {
            path,
            entry: Entry { mode, id },
            stage,
            is_skipped: more & SKIPPED != 0,
            is_assumed_unchanged: flags & ASSUMED_UNCHANGED != 0,
            seen: (stage == 0 && more & INTENT_TO_ADD == 0).then_some(seen),
        })
    }
}
