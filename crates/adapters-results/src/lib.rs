//! Reads what a run of tests contained: from the runner's own summary as its output passes, or from
//! the JUnit files that it wrote. What is not recognised stays unknown.

mod junit;
mod lines;
mod names;
mod runners;
mod summary;
mod tally;
mod verdict;

pub use crate::junit::JunitFiles;
pub use crate::summary::{Stream, SummaryReader};
pub use crate::verdict::ends_in_failure;
