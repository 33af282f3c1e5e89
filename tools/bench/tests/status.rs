//! A short trial of the `status` section, which fails if any view leaves a task out. It uses the
//! `tallybook` that `cargo test --workspace` builds beside the benchmark.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

#[test]
fn every_view_is_complete_and_gets_a_ratio() {
    let options = "--only status --stores sqlite --entries 200,1000 --rounds 1";
    let mut bench = Command::new(env!("CARGO_BIN_EXE_tallybook-bench"));
    let mut bench = bench.args(options.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(300);
    while bench.try_wait().unwrap().is_none() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(100));
    }
    bench.kill().unwrap();
    let output = bench.wait_with_output().unwrap();
    let tables = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{}\n{tables}", output.status);
    assert_eq!(tables.matches("| ≤ 1.3 × |").count(), 7, "{tables}");
}
