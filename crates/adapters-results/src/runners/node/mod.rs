//! `node --test`. Both of its reporters end with the same totals, one to a line.

mod spec;
mod tap;

use tallybook_domain::test_results::TestCounts;

use super::text::script_path;
use super::{Run, Runner, begin_if};
use crate::names::title;

pub(super) const RUNNER: Runner =
    Runner { starts: &["TAP ", "ℹ ", "✔ ", "✖ ", "﹣ ", "⚠ "], begin };

fn begin(line: &[u8]) -> Option<Box<dyn Run>> {
    begin_if::<tap::Tap>(tap::begins(line)).or_else(|| begin_if::<spec::Spec>(spec::begins(line)))
}

/// The totals so far, and the number of tests that they must add up to.
#[derive(Default)]
struct Totals(Option<(u64, TestCounts)>);

impl Totals {
    /// Takes a line such as `pass 2`, or `None` for any other. Returns the counts at the last.
    #[inline]
    fn read(&mut self, line: Option<&str>) -> Option<TestCounts> {
        let so_far = self.0.take();
        let (label, number) = line?.split_once(' ')?;
        if label == "tests" {
            self.0 = Some((number.parse().ok()?, TestCounts::default()));
            return None;
        }
        let (tests, mut counts) = so_far?;
        match label {
            "suites" => {}
            "pass" => counts.passed = number.parse().ok()?,
            "fail" | "cancelled" => {
                counts.failed = counts.failed.checked_add(number.parse().ok()?)?
            }
            "skipped" | "todo" => {
                counts.skipped = counts.skipped.checked_add(number.parse().ok()?)?
            }
            "duration_ms" => return (counts.total() == tests).then_some(counts),
            _ => return None,
        }
        self.0 = Some((tests, counts));
        None
    }
}

/// A file that fails outside its tests is shown as a test, with its full path for a title.
fn name(text: &str) -> String {
    let file = text.starts_with('/').then(|| script_path(text.rsplit('/').next()?)).flatten();
    file.map_or_else(|| title(text), str::to_owned)
}
