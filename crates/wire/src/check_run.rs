//! A run of a check, as a program that watched it tells of it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tallybook_domain::Result;
use tallybook_domain::gate::CheckSpec;
use tallybook_domain::request::{Command, RecordCheck};
use tallybook_domain::test_results::{TestCounts, TestResults};

use crate::http_writes::full_tree_id;

#[derive(Debug, Deserialize, JsonSchema)]
pub struct CheckRun {
    /// The program and its arguments, exactly as the check has them
    pub argv: Vec<String>,
    /// The folder in which it ran, from the root of the working tree; by default the root
    pub dir: Option<String>,
    /// Its exit status. For a signal, send any number but 0
    pub exit_code: u32,
    /// The full id of the git tree of the working files, taken before the run
    pub tree_before: String,
    /// The same, taken after the run. A pass counts only if the two are equal
    pub tree_after: String,
    /// How many tests passed. With none of the three counts, they are unknown
    pub passed: Option<u64>,
    /// How many tests failed, or ended in an error
    pub failed: Option<u64>,
    /// How many tests were found and not run
    pub skipped: Option<u64>,
    pub duration_ms: Option<u64>,
}

impl CheckRun {
    /// The command, and the tree before the run.
    pub fn into_parts(self) -> Result<(Command, Option<String>)> {
        let Self { argv, exit_code, passed, failed, skipped, duration_ms, .. } = self;
        let before = full_tree_id("tree_before", &self.tree_before)?;
        let after = full_tree_id("tree_after", &self.tree_after)?;
        let dir = CheckSpec::of_stored("").in_dir(self.dir.as_deref().unwrap_or("."))?.dir;
        let counts = passed.or(failed).or(skipped).map(|_| TestCounts {
            passed: passed.unwrap_or(0),
            failed: failed.unwrap_or(0),
            skipped: skipped.unwrap_or(0),
        });
        // Windows has statuses past `i32::MAX`, which Rust also gives as negative numbers.
        let exit_code = exit_code.cast_signed();
        // The payload is part of the request's digest, so a key that is used again for another
        // `tree_before` is a conflict.
        let payload = json!({
            "argv": argv, "program": argv.first(), "dir": dir, "tree_before": before,
            "exit_code": exit_code, "duration_ms": duration_ms,
        });
        let run = RecordCheck {
            argv,
            dir,
            exit_code: Some(exit_code),
            tests: TestResults { counts, ..TestResults::default() },
            output_unseen: counts.is_none(),
            tree_after: Some(after),
            changed: Vec::new(),
            payload: payload.into(),
        };
        Ok((Command::RecordCheck(run), Some(before)))
    }
}
