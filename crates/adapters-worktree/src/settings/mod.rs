//! Reads and writes `tallybook.toml`, the project's settings.

mod origin;
mod reading;
mod writing;

pub use origin::Origin;
pub use reading::{parse, read};
pub use writing::add_checks;
