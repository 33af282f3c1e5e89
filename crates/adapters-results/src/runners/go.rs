//! `go test`, one package at a time. It prints no totals, so under `-v` each `--- PASS:` line is
//! counted. Without `-v` the counts are unknown, unless there were no tests.

use bstr::ByteSlice;
use tallybook_domain::test_results::TestCounts;

use super::text::{indented, text};
use super::{Run, Runner, Step, begin_if};
use crate::names::identifier;
use crate::tally::{Counts, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["=== RUN", "--- FAIL", "ok  ", "FAIL", "?   ", "testing:"], begin };

const NO_TESTS: &[u8] = b"testing: warning: no tests to run";

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    let fails = line.starts_with(b"--- FAIL: ") && result(line).is_some();
    begin_if::<Package>(
        fails || line.starts_with(b"=== RUN   ") || line == NO_TESTS || is_verdict(line),
    )
}

#[derive(Default)]
struct Package {
    /// Whether each test is listed, or there are none.
    is_listed: bool,
    /// The top-level test that runs alone now. Lines about other tests are its output.
    alone: Vec<u8>,
    /// The top-level test whose result came last. The results of its subtests follow it.
    ended: Vec<u8>,
    /// Top-level tests that have started and have no result yet.
    unfinished: u64,
    parallel_tests_run: bool,
    /// Whether there was a result for a test that had not started.
    is_inconsistent: bool,
    counts: TestCounts,
    report: Report,
}

impl Run for Package {
    fn read(&mut self, line: &[u8]) -> Step {
        if let Some(event) = line.strip_prefix(b"=== ") {
            self.read_event(event);
        } else if let Some((outcome, name)) = result(line) {
            self.read_result(outcome, name, indented(line).0 > 0);
        } else if line == NO_TESTS {
            self.is_listed = true;
        } else if self.unfinished == 0 && is_verdict(line) {
            let is_empty =
                line.ends_with(b"[no test files]") || line.ends_with(b"[no tests to run]");
            if (self.is_listed || is_empty) && !self.is_inconsistent {
                self.report.counts = Counts::Known(self.counts);
            }
            return Step::Ends;
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Package {
    fn read_event(&mut self, event: &[u8]) {
        match event.split_at_checked(6) {
            Some((b"RUN   ", name))
                if self.alone.is_empty() && !self.parallel_tests_run && !name.contains(&b'/') =>
            {
                self.alone.extend_from_slice(name);
                self.unfinished += 1;
                self.is_listed = true;
            }
            Some((b"PAUSE ", name)) if name == self.alone => self.alone.clear(),
            Some((b"CONT  ", _)) if self.alone.is_empty() => {
                self.parallel_tests_run = self.unfinished > 0;
            }
            _ => {}
        }
    }

    fn read_result(&mut self, outcome: &[u8], name: &[u8], is_indented: bool) {
        if let Some((parent, _)) = name.split_once_str("/") {
            if !is_indented || !self.alone.is_empty() || parent != self.ended {
                return;
            }
        } else if name == self.alone || self.alone.is_empty() && !is_indented {
            self.is_inconsistent |= self.unfinished == 0;
            self.unfinished = self.unfinished.saturating_sub(1);
            self.parallel_tests_run &= self.unfinished > 0;
            self.alone.clear();
            name.clone_into(&mut self.ended);
            // A subtest's name is its parameter, so only the top level is named.
            if outcome == b"FAIL" {
                self.report.failed.add(identifier(text(name)));
            }
        } else {
            return;
        }
        match outcome {
            b"PASS" => self.counts.passed += 1,
            b"FAIL" => self.counts.failed += 1,
            _ => self.counts.skipped += 1,
        }
    }
}

/// Splits `--- PASS: TestSum (0.00s)`, which follows any line that the test left unfinished.
#[inline]
fn result(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.strip_suffix(b"s)")?;
    let line = &line[..line.rfind_byte(b' ')?];
    let (start, name) = line.split_at(line.rfind_byte(b' ')? + 1);
    let (start, outcome) = start.strip_suffix(b": ")?.split_last_chunk::<4>()?;
    let is_result = start.ends_with(b"--- ") && matches!(outcome, b"PASS" | b"FAIL" | b"SKIP");
    is_result.then_some((outcome, name))
}

/// The line that ends a package's output.
#[inline]
fn is_verdict(line: &[u8]) -> bool {
    matches!(line.first_chunk(), Some(b"ok  \t" | b"FAIL\t" | b"?   \t"))
}
