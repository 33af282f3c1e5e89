//! What a run of a test runner contained.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How many tests ended in each way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TestCounts {
    /// The tests that passed.
    pub passed: u64,
    /// The tests that failed, or ended in an error.
    pub failed: u64,
    /// The tests that were found and not run: skipped, ignored, pending or expected to fail.
    pub skipped: u64,
}

impl TestCounts {
    /// All the tests that the runner found.
    pub fn total(self) -> u64 {
        self.passed.saturating_add(self.failed).saturating_add(self.skipped)
    }

    /// Whether any test was run to its end.
    pub fn any_ran(self) -> bool {
        self.passed > 0 || self.failed > 0
    }
}

impl fmt::Display for TestCounts {
    /// Such as `212 passed, 1 failed`. A count of no failures or no skips is left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.passed)?;
        [(self.failed, "failed"), (self.skipped, "skipped")]
            .into_iter()
            .filter(|&(count, _)| count > 0)
            .try_for_each(|(count, how)| write!(f, ", {count} {how}"))
    }
}

/// What is known of the tests in one run. The default is that nothing is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestResults {
    /// `None` where they are unknown.
    pub counts: Option<TestCounts>,
    /// The names of the first tests that failed, without their parameters.
    pub failed: Vec<String>,
    /// Why a JUnit file that the run wrote could not be read. It names the file and quotes none of it.
    pub unreadable: Option<String>,
}

impl TestResults {
    /// No more names of failed tests are kept than this.
    pub const NAMES_MAX: usize = 10;
    /// A name is cut to this many characters.
    pub const NAME_CHARS_MAX: usize = 200;

    /// Whether nothing at all is known.
    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }
}
