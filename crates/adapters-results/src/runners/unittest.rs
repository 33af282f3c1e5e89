//! unittest: a rule, `Ran 6 tests in 0.001s`, and then `OK` or `FAILED (failures=3, skipped=1)`.

use std::collections::HashSet;
use std::hash::BuildHasher;

use bstr::ByteSlice;
use tallybook_domain::test_results::TestCounts;

use super::text::{after, numbered, text};
use super::{Run, Runner, Step, begin_if};
use crate::names::python_test;
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner = Runner { starts: &["test", "----", "====", "****"], begin };

const RULE: &[u8] = &[b'-'; 70];
const DOUBLE_RULE: &[u8] = &[b'='; 70];
const FIXTURES: [&str; 4] = ["setUpClass", "tearDownClass", "setUpModule", "tearDownModule"];
const FAILED_TESTS_MAX: usize = 100_000;

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    begin_if::<Unittest>(
        line == RULE || line == DOUBLE_RULE || is_progress(line) || tests_started(line) > 0,
    )
}

#[derive(Clone, Copy, Default, PartialEq)]
enum After {
    #[default]
    Nothing,
    Progress,
    Rule,
    DoubleRule,
    Ran(u64),
    Other,
}

#[derive(Default)]
struct Unittest {
    after: After,
    /// Other programs print dots and rules too. Only a test's name or a summary makes this a run.
    is_certain: bool,
    /// Under `-v`, tests that await their result. A summary in the meantime is their output.
    unfinished: usize,
    /// The passes that were shown one by one, and the marks on the line of progress.
    passes: u64,
    marks: u64,
    /// The summary counts each heading, although a test can have several and a fixture is no test.
    headings: u64,
    failed_tests: HashSet<u64>,
    failed_fixtures: u64,
    report: Report,
}

impl Run for Unittest {
    fn read(&mut self, line: &[u8]) -> Step {
        let before = std::mem::replace(&mut self.after, After::Other);
        let started = tests_started(line);
        if started > 0 || self.unfinished > 0 {
            self.is_certain = true;
            self.unfinished += started;
            self.read_result(line);
            return Step::Continues;
        }
        match before {
            After::Ran(_) if line.is_empty() => self.after = before,
            After::Ran(tests) if self.end(tests, text(line)).is_some() => return Step::Ends,
            After::Nothing if is_progress(line) => {
                self.passes = line.iter().filter(|&&mark| mark == b'.').count() as u64;
                (self.marks, self.after) = (line.len() as u64, After::Progress);
            }
            _ if line == RULE => self.after = After::Rule,
            _ if line == DOUBLE_RULE => self.after = After::DoubleRule,
            After::Rule => self.after = ran(line).map_or(After::Other, After::Ran),
            After::DoubleRule => self.read_heading(line),
            _ => {}
        }
        if self.after == After::Other && !self.is_certain {
            return Step::EndedBefore;
        }
        Step::Continues
    }

    fn is_under_way(&self) -> bool {
        self.is_certain
    }

    fn report(self: Box<Self>) -> Report {
        let is_no_run = !self.is_certain && self.report.counts == Counts::Unknown;
        if is_no_run { Report { counts: Counts::Absent, ..self.report } } else { self.report }
    }
}

impl Unittest {
    fn read_result(&mut self, line: &[u8]) {
        let is_skip = matches!(line.last(), Some(b'\'' | b'"')) && line.contains_str("skipped ");
        let results = ["ok", "FAIL", "ERROR", "expected failure", "unexpected success"];
        if is_skip || results.iter().any(|result| line.ends_with(result.as_bytes())) {
            self.unfinished -= 1;
            self.passes += u64::from(self.unfinished == 0 && line.ends_with(b"ok"));
        }
    }

    /// Reads `FAIL: test_a (module.Class.test_a) (parameters)`.
    fn read_heading(&mut self, line: &[u8]) {
        let Some((kind, rest)) = text(line).split_once(": ") else { return };
        let Some((method, class, _)) = test_id(rest) else { return };
        match kind {
            "ERROR" if FIXTURES.contains(&method) => self.failed_fixtures += 1,
            "FAIL" | "ERROR" if self.failed_tests.len() < FAILED_TESTS_MAX => {
                self.failed_tests.insert(self.failed_tests.hasher().hash_one((method, class)));
            }
            "UNEXPECTED SUCCESS" => {}
            _ => return,
        }
        self.headings += u64::from(kind != "UNEXPECTED SUCCESS");
        self.is_certain = true;
        let class = class.strip_suffix(&format!(".{method}")).unwrap_or(class);
        self.report.failed.add(&format!("{class}.{}", python_test(method)));
    }

    fn end(&mut self, tests: u64, verdict: &str) -> Option<()> {
        let (verdict, items) = verdict.split_once(" (").unwrap_or((verdict, ""));
        let (mut headings, mut surprises, mut skipped) = (0, 0, 0);
        for item in items.trim_end_matches(')').split_terminator(", ") {
            let (label, number) = item.split_once('=')?;
            *match label {
                "failures" | "errors" => &mut headings,
                "unexpected successes" => &mut surprises,
                "skipped" | "expected failures" => &mut skipped,
                _ => return None,
            } += u64::from(number.parse::<u32>().ok()?);
        }
        if !matches!(verdict, "OK" | "FAILED" | "NO TESTS RAN") || headings != self.headings {
            return None;
        }
        let failed = self.failed_tests.len() as u64 + surprises;
        // A skip in a fixture or a subtest is not among the tests that ran.
        let most = tests.saturating_sub(failed);
        let passed = self.passes.clamp(most.saturating_sub(skipped), most);
        let failed = failed + self.failed_fixtures;
        self.report.counts = Counts::Known(TestCounts { passed, failed, skipped });
        let saw_start =
            self.is_certain || (tests..=tests.saturating_add(skipped)).contains(&self.marks);
        self.report.extent = if saw_start { Extent::Late } else { Extent::End("unittest") };
        Some(())
    }
}

/// Such as `..F.s`.
#[inline]
fn is_progress(line: &[u8]) -> bool {
    line.iter().all(|mark| matches!(mark, b'.' | b'F' | b'E' | b's' | b'x' | b'u'))
}

/// `-v` writes `test_a (module.Class.test_a) ... `, with any description on a line of its own.
#[inline]
fn tests_started(line: &[u8]) -> usize {
    let is_named = line.starts_with(b"test") && line.get(4) != Some(&b' ');
    match is_named.then(|| test_id(text(line))).flatten() {
        Some((_, class, "")) if class.contains('.') => 1,
        Some((_, _, rest)) if rest.starts_with(" ... ") => {
            1 + tests_started(&rest.as_bytes()[" ... ".len()..])
        }
        _ => 0,
    }
}

/// Splits `test_a (module.Class) rest`.
fn test_id(text: &str) -> Option<(&str, &str, &str)> {
    let (method, rest) = text.split_once(' ')?;
    let (class, rest) = rest.strip_prefix('(')?.split_once(')')?;
    let is_code = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c));
    (is_code(method) && is_code(class)).then_some((method, class, rest))
}

fn ran(line: &[u8]) -> Option<u64> {
    let (tests, rest) = numbered(after(line, "Ran ")?)?;
    (rest.starts_with("tests in ") || rest.starts_with("test in ")).then_some(tests)
}
