//! Current state: rows derived from the journal, which a store keeps in key order.

mod compare;
mod draft;
mod evolve;
pub(crate) mod keys;
mod model;
mod names;
mod read;
mod rows;
mod sessions;
mod task_row;
mod version;

pub use compare::compare;
pub use evolve::{evolve, replay};
pub use model::*;
pub use read::{Source, State};
pub(crate) use read::{decode, no_such};
pub use rows::{Changes, Order, Row, Scan};
pub(crate) use task_row::{card_json, into_card};
pub use version::{ROWS_VERSION, VERSION_ROW};
