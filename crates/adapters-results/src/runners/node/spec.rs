//! The spec reporter, which passes on what tests print and lists the failures after its totals.

use super::{Totals, name};
use crate::runners::text::{after, indented, text};
use crate::runners::{Run, Step};
use crate::tally::{Counts, Extent, Report};

/// A time with a fraction tells a result from Mocha's.
#[inline]
pub(super) fn begins(line: &[u8]) -> bool {
    let has_fraction = |time: &str| time.contains('.') && time.parse::<f64>().is_ok();
    let time = || text(line).rsplit_once("ms)")?.0.rsplit_once(" (");
    line.starts_with("ℹ tests ".as_bytes())
        || is_result(line) && time().is_some_and(|(_, time)| has_fraction(time))
}

#[inline]
fn is_result(line: &[u8]) -> bool {
    let (_, rest) = indented(line);
    ["✔ ", "✖ ", "﹣ ", "⚠ "].iter().any(|mark| rest.starts_with(mark.as_bytes()))
}

#[derive(Default)]
pub(super) struct Spec {
    /// Each test has a result line. Totals of more tests than that were printed by a test.
    results: u64,
    totals: Totals,
    has_ended: bool,
    follows_empty_line: bool,
    report: Report,
}

impl Run for Spec {
    fn read(&mut self, line: &[u8]) -> Step {
        if self.has_ended {
            return self.read_failure(line);
        }
        self.results += u64::from(is_result(line));
        let Some(counts) = self.totals.read(after(line, "ℹ ")) else { return Step::Continues };
        self.report.extent = match self.results {
            0 => Extent::End("node"),
            results if results >= counts.total() => Extent::Late,
            _ => return Step::Continues,
        };
        (self.report.counts, self.has_ended) = (Counts::Known(counts), true);
        // A test that is marked as to do is listed too, if it fails.
        if counts.total() > counts.passed { Step::Continues } else { Step::Ends }
    }

    fn is_under_way(&self) -> bool {
        !self.has_ended
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}

impl Spec {
    fn read_failure(&mut self, line: &[u8]) -> Step {
        let follows_empty_line = std::mem::replace(&mut self.follows_empty_line, line.is_empty());
        if let Some(result) = after(line, "✖ ").or_else(|| after(line, "⚠ ")) {
            if result.ends_with("ms)") {
                self.report.failed.add(&name(result));
            } else if result != "failing tests:" && !result.contains(" # ") {
                return Step::EndedBefore;
            }
            return Step::Continues;
        }
        // A message is indented, even its empty lines.
        let is_detail = !follows_empty_line && (line.is_empty() || line.starts_with(b"  "));
        if is_detail || line.starts_with(b"test at ") { Step::Continues } else { Step::EndedBefore }
    }
}
