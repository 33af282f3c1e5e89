//! Adding to the journal, and cutting off its torn tail. Both need the write lock.

use super::{
    BLOCK_BYTES, Draft, Journal, Position, SEGMENT_BYTES, padding_after, segment_name, segments,
};
use crate::Result;
use crate::disk::Access;
use crate::folder::File;
use crate::stream::{Lines, SpillBuffer};

/// The prefix of the files under `aside/` that hold torn tails.
pub const TORN_STEM: &str = "torn-after-";

impl Journal<'_> {
    /// Makes `draft` durable. With `own_segment`, the draft goes into a new segment, so it cannot
    /// be torn.
    pub fn append(&mut self, draft: &mut Draft, own_segment: bool) -> Result<()> {
        draft.close()?;
        let (head, Position { segment, offset, .. }) = (draft.head, self.end);
        if let (Some(file), Some(bytes)) = (&self.file, draft.in_memory())
            && offset < self.folder.threshold(SEGMENT_BYTES)
            && !own_segment
        {
            // After a failed sync the cache may show bytes that will never reach the disk.
            write_durably(file, bytes, offset).inspect_err(|_| drop(file.truncate(offset)))?;
            self.end = Position { head, segment, offset: offset + bytes.len() as u64 };
            return Ok(());
        }
        let (segment, offset) = draft.publish()?;
        self.end = Position { head, segment, offset };
        self.file = None;
        Ok(())
    }

    /// Moves all that follows the last commit to `aside/`.
    pub fn set_tail_aside(&mut self) -> Result<()> {
        if !self.has_tail {
            return Ok(());
        }
        for stray in segments(self.folder)?.into_iter().filter(|&first| first > self.end.segment) {
            let name = segment_name(stray);
            if let Some(file) = self.folder.open(&name, Access::Read)? {
                self.copy_aside(&file, 0)?;
            }
            self.folder.remove(&name)?;
        }
        if let Some(file) = &self.file {
            self.copy_aside(file, self.end.offset)?;
            file.truncate(self.end.offset)?;
            file.write(b"\n", self.end.offset - 1)?;
        }
        self.has_tail = false;
        self.sync()
    }

    fn copy_aside(&self, file: &File, offset: u64) -> Result<()> {
        let mut copy = SpillBuffer::new(self.folder, "journal/torn.tmp");
        let mut lines = Lines::new(file, offset..u64::MAX);
        while let Some((_, line)) = lines.next()? {
            // Sectors that never reached the disk read as NUL, which would make grep treat the file
            // as binary.
            let line: Vec<u8> =
                line.iter().map(|&byte| if byte == 0 { b' ' } else { byte }).collect();
            if !line.trim_ascii().is_empty() {
                copy.push(line.trim_ascii())?;
                copy.push(b"\n")?;
            }
        }
        if copy.size() > 0 {
            let seq = self.end.head.seq;
            let name = self.folder.aside_name(&format!("{TORN_STEM}{seq}"))?;
            copy.persist(&name)?;
            self.folder.sync_name(&name)?;
            let place = self.folder.path(&name);
            let message =
                format!("an incomplete commit after entry {seq} was moved to {}", place.display());
            self.folder.notify("torn_tail_set_aside", message);
        }
        Ok(())
    }
}

fn write_durably(file: &File, bytes: &[u8], offset: u64) -> Result<()> {
    let (end, size) = (offset + bytes.len() as u64, file.size()?);
    // The padding is written first, so that a copy taken at any moment ends in padding.
    if end >= size || !size.is_multiple_of(BLOCK_BYTES) {
        file.write(padding_after(end.max(size)), end.max(size))?;
    }
    file.write(bytes, offset)?;
    file.sync()
}
