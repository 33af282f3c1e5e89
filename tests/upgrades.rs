//! From format 1 to this one. Some of these run a real build of the release that wrote format 1,
//! which `.ci/released` makes and TALLYBOOK_TEST_RELEASED names.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;
use std::{env, thread};

use serde_json::{Value, json};

use crate::formats::{assert_whole, copy_of, format_1_anchor};
use crate::server::Server;
use crate::support::{TestEnv, files_under, list, text, wait_until};
use crate::{mcp, postgres};

/// Makes a test of each `fn(store)` for each store.
macro_rules! for_each_store {
    ($($(#[ignore = $why:literal])? $scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            #[test]
            $(#[ignore = $why])?
            fn sqlite() {
                super::$scenario("sqlite");
            }

            #[test]
            $(#[ignore = $why])?
            fn fs() {
                super::$scenario("fs");
            }

            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                super::$scenario("postgres");
            }
        }
    )+};
}

for_each_store!(
    a_hook_leaves_the_upgrade_to_another_and_loses_no_event,
    #[ignore = "is slow"]
    an_upgrade_that_is_killed_loses_nothing,
    #[ignore = "needs the released build"]
    every_answer_and_key_of_the_release_holds_after_the_upgrade,
    #[ignore = "needs the released build"]
    the_release_refuses_an_upgraded_ledger_even_while_it_is_running,
    #[ignore = "needs the released build"]
    the_release_refuses_a_new_ledger,
    #[ignore = "needs the released build"]
    an_empty_ledger_is_upgraded_too,
);

fn released(shell: &TestEnv) -> TestEnv {
    shell.with_binary(&env::var("TALLYBOOK_TEST_RELEASED").expect("a path from .ci/released"))
}

fn current(shell: &TestEnv) -> TestEnv {
    shell.with_binary(env!("CARGO_BIN_EXE_tallybook"))
}

/// A project with an empty ledger that this shell's binary made.
fn init(mut shell: TestEnv, store: &'static str) -> TestEnv {
    let named = if store == "postgres" { postgres::support::url() } else { store.into() };
    let made = shell.json(&format!("init --store {named}"));
    (shell.store, shell.ledger) = (store, text(&made["ledger"]).into());
    shell
}

fn deliver_hook(shell: &TestEnv) {
    let call = json!({"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Grep"});
    shell.sh(&format!("echo '{call}' | \"$0\" hook claude-code")).exits(0);
}

fn format_of(env: &TestEnv) -> Value {
    let settings = std::fs::read(env.ledger.join("ledger.json")).unwrap();
    serde_json::from_slice::<Value>(&settings).unwrap()["format"].take()
}

fn a_hook_leaves_the_upgrade_to_another_and_loses_no_event(store: &'static str) {
    let env = copy_of(store);
    let watcher = File::create(env.ledger.join("spool.watch")).unwrap();
    watcher.lock().unwrap();
    deliver_hook(&env);
    assert_eq!((format_of(&env), files_under(&env.ledger.join("spool")).len()), (json!(1), 1));

    watcher.unlock().unwrap();
    deliver_hook(&env);
    // The second hook may empty the spool just before the upgrade has noted the new format.
    wait_until(|| !env.ledger.join("spool").exists() && format_of(&env) == 2);
    let events = env.json("activity");
    let calls = list(&events["events"]).iter().filter(|it| it["payload"]["tool"] == "Grep");
    assert_eq!(calls.count(), 2);
    env.ok(&format!("verify --anchor {}", format_1_anchor()));
}

fn an_upgrade_that_is_killed_loses_nothing(store: &'static str) {
    const KILLS: u32 = 200;
    let (timed, started) = (copy_of(store), Instant::now());
    let tasks = timed.json("task list");
    let whole_run = started.elapsed();
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(11), 0);
    while kills < KILLS {
        let env = copy_of(store);
        // Later tries strike the recovery from earlier ones.
        while format_of(&env) == 1 {
            let mut upgrade = env.command("task list").spawn().unwrap();
            thread::sleep(whole_run.mul_f64(rng.f64() * 1.1));
            upgrade.kill().unwrap();
            let status = upgrade.wait().unwrap();
            assert!(status.success() || status.signal() == Some(9), "{status}");
            kills += u32::from(!status.success());
            if rng.u8(..3) == 0 {
                break;
            }
        }
        assert_eq!(env.json("task list"), tasks);
        assert_whole(&env);
    }
}

/// Removes the fields that answers have gained since the release. All others must stay as they were.
fn without_the_new_fields(mut answer: serde_json::Value) -> serde_json::Value {
    let added = ["check_results", "findings", "change", "notes", "discovered_from"];
    let of_card = |card: &mut serde_json::Value| {
        card.as_object_mut()
            .unwrap()
            .retain(|name, _| !["situation", "sentence", "link"].contains(&name.as_str()));
    };
    if answer.get("attempts").is_some() {
        answer.as_object_mut().unwrap().retain(|name, _| !added.contains(&name.as_str()));
        of_card(&mut answer);
        for list in ["reports", "reviews", "evals"] {
            for writing in answer[list].as_array_mut().unwrap() {
                writing.as_object_mut().unwrap().remove("by_operator");
            }
        }
    }
    answer
        .get_mut("tasks")
        .and_then(|it| it.as_array_mut())
        .into_iter()
        .flatten()
        .for_each(of_card);
    let tasks = answer.get_mut("tasks").and_then(|it| it.as_array_mut()).into_iter().flatten();
    for edge in tasks.filter_map(|task| task.get_mut("edges")?.as_array_mut()).flatten() {
        assert!(edge.as_object_mut().unwrap().remove("tests").is_none_or(|it| it.is_null()));
    }
    answer
}

fn every_answer_and_key_of_the_release_holds_after_the_upgrade(store: &'static str) {
    let old = init(released(&TestEnv::without_ledger()), store);
    let (dev, ops) = (old.agent("dev"), old.agent("ops"));
    let mut keyed = Vec::new();
    let mut write = |shell: &TestEnv, line: &str| {
        let line = format!("--key k{} {line}", keyed.len());
        let answer = shell.json(&line);
        keyed.push((current(shell), line, answer["event_id"].clone()));
        answer
    };
    write(&old, "task create One --body b --to dev --label l --check true");
    write(&old, "task create Two --after 1 --priority P0");
    write(&old, "task edit 2 --revision 1 --title Second --clear after");
    write(&old, "session start --agent qa --role QA");
    write(&dev, "task claim 1 --ttl 2h");
    write(&dev, "task release 1 --reason later");
    write(&dev, "task claim 1");
    let edit = write(&dev, r#"record action file.edit --payload '{"path":"a.rs","ok":false}'"#);
    write(&dev, "record skill lint --level invoked");
    write(&dev, "report 1 --progress");
    write(&dev, "report 1 --outcome blocked");
    write(&old, "task reject 1");
    write(&dev, "task claim 1 --ttl 3h");
    dev.ok("run --key check -- true");
    let report = write(&dev, "report 1 --outcome done --body Done");
    write(&old, &format!("review {} --verdict approve --skill lint", text(&report["report_id"])));
    write(&old, "eval 1 --body Fine");
    write(&old, "task accept 1");
    write(&old, "task archive 1");
    write(&old, "task cancel 2");
    write(&old, "erase --older-than 30d --reason old");
    for answer in ["happened", "did-not-happen"] {
        ops.run(&format!("run --key {answer} -- sh -c 'kill -9 $PPID'"));
        write(&old, &format!("effect resolve {answer} --{answer}"));
    }
    write(&ops, "session end");
    let secret = old.create("Secret");
    write(&old, &format!("erase {secret} --reason leak"));
    old.ok("token create t --scope read");
    write(&old, "token revoke t");
    dev.run("run -- hunter2").exits(127);
    let raw = format!("raw {} --reason look", text(&edit["event_id"]));
    let raw_before = old.json(&raw)["raw"].take();

    let reads = "verify,task list,task show 1,task show 2,diagnose,reconcile,skills,session list,\
                 token list,activity --task 1";
    let before: Vec<_> = reads.split(',').map(|line| (line, old.json(line))).collect();
    assert!(old.ok("activity").contains("hunter2"));
    let new = current(&old);
    for (line, answer) in before {
        assert_eq!(without_the_new_fields(new.json(line)), answer, "{line}");
    }
    assert_eq!(new.json("task show 1")["check_results"][0]["result"], "passed");
    assert!(!new.ok("activity").contains("hunter2"));
    for (shell, line, event_id) in keyed {
        assert_has!(shell.json(&line), {"disposition": "reused", "event_id": event_id});
    }
    assert!(current(&dev).run("run --key check -- true").exits(0).stderr.contains("not run again"));
    assert_eq!(new.json(&raw)["raw"], raw_before);
    assert!(new.create("Next").ends_with("-004"));
    new.ok("verify");
}

/// Every command of the release fails, and neither the journal nor the spool gains anything.
fn assert_refused(old: &TestEnv) {
    let anchor = current(old).anchor();
    for line in ["task create Late", "task list", "repair", "verify", "export", "init"] {
        old.fails(line, 5, "format_unsupported");
    }
    deliver_hook(old);
    assert!(!old.ledger.join("spool").exists());
    assert_eq!(current(old).anchor(), anchor);
}

fn the_release_refuses_an_upgraded_ledger_even_while_it_is_running(store: &'static str) {
    let old = init(released(&TestEnv::without_ledger()), store);
    let (server, mut mcp) = (Server::start(&old, ""), mcp::Server::start(&old, ""));
    let token = old.json("token create client --scope write");
    let client = released(&TestEnv::without_ledger()).with_var("TALLYBOOK_URL", &server.url);
    let client = client.with_var("TALLYBOOK_TOKEN", text(&token["token"]));
    client.create("Early");
    mcp.ok("task_create", json!({"title": "Early", "key": "early"}));

    // A read upgrades the ledger and adds no entry, so no newer entry gives the upgrade away.
    let anchor = old.anchor();
    assert_eq!(current(&old).listed("").len(), 2);
    client.run("task create Late").exits(5);
    mcp.call("task_create", json!({"title": "Late", "key": "late"}), Some("store_unavailable"));
    assert_eq!(current(&old).anchor(), anchor);
    assert_refused(&old);
}

fn the_release_refuses_a_new_ledger(store: &'static str) {
    assert_refused(&released(&init(TestEnv::without_ledger(), store)));
}

fn an_empty_ledger_is_upgraded_too(store: &'static str) {
    let old = init(released(&TestEnv::without_ledger()), store);
    assert_eq!(current(&old).listed(""), [""; 0]);
    assert_refused(&old);
    current(&old).create("First");
}

#[test]
fn a_damaged_ledger_is_left_as_it_was_and_its_damage_is_located() {
    let env = copy_of("fs");
    let journal = env.ledger.join("journal/000000000001.jsonl");
    let sound = std::fs::read_to_string(&journal).unwrap();
    std::fs::write(&journal, sound.replacen("Ship it", "Sink it", 1)).unwrap();
    let files = files_under(&env.ledger);
    let refusal = env.fails("task list", 5, "store_damaged");
    assert!(text(&refusal["message"]).contains("not upgraded"), "{refusal}");
    assert_has!(env.run("--json verify").exits(1).json()["problems"][0], {"code": "part_edited"});
    assert!(env.run("export").exits(5).stderr.contains("entry 2"));
    assert!(files_under(&env.ledger) == files, "the ledger was changed");
}
