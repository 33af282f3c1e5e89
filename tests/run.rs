//! A wrapped command behaves as it would unwrapped, and its end is recorded.

use std::fs::{File, read_to_string, write};
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;

use crate::support::{TestEnv, list, text, wait_until};

on_both_stores!(
    bytes_pass_through_and_raw_stays_small,
    joined_streams_keep_their_order,
    the_status_passes_through,
    a_signal_reaches_the_command,
    a_fatal_signal_is_recorded_and_raised_again,
    an_ignored_signal_stays_ignored,
    a_closed_reader_stops_the_command,
    a_background_process_neither_delays_the_end_nor_dies,
    the_lease_outlasts_three_periods,
    the_run_of_a_dead_attempt_is_no_evidence_for_the_next,
);

fn holder(env: &TestEnv, claim_options: &str) -> TestEnv {
    env.create("Title");
    let agent = env.agent("dev");
    agent.ok(&format!("task claim 1 {claim_options}"));
    agent
}

/// Returns once `script` has printed its first line, which shows too that output is prompt.
fn start(agent: &TestEnv, script: &str) -> Child {
    let mut wrapper = agent.command("run -- sh -c").arg(script).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(wrapper.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    wrapper
}

fn bytes_pass_through_and_raw_stays_small(env: &TestEnv) {
    let bytes: Vec<u8> = (0..=255).cycle().take(1_000_003).collect();
    let input = env.dir.join("input");
    write(&input, &bytes).unwrap();
    let mut command = holder(env, "").command("run -- sh -c 'cat; cat input >&2'");
    let output = command.stdin(File::open(input).unwrap()).output().unwrap();
    assert!(output.status.success() && output.stdout == bytes && output.stderr == bytes);

    let event = env.last_event("command.run");
    assert_has!(event, {"evidence_source": "wrapped_run", "session_binding": "verified"});
    let raw = env.ok(&format!("raw {} --reason size --json", text(&event["event_id"])));
    assert!(raw.len() < bytes.len() / 2);
}

fn joined_streams_keep_their_order(env: &TestEnv) {
    let script =
        r#""$0" run -- sh -c 'for n in 1 3 5; do echo $n; echo $((n + 1)) >&2; done' 2>&1"#;
    assert_eq!(holder(env, "").sh(script).exits(0).stdout, "1\n2\n3\n4\n5\n6\n");
}

fn the_status_passes_through(env: &TestEnv) {
    let agent = holder(env, "");
    write(env.dir.join("plain.txt"), "").unwrap();
    for (command, status) in
        [("true", 0), ("sh -c 'exit 42'", 42), ("./plain.txt", 126), ("./absent", 127)]
    {
        let reply = agent.run(&format!("run -- {command}")).exits(status);
        assert_eq!(reply.stderr.contains(command), status >= 126, "{reply}");
        let event = env.last_event("command.run");
        assert_has!(event["payload"], {"ok": status == 0, "exit_code": status});
    }
}

/// SIGHUP, SIGINT and SIGQUIT take the same path, but a test runner may be ignoring them.
fn a_signal_reaches_the_command(env: &TestEnv) {
    let agent = holder(env, "");
    for signal in ["TERM", "USR1", "USR2"] {
        let script = format!("trap 'kill $!; exit 9' {signal}; sleep 60 & echo ready; wait");
        let mut wrapper = start(&agent, &script);
        env.sh(&format!("kill -{signal} {}", wrapper.id())).exits(0);
        assert_eq!(wrapper.wait().unwrap().code(), Some(9), "{signal}");
    }
}

/// There the session's leader is out of sight, so the session has no id.
#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the right to make a PID namespace"]
fn a_signal_reaches_the_command_in_a_pid_namespace() {
    let command = "trap 'kill $!; exit 9' TERM; sleep 30 & kill $PPID; wait";
    let agent = holder(&TestEnv::with_ledger("sqlite"), "").with_var("COMMAND", command);
    agent.sh(r#"unshare --pid --fork "$0" run -- sh -c "$COMMAND""#).exits(9);
}

fn a_fatal_signal_is_recorded_and_raised_again(env: &TestEnv) {
    let mut wrapper = start(&holder(env, ""), "echo ready; exec sleep 60");
    env.sh(&format!("kill -TERM {}", wrapper.id())).exits(0);
    assert_eq!(wrapper.wait().unwrap().signal(), Some(15));
    assert_has!(env.last_event("command.run")["payload"], {"ok": false});
}

fn an_ignored_signal_stays_ignored(env: &TestEnv) {
    let script = r#"trap '' HUP; "$0" run -- sh -c 'kill -HUP $$; echo alive'"#;
    assert_eq!(holder(env, "").sh(script).exits(0).stdout, "alive\n");
}

fn a_closed_reader_stops_the_command(env: &TestEnv) {
    let mut wrapper = start(&holder(env, ""), "exec yes ready");
    drop(wrapper.stdout.take());
    assert_eq!(wrapper.wait().unwrap().signal(), Some(13));
    assert_has!(env.last_event("command.run")["payload"], {"ok": false});
}

fn a_background_process_neither_delays_the_end_nor_dies(env: &TestEnv) {
    let wait = "for n in $(seq 600); do [ -e go ] && break; sleep 0.1; done";
    let script = format!("({wait}; echo log; echo alive >after) & echo ready");
    let mut wrapper = start(&holder(env, ""), &script);
    assert!(wrapper.wait().unwrap().success());
    drop(wrapper);
    let after = env.dir.join("after");
    assert!(!after.exists());
    write(env.dir.join("go"), "").unwrap();
    wait_until(|| read_to_string(&after).is_ok_and(|text| text == "alive\n"));
}

fn the_lease_outlasts_three_periods(env: &TestEnv) {
    let rival = env.agent("rival");
    let claim = format!("task claim 1 --json --session {}", rival.session());
    let tries = format!(r#"for n in 1 2 3; do sleep 2.1; "$0" {claim}; done"#);
    let reply = holder(env, "--ttl 2s").sh(&format!(r#""$0" run -- sh -c '{tries}' "$0""#));
    assert_eq!(reply.stdout.matches(r#""lease_held""#).count(), 3, "{reply}");
}

fn the_run_of_a_dead_attempt_is_no_evidence_for_the_next(env: &TestEnv) {
    let first = holder(env, "--ttl 1s");
    first.ok("run -- true");
    let attempt = env.last_event("command.run")["attempt_id"].take();
    assert_eq!(first.run("run -- sh -c 'kill -9 $PPID'").status, None);
    wait_until(|| !env.listed("--ready").is_empty());

    let second = env.agent("successor");
    let claim = second.json("task claim 1");
    assert_ne!(claim["attempt_id"], attempt);
    assert_has!(claim["earlier_attempts"][0], {"attempt_id": attempt});
    second.report_done("1");
    let diagnosis = env.json("diagnose 1");
    let edges = list(&diagnosis["tasks"][0]["edges"]);
    let action = edges.iter().find(|edge| edge["edge"] == "execution_to_action").unwrap();
    assert_has!(action, {"status": "missing"});
}
