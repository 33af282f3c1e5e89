//! The journal: one ordered, hash-chained list of entries for each ledger.

mod audit;
mod entry;
mod erasure;
pub mod export;
mod fact;
mod names;
mod parts;

pub use audit::Audit;
pub(crate) use audit::lost_end;
pub use entry::{Actor, ENTRY_VERSION, Entry, Submission};
pub use fact::{CheckStart, Fact, LeaseGrant, SessionOpening, TaskSpec, Waived};
pub(crate) use names::Names;
pub(crate) use parts::{Text, salted};
pub(crate) use tallybook_domain::text::ERASED;
