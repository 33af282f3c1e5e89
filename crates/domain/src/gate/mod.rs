//! The gate: may this commit be merged?

mod policy;
mod range;

pub use policy::{ApprovalRule, CheckId, CheckSpec, Policy, SETTINGS_FILE};
pub use range::{Base, Range};
