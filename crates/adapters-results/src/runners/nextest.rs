//! nextest: `Starting 3 tests across 1 binary`, and later `Summary [ 0.012s] 3 tests run: 3 passed, …`.

use tallybook_domain::test_results::TestCounts;

use super::text::{Labels, after, text};
use super::{Run, Runner, Step, begin_if};
use crate::names::identifier;
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner = Runner { starts: &["Starting", "Summary"], begin };

const LABELS: Labels = Labels {
    passed: &["passed"],
    failed: &["failed", "exec failed", "timed out"],
    skipped: &["skipped"],
};
/// Each status is set flush right in this many columns. What a test printed is indented further.
const STATUS_COLUMNS: usize = 12;

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    begin_if::<Nextest>(is_start(line) || summary(line).is_some())
}

#[derive(Default)]
struct Nextest {
    /// One for this run, and one more for each that its tests have started.
    depth: usize,
    /// Under `--no-capture`, each test prints a summary of its own, perhaps to the other stream.
    is_uncaptured: bool,
    shows_test_output: bool,
    has_ended: bool,
    report: Report,
}

impl Run for Nextest {
    fn read(&mut self, line: &[u8]) -> Step {
        if self.has_ended {
            return self.read_failure(line);
        }
        if is_start(line) {
            self.depth += 1;
        } else if let Some(counts) = summary(line) {
            return self.end(counts);
        }
        self.is_uncaptured |= line.starts_with(b"       START [");
        self.shows_test_output |= line == b"running 1 test";
        Step::Continues
    }

    fn is_under_way(&self) -> bool {
        !self.has_ended
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Nextest {
    fn end(&mut self, counts: TestCounts) -> Step {
        self.report.extent = match self.depth {
            0 => Extent::End("nextest"),
            1 => Extent::Start("nextest"),
            _ => {
                self.depth -= 1;
                return Step::Continues;
            }
        };
        if self.shows_test_output || !self.is_uncaptured {
            self.report.counts = Counts::Known(counts);
        }
        self.has_ended = true;
        if counts.failed > 0 { Step::Continues } else { Step::Ends }
    }

    /// After the summary come lines such as `FAIL [ 0.005s] (1/3) shop::failing login::refuses`.
    fn read_failure(&mut self, line: &[u8]) -> Step {
        if let Some((status, rest)) = line.split_at_checked(STATUS_COLUMNS)
            && let Some((_time, rest)) = after(rest, " [").and_then(|rest| rest.split_once("] "))
        {
            if ["FAIL", "SIG", "ABORT", "TIMEOUT", "TMT"].iter().any(|it| text(status).contains(it))
            {
                let place = rest.strip_prefix('(').and_then(|rest| rest.split_once(") "));
                self.report.failed.add(identifier(place.map_or(rest, |(_, name)| name)));
            }
        } else if !line.is_empty() && !line.starts_with(b"  ") {
            return Step::EndedBefore;
        }
        Step::Continues
    }
}

#[inline]
fn is_start(line: &[u8]) -> bool {
    after(line, "    Starting ")
        .is_some_and(|rest| rest.contains(" across ") && rest.contains(" binar"))
}

/// Reads `3 tests run: 1 passed (1 slow, 1 flaky), 2 failed, 1 skipped`.
#[inline]
fn summary(line: &[u8]) -> Option<TestCounts> {
    let (_, items) = after(line, "     Summary [")?.split_once(" run: ")?;
    let unbracketed: String = items.split(['(', ')']).step_by(2).collect();
    LABELS.count(unbracketed.split(','))
}
