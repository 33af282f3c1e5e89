//! Cutting up the huge segment that an import left in layout 1. It needs the write lock.
//!
//! The pieces are put in place from the last to the first, which replaces the original. Until then
//! the file `journal/splitting` exists, and says that a segment ends where the next one begins.
//! The journal is therefore whole after every step.

use tallybook_domain::journal::Anchor;

use super::draft::waiting_name;
use super::line::{Kind, Line, LineWriter};
use super::{Journal, PADDING, SEGMENT_BYTES, segment_name, segments};
use crate::Result;
use crate::disk::Access;
use crate::folder::{File, Folder, JOURNAL};
use crate::stream::Lines;

const SPLITTING: &str = "journal/splitting";

/// Whether a segment may still hold copies of the records of those that follow it.
pub fn is_splitting(folder: &Folder) -> Result<bool> {
    folder.exists(SPLITTING)
}

impl Journal<'_> {
    /// Splits each segment of over twice the usual size. This also finishes an interrupted split.
    pub fn split_large_segments(&mut self) -> Result<()> {
        let folder = self.folder;
        let resumes = is_splitting(folder)?;
        let bytes_max = 2 * folder.threshold(SEGMENT_BYTES) + PADDING.len() as u64;
        let segments = segments(folder)?;
        for (index, &first) in segments.iter().enumerate() {
            // If the journal has lost its end, the damaged tail must stay as it is.
            if self.has_tail && first >= self.end.segment {
                break;
            }
            if let Some(file) = folder.open(&segment_name(first), Access::Read)?
                && file.size()? > bytes_max
            {
                let next = segments.get(index + 1).copied().unwrap_or(u64::MAX);
                let pieces = write_pieces(folder, &file, first, next, resumes);
                // After a failure, the pieces must not keep the disk full.
                pieces.and_then(|pieces| put_in_place(folder, &pieces)).inspect_err(|_| {
                    _ = folder.sweep(JOURNAL, |name| name.ends_with(".tmp"));
                })?;
            }
        }
        if is_splitting(folder)? {
            folder.sync_dir(JOURNAL)?;
            folder.remove(SPLITTING)?;
            *self = Self::open(folder, Access::Write, self.end, self.end.head)?;
        }
        Ok(())
    }
}

/// Copies a segment into synced temporary files, and returns the first `seq` of each. If `resumes`
/// is set, the records from `next` on are in place already.
fn write_pieces(
    folder: &Folder,
    segment: &File,
    first: u64,
    next: u64,
    resumes: bool,
) -> Result<Vec<u64>> {
    let (mut firsts, mut piece, mut start) = (Vec::new(), LineWriter::new(folder), first);
    let (mut last, mut is_closed) = (Anchor::default(), true);
    let mut lines = Lines::new(segment, 0..u64::MAX);
    while let Some((_, bytes)) = lines.next()? {
        match Line::parse(bytes) {
            Some(Line { seq, kind: Kind::Entry { hash, .. } }) => {
                let is_copied = resumes && seq == next;
                let is_full = piece.buffer.size() >= folder.threshold(SEGMENT_BYTES);
                // An entry whose number was edited must not give its name to a segment.
                if seq == last.seq + 1 && (is_copied || is_full && start < seq && seq < next) {
                    if !is_closed {
                        piece.push_commit(last)?;
                    }
                    if is_copied {
                        break;
                    }
                    piece.persist(&waiting_name(start))?;
                    firsts.push(start);
                    (piece, start) = (LineWriter::new(folder), seq);
                }
                (last, is_closed) = (Anchor { seq, hash }, false);
                piece.push_line(bytes)?;
            }
            Some(Line { seq, kind: Kind::Commit(commit) }) => {
                piece.push_commit(Anchor { seq, hash: commit.hash })?;
                is_closed = true;
            }
            None if bytes.iter().all(|&byte| byte == b' ') => {}
            _ => piece.push_line(bytes)?,
        }
    }
    piece.persist(&waiting_name(start))?;
    firsts.push(start);
    Ok(firsts)
}

fn put_in_place(folder: &Folder, firsts: &[u64]) -> Result<()> {
    folder.open_or_create(SPLITTING)?;
    for &first in firsts.iter().rev() {
        // A power cut must not keep this piece and lose the one that follows it.
        folder.sync_dir(JOURNAL)?;
        folder.rename(&waiting_name(first), &segment_name(first))?;
    }
    Ok(())
}
