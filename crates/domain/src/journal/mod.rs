//! The journal: one ordered, hash-chained list of entries per ledger.

mod audit;
pub(crate) mod beside;
mod entry;
mod erasure;
pub mod export;
mod fact;
mod head;
mod names;
mod record;

pub use audit::{Audit, Finding, Flaw, Verification};
pub use beside::Text;
pub use entry::{Actor, ENTRY_VERSION, Entry, Submission};
pub use fact::{CheckStart, Fact, Grant, Opening, Spec};
pub use head::Head;
pub use names::{ERASED, Names};
pub use record::{Anchor, BadHash, Hash, Part, Parts, Record};
