//! The TAP reporter, which turns all that tests print into comments.

use super::{Totals, name};
use crate::runners::text::{after, indented};
use crate::runners::{Run, Step};
use crate::tally::{Counts, Report};

#[inline]
pub(super) fn begins(line: &[u8]) -> bool {
    line.starts_with(b"TAP version ")
}

#[derive(Default)]
pub(super) struct Tap {
    /// The totals follow the plan, such as `1..3`.
    has_plan: bool,
    totals: Totals,
    /// The indent of the open block of details, which quotes a failure's message.
    details: Option<usize>,
    /// The latest test that failed, until its details show whether only its subtests did.
    failing: Option<String>,
    report: Report,
}

impl Run for Tap {
    fn read(&mut self, line: &[u8]) -> Step {
        let (indent, rest) = indented(line);
        match (self.details, rest) {
            (Some(open), b"...") if indent == open => {
                self.details = None;
                self.failing.take().iter().for_each(|name| self.report.failed.add(name));
            }
            (Some(_), b"failureType: 'subtestsFailed'") => self.failing = None,
            (Some(_), _) => {}
            (None, b"---") => self.details = Some(indent),
            (None, _) if self.has_plan => {
                if let Some(counts) = self.totals.read(after(line, "# ")) {
                    self.report.counts = Counts::Known(counts);
                    return Step::Ends;
                }
                self.has_plan = line.starts_with(b"#");
            }
            (None, _) => {
                self.has_plan = line.starts_with(b"1..");
                let failure = after(rest, "not ok ").filter(|rest| !rest.contains(" # TODO"));
                self.failing = failure.and_then(|rest| Some(name(rest.split_once(" - ")?.1)));
            }
        }
        Step::Continues
    }

    fn report(self: Box<Self>) -> Report {
        self.report
    }
}
