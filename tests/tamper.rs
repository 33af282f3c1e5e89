//! Changes to a ledger's stored bytes, made behind the program's back.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::json;
use tallybook_domain::journal::Anchor;
use twox_hash::XxHash3_64;

use crate::support::TestEnv;

pub fn database(env: &TestEnv) -> Connection {
    Connection::open(env.ledger.join("ledger.db")).unwrap()
}

pub fn sql(env: &TestEnv, statements: &str) {
    let database = database(env);
    database.execute_batch(statements).unwrap();
}

pub fn segment(env: &TestEnv) -> PathBuf {
    env.ledger.join("journal/000000000001.jsonl")
}

pub fn rewrite_segment(env: &TestEnv, change: impl FnOnce(&str) -> String) {
    let before = fs::read_to_string(segment(env)).unwrap();
    let after = change(&before);
    assert!(after != before, "nothing was changed");
    fs::write(segment(env), after).unwrap();
}

/// Whether `line` is of entry `seq`, and goes on with `field`, which may be empty.
fn is_line(line: &str, seq: u64, field: &str) -> bool {
    line.starts_with(&format!(r#"{{"seq":{seq},"{field}"#))
}

fn map_lines(env: &TestEnv, change: impl Fn(&str) -> String) {
    rewrite_segment(env, |all| all.split_inclusive('\n').map(change).collect());
}

/// `column` is `entry` or `text`.
pub fn replace(env: &TestEnv, seq: u64, column: &str, from: &str, to: &str) {
    if env.store == "sqlite" {
        let set = format!("{column} = replace({column}, '{from}', '{to}')");
        return sql(env, &format!("UPDATE journal SET {set} WHERE seq = {seq}"));
    }
    let field = if column == "entry" { "hash" } else { column };
    map_lines(env, |it| if is_line(it, seq, field) { it.replace(from, to) } else { it.into() });
}

pub fn remove_entry(env: &TestEnv, seq: u64) {
    match env.store {
        "sqlite" => sql(env, &format!("DELETE FROM journal WHERE seq = {seq}")),
        _ => map_lines(env, |it| if is_line(it, seq, "") { String::new() } else { it.into() }),
    }
}

pub fn remove_text(env: &TestEnv, seq: u64) {
    match env.store {
        "sqlite" => sql(env, &format!("UPDATE journal SET text = NULL WHERE seq = {seq}")),
        _ => map_lines(env, |it| if is_line(it, seq, "text") { String::new() } else { it.into() }),
    }
}

pub fn swap_with_next(env: &TestEnv, seq: u64) {
    if env.store == "sqlite" {
        for (from, to) in [(seq, 0), (seq + 1, seq), (0, seq + 1)] {
            sql(env, &format!("UPDATE journal SET seq = {to} WHERE seq = {from}"));
        }
        return;
    }
    rewrite_segment(env, |all| {
        let mut lines: Vec<_> = all.split_inclusive('\n').collect();
        let start = lines.iter().position(|it| is_line(it, seq, "")).unwrap();
        let [first, second] =
            [seq, seq + 1].map(|seq| lines.iter().filter(|it| is_line(it, seq, "")).count());
        lines[start..start + first + second].rotate_left(first);
        lines.concat()
    });
}

/// Commits `entry` after `head` with the right hashes, as another program would.
pub fn append(env: &TestEnv, head: Anchor, entry: &str) {
    let head @ Anchor { seq, hash } = head.followed_by(entry);
    if env.store == "sqlite" {
        let values = format!("{seq}, x'{hash}', '{entry}'");
        return sql(env, &format!("INSERT INTO journal (seq, hash, entry) VALUES ({values})"));
    }
    let line = format!("{{\"seq\":{seq},\"hash\":\"{hash}\",\"entry\":{entry}}}\n");
    let sum = format!("{:016x}", XxHash3_64::oneshot(format!("{line}{head}").as_bytes()));
    let commit = json!({"hash": hash, "bytes": line.len(), "sum": sum});
    rewrite_segment(env, |all| {
        format!("{}{line}{{\"seq\":{seq},\"commit\":{commit}}}\n", all.trim_end_matches(' '))
    });
}
