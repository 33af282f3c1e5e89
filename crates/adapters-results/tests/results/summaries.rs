//! Counts and names from runners' output.

use tallybook_adapters_results::{Stream, SummaryReader};
use tallybook_domain::test_results::{TestCounts, TestResults};

use crate::captured::{Captured, parse_counts};

fn read(output: impl AsRef<[u8]>) -> TestResults {
    let mut reader = SummaryReader::default();
    reader.read(Stream::Stdout, output.as_ref());
    reader.finish()
}

fn merged(run: &Captured) -> String {
    run.lines.iter().map(|(_, line)| line.as_str()).collect()
}

/// The output of the first captured run of `command`, on one stream and without colour.
fn output_of(command: &str) -> String {
    let output = merged(Captured::all().iter().find(|run| run.command == command).expect(command));
    anstream::adapter::strip_str(&output).to_string()
}

#[test]
fn every_captured_run_is_read_however_it_arrives() {
    let mut random = fastrand::Rng::with_seed(1);
    for run in Captured::all() {
        assert_eq!(run.read(), run.expected, "{run}");
        let mut reader = SummaryReader::default();
        for (stream, line) in &run.lines {
            let line = line.replace('\n', "\r\n");
            line.as_bytes()
                .chunks(random.usize(1..9))
                .for_each(|chunk| reader.read(*stream, chunk));
        }
        assert_eq!(reader.finish(), run.expected, "with CRLF, in pieces: {run}");
    }
}

/// Any two runs, with nothing between them, give their sum or else no counts.
#[test]
fn two_runs_never_give_a_partial_sum() {
    let runs = Captured::all();
    let runs: Vec<_> = runs.iter().map(|run| (&run.command, merged(run))).collect();
    // A quiet Maven run that passes prints nothing at all.
    let runs = runs.iter().filter(|(command, _)| *command != "mvn test -q -Dtest=passing");
    let runs: Vec<_> =
        runs.map(|(command, output)| (command, output, read(output).counts)).collect();
    let mut wrong = Vec::new();
    for (first, before, one) in &runs {
        for (second, after, other) in &runs {
            let sum = one.zip(*other).map(|(one, other)| TestCounts {
                passed: one.passed + other.passed,
                failed: one.failed + other.failed,
                skipped: one.skipped + other.skipped,
            });
            let counts = read(format!("{before}{after}")).counts;
            if counts.is_some() && counts != sum {
                wrong.push(format!("{first}; {second}: {counts:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

const PASSING: [&str; 12] = [
    "pytest passing.py",
    "pytest -q passing.py",
    "python -m unittest passing",
    "python -m unittest -v passing",
    "cargo test --test passing",
    "cargo nextest run --test passing",
    "jest passing",
    "vitest run --reporter=dot passing",
    "mocha passing.test.js",
    "node --test --test-reporter=tap passing.test.js",
    "node --test --test-reporter=spec passing.test.js",
    "mvn test -Dtest=passing",
];

#[test]
fn the_usual_runs_are_summed_in_any_order() {
    let outputs = PASSING.map(output_of);
    for (first, before) in PASSING.iter().zip(&outputs) {
        for (second, after) in PASSING.iter().zip(&outputs) {
            let counts = read(format!("{before}{after}")).counts;
            assert_eq!(counts, parse_counts("4 0 0"), "{first}; {second}");
        }
    }
}

#[test]
fn a_run_that_is_cut_short_leaves_the_sum_unknown() {
    let whole = output_of("cargo test --test passing");
    for (command, last) in [
        ("pytest passing.py", "[100%]"),
        ("python -m unittest -v passing", "... ok"),
        ("cargo test --test passing", "... ok"),
        ("cargo nextest run --test passing", "PASS"),
        ("go test -v ./passing", "--- PASS"),
        ("go test -json ./passing", "pause"),
        ("jest passing", "✓"),
        ("vitest run failing", "✓"),
        ("mocha passing.test.js", "✔ adds"),
        ("node --test --test-reporter=tap passing.test.js", "ok 1"),
        ("node --test --test-reporter=spec passing.test.js", "ms)"),
        ("mvn test -Dtest=passing", "Running"),
    ] {
        let output = output_of(command);
        let cut = &output[..output.find(last).unwrap() + last.len()];
        assert_eq!(read(format!("{whole}{cut}")).counts, None, "{command}");
    }
}

#[test]
fn a_whole_run_that_a_test_prints_is_not_counted() {
    for (outer, after) in [
        ("pytest passing.py", "collected 2 items\n"),
        ("cargo test --test passing", "test one ... ok\n"),
        ("cargo nextest run --test passing", "1 binary\n"),
        ("go test -v ./passing", "=== RUN   Example\n"),
        ("python -m unittest -v passing", "(passing.Sums.test_one) ... "),
        ("vitest run --reporter=dot passing", "\n\n"),
        ("mvn test -Dtest=passing", "Running shop.passing\n"),
    ] {
        let output = output_of(outer);
        for inner in PASSING.into_iter().chain(["go test -v ./failing", "pytest failing.py"]) {
            let nested = output.replacen(after, &format!("{after}{}", output_of(inner)), 1);
            assert_ne!(nested, output);
            assert_eq!(read(&nested), read(&output), "{inner} in {outer}");
        }
    }
}

#[test]
fn a_summary_on_the_other_stream_during_a_run_leaves_the_counts_unknown() {
    let outer = output_of("pytest passing.py");
    let (start, end) = outer.split_at(outer.find("collected").unwrap());
    let mut reader = SummaryReader::default();
    reader.read(Stream::Stdout, start.as_bytes());
    reader.read(Stream::Stderr, output_of("python -m unittest passing").as_bytes());
    reader.read(Stream::Stdout, end.as_bytes());
    assert_eq!(reader.finish().counts, None);
}

#[test]
fn ordinary_text_has_no_counts_and_hides_none() {
    let passing = output_of("cargo test --test passing");
    for text in [
        "",
        "5 passed",
        "3 files in 0.5s",
        "All 12 tests passed!",
        "Ran 3 tests in 0.1s\n\nOK",
        "Tests: 3 passed, 3 total",
        "=== 2 packages in 1s ===",
        "running 3 migrations",
        "PASS lint\nok\n...\n✔ Built in 12ms",
        &"-".repeat(70),
        &"=".repeat(70),
        &"no line ending ".repeat(100_000),
    ] {
        assert_eq!(read(text), TestResults::default(), "{text}");
        assert_eq!(
            read(format!("{text}\n{passing}{text}")).counts,
            parse_counts("2 0 0"),
            "{text}"
        );
    }
}

/// These need a slow run, a plug-in or a later version, so they are written out and not captured.
#[test]
fn rarer_summaries() {
    for (output, counts, failed) in [
        ("= 2 passed, 1 warning, 3 rerun in 65.03s (0:01:05) =", "2 0 0", ""),
        (
            "     Summary [ 9.0s] 4/9 tests run: 2 passed (1 slow, 1 flaky), 1 failed, 1 timed out, 3 skipped",
            "2 2 3",
            "",
        ),
        (
            "=== RUN   TestA\nno line ending--- FAIL: TestA (0.00s)\nFAIL\tshop\t0.1s",
            "0 1 0",
            "TestA",
        ),
        (
            "[INFO]  T E S T S\n\
             [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 1 s <<< FAILURE! -- in a.BTest\n\
             [ERROR] a.BTest.adds(String)[1] -- Time elapsed: 0.1 s <<< FAILURE!\n\
             [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Flakes: 1",
            "1 1 0",
            "a.BTest.adds",
        ),
    ] {
        let results = read(output);
        assert_eq!(
            (results.counts, &*results.failed.concat()),
            (parse_counts(counts), failed),
            "{output}"
        );
    }
}

#[test]
fn damaged_output_never_panics_and_names_stay_within_their_limits() {
    let mut random = fastrand::Rng::with_seed(2);
    let lines: Vec<_> = Captured::all().into_iter().flat_map(|run| run.lines).collect();
    let insertions: [&[u8]; 6] = [b"18446744073709551615", b"\xff", b"\x07", b"\x1b", b"\n", b" "];
    for _ in 0..2000 {
        let mut reader = SummaryReader::default();
        for (stream, line) in lines.iter().skip(random.usize(..lines.len())).take(60) {
            let mut line = line.clone().into_bytes();
            if random.u8(..4) == 0 {
                let start = random.usize(..line.len());
                let end = line.len().min(start + random.usize(..4));
                line.splice(start..end, random.choice(insertions).unwrap().iter().copied());
            }
            reader.read(*stream, &line);
        }
        let failed = reader.finish().failed;
        assert!(failed.len() <= TestResults::NAMES_MAX);
        assert!(!failed.concat().contains(char::is_control), "{failed:?}");
    }
}
