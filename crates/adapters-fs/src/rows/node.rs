//! The nodes of the tree, as they lie in its file.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use tallybook_ports::StoreError;

use crate::folder::{File, Source, locked};
use crate::{Result, checksum};

pub const PAGE_BYTES: u64 = 4096;
pub const LEAF: &str = "leaf\n";
pub const BRANCH: &str = "branch\n";
const GENERATION_BYTES: u64 = 2 << 20;

/// Points to text that starts on a page of the tree's file. The pointer holds the text's checksum,
/// so stale or unrelated bytes are detected.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pointer {
    pub page: u64,
    pub bytes: u64,
    pub sum: String,
}

impl Pointer {
    pub fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let (page, rest) = text.split_once(' ')?;
            let (bytes, sum) = rest.split_once(' ')?;
            Some(Self { page: page.parse().ok()?, bytes: bytes.parse().ok()?, sum: sum.into() })
        };
        parse().ok_or_else(|| damaged("a branch is malformed"))
    }

    pub fn pages(&self) -> u64 {
        self.bytes.div_ceil(PAGE_BYTES)
    }

    pub fn read(&self, file: &File) -> Result<String> {
        let bytes = file.read(self.page * PAGE_BYTES, self.bytes)?;
        let text = String::from_utf8(bytes)
            .ok()
            .filter(|text| checksum::of(&[text.as_bytes()]) == self.sum);
        text.ok_or_else(|| damaged(&format!("page {} fails its checksum", self.page)))
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.page, self.bytes, self.sum)
    }
}

/// Sorted lines of a row key, a tab and a value. In a branch, each line holds a child's lowest row
/// key and the pointer to that child.
pub struct Node {
    text: String,
    pub is_leaf: bool,
    /// Where each key lies, and where its line ends.
    lines: Vec<(Range<usize>, usize)>,
}

impl Node {
    fn parse(text: String) -> Self {
        let mut marks = memchr::memchr2_iter(b'\t', b'\n', text.as_bytes());
        let mut start = marks.next().map_or(0, |header_end| header_end + 1);
        let mut lines = Vec::new();
        while let (Some(tab), Some(end)) = (marks.next(), marks.next()) {
            lines.push((start..tab, end));
            start = end + 1;
        }
        Self { is_leaf: text.starts_with(LEAF), text, lines }
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn line(&self, index: usize) -> (&str, &str) {
        let (key, end) = &self.lines[index];
        (&self.text[key.clone()], &self.text[key.end + 1..*end])
    }

    /// The lines that may hold, or lead to, keys from `start` up to but not including `end`.
    pub fn span(&self, start: &str, end: Option<&str>) -> Range<usize> {
        let count = |test: &dyn Fn(&str) -> bool| {
            self.lines.partition_point(|(key, _)| test(&self.text[key.clone()]))
        };
        let first = match self.is_leaf {
            true => count(&|key| key < start),
            false => count(&|key| key <= start).saturating_sub(1),
        };
        first..end.map_or(self.len(), |end| count(&|key| key < end))
    }
}

/// Caches recently read nodes in two generations. A node that is not read again is dropped with the
/// older generation.
#[derive(Default)]
pub struct NodeCache(Mutex<Generations>);

#[derive(Default)]
struct Generations {
    young: HashMap<Pointer, Arc<Node>>,
    young_bytes: u64,
    old: HashMap<Pointer, Arc<Node>>,
}

impl NodeCache {
    /// A leaf that a scan only passes through is not kept.
    pub fn load(&self, file: &File, pointer: &Pointer, passing: bool) -> Result<Arc<Node>> {
        let known = {
            let mut cache = locked(&self.0);
            if let Some(node) = cache.young.get(pointer) {
                return Ok(node.clone());
            }
            cache.old.remove(pointer)
        };
        let node = match known {
            Some(node) => node,
            None => Arc::new(Node::parse(pointer.read(file)?)),
        };
        if passing && node.is_leaf {
            return Ok(node);
        }
        let mut cache = locked(&self.0);
        if cache.young_bytes >= GENERATION_BYTES {
            (cache.old, cache.young_bytes) = (std::mem::take(&mut cache.young), 0);
        }
        cache.young_bytes += pointer.pages() * PAGE_BYTES;
        cache.young.insert(pointer.clone(), node.clone());
        Ok(node)
    }
}

pub fn damaged(how: &str) -> StoreError {
    StoreError::Damaged { seq: None, detail: format!("in the tree of derived state, {how}") }
}
