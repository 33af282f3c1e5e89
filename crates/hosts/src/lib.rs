//! What Tallybook knows of the programs that run agents: their hooks, keys and settings.

mod files;
pub mod hook;
mod host;
pub mod join;
mod notes;
pub mod setup;
mod spool;

pub use files::sync_folder;
pub use host::{HookEvent, Host, SERVER_NAME};
pub use spool::Spool;
