//! What users stored must open, whole, in every later version. The ledgers under
//! `fixtures/ledgers` are never written again.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{TestEnv, files_under, list, text};

fn fixtures(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fixtures/ledgers/format-{format}"))
}

fn export_lines(format: u32) -> Vec<Value> {
    let export = fs::read_to_string(fixtures(format).join("export.jsonl")).unwrap();
    export.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn format_1_anchor() -> String {
    text(&export_lines(1)[0]["anchor"]).into()
}

/// A project with its own copy of the format 1 fixture.
pub fn copy_of(store: &'static str) -> TestEnv {
    copy_in_format(1, store)
}

fn copy_in_format(format: u32, store: &'static str) -> TestEnv {
    let stored = fixtures(format).join(store);
    #[cfg(unix)]
    if store == "postgres" {
        return crate::postgres::support::restored(&stored);
    }
    let mut env = TestEnv::without_ledger();
    (env.store, env.ledger) = (store, env.dir.join(".tallybook"));
    for (path, bytes) in files_under(&stored) {
        let copy = env.ledger.join(path.strip_prefix(&stored).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }
    env
}

pub fn assert_whole(env: &TestEnv) {
    assert_eq!(env.anchor(), format_1_anchor());
    assert_has!(env.show("3"), {"stage": "cancelled"});
    assert_holds_the_first_tasks(env);
    assert!(env.create("Next").ends_with("-004"));
    env.ok("verify");
}

fn assert_whole_in_format_2(env: &TestEnv) {
    assert_eq!(env.anchor(), text(&export_lines(2)[0]["anchor"]));
    let prices = env.show("4");
    assert_has!(prices, {"link": "ENG-7", "situation": "accepted_despite"});
    assert_has!(prices["check_results"][0], {"check": "sh test.sh", "result": "passed"});
    assert_has!(prices["check_results"][0]["tests"], {"passed": 1});
    assert_has!(prices["change"]["changed_files"][0], {"path": "summary"});
    let field = |items: &str, name: &str| -> Vec<Value> {
        list(&prices[items]).iter().map(|item| item[name].clone()).collect()
    };
    assert_eq!(field("attempts", "ended"), ["answered", "withdrawn", "accepted"]);
    assert_eq!(field("notes", "body"), ["Euros.", "Round half up."]);
    assert_has!(env.show("3"), {"stage": "inbox"});
    let asking = env.show("5");
    assert_has!(asking, {"link": "https://example.org/issues/9", "discovered_from": prices["task_id"]});
    assert_has!(env.json("status")["needs_you"][0], {"task_id": asking["task_id"], "situation": "question"});
    env.last_event("review.commit_approved");
    assert_holds_the_first_tasks(env);
    assert!(env.create("Next").ends_with("-006"));
    env.ok("verify");
}

/// Every format's fixture begins with the same three tasks.
fn assert_holds_the_first_tasks(env: &TestEnv) {
    let first = env.show("1");
    assert_has!(first, {"title": "Parse the café menu", "body": "Accents and 漢字 too.", "stage": "archive"});
    assert_eq!((list(&first["attempts"]).len(), list(&first["reports"]).len()), (3, 4));
    assert_has!(env.show("2"), {"title": "Ship the parser", "revision": 2, "ready": true});
    assert_has!(env.show("3"), {"title": "[erased]", "body": null});
    assert_has!(env.json("diagnose 1")["summary"], {"linked": 8, "missing": 0});
    assert_eq!(env.json("raw --task 1 --reason test")["raw"]["stdout"], "kept-raw\n");
    let retry = "'Parse the café menu' --body 'Accents and 漢字 too.' --to dev --label parser \
                 --check 'echo kept-raw'";
    assert_has!(env.json(&format!("task create {retry} --key first")), {"disposition": "reused"});
    env.fails("task create Other --key first", 3, "submission_conflict");
    env.agent("ops").ok(r"run --key deploy -- sh -c 'kill -9 $PPID'");
    assert_eq!(list(&env.json("token list")["tokens"]).len(), 2);
    env.fails("token revoke gone", 2, "not_found");
}

#[test]
fn format_1_opens_on_sqlite() {
    assert_whole(&copy_of("sqlite"));
}

#[test]
fn format_1_opens_on_files() {
    assert_whole(&copy_of("fs"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn format_1_opens_on_postgres() {
    assert_whole(&copy_of("postgres"));
}

#[test]
fn format_2_opens_on_sqlite_and_on_files_and_imports() {
    assert_whole_in_format_2(&copy_in_format(2, "sqlite"));
    assert_whole_in_format_2(&copy_in_format(2, "fs"));
    assert_whole_in_format_2(&imported(2));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn format_2_opens_on_postgres() {
    assert_whole_in_format_2(&copy_in_format(2, "postgres"));
}

#[test]
fn the_fixtures_are_the_bytes_that_were_stored() {
    let digest = |format| {
        let (mut hasher, stored) = (blake3::Hasher::new(), fixtures(format));
        for (path, bytes) in files_under(&stored) {
            let name = path.strip_prefix(&stored).unwrap().to_str().unwrap().replace('\\', "/");
            hasher.update(format!("{name} {}\n", blake3::hash(&bytes)).as_bytes());
        }
        hasher.finalize().to_string()
    };
    assert_eq!(digest(1), "5dc7ec329936db744acf231c52057b7c1b6d0be709a46765a5c789b72edf2ca2");
    assert_eq!(digest(2), "c667c26be91c4ae7be01f416fa3b6a1c64f31bdc3fed69acb3c7d1d060349dc2");
}

#[test]
fn names_inside_a_format_1_entry_are_no_longer_shown_once_erased() {
    let env = copy_of("sqlite");
    let shown =
        || ["activity", "skills", "task show 1"].map(|it| env.json(it).to_string()).concat();
    // That claim was not shaped like an id, so it needs no erasing.
    assert!(!shown().contains("forged"));
    let names = ["src/menu.rs", "parsing", "/tmp/project"];
    assert!(names.iter().all(|name| shown().contains(name)));
    for event in list(&env.json("activity --task 1")["events"]) {
        let kind = text(&event["event_type"]);
        if ["file.", "skill.", "report.", "review.", "task.claimed"]
            .iter()
            .any(|it| kind.starts_with(it))
        {
            env.ok(&format!("erase {} --reason names", text(&event["event_id"])));
        }
    }
    assert_eq!(names.map(|name| shown().contains(name)), [false; 3]);
    env.ok(&format!("verify --anchor {}", format_1_anchor()));
}

fn imported(format: u32) -> TestEnv {
    let env = TestEnv::with_ledger("sqlite");
    env.ok(&format!("import '{}'", fixtures(format).join("export.jsonl").display()));
    env
}

#[test]
fn format_1_imports() {
    assert_whole(&imported(1));
}

/// Follows `docs/format.md`, with none of Tallybook's code.
#[test]
fn another_program_can_verify_an_export() {
    [1, 2].map(export_lines).into_iter().for_each(verify_by_hand);
}

fn verify_by_hand(lines: Vec<Value>) {
    let [header, records @ .., last] = lines.as_slice() else { panic!("too short") };
    let (mut hash, mut parts_checked) = (blake3::Hash::from_bytes([0; 32]), 0);
    for (record, seq) in records.iter().zip(1..) {
        let entry = text(&record["entry"]);
        hash = blake3::hash(&[hash.as_bytes(), entry.as_bytes()].concat());
        assert_has!(record, {"seq": seq, "hash": hash.to_string()});
        let entry: Value = serde_json::from_str(entry).unwrap();
        for part in ["text", "raw", "request"] {
            if let Some(stored) = record[part].as_str() {
                assert_eq!(entry["beside"][part], blake3::hash(stored.as_bytes()).to_string());
                parts_checked += 1;
            }
        }
    }
    assert!(parts_checked > 10);
    let anchor = format!("{}:{hash}", records.len());
    assert_eq!([&header["anchor"], &last["end"]["anchor"]], [&anchor; 2]);
}
