//! Maven's Surefire and Failsafe: `T E S T S`, and later `Tests run: 5, Failures: 1, Errors: 1, Skipped: 1`
//! for each module.

use tallybook_domain::test_results::TestCounts;

use super::text::{after, text};
use super::{Run, Runner, Step, begin_if, one_line};
use crate::names::{identifier, title};
use crate::tally::{Counts, Extent, Report};

pub(super) const RUNNER: Runner =
    Runner { starts: &["[INFO]", "[WARNING]", "[ERROR]", "T E S", "Tests run"], begin };

const START: &[u8] = b" T E S T S";
const TESTS_RUN: &str = "Tests run: ";

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    match message(line) {
        b"No tests to run." | b"Tests are skipped." if line.starts_with(b"[") => {
            one_line(Counts::NO_TESTS)
        }
        b"COMPILATION ERROR : " => one_line(Counts::Unknown),
        message => begin_if::<Surefire>(message == START || counts(message).is_some()),
    }
}

#[derive(Default)]
struct Surefire {
    /// One for this run, and one more for each that its tests have started.
    depth: usize,
    /// `-q` shows only errors, and so hides every module whose tests passed.
    shows_more_than_errors: bool,
    lists_classes: bool,
    /// The class whose failures are being shown.
    class: String,
    report: Report,
}

impl Run for Surefire {
    fn read(&mut self, line: &[u8]) -> Step {
        self.shows_more_than_errors |= line.starts_with(b"[INFO]");
        let message = message(line);
        if message == START {
            self.depth += 1;
        } else if let Some((counts, rest)) = counts(message) {
            if !rest.contains("Time elapsed") {
                return self.end(counts);
            }
            self.lists_classes = true;
            let class = rest.rsplit_once("- in ").map_or("", |(_, class)| class);
            class.clone_into(&mut self.class);
        } else if line.ends_with(b"!") && self.depth <= 1 {
            self.read_name(text(message));
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Surefire {
    fn end(&mut self, counts: TestCounts) -> Step {
        match self.depth {
            0 if self.lists_classes && !self.shows_more_than_errors => return Step::Ends,
            0 => self.report.extent = Extent::End("maven"),
            1 => self.report.extent = Extent::Start("maven"),
            _ => {
                self.depth -= 1;
                return Step::Continues;
            }
        }
        self.report.counts = Counts::Known(counts);
        Step::Ends
    }

    /// Reads `method[parameters](Class)  Time elapsed: 0 s  <<< FAILURE!`. Surefire 3 writes
    /// `Class.method -- Time elapsed` instead.
    fn read_name(&mut self, message: &str) {
        let Some((name, _)) = message.split_once(" Time elapsed: ") else { return };
        let name = identifier(name.trim_end_matches([' ', '-']));
        let method = name.strip_prefix(&self.class).unwrap_or(name).trim_start_matches('.');
        // A name with spaces is a display name, which may hold parameters.
        let parts = [&self.class, method]
            .map(|it| if it.contains(' ') { title(it) } else { it.to_owned() });
        self.report.failed.add(parts.join(".").trim_matches('.'));
    }
}

/// The line without its level. Surefire before 2.20 gives none.
#[inline]
fn message(line: &[u8]) -> &[u8] {
    let levels = [&b"[INFO] "[..], b"[WARNING] ", b"[ERROR] "];
    levels.iter().find_map(|level| line.strip_prefix(*level)).unwrap_or(line)
}

/// The counts of a class or a module, and the rest of their line.
#[inline]
fn counts(message: &[u8]) -> Option<(TestCounts, &str)> {
    let mut items = after(message, TESTS_RUN)?.splitn(5, ", ");
    let mut next = |label| items.next()?.strip_prefix(label)?.parse::<u64>().ok();
    let (run, failed) = (next("")?, next("Failures: ")?.checked_add(next("Errors: ")?)?);
    let skipped = next("Skipped: ")?;
    let passed = run.checked_sub(failed)?.checked_sub(skipped)?;
    Some((TestCounts { passed, failed, skipped }, items.next().unwrap_or_default()))
}
