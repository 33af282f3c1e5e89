//! Overwriting the tree's free pages, which hold earlier values of rows.
//!
//! An open snapshot may still need those pages. Every reader therefore opens the empty file
//! `derived/retired`. A wipe replaces that file, and copies the pages into the one that has lost its
//! name, where only those readers can reach them.

use std::ops::Range;

use super::Rows;
use super::node::PAGE_BYTES;
use super::space::Runs;
use crate::disk::Access;
use crate::folder::{DERIVED, File, Folder, Source};
use crate::{Result, locks};

pub const RETIRED: &str = "derived/retired";
/// The write lock is held for at most this many pages at a time.
const PAGES_PER_STEP: u64 = 8192;
const PAGES_PER_READ: u64 = 64;

pub struct Wipe {
    /// The file that the open snapshots hold, if there are any.
    retired: Option<File>,
    /// The pages still to be wiped. They are known from the first step on.
    left: Option<Runs>,
}

impl Wipe {
    /// The checkpoint that frees the pages must be published and durable.
    pub fn begin(folder: &Folder) -> Result<Self> {
        let mut retired = None;
        if !locks::no_readers(folder)? {
            retired = folder.open(RETIRED, Access::Write)?;
            let replacement = format!("{RETIRED}.tmp");
            folder.create(&replacement)?;
            folder.rename(&replacement, RETIRED)?;
            folder.sync_dir(DERIVED)?;
        }
        Ok(Self { retired, left: None })
    }

    /// Wipes some of the pages that were free at the first step, and returns whether the wipe is
    /// complete. Other writers may commit between steps. A page that they allocate is overwritten
    /// whole.
    pub fn step(&mut self, rows: &Rows) -> Result<bool> {
        let (file, pages, free) = rows.tree.free_space()?;
        // A power cut must not bring back a log whose version of the tree needs these pages.
        rows.folder.sync_dir(DERIVED)?;
        // A transaction that was abandoned may have written past the end.
        if file.size()? > pages * PAGE_BYTES {
            file.truncate(pages * PAGE_BYTES)?;
        }
        let mut left = self.left.take().unwrap_or_else(|| free.clone());
        let mut allowance = rows.folder.threshold(PAGES_PER_STEP);
        while allowance > 0
            && let Some((first, run)) = left.pop_first()
        {
            let count = run.min(PAGES_PER_READ).min(allowance);
            let end = first + count;
            if count < run {
                left.insert(end, run - count);
            }
            let still_free = free.range(..end).rev().map(|(&page, &count)| page..page + count);
            for run in still_free.take_while(|run| run.end > first) {
                self.blank(file, run.start.max(first)..run.end.min(end))?;
            }
            allowance -= count;
        }
        file.sync()?;
        Ok(self.left.insert(left).is_empty())
    }

    fn blank(&self, file: &File, pages: Range<u64>) -> Result<()> {
        let count = pages.end - pages.start;
        let mut blank_page = [b' '; PAGE_BYTES as usize];
        blank_page[PAGE_BYTES as usize - 1] = b'\n';
        let blank = blank_page.repeat(count as usize);
        let offset = pages.start * PAGE_BYTES;
        let found = file.read(offset, count * PAGE_BYTES)?;
        if found == blank {
            return Ok(());
        }
        self.retired.as_ref().map_or(Ok(()), |retired| retired.write(&found, offset))?;
        file.write(&blank, offset)
    }
}
