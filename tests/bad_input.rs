//! Bad input gets a code, a cause and a hint, and changes nothing.

use crate::support::{TestEnv, files_under, text};

on_both_stores!(bad_input_is_explained_and_changes_nothing, a_second_init_loses_nothing);

/// `cause` is a word that the message must hold.
#[track_caller]
fn assert_explained(env: &TestEnv, line: &str, code: &str, cause: &str) {
    let error = env.fails(line, 2, code);
    let (message, hint) = (text(&error["message"]), text(&error["hint"]));
    assert!(message.to_lowercase().contains(cause) && !hint.is_empty(), "{line}: {error:#}");
    let reply = env.run(line).exits(2);
    assert!(reply.stdout.is_empty(), "{reply}");
    assert!(reply.stderr.contains(message) && reply.stderr.contains(hint), "{reply}");
}

fn bad_input_is_explained_and_changes_nothing(env: &TestEnv) {
    env.create("Title");
    let agent = env.agent("dev");
    let anchor = env.anchor();
    let long_title = format!("task create {}", "x".repeat(1001));
    for (line, code, cause) in [
        ("task create ''", "invalid_input", "title"),
        ("task create '   '", "invalid_input", "title"),
        (&long_title, "limit_exceeded", "title"),
        ("task create Title --key 'two words'", "invalid_input", "key"),
        ("task show 99", "not_found", "99"),
        ("task claim 99", "not_found", "99"),
        ("diagnose 99", "not_found", "99"),
        ("submission show unused", "not_found", "unused"),
        ("record action tool.call --payload '{\"ok\":'", "invalid_input", "json"),
        ("record action task.created", "invalid_input", "the ledger's own"),
    ] {
        assert_explained(&agent, line, code, cause);
    }
    assert_eq!(env.anchor(), anchor);
}

fn a_second_init_loses_nothing(env: &TestEnv) {
    let task = env.create("Title");
    for store in ["sqlite", "fs"] {
        env.run(&format!("init --store {store}"));
        assert_eq!(env.listed(""), [&*task]);
    }
}

#[test]
fn without_a_ledger_the_hint_is_init() {
    let env = TestEnv::without_ledger();
    for line in ["task list", "task create Title"] {
        assert_explained(&env, line, "not_found", "ledger");
        assert!(env.run(line).stderr.contains("tallybook init"));
    }
    let gate = env.run("gate").exits(2).stderr;
    assert!(gate.contains("--receipt notes") && gate.contains("tallybook init"), "{gate}");
    assert!(files_under(&env.dir).is_empty());
}

#[test]
fn bad_usage_is_json_when_json_was_asked_for() {
    let env = TestEnv::with_ledger("sqlite");
    for line in ["task create", "task frobnicate", "task create Title --priority P9"] {
        env.fails(line, 2, "invalid_input");
    }
}

#[test]
fn a_hint_for_a_common_slip_says_what_to_type() {
    let env = TestEnv::with_ledger("sqlite");
    env.sh("git init -q -b main && git -c user.name=t -c user.email=t@example.com commit -qm . --allow-empty").exits(0);
    env.ok("init");
    for (line, code, advice) in [
        ("claim 1", "invalid_input", "Did you mean `tallybook task claim`?"),
        ("task status", "invalid_input", "Did you mean `tallybook status`?"),
        ("stauts", "invalid_input", "Did you mean `tallybook status`"),
        ("task add", "invalid_input", "`tallybook task --help` lists the commands."),
        ("gate --bsae main", "invalid_input", "Did you mean `--base`?"),
        ("task create Fix the bug", "invalid_input", "needs quotes"),
        ("setup", "invalid_input", "<HOST>: One of claude-code"),
        ("task edit 1 --title x", "invalid_input", "`task show` gives"),
        ("check make test", "not_found", "tallybook init --check"),
        ("gate main", "not_found", "`--base REV`"),
        ("review 1 --verdict approve", "not_found", "tallybook task accept ID"),
        ("raw 1 --reason test", "not_found", "`--task ID`"),
    ] {
        let error = env.fails(line, 2, code);
        assert!(text(&error["hint"]).contains(advice), "{line}: {error:#}");
    }
}

#[test]
fn every_way_to_ask_for_help_shows_the_daily_commands_first() {
    let env = TestEnv::without_ledger();
    for line in ["--help", "-h", "help"] {
        assert!(env.ok(line).contains("<COMMAND>\n\nEvery day:\n  status "), "{line}");
    }
    for line in ["task --help", "help task", "task help"] {
        assert!(env.ok(line).contains("<COMMAND>\n\nPlanning work:\n  create "), "{line}");
    }
}
