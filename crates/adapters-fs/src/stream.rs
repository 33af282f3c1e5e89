//! Writing and reading more text than fits in memory.

use std::ops::Range;

use crate::Result;
use crate::folder::{File, Folder, Source};

/// A longer line is damage, and is read in pieces.
pub const LINE_BYTES_MAX: usize = 64 << 20;
const MEMORY_BYTES_MAX: u64 = 1 << 20;
const READ_BYTES: Range<u64> = 4 << 10..64 << 10;

/// Bytes that stay in memory while they are few, and otherwise move to a temporary file.
pub struct SpillBuffer<'a> {
    folder: &'a Folder,
    name: &'static str,
    file: Option<File>,
    written: u64,
    buffer: Vec<u8>,
}

impl<'a> SpillBuffer<'a> {
    pub fn new(folder: &'a Folder, name: &'static str) -> Self {
        Self { folder, name, file: None, written: 0, buffer: Vec::new() }
    }

    pub fn size(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    pub fn in_memory(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.buffer)
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<()> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() as u64 > self.folder.threshold(MEMORY_BYTES_MAX) {
            self.flush()?;
        }
        Ok(())
    }

    pub fn push_all_of(&mut self, file: &File) -> Result<()> {
        let mut offsets = (0..file.size()?).step_by(MEMORY_BYTES_MAX as usize);
        offsets.try_for_each(|offset| self.push(&file.read(offset, MEMORY_BYTES_MAX)?))
    }

    /// Syncs the content and atomically renames it to `target`. The caller must sync the folder.
    pub fn persist(&mut self, target: &str) -> Result<()> {
        self.flush()?.sync()?;
        self.folder.rename(self.name, target)?;
        self.file = None;
        Ok(())
    }

    fn flush(&mut self) -> Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => self.folder.create(self.name)?,
        };
        let file = self.file.insert(file);
        file.write(&self.buffer, self.written)?;
        self.written += self.buffer.len() as u64;
        self.buffer.clear();
        Ok(file)
    }
}

impl Source for SpillBuffer<'_> {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize> {
        if let Some(file) = self.file.as_ref().filter(|_| offset < self.written) {
            return file.read_at(buffer, offset);
        }
        let rest =
            self.buffer.get(offset.saturating_sub(self.written) as usize..).unwrap_or_default();
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        Ok(count)
    }
}

impl Drop for SpillBuffer<'_> {
    fn drop(&mut self) {
        if self.file.take().is_some() {
            // A failure is harmless: a leftover file is overwritten later, or removed by a scrub.
            let _ = self.folder.remove(self.name);
        }
    }
}

/// Iterates over the lines in a range of a source, with reads of growing size.
pub struct Lines<'a> {
    source: &'a dyn Source,
    unread: Range<u64>,
    read_bytes: u64,
    buffer: Vec<u8>,
    consumed: usize,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a dyn Source, range: Range<u64>) -> Self {
        Self {
            source,
            unread: range,
            read_bytes: READ_BYTES.start,
            buffer: Vec::new(),
            consumed: 0,
        }
    }

    /// A line's offset and its bytes, with the line break if it has one.
    pub fn next(&mut self) -> Result<Option<(u64, &[u8])>> {
        let mut searched = 0;
        let length = loop {
            let rest = &self.buffer[self.consumed..];
            if let Some(at) = memchr::memchr(b'\n', &rest[searched..]) {
                break searched + at + 1;
            }
            searched = rest.len();
            if searched > LINE_BYTES_MAX || !self.fill()? {
                break searched;
            }
        };
        let rest = &self.buffer[self.consumed..];
        self.consumed += length;
        Ok((length > 0).then(|| (self.unread.start - rest.len() as u64, &rest[..length])))
    }

    fn fill(&mut self) -> Result<bool> {
        let wanted = self.read_bytes.min(self.unread.end.saturating_sub(self.unread.start));
        let bytes = self.source.read(self.unread.start, wanted)?;
        self.buffer.drain(..std::mem::take(&mut self.consumed));
        self.buffer.extend_from_slice(&bytes);
        self.unread.start += bytes.len() as u64;
        self.read_bytes = READ_BYTES.end.min(self.read_bytes * 2);
        Ok(!bytes.is_empty())
    }
}
