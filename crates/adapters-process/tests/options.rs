//! What each option changes.
#![cfg(unix)]

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use tallybook_adapters_process::{Finished, Options, Stream, run};

const IS_COPY: &str = "TALLYBOOK_TEST_IS_COPY";

/// Also returns what the observer saw of stdout and of stderr.
fn observed(argv: &[&str], options: Options) -> (Finished, [String; 2]) {
    let (sender, chunks) = mpsc::channel();
    let observer = move |stream, chunk: &[u8]| sender.send((stream, chunk.to_vec())).unwrap();
    let options = Options { observer: Some(Box::new(observer)), ..options };
    let argv: Vec<_> = argv.iter().map(OsString::from).collect();
    let finished = run(&argv, options, Duration::from_secs(3600), || {});
    let mut seen = [String::new(), String::new()];
    for (stream, chunk) in chunks {
        seen[usize::from(stream == Stream::Stderr)].push_str(str::from_utf8(&chunk).unwrap());
    }
    (finished, seen)
}

/// The options act on the process's own outputs, so each test runs its command in a copy of itself
/// that has two pipes. This returns `None` in that copy.
fn copy_of_this_test() -> Option<Command> {
    let mut copy = Command::new(env::current_exe().unwrap());
    copy.args(["--exact", thread::current().name().unwrap(), "--nocapture"]).env(IS_COPY, "1");
    copy.stdout(Stdio::piped()).stderr(Stdio::piped());
    env::var_os(IS_COPY).is_none().then_some(copy)
}

#[test]
fn the_observer_sees_each_stream_of_a_command_in_its_folder() {
    if let Some(mut copy) = copy_of_this_test() {
        let output = copy.output().unwrap();
        return assert!(output.status.success() && output.stderr == b"err\n", "{output:?}");
    }
    let dir = std::path::Path::new("/bin").canonicalize().unwrap();
    let options = Options { dir: Some(dir.clone()), ..Options::default() };
    let (_, seen) = observed(&["./sh", "-c", "pwd -P; echo err >&2"], options);
    assert_eq!(seen, [format!("{}\n", dir.display()), "err\n".into()]);
}

#[test]
fn a_missing_folder_is_not_blamed_on_the_program() {
    let options = Options { dir: Some("no-such-folder".into()), ..Options::default() };
    let (finished, _) = observed(&["true"], options);
    assert_eq!(finished.spawn_error.as_deref(), Some("no-such-folder is not a folder"));
}

#[test]
fn stdout_can_go_to_stderr_in_order() {
    if let Some(mut copy) = copy_of_this_test() {
        let output = copy.output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stdout).contains("first"));
        return assert!(output.status.success() && output.stderr == b"first\nsecond\nthird\n");
    }
    let options = Options { stdout_to_stderr: true, ..Options::default() };
    let (_, seen) = observed(&["sh", "-c", "echo first; echo second >&2; echo third"], options);
    assert_eq!(seen, ["first\nsecond\nthird\n", ""]);
}

#[test]
fn a_command_can_outlive_the_reader() {
    if let Some(mut copy) = copy_of_this_test() {
        let mut copy = copy.spawn().unwrap();
        let first = BufReader::new(copy.stderr.take().unwrap()).lines().next();
        assert_eq!(first.unwrap().unwrap(), "1");
        return assert!(copy.wait_with_output().unwrap().status.success());
    }
    let options = Options { outlives_reader: true, ..Options::default() };
    let (finished, [_, seen]) = observed(&["sh", "-c", "seq 200000 >&2"], options);
    assert_eq!((finished.exit_code, &finished.output_error), (Some(0), &None));
    assert!(finished.stderr.text().ends_with("\n200000\n"));
    assert_eq!(seen.lines().count(), 200_000);
}

/// On Linux, a stream changes to another way of copying after some megabytes.
#[test]
fn a_long_stream_is_passed_on_and_observed_whole_even_if_the_reader_leaves_late() {
    let numbers =
        |last: u32| (1..=last).map(|number| format!("{number:0999}\n")).collect::<String>();
    if let Some(mut copy) = copy_of_this_test() {
        let mut copy = copy.spawn().unwrap();
        let expected = numbers(20_000);
        let mut passed_on = vec![0; expected.len()];
        copy.stderr.take().unwrap().read_exact(&mut passed_on).unwrap();
        assert!(passed_on == expected.as_bytes());
        return assert!(copy.wait_with_output().unwrap().status.success());
    }
    let options = Options { outlives_reader: true, ..Options::default() };
    let (finished, [_, seen]) = observed(&["sh", "-c", "seq -f %0999.0f 30000 >&2"], options);
    assert_eq!((finished.exit_code, finished.output_error), (Some(0), None));
    assert!(seen == numbers(30_000));
}
