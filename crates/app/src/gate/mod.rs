//! Gathering the gate's facts from a ledger and from git.
//!
//! Everything here blocks its thread while git runs.

mod comparisons;
mod examination;
mod work;

pub use examination::{Examination, Gate};
pub use work::{ReporterPlace, with_files, work_of_run};
