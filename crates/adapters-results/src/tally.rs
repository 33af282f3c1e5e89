//! Adds up the runs in one command's output.

use tallybook_domain::test_results::{TestCounts, TestResults};

use crate::names::Names;

/// What one run of one runner showed.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub counts: Counts,
    pub failed: Names,
    pub extent: Extent,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Counts {
    /// Tests may have run, and the output does not say how many.
    #[default]
    Unknown,
    Known(TestCounts),
    /// These lines add nothing to the counts: they were no run, or its summary is elsewhere.
    Absent,
}

/// How much of a run a report covers. The text names a form of summary, such as a runner's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// From the run's start to a summary, which a test may have printed.
    Start(&'static str),
    /// A summary with no start of its own. After a `Start` of the same form it is the true end of
    /// that run, and all that lay between was printed by tests.
    End(&'static str),
}

#[derive(Default)]
pub(crate) struct Tally {
    sum: Sum,
    /// For each form of summary, the sum without the counts of its latest run and what followed.
    before_latest: Vec<(&'static str, Sum)>,
}

#[derive(Clone, Default)]
struct Sum {
    runs: Option<TestCounts>,
    /// Summaries with no start, as `| tail` leaves them or a test prints them.
    strays: Option<TestCounts>,
    has_unknown: bool,
    failed: Names,
}

impl Tally {
    pub fn add(&mut self, report: Report) {
        let mut is_stray = false;
        // A run of no tests has none that could print a summary.
        let is_empty = report.counts == Counts::Known(TestCounts::default());
        match report.extent {
            Extent::Start(form) if !is_empty => {
                self.sum.failed.extend(&report.failed);
                self.before_latest.retain(|(other, _)| *other != form);
                self.before_latest.push((form, self.sum.clone()));
            }
            Extent::End(form) if !is_empty => {
                match self.before_latest.iter().position(|(other, _)| *other == form) {
                    Some(index) => {
                        self.before_latest.truncate(index + 1);
                        self.sum = self.before_latest[index].1.clone();
                    }
                    None => is_stray = true,
                }
            }
            _ => {}
        }
        self.sum.failed.extend(&report.failed);
        let sum = if is_stray { &mut self.sum.strays } else { &mut self.sum.runs };
        match report.counts {
            Counts::Known(counts) => *sum = plus(*sum, Some(counts)),
            Counts::Unknown => self.sum.has_unknown = true,
            Counts::Absent => {}
        }
    }

    /// The results of this stream and another together.
    pub fn with(self, other: Self) -> TestResults {
        let (mut one, other) = (self.sum, other.sum);
        one.failed.extend(&other.failed);
        let counts = match (plus(one.runs, other.runs), plus(one.strays, other.strays)) {
            _ if one.has_unknown || other.has_unknown => None,
            // Nothing tells whether the stray summary is a further run or a test's output.
            (Some(runs), Some(_)) if runs.total() > 0 => None,
            (runs, strays) => strays.or(runs),
        };
        TestResults { counts, failed: one.failed.into_vec(), unreadable: None }
    }
}

pub(crate) fn plus(one: Option<TestCounts>, other: Option<TestCounts>) -> Option<TestCounts> {
    let (Some(one), Some(other)) = (one, other) else { return one.or(other) };
    Some(TestCounts {
        passed: one.passed.saturating_add(other.passed),
        failed: one.failed.saturating_add(other.failed),
        skipped: one.skipped.saturating_add(other.skipped),
    })
}
