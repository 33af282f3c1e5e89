//! What the runs of one check on one tree add up to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::test_results::{TestCounts, TestResults};

/// The exit statuses by which a shell says that it could not start a program.
const NOT_STARTED: [i64; 2] = [126, 127];

named_enum! {
    /// How a check stands on a set of files.
    #[non_exhaustive]
    pub enum CheckResult {
        /// Its latest run on these files passed.
        Passed = "passed",
        /// Its latest run on these files failed.
        Failed = "failed",
        /// Its latest run on these files exited 0, but no test passed.
        RanNoTests = "ran_no_tests",
        /// Its latest run on these files exited 0, but wrote a JUnit file that cannot be read.
        Unreadable = "unreadable",
        /// It passed, but on other files, or the files changed while it ran.
        Stale = "stale",
        /// It has not run on these files, and has not passed on any files nearby.
        NotRun = "not_run",
    }
}

impl CheckResult {
    /// The result in a person's words.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::RanNoTests => "ran no tests",
            Self::Unreadable => "results unreadable",
            Self::NotRun => "not run",
            other => other.as_str(),
        }
    }
}

/// A run of a check that came to an end.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FinishedRun {
    /// A number that is higher for a run that started later.
    pub order: u64,
    /// The event that recorded its end, if it is in a ledger.
    pub event_id: Option<Id>,
    /// The exit status, as a shell gives it.
    pub exit_code: i64,
    /// Whether a signal ended it, or asked it to stop. Such a run is no pass, whatever its status.
    pub signalled: bool,
    /// Whether it is known only to have failed, so that `exit_code` is a stand-in and is not shown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub status_unseen: bool,
    /// Whether some of its output was out of sight, so that its counts are missing or too low.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub output_unseen: bool,
    /// What its tests did, as far as that is known.
    pub tests: TestResults,
}

impl FinishedRun {
    /// What this run alone shows. Counts can undo an exit status of 0, but never a failed one.
    pub fn result(&self) -> CheckResult {
        match self.tests.counts {
            _ if self.exit_code != 0 || self.signalled => CheckResult::Failed,
            Some(counts) if counts.failed > 0 => CheckResult::Failed,
            _ if self.tests.unreadable.is_some() => CheckResult::Unreadable,
            Some(counts) if counts.passed == 0 => CheckResult::RanNoTests,
            _ => CheckResult::Passed,
        }
    }

    /// Whether the command got far enough to say anything about the files. An interrupted run did
    /// not, nor did one that could not start or that ran no test.
    fn is_whole(&self) -> bool {
        !self.signalled
            && !NOT_STARTED.contains(&self.exit_code)
            && self.tests.counts.is_none_or(TestCounts::any_ran)
    }

    /// The counts that a later run may be compared with, given the `earlier` ones.
    ///
    /// The first whole run sets them. A run in which no test passed may have failed to load most of
    /// the tests, so a larger run replaces it.
    pub fn first_counts(&self, earlier: Option<TestCounts>) -> Option<TestCounts> {
        let own = self.tests.counts.filter(|_| self.is_whole() && !self.output_unseen);
        let replaces = |own: &TestCounts| {
            earlier.is_none_or(|first| first.passed == 0 && own.total() > first.total())
        };
        own.filter(replaces).or(earlier)
    }
}

/// The runs of one check on one tree. Its size does not grow with their number.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunHistory {
    /// The run that started last.
    pub latest: Option<FinishedRun>,
    /// How many whole runs failed.
    pub failures: u64,
    /// How many runs have passed since the last such failure.
    pub passes_in_a_row: u64,
    /// The event of the last such failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_failure: Option<Id>,
    /// The events of the latest passes since then, at most [`Self::PASSES_TO_CLEAR`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub last_passes: Vec<Id>,
    /// The counts of the latest pass or, until there is one with counts, of the first whole run.
    pub counts: Option<TestCounts>,
}

impl RunHistory {
    /// This many passes in a row clear the doubt that a failure on the same files raised.
    pub const PASSES_TO_CLEAR: u64 = 3;

    /// Adds a run that started on this tree. Add a run that failed at once. Add any other only if
    /// the files were the same after it, because otherwise it proves nothing about them.
    pub fn record(&mut self, run: FinishedRun) {
        // A pass whose output was out of sight says less than a run whose counts were seen.
        let says_more = |latest: &FinishedRun| latest.result() != CheckResult::Failed;
        if run.output_unseen && says_more(&run) && self.latest.as_ref().is_some_and(says_more) {
            return;
        }
        self.counts = run.first_counts(self.counts);
        match run.result() {
            CheckResult::Passed => {
                self.passes_in_a_row += 1;
                self.last_passes.extend(run.event_id);
                self.last_passes
                    .drain(..self.last_passes.len().saturating_sub(Self::PASSES_TO_CLEAR as usize));
                self.counts = run.tests.counts.or(self.counts);
            }
            CheckResult::Failed if run.is_whole() => {
                (self.failures, self.passes_in_a_row) = (self.failures + 1, 0);
                (self.last_failure, self.last_passes) = (run.event_id, Vec::new());
            }
            _ => {}
        }
        if self.latest.as_ref().is_none_or(|latest| latest.order <= run.order) {
            self.latest = Some(run);
        }
    }

    /// Takes in a later failure that `other`, the history in another ledger, has seen. Only the passes
    /// after it, in either ledger, then count as passes in a row.
    pub(super) fn add_failures_of(&mut self, other: &Self) {
        if other.last_failure <= self.last_failure {
            return;
        }
        let passes = self.last_passes.iter().chain(&other.last_passes).copied();
        let since: BTreeSet<_> = passes.filter(|&pass| Some(pass) > other.last_failure).collect();
        self.failures = self.failures.saturating_add(other.failures);
        (self.last_failure, self.passes_in_a_row) = (other.last_failure, since.len() as u64);
        self.last_passes = since.into_iter().collect();
    }

    /// How many more passes it takes to clear the failures on these files.
    pub fn passes_needed(&self) -> u64 {
        match self.failures {
            0 => 0,
            _ => Self::PASSES_TO_CLEAR.saturating_sub(self.passes_in_a_row),
        }
    }
}

/// The counts that a check's pass is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Baseline {
    /// Where the counts come from.
    pub source: BaselineSource,
    /// The counts.
    #[serde(flatten)]
    pub counts: TestCounts,
}

named_enum! {
    /// Where a [`Baseline`] comes from.
    pub enum BaselineSource {
        /// The check's runs on the files of the merge base.
        MergeBase = "merge_base",
        /// The check's first whole run on this branch, from this merge base.
        FirstRun = "first_run",
    }
}

impl Baseline {
    /// Chooses between the runs on the merge base and the counts of the branch's first whole run.
    /// A pass on the merge base decides. A failure there may have stopped early, so then the larger
    /// of the two is taken.
    pub fn choose(on_merge_base: &RunHistory, first_run: Option<TestCounts>) -> Option<Self> {
        let of = |source| move |counts| Self { source, counts };
        let base = on_merge_base.counts.map(of(BaselineSource::MergeBase));
        let first = first_run.map(of(BaselineSource::FirstRun));
        let passed = base.filter(|it| it.counts.failed == 0 && on_merge_base.passes_in_a_row > 0);
        passed.or_else(|| first.into_iter().chain(base).max_by_key(|it| it.counts.total()))
    }
}

/// All that is known of one check on one tree. The default is that it never ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckEvidence {
    /// Its runs on this tree.
    pub runs: RunHistory,
    /// If it exited 0 on this tree and the files were not the same afterwards, those that changed.
    pub changed_during_run: Option<Vec<String>>,
    /// If it passed on other files, the paths by which the nearest of them differ from this tree.
    pub differing: Option<Vec<String>>,
    /// The counts that a pass is compared with.
    pub baseline: Option<Baseline>,
}

impl CheckEvidence {
    /// How the check stands. The gate, `accept` and every view take this one rule.
    pub fn result(&self) -> CheckResult {
        match &self.runs.latest {
            Some(run) => run.result(),
            None if self.changed_during_run.is_some() || self.differing.is_some() => {
                CheckResult::Stale
            }
            None => CheckResult::NotRun,
        }
    }
}
