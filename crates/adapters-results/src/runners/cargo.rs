//! `cargo test`: each test program prints `running 3 tests`, and later `test result: ok. 3 passed; …`.

use tallybook_domain::test_results::TestCounts;

use super::text::{Labels, after, numbered, text};
use super::{Run, Runner, Step, begin_if, one_line};
use crate::names::{Names, identifier};
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["running", "test result", "error: could", "#"], begin };

const LABELS: Labels =
    Labels { passed: &["passed", "measured"], failed: &["failed"], skipped: &["ignored"] };
const NESTED_MAX: usize = 256;

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    if line.starts_with(b"error: could not compile `") {
        return one_line(Counts::Unknown);
    }
    if ends_a_list(line) {
        return one_line(Counts::NO_TESTS);
    }
    begin_if::<Libtest>(announced(line).is_some() || summary(line).is_some())
}

#[derive(Default)]
struct Libtest {
    /// How many tests this run announced, and each run that its tests have started.
    tests: Option<u64>,
    nested: Vec<u64>,
    /// The latest list of failures. Only the one just before the summary is the runner's own.
    listed: Names,
    in_list: bool,
    report: Report,
}

impl Run for Libtest {
    fn read(&mut self, line: &[u8]) -> Step {
        if let Some(counts) = summary(line) {
            return self.end(counts);
        }
        if let Some(tests) = announced(line) {
            match self.tests {
                None => self.tests = Some(tests),
                Some(_) if self.nested.len() < NESTED_MAX => self.nested.push(tests),
                Some(_) => {}
            }
        } else if line == b"failures:" {
            (self.listed, self.in_list) = (Names::default(), true);
        } else if self.in_list {
            match after(line, "    ") {
                Some(name) => self.listed.add(identifier(name)),
                None => self.in_list = false,
            }
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Libtest {
    fn end(&mut self, counts: TestCounts) -> Step {
        if let Some(index) = self.nested.iter().position(|&tests| tests == counts.total()) {
            self.nested.swap_remove(index);
            return Step::Continues;
        }
        self.report.extent = match self.tests {
            Some(tests) if tests != counts.total() => return Step::Continues,
            Some(_) => Extent::Start("libtest"),
            None => Extent::End("libtest"),
        };
        self.report.counts = Counts::Known(counts);
        if counts.failed > 0 {
            self.report.failed.extend(&self.listed);
        }
        Step::Ends
    }
}

#[inline]
fn announced(line: &[u8]) -> Option<u64> {
    let rest = line
        .strip_prefix(b"running ")
        .filter(|rest| rest.first().is_some_and(u8::is_ascii_digit))?;
    let (tests, label) = numbered(text(rest))?;
    // A shuffled run adds its seed.
    matches!(label.split(" (shuffle").next()?, "test" | "tests").then_some(tests)
}

#[inline]
fn summary(line: &[u8]) -> Option<TestCounts> {
    let (_verdict, items) = after(line, "test result: ")?.split_once(". ")?;
    items.contains(" passed; ").then(|| LABELS.count(items.split("; ").take(4)))?
}

/// `--list` ends with `2 tests, 0 benchmarks`.
#[inline]
fn ends_a_list(line: &[u8]) -> bool {
    (line.ends_with(b" benchmarks") || line.ends_with(b" benchmark"))
        && numbered(text(line))
            .is_some_and(|(_, rest)| rest.starts_with("tests, ") || rest.starts_with("test, "))
}
