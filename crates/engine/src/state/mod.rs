//! Current state: the rows that are derived from the journal, which a store keeps in key order.

mod compare;
mod draft;
mod evolve;
mod head;
pub(crate) mod keys;
mod model;
mod names;
mod read;
mod recent;
mod removals;
mod sessions;
mod stage_counts;
mod task_row;
mod tokens;
mod version;

pub use compare::compare;
pub use evolve::{evolve, replay};
pub use head::Head;
pub use model::TaskState;
pub(crate) use model::*;
pub use read::{State, StateSource};
pub(crate) use read::{decode, no_such};
pub(crate) use recent::Recent;
pub(crate) use sessions::host_key;
pub(crate) use stage_counts::StageCounts;
pub(crate) use task_row::into_card;
pub(crate) use tokens::StoredToken;
pub use version::{ROWS_VERSION, VERSION_ROW};
