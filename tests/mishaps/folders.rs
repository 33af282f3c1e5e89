//! A ledger's folder that is moved, copied, or used by root.

use std::fs::{rename, write};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use serde_json::{Value, json};

use crate::support::{Reply, TestEnv, files_under, text, write_files};

on_both_stores!(
    a_server_refuses_writes_once_its_project_is_moved,
    a_server_leaves_alone_the_ledger_that_took_its_place,
    #[ignore = "needs root"]
    the_owner_carries_on_whatever_root_ran,
);

/// Has `mcp` create one task before `mishap` and one after, and gives the second result.
fn create_over_mcp_around(env: &TestEnv, mishap: impl FnOnce()) -> Value {
    let mut server = env.command("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = server.stdin.take().unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = move |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(stdin, "{request}").unwrap();
        let mut reply: Value = serde_json::from_str(&replies.next().unwrap().unwrap()).unwrap();
        if method == "initialize" {
            let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            writeln!(stdin, "{ready}").unwrap();
        }
        reply["result"].take()
    };
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    ask("initialize", hello);
    let create =
        |title| json!({"name": "task_create", "arguments": {"title": title, "key": title}});
    assert_has!(ask("tools/call", create("Before")), {"isError": false});
    mishap();
    let result = ask("tools/call", create("After"));
    drop(ask);
    server.wait().unwrap();
    result
}

#[track_caller]
fn assert_refused_and_moved_whole(env: &TestEnv, result: &Value) {
    assert_eq!(result["structuredContent"]["error"]["code"], "store_unavailable", "{result:#}");
    let moved = env.cd("../moved");
    assert_eq!(moved.listed("").len(), 1);
    moved.create("Next");
    moved.ok("verify");
}

fn a_server_refuses_writes_once_its_project_is_moved(env: &TestEnv) {
    let away = || rename(&env.dir, env.dir.with_file_name("moved")).unwrap();
    let result = create_over_mcp_around(env, away);
    assert!(!env.dir.exists(), "{:?}", files_under(&env.dir).keys());
    assert_refused_and_moved_whole(env, &result);
}

fn a_server_leaves_alone_the_ledger_that_took_its_place(env: &TestEnv) {
    let mut newcomer = None;
    let result = create_over_mcp_around(env, || {
        rename(&env.dir, env.dir.with_file_name("moved")).unwrap();
        env.cd("").init(env.store).create("Other");
        newcomer = Some(files_under(&env.dir));
    });
    assert!(newcomer == Some(files_under(&env.dir)), "the other ledger was changed");
    assert_refused_and_moved_whole(env, &result);
}

fn the_owner_carries_on_whatever_root_ran(env: &TestEnv) {
    const OWNER: u32 = 65534;
    // The owner may not be able to reach the build folder.
    env.sh(&format!(r#"cp "$0" tallybook; chown -R {OWNER}:{OWNER} "$HOME""#)).exits(0);
    let as_owner = |line: &str| {
        let mut command = env.program("./tallybook");
        command.uid(OWNER).gid(OWNER).arg("--json").args(line.split(' '));
        Reply::new(line, command.output().unwrap()).exits(0).json()
    };
    write(env.dir.join("body"), "x".repeat(1 << 20)).unwrap();
    let as_root = |line: &str| {
        let reply = env.run(&format!("--json {line}")).exits(0);
        for file in files_under(&env.ledger).keys() {
            for path in [file, file.parent().unwrap()] {
                assert_eq!(path.metadata().unwrap().uid(), OWNER, "{path:?} after `{line}`");
            }
        }
        as_owner("task create Next");
        as_owner("verify");
        reply
    };
    let secret = as_root("task create Secret").json();
    // On the file store, this makes a new segment and a checkpoint.
    as_root("task create Large --body-file body");
    as_root(&format!("erase {} --reason leak", text(&secret["event_id"])));
    let session = as_root("session start --agent root").json();
    as_root(&format!("run --session {} -- true", text(&session["session_id"])));
    if env.store == "fs" {
        env.cd(".tallybook")
            .sh("rm -r derived locks; echo note >tasks/$(ls tasks | head -1)")
            .exits(0);
    }
    as_root("repair");
}

#[test]
fn a_copy_opens_whichever_folder_was_copied_first() {
    for early in ["journal", "derived", "tasks"] {
        println!("{early} was copied first");
        let env = TestEnv::with_ledger("fs");
        env.create("First");
        let mut files = files_under(&env.ledger.join(early));
        env.create("Second");
        env.ok("task edit 1 --revision 1 --priority P0");
        let later = files_under(&env.ledger).into_iter();
        files.extend(later.filter(|(path, _)| !path.starts_with(env.ledger.join(early))));

        let copy = TestEnv::without_ledger();
        let place = |path: &std::path::Path| copy.dir.join(path.strip_prefix(&env.dir).unwrap());
        write_files(files.into_iter().map(|(path, bytes)| (place(&path), bytes)));
        assert_eq!(copy.listed("").len(), if early == "journal" { 1 } else { 2 });
        copy.ok("verify");
        copy.create("Next");
        copy.ok("verify");
    }
}

#[test]
fn cp_of_a_ledger_that_is_being_written_opens() {
    let env = TestEnv::with_ledger("fs");
    env.create("First");
    let (is_done, copies) = (AtomicBool::new(false), 0..10);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                env.create("More");
            }
        });
        for copy in copies.clone() {
            // `cp` complains if a temporary file vanishes, and copies the rest.
            env.sh(&format!("mkdir ../{copy}; cp -r .tallybook ../{copy}/"));
        }
        is_done.store(true, Relaxed);
    });
    for copy in copies.map(|copy| env.cd(&format!("../{copy}"))) {
        copy.create("Next");
        copy.ok("verify");
    }
}
