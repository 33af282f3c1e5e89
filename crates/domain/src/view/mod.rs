//! What a ledger shows to its readers. None of these types can hold a raw payload.

mod erasure;
mod gate;
mod handover;
mod lists;
mod sessions;
mod skills;
mod task;

pub use erasure::*;
pub use gate::*;
pub use handover::*;
pub use lists::*;
pub use sessions::*;
pub use skills::*;
pub use task::*;
