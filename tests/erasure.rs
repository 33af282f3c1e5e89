//! After an erasure the bytes are in no file, and the journal still verifies.

use std::fs::write;

use crate::support::{TestEnv, files_under, text};

on_both_stores!(
    a_secret_in_a_body_leaves_every_file,
    both_entries_of_a_run_are_erased_together,
    erasing_by_age_takes_raw_alone,
    only_an_operator_erases,
);

const SECRET: &str = "SECRET41c9e7";

fn is_stored(env: &TestEnv, needle: &str) -> bool {
    let holds = |bytes: &Vec<u8>| bytes.windows(needle.len()).any(|it| it == needle.as_bytes());
    files_under(&env.ledger).values().any(holds)
}

fn a_secret_in_a_body_leaves_every_file(env: &TestEnv) {
    let body = format!("{} {SECRET} {}", "a".repeat(9_000), "b".repeat(9_000));
    let create = format!("task create 'Use {SECRET}' --body '{body}' --key k");
    let first = env.json(&create);
    if let Some(path) = first["task_path"].as_str() {
        write(env.ledger.join(path), format!("my copy of {SECRET}")).unwrap();
    }
    env.ok(&format!("task edit 1 --revision 1 --body 'still {SECRET}'"));
    for _ in 0..20 {
        env.create("Filler");
    }
    assert!(is_stored(env, SECRET));

    assert_has!(env.json("erase 1 --reason pasted"), {"erased": 2});
    assert!(!is_stored(env, SECRET) && !is_stored(env, text(&first["request_digest"])));
    assert_has!(env.show("1"), {"title": "[erased]", "body": null});
    let anchor = env.anchor();
    assert_has!(env.json(&create), {"disposition": "reused", "task_id": first["task_id"], "request_digest": null});
    env.fails("session start --agent a --key k", 3, "submission_conflict");
    assert_eq!(env.json("repair")["anchor"], anchor);
    assert!(!is_stored(env, SECRET));
}

fn both_entries_of_a_run_are_erased_together(env: &TestEnv) {
    env.agent("dev").ok(&format!("run -- echo {SECRET}"));
    let event = env.last_event("command.run");
    env.ok(&format!("erase {} --reason leaked", text(&event["event_id"])));
    assert!(!is_stored(env, SECRET));
    assert_has!(env.json(&format!("raw {} --reason look", text(&event["event_id"]))), {"raw": null});
    // Of what readers see, only the program's name goes.
    let mut kept = event;
    kept["payload"].as_object_mut().unwrap().remove("program").unwrap();
    kept["projected_summary"] = "command run: ok".into();
    assert_eq!(env.last_event("command.run"), kept);
    env.ok("verify");
}

fn erasing_by_age_takes_raw_alone(env: &TestEnv) {
    env.create("Kept --body 'kept body'");
    let agent = env.agent("dev");
    let record = format!("record action tool.call --payload '\"{SECRET}\"' --key r");
    agent.ok(&record);
    assert_has!(env.json("erase --older-than 30d --reason retention"), {"erased": 0});
    assert!(is_stored(env, SECRET));

    assert_has!(env.json("erase --older-than 0s --reason retention"), {"erased": 1});
    assert_has!(agent.json(&record), {"disposition": "reused"});
    env.agent("other").fails(&record, 3, "submission_conflict");
    assert!(!is_stored(env, SECRET));
    assert_eq!(env.show("1")["body"], "kept body");
    env.ok("verify");
}

fn only_an_operator_erases(env: &TestEnv) {
    env.create(SECRET);
    env.agent("dev").refused("erase 1 --reason mine", "operator_only");
    assert_eq!(env.show("1")["title"], SECRET);
}
