//! What the rules need to be told about the program around them.

use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::session::OriginOverlap;

/// The default suits a program with no agent hosts and no command line.
#[derive(Debug, Clone)]
pub struct Config {
    /// The ways in which one agent can appear as two sessions, and so could judge its own work.
    /// `None` assumes the worst.
    pub origin_overlaps: Option<Vec<OriginOverlap>>,
    /// Words the line by which a session runs one of a task's checks so that it counts.
    pub check_line: fn(Id, TaskId, &str) -> String,
}

impl Default for Config {
    fn default() -> Self {
        Self { origin_overlaps: None, check_line: |_, _, check| check.into() }
    }
}
