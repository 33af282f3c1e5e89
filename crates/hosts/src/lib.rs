//! What Tallybook knows of the programs that run agents: their hooks, keys and settings.

pub mod hook;
mod host;
pub mod join;
mod notes;
pub mod setup;

pub use host::{HookEvent, Host, SERVER_NAME};
