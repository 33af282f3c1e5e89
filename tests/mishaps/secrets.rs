//! Secrets in the wrong place, and commands that destroy data.

use crate::support::{TestEnv, list, text};

const SECRET: &str = "tb_0123456789abcdef";

on_all_stores!(a_secret_in_the_wrong_place_is_never_shown, the_name_of_a_branch_can_be_erased);

fn a_secret_in_the_wrong_place_is_never_shown(env: &TestEnv) {
    env.create("Title");
    env.with_var("TALLYBOOK_SESSION", SECRET).refused("task claim 1", "invalid_claim");
    env.agent("dev").run(&format!("run -- {SECRET}")).exits(127);
    env.run(&format!("run -- {SECRET}")).exits(4);
    for line in ["activity", "activity --view panel", "activity --view analytics", "export"] {
        assert!(!env.ok(&format!("--json {line}")).contains(SECRET), "{line}");
    }
}

fn the_name_of_a_branch_can_be_erased(env: &TestEnv) {
    env.sh(&format!("git init --quiet --initial-branch {SECRET}")).exits(0);
    env.create("Title");
    let claim = env.agent("dev").json("task claim 1");
    assert_eq!(env.show("1")["attempts"][0]["branch"], SECRET);
    env.ok(&format!("erase {} --reason leaked", text(&claim["event_id"])));
    assert!(!env.ok("task show 1").contains(SECRET) && !env.ok("export").contains(SECRET));
    env.ok("verify");
}

#[test]
fn erase_refuses_an_ambiguous_age_and_says_what_it_destroys() {
    let env = TestEnv::with_ledger("sqlite");
    let task = env.create("Title");
    env.agent("dev").ok("run -- true");
    let anchor = env.anchor();
    for age in ["6M", "6m"] {
        let refusal =
            env.fails(&format!("erase --older-than {age} --reason old"), 2, "invalid_input");
        assert!(text(&refusal["message"]).contains("minutes or months"), "{refusal}");
    }
    let rehearsal = env.ok("erase --older-than 0min --reason old --dry-run");
    assert!(rehearsal.starts_with("Would erase the raw of 4 events"), "{rehearsal}");
    assert_eq!(list(&env.json("erase 1 --reason r --dry-run")["would_erase"]["events"]).len(), 1);
    assert_eq!(env.anchor(), anchor);
    let said = env.run("erase 1 --reason leaked").exits(0).stderr;
    assert_eq!(said, format!("note: erasing every title, body and check that {task} has had\n"));
}

#[test]
fn only_an_operator_may_import_repair_or_remove_the_hooks() {
    let (env, source) = (TestEnv::with_ledger("sqlite"), TestEnv::with_ledger("sqlite"));
    let session = source.agent("dev");
    std::fs::write(env.dir.join("backup.jsonl"), source.ok("export")).unwrap();
    env.ok("setup claude-code");
    let lines = ["import backup.jsonl", "repair", "setup claude-code --remove"];
    for (name, value) in [
        ("CLAUDE_CODE_SESSION_ID", "s"),
        ("GEMINI_CLI", "1"),
        ("TALLYBOOK_SESSION", session.session()),
    ] {
        for line in lines {
            env.with_var(name, value).refused(line, "operator_only");
        }
    }
    assert_has!(env.json("verify"), {"entries": 0});
    assert!(env.dir.join(".mcp.json").exists());
    lines.iter().for_each(|line| drop(env.ok(line)));
}
