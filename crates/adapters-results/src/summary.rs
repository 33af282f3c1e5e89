//! Follows a command's output, and gives each line to the runner whose run it belongs to.

use tallybook_domain::test_results::TestResults;

use crate::lines::Lines;
use crate::runners::{self, Run, Step};
use crate::tally::{Counts, Tally};

/// One of a command's two outputs. Output that was merged is `Stdout`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Finds the summaries of test runners in a command's output, in bounded memory.
#[derive(Default)]
pub struct SummaryReader {
    stdout: (Lines, Runs),
    stderr: (Lines, Runs),
}

impl SummaryReader {
    /// Takes the next bytes of `stream`. They may end anywhere, even inside a character.
    pub fn read(&mut self, stream: Stream, chunk: &[u8]) {
        let ((lines, runs), (_, other)) = match stream {
            Stream::Stdout => (&mut self.stdout, &self.stderr),
            Stream::Stderr => (&mut self.stderr, &self.stdout),
        };
        runs.other_is_under_way = other.open.as_ref().is_some_and(|run| run.is_under_way());
        lines.split(chunk, |line| runs.read(line));
    }

    /// The sum of all the runs. The counts are unknown if those of any run are.
    pub fn finish(self) -> TestResults {
        let [stdout, stderr] = [self.stdout, self.stderr].map(|(mut lines, mut runs)| {
            lines.flush(|line| runs.read(line));
            runs.close();
            runs.tally
        });
        stdout.with(stderr)
    }
}

/// The runs on one stream. While one is open it takes every line, so that what its tests print is
/// not read as another run.
#[derive(Default)]
struct Runs {
    open: Option<Box<dyn Run>>,
    tally: Tally,
    other_is_under_way: bool,
    /// Whether the open run began during a run on the other stream.
    overlaps: bool,
}

impl Runs {
    #[inline]
    fn read(&mut self, line: &[u8]) {
        if let Some(run) = &mut self.open {
            let step = run.read(line);
            if step == Step::Continues {
                return;
            }
            self.close();
            if step == Step::Ends {
                return;
            }
        }
        if let Some(mut run) = runners::begun_by(line) {
            let step = run.read(line);
            (self.open, self.overlaps) = (Some(run), self.other_is_under_way);
            if step != Step::Continues {
                self.close();
            }
        }
    }

    fn close(&mut self) {
        let Some(run) = self.open.take() else { return };
        let mut report = run.report();
        // Either a test of the other run printed this one, or two runners work side by side.
        if self.overlaps && report.counts != Counts::Absent {
            report.counts = Counts::Unknown;
        }
        self.tally.add(report);
    }
}
