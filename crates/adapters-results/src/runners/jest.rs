//! Jest: a `PASS` or `FAIL` line for each file, and then `Test Suites: …`, `Tests: …` and `Snapshots: …`.

use tallybook_domain::test_results::TestCounts;

use super::text::{Labels, after, script_path};
use super::{Run, Runner, Step, begin_if, one_line};
use crate::names::titles;
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["PASS", "FAIL", "Test Suites", "No tests", "console."], begin };

const LABELS: Labels =
    Labels { passed: &["passed"], failed: &["failed"], skipped: &["skipped", "todo"] };
const SUITES: &[u8] = b"Test Suites: ";

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    if line.starts_with(b"No tests found, exiting with code ")
        || line.starts_with(b"No tests found related to ")
    {
        return one_line(Counts::NO_TESTS);
    }
    begin_if::<Jest>(line.starts_with(SUITES) || file(line).is_some())
        .or_else(|| begin_if::<Console>(line.starts_with(b"  console.")))
}

#[derive(Default)]
struct Jest {
    has_files: bool,
    /// The file whose failures are being shown.
    failing_file: Option<String>,
    follows_suites: bool,
    /// The counts on the line before.
    tests: Option<TestCounts>,
    report: Report,
}

impl Run for Jest {
    fn read(&mut self, line: &[u8]) -> Step {
        let follows_suites = std::mem::replace(&mut self.follows_suites, line.starts_with(SUITES));
        if let Some(counts) = self.tests.take().filter(|_| line.starts_with(b"Snapshots: ")) {
            self.report.counts = Counts::Known(counts);
            self.report.extent = if self.has_files { Extent::Late } else { Extent::End("jest") };
            return Step::Ends;
        }
        if follows_suites {
            self.tests = after(line, "Tests: ").and_then(|items| LABELS.count(items.split(',')));
        } else if let Some((failed, path)) = file(line) {
            (self.has_files, self.failing_file) = (true, failed.then(|| path.to_owned()));
        } else if let (Some(file), Some(heading)) = (&self.failing_file, after(line, "  ● ")) {
            match heading {
                "Console" => {}
                "Test suite failed to run" => self.report.failed.add(file),
                _ => self.report.failed.add(&titles(file, heading.split(" › "))),
            }
        }
        if !self.has_files && !self.follows_suites && self.tests.is_none() {
            return Step::EndedBefore;
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

/// Whether a file failed, and its path. In colour, the verdict has a space on each side.
#[inline]
fn file(line: &[u8]) -> Option<(bool, &str)> {
    let line = line.strip_prefix(b" ").unwrap_or(line);
    let rest = after(line, "PASS ").or_else(|| after(line, "FAIL "))?;
    Some((line[0] == b'F', script_path(rest)?))
}

/// What a test logged. It is indented, and may come before the run's first line or on stdout.
#[derive(Default)]
struct Console;

impl Run for Console {
    fn read(&mut self, line: &[u8]) -> Step {
        if line.starts_with(b"  ") { Step::Continues } else { Step::EndedBefore }
    }

    fn is_under_way(&self) -> bool {
        false
    }

    fn report(self: Box<Self>) -> Report {
        Report { counts: Counts::Absent, ..Report::default() }
    }
}
