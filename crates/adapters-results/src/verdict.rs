//! Recognises a failure from the last line of a command's output. It serves where `| tail` has cut
//! off what the counts are read from, and the pipe has hidden the exit status.

/// How the last line of a failed run begins.
const FAILURES: [&str; 9] = [
    // unittest
    "FAILED (failures=",
    "FAILED (errors=",
    // cargo test and nextest
    "test result: FAILED.",
    "error: test failed, to rerun",
    "error: doctest failed, to rerun",
    "error: test run failed",
    "error: could not compile `",
    // go test, for one package
    "FAIL\t",
    // GNU Make, when it gives up
    "make: *** ",
];

/// Whether `output` ends with a test runner or Make saying that it failed. Earlier lines are not
/// read, since a test may have printed them.
pub fn ends_in_failure(output: &str) -> bool {
    let last = output.trim_end().lines().next_back().unwrap_or_default();
    last == "FAIL" || FAILURES.iter().any(|start| last.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_line_tells_of_a_failure() {
        for failure in [
            "Ran 1 test in 0.001s\r\n\r\nFAILED (failures=1)\r\n",
            "FAIL\texample.com/shop\t0.006s\nFAIL\n",
            "error: test failed, to rerun pass `--lib`\n\n",
            "make: *** [Makefile:2: test] Error 1",
        ] {
            assert!(ends_in_failure(failure), "{failure}");
            assert!(!ends_in_failure(&format!("{failure}\nOK\n")), "{failure}");
        }
        for other in ["", "FAILURES are retried", "make: [Makefile:2: test] Error 1 (ignored)"] {
            assert!(!ends_in_failure(other), "{other}");
        }
    }
}
