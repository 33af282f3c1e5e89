//! The test runners whose output is understood, one to a file.
//!
//! Every line of a command's output passes through here. So a runner rejects a line by its first or
//! last bytes, and only then decodes or searches it.

mod cargo;
mod go;
mod go_json;
mod jest;
mod maven;
mod mocha;
mod nextest;
mod node;
mod pytest;
mod sieve;
mod text;
mod unittest;
mod vitest;

use self::sieve::Sieve;
use crate::tally::{Counts, Report};

/// Where two runners print alike, the one with the stricter form comes first.
const RUNNERS: &[Runner] = &[
    pytest::RUNNER,
    unittest::RUNNER,
    cargo::RUNNER,
    nextest::RUNNER,
    go::RUNNER,
    go_json::RUNNER,
    vitest::RUNNER,
    jest::RUNNER,
    node::RUNNER,
    mocha::RUNNER,
    maven::RUNNER,
];

struct Runner {
    /// How a line that begins a run can start, after its indent. `#` stands for a digit, and `*` for
    /// a mark of progress such as a dot. Most other lines never reach `begin`.
    starts: &'static [&'static str],
    /// Returns a new run if the line begins one. The run then reads that same line.
    begin: fn(&[u8]) -> Option<Box<dyn Run>>,
}

/// One run of a runner, from the first line that shows it.
pub(crate) trait Run: Send {
    /// Takes a line that has no colour codes and no line ending.
    fn read(&mut self, line: &[u8]) -> Step;

    /// Whether tests may be running now, and so printing to the other stream.
    fn is_under_way(&self) -> bool {
        true
    }

    /// Called when the run or the output has ended. A run that was cut short has unknown counts.
    fn report(self: Box<Self>) -> Report;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Step {
    Continues,
    /// This line was the run's last.
    Ends,
    /// The run was over before this line, which may begin another.
    EndedBefore,
}

#[inline]
pub(crate) fn begun_by(line: &[u8]) -> Option<Box<dyn Run>> {
    static SIEVE: Sieve = {
        let (mut sieve, mut runner) = (Sieve::EMPTY, 0);
        while runner < RUNNERS.len() {
            sieve.add(runner, RUNNERS[runner].starts);
            runner += 1;
        }
        sieve
    };
    SIEVE.owners(text::indented(line).1).find_map(|runner| (RUNNERS[runner].begin)(line))
}

#[inline]
fn begin_if<R: Run + Default + 'static>(begins: bool) -> Option<Box<dyn Run>> {
    begins.then(|| Box::new(R::default()) as _)
}

/// A run that one line tells of in full, such as "no tests were found".
fn one_line(counts: Counts) -> Option<Box<dyn Run>> {
    Some(Box::new(OneLine(counts)))
}

struct OneLine(Counts);

impl Run for OneLine {
    fn read(&mut self, _: &[u8]) -> Step {
        Step::Ends
    }

    fn report(self: Box<Self>) -> Report {
        Report { counts: self.0, ..Report::default() }
    }
}
