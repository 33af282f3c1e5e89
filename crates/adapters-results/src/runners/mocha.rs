//! Mocha: `2 passing (4ms)`, then any `1 pending` and `1 failing`, and then each failure.

use bstr::ByteSlice;
use tallybook_domain::test_results::TestCounts;

use super::text::{after, indented, numbered, text};
use super::{Run, Runner, Step, begin_if, one_line};
use crate::names::{Names, titles};
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["✔ ", "#", "Exception", "Error: No"], begin };

const TICK: &[u8] = "✔ ".as_bytes();
const HEADING_LINES_MAX: usize = 16;

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    if line.starts_with(b" Exception during run: ") {
        return one_line(Counts::Unknown);
    }
    if line.starts_with(b"Error: No test files found") {
        return one_line(Counts::NO_TESTS);
    }
    let (indent, rest) = indented(line);
    let is_ticked = rest.strip_prefix(TICK).is_some_and(|title| !title.starts_with(b" "));
    begin_if::<Mocha>(indent > 0 && indent % 2 == 0 && is_ticked || passing(line).is_some())
}

#[derive(Default)]
struct Mocha {
    /// The default reporter ticks each pass. A summary that disagrees was printed by a test, and
    /// some of the ticks may be its own.
    ticks: u64,
    printed_passes: u64,
    counts: Option<TestCounts>,
    failures_shown: u64,
    /// The suites and the title of the failure being shown, one to a line.
    heading: Vec<String>,
    empty_lines: usize,
    failed: Names,
}

impl Run for Mocha {
    fn read(&mut self, line: &[u8]) -> Step {
        let Some(counts) = &mut self.counts else {
            self.read_progress(line);
            return Step::Continues;
        };
        match after(line, "  ").and_then(numbered).filter(|_| self.failures_shown == 0) {
            Some((pending, "pending")) => counts.skipped = pending,
            Some((failing, "failing")) => counts.failed = failing,
            _ if counts.failed == 0 => return Step::EndedBefore,
            _ => {
                let failing = counts.failed;
                self.read_failure(line);
                self.empty_lines = if line.is_empty() { self.empty_lines + 1 } else { 0 };
                if self.failures_shown >= failing && self.empty_lines == 3 {
                    return Step::Ends;
                }
            }
        }
        Step::Continues
    }

    fn is_under_way(&self) -> bool {
        self.counts.is_none()
    }

    fn report(self: Box<Self>) -> Report {
        // If the last failure never came, the lines of other runs may have been taken for it.
        let counts = self.counts.filter(|counts| self.failures_shown >= counts.failed);
        let extent = if self.ticks > 0 { Extent::Late } else { Extent::End("mocha") };
        Report {
            counts: counts.map_or(Counts::Unknown, Counts::Known),
            failed: self.failed,
            extent,
        }
    }
}

impl Mocha {
    fn read_progress(&mut self, line: &[u8]) {
        match passing(line) {
            Some(passed)
                if [0, passed, passed.saturating_add(self.printed_passes)]
                    .contains(&self.ticks) =>
            {
                self.counts = Some(TestCounts { passed, ..TestCounts::default() });
            }
            Some(passed) if passed < self.ticks => self.printed_passes += passed,
            Some(_) => {}
            // A tick follows any line that the test left unfinished.
            None => {
                let tick = line.find_byte(TICK[0]).map(|at| line.split_at(at));
                let is_ticked = |(before, rest): (&[u8], &[u8])| {
                    before.ends_with(b"  ") && rest.starts_with(TICK)
                };
                self.ticks += u64::from(tick.is_some_and(is_ticked));
            }
        }
    }

    fn read_failure(&mut self, line: &[u8]) {
        let numbered = after(line, "  ").and_then(|rest| rest.split_once(") "));
        match numbered.filter(|(number, _)| number.parse() == Ok(self.failures_shown + 1)) {
            Some((_, first)) => {
                self.failures_shown += 1;
                self.heading = vec![first.to_owned()];
            }
            None if (1..HEADING_LINES_MAX).contains(&self.heading.len()) => {
                self.heading.push(text(line).to_owned());
            }
            None => return,
        }
        if line.ends_with(b":") {
            let parts = self.heading.iter().map(|part| part.trim_end_matches(':'));
            self.failed.add(&titles("", parts));
            self.heading.clear();
        }
    }
}

#[inline]
fn passing(line: &[u8]) -> Option<u64> {
    let (passed, rest) = numbered(after(line.strip_suffix(b")")?, "  ")?)?;
    (line[2] != b' ' && rest.starts_with("passing (")).then_some(passed)
}
