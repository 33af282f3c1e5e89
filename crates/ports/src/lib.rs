//! The traits that Tallybook's stores and other adapters implement.

#![deny(missing_docs)]

#[cfg(feature = "conformance")]
pub mod conformance;
mod environment;
mod error;
#[cfg(feature = "memory")]
pub mod memory;
mod page;
mod repository;
mod store;

pub use environment::{Clock, Entropy, Worktrees};
pub use error::StoreError;
pub use page::JournalPage;
pub use repository::Repository;
pub use store::{Batch, Notice, Progress, Snapshot, Store, Transaction, View, ViewState};
