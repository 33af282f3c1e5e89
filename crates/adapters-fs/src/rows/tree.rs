//! A copy-on-write B-tree in one file, changed a batch at a time.

use std::ops::Range;
use std::sync::Arc;

use tallybook_domain::state::{Changes, Order, Row};
use tallybook_ports::StoreError;

use super::checkpoint::Checkpoint;
use super::log::{LOG, LogCache};
use super::node::{BRANCH, LEAF, Node, NodeCache, PAGE_BYTES, Pointer, damaged};
use super::space::{Runs, Space};
use crate::disk::Access;
use crate::folder::{DERIVED, File, Folder};
use crate::{Result, checksum, json, locks};

/// The most bytes that one run takes in the list of free pages.
const RUN_BYTES_MAX: u64 = 32;

pub struct Tree<'a> {
    folder: &'a Folder,
    cache: &'a NodeCache,
    at: Checkpoint,
    file: Option<File>,
    /// The folder of the log that names this tree.
    pub log_dir: &'static str,
    /// Where a reader finds the pages that a scrub has wiped.
    pub retired: Option<File>,
    /// The number of the tree file that the log names. A new file gets a higher number.
    logged_file: u64,
    /// The page allocator, which exists only while there are unpublished nodes.
    space: Option<Space>,
    /// Whether no checkpoint names the file yet.
    is_new: bool,
}

type Change<'c> = (&'c str, Option<&'c str>);

impl<'a> Tree<'a> {
    /// A missing file is reported by the first read, so that the rows can still be cleared.
    pub fn new(
        folder: &'a Folder,
        cache: &'a NodeCache,
        at: Checkpoint,
        file: Option<File>,
    ) -> Self {
        let logged_file = at.file;
        Self {
            folder,
            cache,
            at,
            file,
            log_dir: DERIVED,
            retired: None,
            logged_file,
            space: None,
            is_new: false,
        }
    }

    /// An empty tree that will get a file of its own.
    pub fn fresh(&self) -> Self {
        let at = Checkpoint::default();
        Self { at, file: None, retired: None, space: None, is_new: false, ..*self }
    }

    /// Switches to `copy`, a copy of the file that the log names, unless this tree already uses
    /// another file.
    pub fn switch_to(&mut self, copy: Option<File>) {
        self.log_dir = DERIVED;
        if self.at.file == self.logged_file {
            self.file = copy;
        }
    }

    /// Reads every page that is in use, and fails if one is damaged.
    pub fn check(&self) -> Result<()> {
        let mut unread = Vec::from_iter(self.at.root.clone());
        while let Some(pointer) = unread.pop() {
            let node = self.load(&pointer, true)?;
            for index in (0..node.len()).filter(|_| !node.is_leaf) {
                unread.push(Pointer::parse(node.line(index).1)?);
            }
        }
        self.free_runs().map(drop)
    }

    /// The file, its length in pages, and the pages that this published version does not use.
    pub fn free_space(&self) -> Result<(&File, u64, Runs)> {
        Ok((self.file()?, self.at.pages, self.free_runs()?))
    }

    fn free_runs(&self) -> Result<Runs> {
        let Some(list) = &self.at.free else { return Ok(Runs::new()) };
        serde_json::from_str(&list.read(self.file()?)?)
            .map_err(|_| damaged("the list of free pages is malformed"))
    }

    pub fn is_lost(&self) -> bool {
        self.file.is_none() && self.at.root.is_some()
    }

    /// Whether this is the version that the log names.
    pub fn is_published(&self) -> bool {
        self.at.file != 0 && self.space.is_none()
    }

    pub fn get(&self, key: &str) -> Result<Option<String>> {
        let end = format!("{key}\0");
        Ok(self
            .range(key, Some(&end), Order::Ascending)
            .next()
            .transpose()?
            .map(|(_, value)| value))
    }

    pub fn range(
        &self,
        start: &str,
        end: Option<&str>,
        order: Order,
    ) -> impl Iterator<Item = Result<Row>> {
        let mut path: Vec<(Arc<Node>, Range<usize>)> = Vec::new();
        let (mut descend, mut passing) = (self.at.root.clone(), false);
        let mut step = move || loop {
            if let Some(pointer) = descend.take() {
                let node = self.load(&pointer, passing)?;
                passing |= node.is_leaf;
                let span = node.span(start, end);
                path.push((node, span));
            }
            let Some((node, span)) = path.last_mut() else { return Ok(None) };
            let index = if order == Order::Ascending { span.next() } else { span.next_back() };
            match index.map(|index| node.line(index)) {
                Some((key, value)) if node.is_leaf => return Ok(Some((key.into(), value.into()))),
                Some((_, child)) => descend = Some(Pointer::parse(child)?),
                None => drop(path.pop()),
            }
        };
        std::iter::from_fn(move || step().transpose())
    }

    /// Writes a new, unpublished version. After an error the tree must not be used again.
    pub fn apply(&mut self, changes: &Changes) -> Result<()> {
        let mut space = self.take_space()?;
        let changes: Vec<Change> =
            changes.iter().map(|(key, value)| (&**key, value.as_deref())).collect();
        if !changes.is_empty() {
            let mut level = match &self.at.root {
                Some(root) => self.update(&mut space, root, &changes)?,
                None => self.pack(&mut space, LEAF, &merge(std::iter::empty(), &changes))?,
            };
            while level.len() > 1 {
                level = self.pack_branches(&mut space, &level)?;
            }
            self.at.root = level.first().map(|(_, root)| Pointer::parse(root)).transpose()?;
        }
        self.space = Some(space);
        Ok(())
    }

    /// Makes this version durable. The caller publishes it.
    pub fn seal(&mut self) -> Result<Checkpoint> {
        let mut space = self.take_space()?;
        if let Some(list) = self.at.free.take() {
            space.release(&list);
        }
        if space.runs_max() > 0 {
            // The free list is itself stored in free pages, so those are allocated before the list
            // is built.
            let pages = ((space.runs_max() as u64 + 1) * RUN_BYTES_MAX).div_ceil(PAGE_BYTES);
            let page = space.take(pages);
            let mut list = json(&space.free()).into_bytes();
            list.resize((pages * PAGE_BYTES) as usize - 1, b' ');
            list.push(b'\n');
            self.at.free = Some(self.write(page, list)?);
        }
        self.at.pages = space.pages;
        self.file()?.sync()?;
        self.is_new = false;
        Ok(self.at.clone())
    }

    fn take_space(&mut self) -> Result<Space> {
        if let Some(space) = self.space.take() {
            return Ok(space);
        }
        if self.at.file == 0 || (self.file.is_none() && self.at.root.is_none()) {
            let number = |name: &String| name.strip_prefix("tree-")?.parse::<u32>().ok();
            let last = self.folder.list(DERIVED)?.iter().filter_map(number).max().unwrap_or(0);
            self.at =
                Checkpoint { file: self.logged_file.max(last.into()) + 1, ..Checkpoint::default() };
            let name = format!("{DERIVED}/{}", self.at.file_name());
            self.file = Some(self.folder.create(&name)?);
            self.is_new = true;
            self.folder.sync_name(&name)?;
            return Ok(Space::new(0, Runs::new(), true));
        }
        let free = self.free_runs()?;
        // Free pages belong to older versions of the tree. A reader may still use such a version,
        // and a power cut may bring one back until the log's folder is synced.
        self.folder.sync_dir(self.log_dir)?;
        Ok(Space::new(self.at.pages, free, locks::no_readers(self.folder)?))
    }

    /// Returns the lines that the parent needs for the nodes that replace the node at `pointer`.
    fn update(
        &self,
        space: &mut Space,
        pointer: &Pointer,
        mut changes: &[Change],
    ) -> Result<Vec<Row>> {
        let node = self.load(pointer, true)?;
        space.release(pointer);
        let lines = (0..node.len()).map(|index| node.line(index));
        if node.is_leaf {
            return self.pack(space, LEAF, &merge(lines, changes));
        }
        let mut children = Vec::new();
        for (index, (key, child)) in lines.enumerate() {
            let next_key = (index + 1 < node.len()).then(|| node.line(index + 1).0);
            let count = changes.partition_point(|(key, _)| next_key.is_none_or(|next| *key < next));
            let (own, later) = changes.split_at(count);
            changes = later;
            match own {
                [] => children.push((key.into(), child.into())),
                _ => children.extend(self.update(space, &Pointer::parse(child)?, own)?),
            }
        }
        self.pack_branches(space, &children)
    }

    fn pack_branches(&self, space: &mut Space, children: &[Row]) -> Result<Vec<Row>> {
        if children.len() == 1 {
            return Ok(children.to_vec());
        }
        let lines: Vec<_> = children.iter().map(|(key, child)| (&**key, &**child)).collect();
        self.pack(space, BRANCH, &lines)
    }

    /// Spreads `lines` evenly over nodes of a page each; a long line takes more.
    fn pack(&self, space: &mut Space, header: &str, lines: &[(&str, &str)]) -> Result<Vec<Row>> {
        let size = |(key, value): &(&str, &str)| key.len() + value.len() + 2;
        let room = PAGE_BYTES as usize - header.len();
        // With fewer than two children to a branch, the tree would never narrow to a root.
        let lines_min = if header == BRANCH { 2 } else { 1 };
        let mut left: usize = lines.iter().map(size).sum();
        let mut lines = lines.iter().peekable();
        let mut nodes = Vec::new();
        while let Some(&&(first_key, _)) = lines.peek() {
            let share = left.div_ceil(left.div_ceil(room));
            let mut text = Vec::with_capacity(PAGE_BYTES as usize);
            text.extend_from_slice(header.as_bytes());
            let (mut count, mut used) = (0, 0);
            while let Some(line) = lines
                .next_if(|line| count < lines_min || (used < share && used + size(line) <= room))
            {
                [line.0, "\t", line.1, "\n"]
                    .iter()
                    .for_each(|piece| text.extend_from_slice(piece.as_bytes()));
                (count, used) = (count + 1, used + size(line));
            }
            left -= used;
            let page = space.take((text.len() as u64).div_ceil(PAGE_BYTES));
            nodes.push((first_key.into(), self.write(page, text)?.to_string()));
        }
        Ok(nodes)
    }

    fn write(&self, page: u64, mut text: Vec<u8>) -> Result<Pointer> {
        let pointer = Pointer { page, bytes: text.len() as u64, sum: checksum::of(&[&text]) };
        let padded = (pointer.pages() * PAGE_BYTES) as usize;
        text.resize(padded, b' ');
        text[padded - 1] = b'\n';
        self.file()?.write(&text, page * PAGE_BYTES)?;
        Ok(pointer)
    }

    fn load(&self, pointer: &Pointer, passing: bool) -> Result<Arc<Node>> {
        let loaded = self.cache.load(self.file()?, pointer, passing);
        let (Err(StoreError::Damaged { .. }), Some(retired)) = (&loaded, &self.retired) else {
            return loaded;
        };
        if let Ok(node) = self.cache.load(retired, pointer, passing) {
            return Ok(node);
        }
        // Only the first scrub after a snapshot was opened saves the wiped pages for that snapshot.
        let log = LogCache::default().read(self.folder.open(LOG, Access::Read)?.as_ref())?;
        if log.checkpoint == self.at {
            return loaded;
        }
        let cause = "the rows that it began with were erased meanwhile; run it again";
        Err(StoreError::unavailable("finish the read", cause))
    }

    fn file(&self) -> Result<&File> {
        self.file.as_ref().ok_or_else(|| damaged("the file is missing"))
    }
}

impl Drop for Tree<'_> {
    fn drop(&mut self) {
        if self.is_new {
            // A failure is harmless: a leftover file is removed when the next tree is published.
            let _ = self.folder.remove(&format!("{DERIVED}/{}", self.at.file_name()));
        }
    }
}

fn merge<'l>(
    lines: impl Iterator<Item = (&'l str, &'l str)>,
    changes: &[Change<'l>],
) -> Vec<(&'l str, &'l str)> {
    let mut lines = lines.peekable();
    let mut merged = Vec::new();
    for &(key, value) in changes {
        merged.extend(std::iter::from_fn(|| lines.next_if(|line| line.0 < key)));
        lines.next_if(|line| line.0 == key);
        merged.extend(value.map(|value| (key, value)));
    }
    merged.extend(lines);
    merged
}
