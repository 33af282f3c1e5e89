//! The guard that a writer holds for a whole transaction.

use tokio::sync::MutexGuard;

use crate::folder::{DERIVED, File, Folder};
use crate::layout::Layout;

pub struct WriteLock<'a> {
    pub folder: &'a Folder,
    pub layout: Layout,
    pub _file: File,
    pub _queue_guard: MutexGuard<'a, ()>,
}

impl Drop for WriteLock<'_> {
    fn drop(&mut self) {
        if self.layout == Layout::Older {
            // The folder is empty only if it was made for a transaction that did not commit.
            let _ = self.folder.remove_dir(DERIVED);
        }
    }
}
