//! What users stored must open, whole, in every later version. The ledgers under
//! `fixtures/ledgers` are never written again.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{TestEnv, files_under, list, text};

fn format_1() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/ledgers/format-1")
}

fn export_lines() -> Vec<Value> {
    let export = fs::read_to_string(format_1().join("export.jsonl")).unwrap();
    export.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn format_1_anchor() -> String {
    text(&export_lines()[0]["anchor"]).into()
}

pub fn copy_of(store: &'static str) -> TestEnv {
    #[cfg(unix)]
    if store == "postgres" {
        return crate::postgres::support::format_1();
    }
    let (mut env, stored) = (TestEnv::without_ledger(), format_1().join(store));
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
    let first = env.show("1");
    assert_has!(first, {"title": "Parse the café menu", "body": "Accents and 漢字 too.", "stage": "archive"});
    assert_eq!((list(&first["attempts"]).len(), list(&first["reports"]).len()), (3, 4));
    assert_has!(env.show("2"), {"title": "Ship the parser", "revision": 2, "ready": true});
    assert_has!(env.show("3"), {"title": "[erased]", "body": null, "stage": "cancelled"});
    assert_has!(env.json("diagnose 1")["summary"], {"linked": 8, "missing": 0});
    assert_eq!(env.json("raw --task 1 --reason test")["raw"]["stdout"], "kept-raw\n");
    let retry = "'Parse the café menu' --body 'Accents and 漢字 too.' --to dev --label parser \
                 --check 'echo kept-raw'";
    assert_has!(env.json(&format!("task create {retry} --key first")), {"disposition": "reused"});
    env.fails("task create Other --key first", 3, "submission_conflict");
    env.agent("ops").ok(r"run --key deploy -- sh -c 'kill -9 $PPID'");
    assert_eq!(list(&env.json("token list")["tokens"]).len(), 2);
    env.fails("token revoke gone", 2, "not_found");
    assert!(env.create("Next").ends_with("-004"));
    env.ok("verify");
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
fn the_format_1_fixtures_are_the_bytes_that_were_stored() {
    let mut hasher = blake3::Hasher::new();
    for (path, bytes) in files_under(&format_1()) {
        let name = path.strip_prefix(format_1()).unwrap().to_str().unwrap().replace('\\', "/");
        hasher.update(format!("{name} {}\n", blake3::hash(&bytes)).as_bytes());
    }
    assert_eq!(
        hasher.finalize().to_string(),
        "5dc7ec329936db744acf231c52057b7c1b6d0be709a46765a5c789b72edf2ca2"
    );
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

#[test]
fn format_1_imports() {
    let env = TestEnv::with_ledger("sqlite");
    env.ok(&format!("import '{}'", format_1().join("export.jsonl").display()));
    assert_whole(&env);
}

/// Follows `docs/format.md`, with none of Tallybook's code.
#[test]
fn another_program_can_verify_an_export() {
    let lines = export_lines();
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
