//! The description of one version of the tree, which the log stores.

use serde::{Deserialize, Serialize};

use super::node::Pointer;

/// One version of the tree.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The number in the tree file's name, or 0 before there is a file.
    pub file: u64,
    pub pages: u64,
    pub root: Option<Pointer>,
    pub free: Option<Pointer>,
}

impl Checkpoint {
    pub fn file_name(&self) -> String {
        format!("tree-{}", self.file)
    }
}
