//! `go test -json`: one event to a line, with its fields in a fixed order.

use bstr::ByteSlice;
use tallybook_domain::test_results::TestCounts;

use super::text::text;
use super::{Run, Runner, Step, begin_if};
use crate::names::{Names, identifier};
use crate::tally::{Counts, Report};

pub(super) const RUNNER: Runner = Runner { starts: &["{\"Time"], begin };

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    begin_if::<Events>(event(line).is_some())
}

#[derive(Default)]
struct Events {
    unfinished: u64,
    failed_to_build: bool,
    counts: TestCounts,
    failed: Names,
}

impl Run for Events {
    fn read(&mut self, line: &[u8]) -> Step {
        let Some((action, rest)) = event(line) else {
            return if self.is_under_way() { Step::Continues } else { Step::EndedBefore };
        };
        if action == b"output" {
            return Step::Continues;
        }
        let Some((_, name)) = rest.split_once_str(r#","Test":""#) else {
            self.failed_to_build |= rest.contains_str(r#""FailedBuild":"#);
            return Step::Continues;
        };
        match action {
            b"run" => self.unfinished += 1,
            b"pass" => self.counts.passed += 1,
            b"skip" => self.counts.skipped += 1,
            b"fail" => {
                self.counts.failed += 1;
                self.failed.add(identifier(text(name).split('/').next().unwrap_or_default()));
            }
            _ => {}
        }
        if matches!(action, b"pass" | b"skip" | b"fail") {
            self.unfinished = self.unfinished.saturating_sub(1);
        }
        Step::Continues
    }

    fn is_under_way(&self) -> bool {
        self.unfinished > 0
    }

    fn report(self: Box<Self>) -> Report {
        let is_whole = self.unfinished == 0 && !self.failed_to_build;
        let counts = if is_whole { Counts::Known(self.counts) } else { Counts::Unknown };
        Report { counts, failed: self.failed, ..Report::default() }
    }
}

/// The action in `{"Time":"…","Action":"pass","Package":"…"}`, and what follows it.
#[inline]
fn event(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let time = line.strip_prefix(br#"{"Time":""#)?;
    let action = time[time.find_byte(b'"')?..].strip_prefix(br#"","Action":""#)?;
    let (action, rest) = action.split_at(action.find_byte(b'"')?);
    Some((action, rest.strip_prefix(br#"","Package":""#)?))
}
