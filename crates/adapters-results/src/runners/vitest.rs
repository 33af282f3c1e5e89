//! Vitest: `RUN v4.1.0`, and later `Test Files  …` and `Tests  1 failed | 2 passed (3)`. It shows
//! each failure on stderr.

use super::text::{Labels, after, script_path};
use super::{Run, Runner, Step, begin_if, one_line};
use crate::names::{Names, titles};
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["RUN ", "Test Files", "FAIL", "No test"], begin };

const LABELS: Labels = Labels {
    passed: &["passed"],
    failed: &["failed"],
    skipped: &["skipped", "todo", "expected fail"],
};
const START: &[u8] = b" RUN  v";
const FILES: &[u8] = b" Test Files  ";
const NO_FILES: &[u8] = b"No test files found, exiting with code ";

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    if line.starts_with(NO_FILES) {
        return one_line(Counts::NO_TESTS);
    }
    begin_if::<Vitest>(line.starts_with(START) || line.starts_with(FILES))
        .or_else(|| begin_if::<Failure>(failed_test(line).is_some()))
}

#[derive(Default)]
struct Vitest {
    /// One for this run, and one more for each that its tests have started.
    depth: usize,
    /// A run that finds no files prints nothing after its start, and says why on stderr.
    has_output: bool,
    follows_files: bool,
    report: Report,
}

impl Run for Vitest {
    fn read(&mut self, line: &[u8]) -> Step {
        if line.starts_with(START) {
            self.depth += 1;
            return Step::Continues;
        }
        if line.starts_with(NO_FILES) && !self.has_output {
            return Step::EndedBefore;
        }
        self.has_output |= !line.is_empty();
        let follows_files = std::mem::replace(&mut self.follows_files, line.starts_with(FILES));
        if let Some(counts) = summary(line).filter(|_| follows_files) {
            if self.depth <= 1 {
                self.report.counts = counts;
                self.report.extent =
                    if self.depth == 1 { Extent::Start("vitest") } else { Extent::End("vitest") };
                return Step::Ends;
            }
            self.depth -= 1;
        } else if let Some(name) = failed_test(line).filter(|_| self.depth <= 1) {
            self.report.failed.add(&name);
        } else if self.depth == 0 && !self.follows_files {
            return Step::EndedBefore;
        }
        Step::Continues
    }

    fn is_under_way(&self) -> bool {
        self.has_output
    }

    fn report(self: Box<Self>) -> Report {
        if self.has_output { self.report } else { Report { counts: Counts::Absent, ..self.report } }
    }
}

/// One failure, when stderr is apart from the rest. It ends at a rule such as `⎯⎯⎯[1/2]⎯`.
#[derive(Default)]
struct Failure(Names);

impl Run for Failure {
    fn read(&mut self, line: &[u8]) -> Step {
        if let Some(name) = failed_test(line) {
            self.0.add(&name);
        }
        if line.ends_with("]⎯".as_bytes()) { Step::Ends } else { Step::Continues }
    }

    fn is_under_way(&self) -> bool {
        false
    }

    fn report(self: Box<Self>) -> Report {
        Report { counts: Counts::Absent, failed: self.0, ..Report::default() }
    }
}

#[inline]
fn summary(line: &[u8]) -> Option<Counts> {
    match after(line, "      Tests  ")? {
        "no tests" => Some(Counts::NO_TESTS),
        items => LABELS.count(items.rsplit_once(" (")?.0.split('|')).map(Counts::Known),
    }
}

/// Reads `FAIL  file > suite > title`, or `FAIL  file [ file ]` for one that did not load.
#[inline]
fn failed_test(line: &[u8]) -> Option<String> {
    let rest = after(line, " FAIL  ")?;
    match rest.split_once(" > ") {
        Some((file, rest)) => Some(titles(script_path(file)?, rest.split(" > "))),
        None => script_path(rest.split_once(" [ ")?.0).map(str::to_owned),
    }
}
