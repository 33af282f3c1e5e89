//! The Tallybook service: load, decide, commit, answer. Every transport goes through [`Ledger`].
//!
//! ```
//! use tallybook_app::Ledger;
//! use tallybook_domain::request::{Command, Origin, Request, TaskFields};
//! use tallybook_ports::memory::MemoryStore;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
//! let ledger = Ledger::new(Box::new(MemoryStore::default()));
//! let create = Request {
//!     command: Command::CreateTask(TaskFields {
//!         title: Some("Fix the login test".into()),
//!         ..TaskFields::default()
//!     }),
//!     key: Some("fix-login".into()),
//!     origin: Origin::operator("me"),
//! };
//! assert!(ledger.execute(create.clone()).await?.action_taken);
//! assert!(!ledger.execute(create).await?.action_taken);
//! # Ok::<(), tallybook_domain::Error>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(missing_docs)]

mod erase;
mod export;
mod gate;
mod import;
mod ledger;
mod pages;
mod read;
mod reader;
mod recover;
mod repair;
mod replay;
mod service;
mod stored;
mod system;
mod upgrade;
mod upgrade_policy;
mod verify;
mod write;

pub use gate::{Examination, Gate, ReporterPlace, with_files, work_of_run};
pub use ledger::Ledger;
pub use pages::Pages;
pub use reader::{QuerySource, Reader};
pub use service::Service;
pub use stored::store_error;
pub use system::{OsEntropy, SystemClock, random_id, random_name};
