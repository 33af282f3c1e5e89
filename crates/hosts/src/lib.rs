//! What Tallybook knows about agent hosts: their hooks, session ids and settings.

mod compaction;
mod heartbeat;
pub mod hook;
mod host;
pub mod join;
mod notes;
pub mod setup;

pub use heartbeat::Heartbeat;
pub use host::{HookEvent, Host, SERVER_NAME};
pub use notes::{Note, erase_notes};
