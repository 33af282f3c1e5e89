//! Which pages of the tree's file may be written.

use std::collections::{BTreeMap, HashSet};

use super::node::Pointer;

/// Runs of consecutive pages, as a map from the first page to the number of pages.
pub type Runs = BTreeMap<u64, u64>;

pub struct Space {
    /// The length of the file, in pages.
    pub pages: u64,
    usable: Runs,
    /// These pages become free once this checkpoint is published. Until then, a reader or a crash
    /// recovery may need them.
    held: Runs,
    /// The first page of each node written since the last checkpoint. No reader has seen these
    /// nodes.
    unpublished: HashSet<u64>,
}

impl Space {
    pub fn new(pages: u64, free: Runs, reuse: bool) -> Self {
        let (usable, held) = if reuse { (free, Runs::new()) } else { (Runs::new(), free) };
        Self { pages, usable, held, unpublished: HashSet::new() }
    }

    pub fn take(&mut self, count: u64) -> u64 {
        let page = match self.usable.iter().find(|&(_, &length)| length >= count) {
            Some((&page, &length)) => {
                self.usable.remove(&page);
                if length > count {
                    self.usable.insert(page + count, length - count);
                }
                page
            }
            None => {
                self.pages += count;
                self.pages - count
            }
        };
        self.unpublished.insert(page);
        page
    }

    pub fn release(&mut self, pointer: &Pointer) {
        let unseen = self.unpublished.remove(&pointer.page);
        join(if unseen { &mut self.usable } else { &mut self.held }, pointer.page, pointer.pages());
    }

    /// Returns an upper bound on the runs that [`Self::free`] will return, whatever is allocated
    /// meanwhile.
    pub fn runs_max(&self) -> usize {
        self.usable.len() + self.held.len()
    }

    pub fn free(&self) -> Runs {
        let mut free = self.held.clone();
        self.usable.iter().for_each(|(&page, &count)| join(&mut free, page, count));
        free
    }
}

fn join(runs: &mut Runs, page: u64, count: u64) {
    let count = count + runs.remove(&(page + count)).unwrap_or(0);
    match runs.range_mut(..page).next_back() {
        Some((first, length)) if first + *length == page => *length += count,
        _ => drop(runs.insert(page, count)),
    }
}
