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

impl Counts {
    pub const NO_TESTS: Self = Self::Known(TestCounts { passed: 0, failed: 0, skipped: 0 });
}

/// How much of a run a report covers. The text names a form of summary, such as a runner's.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Extent {
    #[default]
    Whole,
    /// A whole run whose first line is written only after a test has ended. So a summary before it
    /// may be one that the test printed.
    Late,
    /// From the run's start to a summary, which a test may have printed.
    Start(&'static str),
    /// A summary with no start of its own. After a `Start` of the same form it is the true end of
    /// that run, and all that lay between was printed by tests.
    End(&'static str),
}

#[derive(Default)]
pub(crate) struct Tally {
    sum: Sum,
    /// The form of the latest run, if its true end may be still to come, and the sum before it.
    before_latest: Option<(&'static str, Sum)>,
    started_forms: Vec<&'static str>,
    failed: Names,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    counts: Option<TestCounts>,
    /// How many summaries had no start, as when a runner is quiet or a test prints one.
    strays: usize,
    has_late_run: bool,
    has_unknown: bool,
}

impl Tally {
    pub fn add(&mut self, report: Report) {
        self.failed.extend(&report.failed);
        match report.counts {
            Counts::Known(counts) => {
                // A run of no tests has none that could print a summary.
                if counts.total() > 0 {
                    self.place(report.extent);
                }
                self.sum.counts = plus(self.sum.counts, Some(counts));
            }
            Counts::Unknown => self.sum.has_unknown = true,
            Counts::Absent => {}
        }
    }

    /// Relates a run to those before it.
    fn place(&mut self, extent: Extent) {
        match extent {
            Extent::Whole | Extent::Late => {
                self.before_latest = None;
                self.sum.has_late_run |= extent == Extent::Late;
            }
            Extent::Start(form) => {
                self.before_latest = Some((form, self.sum));
                if !self.started_forms.contains(&form) {
                    self.started_forms.push(form);
                }
            }
            Extent::End(form) => {
                match self.before_latest {
                    Some((latest, before)) if latest == form => self.sum = before,
                    // It may end an earlier run, whose tests printed all that came since.
                    _ => self.sum.has_unknown |= self.started_forms.contains(&form),
                }
                self.sum.strays += 1;
            }
        }
    }

    /// The results of this stream and another together.
    pub fn with(mut self, other: Self) -> TestResults {
        self.failed.extend(&other.failed);
        let (one, other) = (self.sum, other.sum);
        // A stray summary counts, unless a test of another run could have printed it.
        let is_ambiguous = match one.strays + other.strays {
            0 => false,
            1 => one.has_late_run || other.has_late_run,
            _ => true,
        };
        let is_unknown = is_ambiguous || one.has_unknown || other.has_unknown;
        let counts = plus(one.counts, other.counts).filter(|_| !is_unknown);
        TestResults { counts, failed: self.failed.into_vec(), unreadable: None }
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
