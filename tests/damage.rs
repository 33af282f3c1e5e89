//! `verify` locates damage. `repair` rebuilds what is derived, and never changes an entry.

use std::fs::{remove_dir_all, remove_file, write};

use serde_json::{Value, json};

use crate::support::{TestEnv, files_under, list, text};
use crate::tamper;

on_both_stores!(
    an_edited_entry_is_located,
    a_removed_entry_is_located,
    reordered_entries_are_located,
    edited_or_removed_text_is_located,
    a_lost_tail_stops_all_work_until_it_is_accepted,
    an_entry_of_a_newer_version_stops_writers,
    a_newer_format_is_refused_untouched,
    repairing_a_sound_ledger_changes_nothing,
);

const FIRST_MIDDLE_LAST: [u64; 3] = [1, 3, 5];

fn create_five(env: &TestEnv) {
    for number in 1..=5 {
        env.create(&format!("Title --to TESTER --body Honest --key {number}"));
    }
}

#[track_caller]
fn first_problem(env: &TestEnv) -> Value {
    env.run("verify --json").exits(1).json()["problems"][0].take()
}

/// Damages a copy of the ledger at `seq`. That is located, and `repair` does not cover it up.
#[track_caller]
fn assert_located(env: &TestEnv, seq: u64, codes: &[&str], damage: impl FnOnce(&TestEnv)) {
    let env = env.copy();
    damage(&env);
    let journal = env.journal_files();
    let problem = first_problem(&env);
    assert!(problem["seq"] == seq && codes.contains(&text(&problem["code"])), "{seq}: {problem:#}");
    let repair = env.run("repair --json");
    assert!(matches!(repair.status, Some(1 | 5)), "{repair}");
    assert_eq!(first_problem(&env), problem);
    let now = env.journal_files();
    assert!(journal.iter().all(|(path, bytes)| now[path] == *bytes), "the journal was changed");
}

fn an_edited_entry_is_located(env: &TestEnv) {
    create_five(env);
    for seq in FIRST_MIDDLE_LAST {
        for forged in ["FORGER", "QA", "A-MUCH-LONGER-ROLE"] {
            assert_located(env, seq, &["entry_edited"], |env| {
                tamper::replace(env, seq, "entry", "TESTER", forged);
            });
        }
    }
}

fn a_removed_entry_is_located(env: &TestEnv) {
    create_five(env);
    for (seq, code) in [(1, "entry_missing"), (3, "entry_missing"), (5, "tail_lost")] {
        assert_located(env, seq, &[code], |env| tamper::remove_entry(env, seq));
    }
}

fn reordered_entries_are_located(env: &TestEnv) {
    create_five(env);
    // A table has no order but its keys, so there an entry that moved fails its hash.
    let codes = ["entry_out_of_order", "entry_edited"];
    for seq in [1, 2, 4] {
        assert_located(env, seq, &codes, |env| tamper::swap_with_next(env, seq));
    }
}

fn edited_or_removed_text_is_located(env: &TestEnv) {
    create_five(env);
    for seq in FIRST_MIDDLE_LAST {
        for forged in ["Forged", "Forged at length"] {
            assert_located(env, seq, &["part_edited"], |env| {
                tamper::replace(env, seq, "text", "Honest", forged);
            });
        }
        assert_located(env, seq, &["part_missing"], |env| tamper::remove_text(env, seq));
    }
}

#[test]
fn a_journal_that_an_editor_saved_again_is_still_sound() {
    let original = TestEnv::with_ledger("fs");
    create_five(&original);
    let (anchor, tasks) = (original.anchor(), original.listed(""));
    type Save = fn(&str) -> String;
    let editors: [(_, Save); 4] = [
        ("CRLF", |all| all.replace('\n', "\r\n")),
        ("a BOM", |all| format!("\u{feff}{all}")),
        ("no trailing spaces", |all| all.trim_end_matches(' ').into()),
        ("a final newline", |all| format!("{all}\n")),
    ];
    for (name, save) in editors {
        for has_state in [true, false] {
            println!("saved with {name}; state kept: {has_state}");
            let env = original.copy();
            tamper::rewrite_segment(&env, save);
            if !has_state {
                remove_dir_all(env.ledger.join("derived")).unwrap();
            }
            assert_eq!((&env.anchor(), &env.listed("")), (&anchor, &tasks));
            assert_has!(env.show("1"), {"body": "Honest"});
            let first = env.json("submission show 1")["event_id"].take();
            env.create("Next");
            assert_has!(env.json("verify"), {"ok": true, "entries": 6});
            env.ok(&format!("erase {first} --reason secret"));
            assert_has!(env.json("verify"), {"ok": true, "entries": 7});
        }
    }
}

fn a_lost_tail_stops_all_work_until_it_is_accepted(env: &TestEnv) {
    let kept = env.create("Kept");
    if env.store == "sqlite" {
        tamper::sql(env, "PRAGMA wal_checkpoint(TRUNCATE)");
    }
    env.create("Lost --key lost");
    env.create("'Lost too'");
    match env.store {
        "sqlite" => remove_file(env.ledger.join("ledger.db-wal")).unwrap(),
        _ => tamper::rewrite_segment(env, |all| all[..all.find("Lost").unwrap()].into()),
    }

    assert_has!(first_problem(env), {"code": "tail_lost", "seq": 2});
    assert!(matches!(env.run("repair").status, Some(1 | 5)));
    for line in [
        "task create Lost --key lost",
        "session start --agent dev",
        "task list",
        "task show 1",
        "submission show lost",
        "session list",
        "activity",
        "diagnose",
        "reconcile",
        "skills",
    ] {
        env.fails(line, 5, "store_damaged");
    }
    assert!(env.ok("export").contains("Kept"));

    assert_has!(env.json("repair --accept-loss"), {"ok": true, "entries": 2, "problems": []});
    assert_eq!(list(&env.json("activity")["events"]).len(), 2);
    assert_eq!(env.listed(""), [kept]);
    assert_has!(env.json("task create Lost --key lost"), {"disposition": "created"});
    assert_has!(env.json("verify"), {"ok": true, "entries": 3});
}

fn an_entry_of_a_newer_version_stops_writers(env: &TestEnv) {
    env.create("Title");
    tamper::append(env, env.anchor().parse().unwrap(), r#"{"v":3,"seq":2,"novelty":true}"#);
    assert_has!(first_problem(env), {"code": "entry_version_unknown", "seq": 2});
    let journal = env.journal_files();
    env.fails("task create Next", 5, "format_unsupported");
    for repair in ["repair", "repair --accept-loss"] {
        assert!(matches!(env.run(repair).status, Some(1 | 5)), "{repair}");
    }
    assert!(env.journal_files() == journal, "the journal was changed");
}

fn a_newer_format_is_refused_untouched(env: &TestEnv) {
    env.create("Title");
    write(env.ledger.join("ledger.json"), json!({"format": 3}).to_string()).unwrap();
    let files = files_under(&env.ledger);
    for line in ["task create Next", "task list", "verify", "repair", "export", "init"] {
        env.fails(line, 5, "format_unsupported");
    }
    assert!(files_under(&env.ledger) == files, "the ledger was changed");
}

/// Everything that is derived comes back as it was in `original`, from the same entries.
#[track_caller]
fn assert_repaired(env: &TestEnv, original: &TestEnv) {
    let sound = original.json("verify");
    assert_has!(env.json("repair"), sound);
    assert_eq!(env.json("verify"), sound);
    for line in ["task list", "task show 3", "submission show 3"] {
        assert_eq!(env.json(line), original.json(line));
    }
    assert!(env.create("Next").ends_with("-006"));
}

fn repairing_a_sound_ledger_changes_nothing(env: &TestEnv) {
    create_five(env);
    assert_repaired(&env.copy(), env);
}

#[test]
fn rows_that_disagree_are_found_and_rebuilt() {
    let original = TestEnv::with_ledger("sqlite");
    create_five(&original);
    for statement in [
        "UPDATE state SET value = replace(value, 'inbox', 'done')",
        "UPDATE state SET value = 'not JSON' WHERE key LIKE 'task/%3'",
        "DELETE FROM state WHERE key LIKE 'task/%3'",
        "INSERT INTO state VALUES ('stage/done/000000000003', '')",
        "DELETE FROM state WHERE key != 'version'",
        "DROP TABLE state",
    ] {
        println!("{statement}");
        let env = original.copy();
        tamper::sql(&env, statement);
        assert_has!(first_problem(&env), {"code": "state_mismatch"});
        assert_repaired(&env, &original);
    }
}

#[cfg(unix)]
#[test]
fn a_damaged_state_folder_misleads_nobody_and_is_rebuilt() {
    let original = TestEnv::with_ledger("fs");
    create_five(&original);
    // A command may rebuild the state by itself. What it cannot rebuild, `verify` must report.
    for script in [
        "rm -r state",
        "rm -r derived",
        "rm -r state derived tasks locks",
        "rm derived/log",
        "rm derived/tree-*",
        "echo nonsense >derived/log",
        "sed s/inbox/done/ derived/log >edited; mv edited derived/log",
        "for tree in derived/tree-*; do sed s/inbox/INBOX/ $tree >edited; mv edited $tree; done",
        "for tree in derived/tree-*; do : >$tree; done",
    ] {
        println!("{script}");
        let env = original.copy();
        env.cd(".tallybook").sh(script).exits(0);
        let listing = env.run("task list --json");
        if listing.status == Some(0) {
            assert_eq!(listing.json(), original.json("task list"));
        } else {
            listing.fails(5, "store_damaged");
            assert_has!(first_problem(&env), {"code": "state_mismatch"});
        }
        assert_repaired(&env, &original);
    }
}
