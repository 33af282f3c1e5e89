//! Runs that end while their store is busy or out of reach.

use std::fs::{remove_file, rename, write};
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use crate::hooks::lock;
use crate::postgres::support as postgres;
use crate::remote::machine;
use crate::server::Server;
use crate::support::{TestEnv, list, wait_until};

on_both_stores!(
    a_run_that_ends_while_the_store_is_locked_is_recorded_later,
    a_run_that_ends_after_its_project_was_moved_is_recorded,
);
mod killed {
    use super::the_end_of_a_check_is_recorded_before_its_files_are_hashed;

    on_all_stores!(the_end_of_a_check_is_recorded_before_its_files_are_hashed);
}

/// Exits 3 once `go` exists in the folder above. It leaves the project's files as they were.
const WAITING: &str =
    "sh -c 'echo >>../started; until [ -e ../go ]; do sleep 0.02; done; echo result; exit 3'";

fn start_waiting(shell: &TestEnv, options: &str) -> Child {
    let run = shell.command(&format!("run {options} -- {WAITING}")).spawn().unwrap();
    wait_until(|| shell.dir.join("../started").exists());
    run
}

fn let_it_end(shell: &TestEnv) {
    write(shell.dir.with_file_name("go"), "").unwrap();
}

fn holding_a_task(operator: &TestEnv, agents_shell: &TestEnv, check: &str) -> TestEnv {
    operator.create(&format!("Title --check {}", shlex::try_quote(check).unwrap()));
    let dev = agents_shell.agent("dev");
    dev.ok("task claim 1");
    dev
}

/// Only names are read, since the files come and go.
fn spooled_runs(shell: &TestEnv) -> usize {
    shell.sh("find \"$HOME\" -path '*/spool/runs/*.json'").stdout.lines().count()
}

#[track_caller]
fn assert_recorded(operator: &TestEnv, dev: &TestEnv) {
    let report = dev.json("report 1 --outcome failed");
    assert_has!(report["checks"][0], {"reason_code": "check_ran_on_reported_tree", "exit_code": 3});
    assert_eq!(operator.json("raw --task 1 --reason look")["raw"]["stdout"], "result\n");
    operator.ok("verify");
}

fn a_run_that_ends_while_the_store_is_locked_is_recorded_later(env: &TestEnv) {
    let dev = holding_a_task(env, env, WAITING);
    let mut run = start_waiting(&dev, "--key once");
    let held = lock(env);
    let_it_end(&dev);
    wait_until(|| spooled_runs(env) == 2);
    run.kill().and_then(|()| run.wait()).unwrap();
    drop(held);
    wait_until(|| !env.ledger.join("spool").exists());
    assert!(
        dev.run(&format!("run --key once -- {WAITING}")).exits(3).stderr.contains("not run again")
    );
    assert_recorded(env, &dev);
}

#[test]
fn a_run_that_ends_while_the_server_is_down_is_recorded_later() {
    let env = TestEnv::with_ledger("sqlite");
    let mut server = Server::start(&env, "");
    let dev = holding_a_task(&env, &machine(&env, &server.url, "dev", "host"), WAITING);
    let mut run = start_waiting(&dev, "");
    server.stop("KILL");
    let_it_end(&dev);
    wait_until(|| spooled_runs(&dev) == 2);
    run.kill().and_then(|()| run.wait()).unwrap();
    let _server =
        Server::start(&env, &format!("--listen {}", server.url.trim_start_matches("http://")));
    assert_recorded(&env, &dev);
}

#[test]
fn a_write_through_the_server_comes_after_what_waits_in_the_spool() {
    let env = TestEnv::with_ledger("sqlite");
    let server = Server::start(&env, "");
    let client = server.client(&env, "program", "write");
    // With this role taken, no watcher empties the spool.
    let watcher = std::fs::File::create(env.ledger.join("spool.watch")).unwrap();
    watcher.lock().unwrap();
    let held = lock(&env);
    let call = r#"{"hook_event_name":"PostToolUse","session_id":"s","tool_name":"Grep"}"#;
    env.sh(&format!("echo '{call}' | \"$0\" hook claude-code")).exits(0);
    drop(held);
    assert!(env.ledger.join("spool").exists());

    client.keyed("later").post("/v1/tasks", serde_json::json!({"title": "Later"})).is(201);
    let seq = |event_type| env.last_event(event_type)["seq"].as_u64();
    assert!(seq("tool.call") < seq("task.created"));
}

fn a_run_that_ends_after_its_project_was_moved_is_recorded(env: &TestEnv) {
    let dev = holding_a_task(env, env, "true");
    let mut run = start_waiting(&dev, "");
    rename(&env.dir, env.dir.with_file_name("moved")).unwrap();
    let_it_end(&dev);
    assert_eq!(run.wait().unwrap().code(), Some(3));
    assert!(!env.dir.exists());
    let mut moved = env.clone();
    moved.dir.set_file_name("moved");
    assert_has!(moved.last_event("command.run")["payload"], {"exit_code": 3});
}

fn the_end_of_a_check_is_recorded_before_its_files_are_hashed(env: &TestEnv) {
    // The check leaves a file that git takes as long to read as it would a very large one.
    let filter = "touch ../hashing; while [ -e ../hashing ]; do sleep 0.02; done; cat";
    let setup = format!("git init --quiet; git config filter.slow.clean '{filter}'");
    env.sh(&format!("{setup}; echo 'large filter=slow' >.gitattributes")).exits(0);
    let check = "sh -c 'echo data >large'";
    let dev = holding_a_task(env, env, check);
    let mut run = dev.command(&format!("run -- {check}")).spawn().unwrap();
    wait_until(|| env.dir.join("../hashing").exists());
    kill_process(Pid::from_child(&run), Signal::TERM).unwrap();
    run.kill().and_then(|()| run.wait()).unwrap();
    remove_file(env.dir.join("../hashing")).unwrap();
    assert_has!(env.last_event("command.run")["payload"], {"exit_code": 0});
    assert_eq!(env.show("1")["attempts"][0]["unfinished_runs"], 0);
}

/// `there` reaches the same ledger as `here`, but cannot see its locks.
fn assert_runs_once(here: &TestEnv, there: &TestEnv) {
    let mut run = start_waiting(&here.agent("a"), "--key once");
    let (retry, line) = (there.agent("b"), format!("run --key once -- {WAITING}"));
    retry.refused(&line, "effect_in_progress");
    there.refused("effect resolve once --did-not-happen", "effect_in_progress");
    let_it_end(here);
    assert_eq!(run.wait().unwrap().code(), Some(3));
    assert!(retry.run(&line).exits(3).stderr.contains("not run again"));
    let events = there.json("activity");
    let starts = list(&events["events"]).iter().filter(|it| it["event_type"] == "run.started");
    assert_eq!(starts.count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_keyed_run_is_in_progress_for_another_folder_of_its_ledger() {
    let here = postgres::fresh();
    assert_runs_once(&here, &postgres::joined(&here));
}

#[test]
fn a_keyed_run_at_the_store_is_in_progress_for_a_client_of_its_server() {
    let here = TestEnv::with_ledger("sqlite");
    let server = Server::start(&here, "");
    assert_runs_once(&here, &machine(&here, &server.url, "there", "operator"));
}
