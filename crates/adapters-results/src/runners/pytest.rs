//! pytest: `==== 1 failed, 2 passed in 0.03s ====`, or the same without bars under `-q`.

use bstr::ByteSlice;
use tallybook_domain::test_results::TestCounts;

use super::text::{Labels, after, numbered, text};
use super::{Run, Runner, Step, begin_if};
use crate::names::{identifier, python_test};
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner = Runner { starts: &["=", "****", "#", "no tests"], begin };

const LABELS: Labels = Labels {
    passed: &["passed", "xpassed"],
    failed: &["failed", "error", "errors"],
    skipped: &["skipped", "xfailed"],
};
const HEADER: &str = "test session starts";
const SHORT_SUMMARY: &str = "short test summary info";
const NESTING_MAX: usize = 16;

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    let is_section = |title| [HEADER, SHORT_SUMMARY, "FAILURES", "ERRORS"].contains(&title);
    let is_banner = line.starts_with(b"=") && banner(line).is_some_and(is_section);
    begin_if::<Pytest>(is_banner || is_quiet_progress(line) || summary(line).is_some())
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Barred,
    Quiet,
}

#[derive(Default)]
struct Pytest {
    /// The style of this run, if its start was seen.
    style: Option<Style>,
    /// The runs that its tests have started, and that have not ended.
    nested: Vec<Style>,
    has_lines: bool,
    collected: Option<u64>,
    has_all_progress: bool,
    shows_failures: bool,
    shows_captured_output: bool,
    in_short_summary: bool,
    report: Report,
}

impl Run for Pytest {
    fn read(&mut self, line: &[u8]) -> Step {
        let is_first = !std::mem::replace(&mut self.has_lines, true);
        if let Some((style, counts)) = summary(line) {
            return self.end(style, counts);
        }
        match banner(line) {
            Some(HEADER) if is_first => self.style = Some(Style::Barred),
            Some(HEADER) if self.nested.len() < NESTING_MAX => self.nested.push(Style::Barred),
            Some(_) if !self.nested.is_empty() => {}
            Some(title) => {
                self.in_short_summary = title == SHORT_SUMMARY;
                self.shows_failures |= title == "FAILURES" && !self.shows_captured_output;
            }
            None if is_quiet_progress(line) => return self.read_progress(line, is_first),
            None if self.in_short_summary => self.read_name(line),
            None if line.starts_with(b"--") && line.contains_str("- Captured ") => {
                self.shows_captured_output = true;
                self.nested.retain(|style| *style == Style::Barred);
            }
            None if self.collected.is_none() && self.nested.is_empty() => {
                let rest =
                    after(line, "collected ").or_else(|| after(line, "collecting ... collected "));
                self.collected = rest.and_then(numbered).map(|(items, _)| items);
            }
            None => {}
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Pytest {
    fn end(&mut self, style: Style, counts: TestCounts) -> Step {
        if let Some(index) = self.nested.iter().rposition(|nested| *nested == style) {
            self.nested.truncate(index);
            return Step::Continues;
        }
        if self.style.is_some_and(|own| own != style) || self.nested.contains(&Style::Barred) {
            return Step::Continues;
        }
        let contradicts_run = self.collected.is_some_and(|items| counts.passed > items)
            || self.shows_failures && counts.failed == 0
            || self.style == Some(Style::Quiet) && counts.total() == 0;
        if contradicts_run {
            return Step::Continues;
        }
        let form = if style == Style::Barred { "pytest" } else { "pytest -q" };
        self.report.counts = Counts::Known(counts);
        self.report.extent = match self.style {
            Some(Style::Quiet) if !self.shows_captured_output || self.in_short_summary => {
                Extent::Whole
            }
            Some(_) => Extent::Start(form),
            None => Extent::End(form),
        };
        Step::Ends
    }

    fn read_progress(&mut self, line: &[u8], is_first: bool) -> Step {
        if is_first {
            self.style = Some(Style::Quiet);
        } else if self.shows_captured_output && !self.in_short_summary {
            if self.nested.is_empty() {
                self.nested.push(Style::Quiet);
            }
        } else if self.has_all_progress && self.style == Some(Style::Quiet) {
            // This is another run, so the last one printed no summary, as under `-qq`.
            return Step::EndedBefore;
        }
        self.has_all_progress |= line.ends_with(b"[100%]");
        Step::Continues
    }

    /// Reads `FAILED test_a.py::test_b[parameters] - message`.
    fn read_name(&mut self, line: &[u8]) {
        let Some(rest) = after(line, "FAILED ").or_else(|| after(line, "ERROR ")) else { return };
        let name = identifier(rest.split(" - ").next().unwrap_or(rest));
        // The later lines of a message can start in the same way.
        let is_file =
            |path: &str| path.ends_with(".py") || path.contains('.') && !path.contains(' ');
        match name.split_once("::") {
            Some((path, test)) if is_file(path) && !test.contains(' ') => {
                let parts: Vec<_> = test.split("::").map(python_test).collect();
                self.report.failed.add(&format!("{path}::{}", parts.join("::")));
            }
            None if name.ends_with(".py") => self.report.failed.add(name),
            _ => {}
        }
    }
}

/// The title in `==== title ====`. Under `-s` a nested run's header follows other text.
#[inline]
fn banner(line: &[u8]) -> Option<&str> {
    if !line.ends_with(b"=") {
        return None;
    }
    Some(text(line).trim_end_matches('=').strip_suffix(' ')?.rsplit_once("= ")?.1)
}

/// Such as `..F.s    [ 62%]`.
#[inline]
fn is_quiet_progress(line: &[u8]) -> bool {
    let is_mark = |byte: &u8| {
        matches!(byte, b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b'u' | b',' | b'-' | b' ')
    };
    match line {
        [marks @ .., b' ', b'[', _, _, _, b'%', b']'] => {
            marks.iter().all(is_mark) && line[0] != b' '
        }
        _ => false,
    }
}

#[inline]
fn summary(line: &[u8]) -> Option<(Style, TestCounts)> {
    match line {
        [b'=', .., b'='] => Some((Style::Barred, counts(banner(line)?)?)),
        [b'1'..=b'9' | b'n', .., b'0'..=b'9', b's' | b')'] => {
            Some((Style::Quiet, counts(text(line))?))
        }
        _ => None,
    }
}

/// Reads `1 failed, 2 passed in 65.03s (0:01:05)`.
fn counts(summary: &str) -> Option<TestCounts> {
    let (items, time) = summary.rsplit_once(" in ")?;
    time.split_once('s')?.0.parse::<f64>().ok()?;
    let first = items.split([',', '(']).next()?.trim_end();
    if first == "no tests ran" || first.ends_with("tests collected") || first == "1 test collected"
    {
        return LABELS.count(items.split(", ").skip(1));
    }
    let counts = LABELS.count(items.split(", "))?;
    let ran_none = matches!(numbered(first)?.1, "deselected" | "warning" | "warnings");
    (counts.total() > 0 || ran_none).then_some(counts)
}
