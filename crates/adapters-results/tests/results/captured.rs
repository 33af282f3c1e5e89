//! The files under `tests/captured`: what real runners printed, and what is to be read from it.
//!
//! Each run is a `$ command` line, a `= passed failed skipped` or `= unknown` line, a `! name` line
//! for each failed test, and then its output, with `1|` before stdout and `2|` before stderr.

use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};

use tallybook_adapters_results::{Stream, SummaryReader};
use tallybook_domain::test_results::{TestCounts, TestResults};

#[derive(Default)]
pub struct Captured {
    pub command: String,
    pub expected: TestResults,
    /// Each line has its line ending.
    pub lines: Vec<(Stream, String)>,
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/captured")
}

pub fn parse_counts(text: &str) -> Option<TestCounts> {
    let numbers: Vec<u64> = text.split_whitespace().map_while(|it| it.parse().ok()).collect();
    let [passed, failed, skipped] = numbers.try_into().ok()?;
    Some(TestCounts { passed, failed, skipped })
}

impl Captured {
    pub fn all() -> Vec<Self> {
        let mut paths: Vec<_> =
            fs::read_dir(folder()).unwrap().map(|it| it.unwrap().path()).collect();
        paths.sort();
        let mut runs = Vec::<Self>::new();
        for path in paths {
            for line in fs::read_to_string(path).unwrap().split_inclusive('\n') {
                let (mark, rest) = line.split_at(2);
                if mark == "$ " {
                    runs.push(Self::default());
                }
                let run = runs.last_mut().unwrap();
                match mark {
                    "$ " => run.command = rest.trim_end().into(),
                    "= " => run.expected.counts = parse_counts(rest),
                    "! " => run.expected.failed.push(rest.trim_end().into()),
                    "1|" => run.lines.push((Stream::Stdout, rest.into())),
                    "2|" => run.lines.push((Stream::Stderr, rest.into())),
                    _ => panic!("{line}"),
                }
            }
        }
        assert!(!runs.is_empty());
        runs
    }

    pub fn read(&self) -> TestResults {
        let mut reader = SummaryReader::default();
        self.lines.iter().for_each(|(stream, line)| reader.read(*stream, line.as_bytes()));
        reader.finish()
    }
}

impl Display for Captured {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "$ {}", self.command)?;
        match self.expected.counts {
            Some(counts) => writeln!(f, "= {} {} {}", counts.passed, counts.failed, counts.skipped),
            None => writeln!(f, "= unknown"),
        }?;
        self.expected.failed.iter().try_for_each(|name| writeln!(f, "! {name}"))?;
        self.lines.iter().try_for_each(|(stream, line)| {
            let mark = if *stream == Stream::Stdout { 1 } else { 2 };
            writeln!(f, "{mark}|{}", line.strip_suffix('\n').unwrap_or(line))
        })
    }
}
