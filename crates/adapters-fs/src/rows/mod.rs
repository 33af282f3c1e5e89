//! Rows in three layers: the tree, the log's changes on top, and a transaction's changes on top of
//! both.

mod checkpoint;
mod log;
mod node;
mod space;
mod tree;
mod wipe;

use std::ops::Bound;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tallybook_domain::journal::Anchor;
use tallybook_domain::state::{Changes, Order, Row, Scan};
use tallybook_ports::StoreError;

use self::checkpoint::Checkpoint;
pub use self::log::Status;
use self::log::{LOG, Log, LogCache};
use self::node::NodeCache;
use self::tree::Tree;
use self::wipe::RETIRED;
pub use self::wipe::Wipe;
use crate::disk::Access;
use crate::folder::{DERIVED, File, Folder, STATE, locked};
use crate::layout::Layout;
use crate::stream::SpillBuffer;
use crate::{Result, refused};

/// Every process reads the whole log when it starts, so a checkpoint keeps it under this size.
const LOG_BYTES: u64 = 128 << 10;
/// The larger limit for a handle that has made `BUSY_COMMITS`, and so gains from rarer checkpoints.
const BUSY_LOG_BYTES: u64 = 512 << 10;
const BUSY_COMMITS: u64 = 32;
/// Staged changes move into the tree once they take about this much memory.
const STAGED_BYTES: u64 = 16 << 20;
const CHANGE_OVERHEAD_BYTES: usize = 128;
/// The log of layout 1. While this file exists, it takes precedence over `derived/log`.
const OLDER_LOG: &str = "state/log";

/// What a handle remembers between snapshots. All of it is checked against the files before use.
#[derive(Default)]
pub struct HandleCache {
    log: LogCache,
    nodes: NodeCache,
    commits: AtomicU64,
    /// The version of the tree that was last read in full and found whole.
    checked: Mutex<Checkpoint>,
}

pub struct Rows<'a> {
    folder: &'a Folder,
    cache: &'a HandleCache,
    log_file: Option<File>,
    log: Arc<Log>,
    tree: Tree<'a>,
    /// Whether the log's changes are still to be laid over the tree.
    log_applies: bool,
    staged: Changes,
    staged_bytes: usize,
}

impl<'a> Rows<'a> {
    pub fn open(
        folder: &'a Folder,
        cache: &'a HandleCache,
        layout: Layout,
        access: Access,
    ) -> Result<Self> {
        // A writer's upgrade may replace the folder of layout 1 with a file at any moment.
        let open_older = |name: &str| match folder.open(name, access) {
            Err(_) if !folder.is_dir(STATE) => Ok(None),
            opened => opened,
        };
        let mut previous = None;
        loop {
            // `derived/retired` is opened before the log, so that the next scrub fills the file
            // that this reader holds.
            let retired = if access == Access::Read { folder.open(RETIRED, access)? } else { None };
            let older_log = if layout == Layout::Older { open_older(OLDER_LOG)? } else { None };
            let in_older_layout = older_log.is_some();
            let log_file = if in_older_layout { older_log } else { folder.open(LOG, access)? };
            let log = cache.log.read(log_file.as_ref())?;
            let name = log.checkpoint.file_name();
            let tree_file = match in_older_layout {
                true => open_older(&format!("{STATE}/{name}"))?,
                false => folder.open(&format!("{DERIVED}/{name}"), access)?,
            };
            let mut tree = Tree::new(folder, &cache.nodes, log.checkpoint.clone(), tree_file);
            tree.retired = retired;
            tree.log_dir = if in_older_layout { STATE } else { DERIVED };
            // A writer may have replaced both files between the opening of the log and the opening
            // of the tree.
            if tree.is_lost() && previous.replace(log.sum.clone()).as_ref() != Some(&log.sum) {
                continue;
            }
            let staged = Changes::new();
            return Ok(Self {
                folder,
                cache,
                log_file,
                log,
                tree,
                log_applies: true,
                staged,
                staged_bytes: 0,
            });
        }
    }

    /// Returns the status as of the last commit in the log.
    pub fn status(&self) -> &Status {
        &self.log.status
    }

    pub fn get(&self, key: &str) -> Result<Option<String>> {
        match self.layers().rev().find_map(|changes| changes.get(key)) {
            Some(value) => Ok(value.clone()),
            None => self.tree.get(key),
        }
    }

    pub fn scan(&self, scan: &Scan) -> Result<Vec<Row>> {
        if scan.start >= scan.end {
            return Ok(Vec::new());
        }
        self.range(&scan.start, Some(&scan.end), scan.order).take(scan.limit).collect()
    }

    /// Reads the whole tree, to learn whether it is the one that the log names.
    pub fn are_whole(&self) -> Result<bool> {
        let mut checked = locked(&self.cache.checked);
        if *checked != self.log.checkpoint {
            match self.tree.check() {
                Err(StoreError::Damaged { .. }) => return Ok(false),
                other => other?,
            }
            checked.clone_from(&self.log.checkpoint);
        }
        Ok(true)
    }

    /// Ignores the stored rows from now on, and keeps only `mark`.
    pub fn discard(&mut self, mark: Option<Anchor>) {
        self.clear();
        let status = Status { lost: mark, ..Status::default() };
        self.log = Arc::new(Log { status, ..Log::default() });
    }

    /// Durably copies the files of layout 1 to `derived/`, and goes on with the copies.
    pub fn copy_from_older_layout(&mut self) -> Result<()> {
        if self.tree.log_dir != STATE {
            return Ok(());
        }
        let copy = |name: &str| -> Result<Option<File>> {
            let Some(file) = self.folder.open(&format!("{STATE}/{name}"), Access::Read)? else {
                return Ok(None);
            };
            let (mut buffer, target) =
                (SpillBuffer::new(self.folder, "derived/copy.tmp"), format!("{DERIVED}/{name}"));
            buffer.push_all_of(&file)?;
            buffer.persist(&target)?;
            self.folder.sync_name(&target)?;
            self.folder.open(&target, Access::Write)
        };
        self.folder.open_or_create(RETIRED)?;
        self.tree.switch_to(copy(&self.log.checkpoint.file_name())?);
        self.log_file = copy("log")?;
        Ok(())
    }

    pub fn clear(&mut self) {
        self.tree = self.tree.fresh();
        self.log_applies = false;
        self.staged.clear();
        self.staged_bytes = 0;
    }

    pub fn stage(
        &mut self,
        changes: impl IntoIterator<Item = (String, Option<String>)>,
    ) -> Result<()> {
        for (key, value) in changes {
            let texts = [key.as_str(), value.as_deref().unwrap_or_default()];
            if texts.iter().any(|text| memchr::memchr2(b'\t', b'\n', text.as_bytes()).is_some()) {
                return Err(refused("a row holds a tab or a line break"));
            }
            self.staged_bytes += texts[0].len() + texts[1].len() + CHANGE_OVERHEAD_BYTES;
            self.staged.insert(key, value);
            if self.staged_bytes as u64 > self.folder.threshold(STAGED_BYTES) {
                self.spill()?;
            }
        }
        Ok(())
    }

    /// Publishes what was staged, as the rows at `status`.
    pub fn commit(&mut self, status: &Status) -> Result<()> {
        let busy = self.cache.commits.fetch_add(1, Ordering::Relaxed) >= BUSY_COMMITS;
        let log_bytes_max = self.folder.threshold(if busy { BUSY_LOG_BYTES } else { LOG_BYTES });
        let Some(file) = self.log_file.as_ref().filter(|_| self.tree.is_published()) else {
            return self.checkpoint(status).map(drop);
        };
        self.log.append(file, &self.staged, status)?;
        if self.log.size + self.staged_bytes as u64 > log_bytes_max
            && let Err(error) = self.checkpoint(status)
        {
            let message = format!("commands will slow down until a checkpoint succeeds: {error}");
            self.folder.notify("checkpoint_failed", message);
        }
        Ok(())
    }

    /// Replaces the log with one that holds no rows, and gives the name of the tree's file.
    pub fn fold_log(&mut self) -> Result<String> {
        self.checkpoint(&self.status().clone())
    }

    fn checkpoint(&mut self, status: &Status) -> Result<String> {
        self.spill()?;
        let checkpoint = self.tree.seal()?;
        self.folder.open_or_create(RETIRED)?;
        Log::restart(self.folder, &checkpoint, status)?;
        let current = checkpoint.file_name();
        if self.log.checkpoint.file_name() != current {
            self.folder.sync_dir(DERIVED)?;
            self.folder.sweep(DERIVED, |name| name.starts_with("tree-") && name != current)?;
        }
        Ok(current)
    }

    fn spill(&mut self) -> Result<()> {
        let mut changes = std::mem::take(&mut self.staged);
        self.staged_bytes = 0;
        if std::mem::take(&mut self.log_applies) {
            for (key, value) in &self.log.changes {
                changes.entry(key.clone()).or_insert_with(|| value.clone());
            }
        }
        self.tree.apply(&changes)
    }

    /// Returns the layers of changes, oldest first.
    fn layers(&self) -> impl DoubleEndedIterator<Item = &Changes> {
        self.log_applies.then_some(&self.log.changes).into_iter().chain([&self.staged])
    }

    fn range<'r>(&'r self, start: &'r str, end: Option<&'r str>, order: Order) -> RowIter<'r> {
        let bounds = (Bound::Included(start), end.map_or(Bound::Unbounded, Bound::Excluded));
        self.layers().fold(Box::new(self.tree.range(start, end, order)), |below, changes| {
            let changes = changes.range::<str, _>(bounds);
            match order {
                Order::Ascending => overlay(below, changes, str::lt),
                Order::Descending => overlay(below, changes.rev(), str::gt),
            }
        })
    }
}

type RowIter<'r> = Box<dyn Iterator<Item = Result<Row>> + 'r>;

fn overlay<'r>(
    below: RowIter<'r>,
    changes: impl Iterator<Item = (&'r String, &'r Option<String>)> + 'r,
    precedes: fn(&str, &str) -> bool,
) -> RowIter<'r> {
    let (mut below, mut changes) = (below.peekable(), changes.peekable());
    Box::new(std::iter::from_fn(move || {
        while let Some(&(key, value)) = changes.peek() {
            if below
                .peek()
                .is_some_and(|row| row.as_ref().map_or(true, |row| precedes(&row.0, key)))
            {
                break;
            }
            below.next_if(|row| row.as_ref().is_ok_and(|row| row.0 == *key));
            changes.next();
            if let Some(value) = value {
                return Some(Ok((key.clone(), value.clone())));
            }
        }
        below.next()
    }))
}
