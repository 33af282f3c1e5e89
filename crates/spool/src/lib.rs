//! What a hook or a wrapped command saw cannot be asked for again. When the store cannot take an
//! [`Observation`] at once, the [`Spool`] keeps it on this machine until it can.

mod observation;
mod spool;

pub use observation::{Observation, Observed};
pub use spool::Spool;
