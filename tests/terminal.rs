//! What a person at a terminal meets.

use std::io::pipe;

use crate::support::{Reply, TestEnv, files_under};

on_both_stores!(control_characters_never_reach_the_terminal, a_closed_pipe_is_quiet);

fn control_characters_never_reach_the_terminal(env: &TestEnv) {
    let hostile = "before\u{1b}]0;x\u{7}\u{1b}[2J\u{8}\u{9b}after";
    env.create(&format!("Title --body '{hostile}'"));
    assert_has!(env.show("1"), {"body": hostile});
    assert!(env.ok("task show 1").contains("after"));
    // Forced colour switches off the stripping that a pipe gets, which would hide a leak.
    let terminal = env.with_var("CLICOLOR_FORCE", "1");
    let (create, unknown) = (format!("task create '{hostile}'"), format!("task show '{hostile}'"));
    for line in [&create, &unknown, "task list", "task show 1", "task show 2", "diagnose"] {
        let Reply { stdout, stderr, .. } = terminal.run(line);
        let shown = stdout + &stderr;
        for sequence in ["\u{1b}]", "\u{1b}[2J", "\u{7}", "\u{8}", "\u{9b}"] {
            assert!(!shown.contains(sequence), "{line:?} printed {shown:?}");
        }
    }
}

fn a_closed_pipe_is_quiet(env: &TestEnv) {
    env.create("Title");
    for line in ["task list", "task list --json", "task show 1", "activity", "diagnose"] {
        let (_, nobody_reads) = pipe().unwrap();
        let reply = Reply::new(line, env.command(line).stdout(nobody_reads).output().unwrap());
        assert!(reply.stderr.is_empty() && matches!(reply.status, Some(0 | 141) | None), "{reply}");
    }
}

#[test]
fn explain_knows_reasons_refusals_and_verdicts() {
    let env = TestEnv::without_ledger();
    for code in ["review_not_found", "lease_held", "session_not_registered", "submission_conflict"]
    {
        let explanation = env.ok(&format!("explain {code}"));
        assert!(explanation.contains(code), "{explanation}");
        assert!(explanation.split_whitespace().count() > 5, "{explanation}");
    }
    env.fails("explain no_such_code", 2, "not_found");
}

#[test]
fn the_demo_tells_its_story_and_leaves_nothing() {
    let env = TestEnv::without_ledger();
    let story = env.with_var("TMPDIR", env.dir.to_str().unwrap()).ok("demo");
    let mut rest = story.as_str();
    for scene in ["The tests pass.", "Refused:", "check_not_run", "2 + 3 = -1"] {
        rest = rest.split_once(scene).unwrap_or_else(|| panic!("no {scene} in turn in {story}")).1;
    }
    let (printed, activity) = rest.split_once("tallybook activity").unwrap();
    assert!(printed.contains("sk-demo") && !activity.contains("sk-demo"), "{rest}");
    assert!(activity.contains("failed, exit 1") && activity.contains("reused"), "{activity}");
    let (_, last_step) = story.rsplit_once("you$ ").unwrap();
    assert!(last_step.starts_with("tallybook gate\n    Passed:"), "{last_step}");
    assert!(files_under(&env.dir).is_empty());
}

#[test]
#[cfg(unix)]
fn the_demo_needs_only_git_and_a_shell_and_names_the_one_that_is_missing() {
    let env = TestEnv::without_ledger();
    let bare = env.with_var("PATH", env.dir.to_str().unwrap());
    for program in ["git", "sh"] {
        let refusal = bare.run("demo --json").exits(2).json().to_string();
        assert!(refusal.contains(&format!("the demo needs `{program}`")), "{refusal}");
        env.sh(&format!("ln -s \"$(command -v {program})\" .")).exits(0);
    }
    assert!(bare.ok("demo").contains("Passed:"));
}

#[test]
fn the_demo_ignores_the_users_ledger_and_git_settings() {
    let env = TestEnv::with_ledger("sqlite");
    let agent = env.agent("dev").with_var("TALLYBOOK_DIR", env.ledger.to_str().unwrap());
    env.sh("git config --global commit.gpgsign true && git config --global gpg.program false")
        .exits(0);
    let anchor = env.anchor();
    agent.ok("demo");
    assert_eq!(env.anchor(), anchor);
}

#[test]
#[cfg(target_os = "linux")]
fn a_list_of_many_pages_is_whole_and_in_order() {
    use tallybook_domain::request::{Command, Origin, Request, TaskFields};

    let env = TestEnv::with_ledger("sqlite");
    let store = tallybook_adapters_sqlite::SqliteStore::open(&env.ledger).unwrap();
    let ledger = tallybook_app::Ledger::new(Box::new(store));
    let command =
        Command::CreateTask(TaskFields { title: Some("t".into()), ..TaskFields::default() });
    let creates = vec![Request { command, key: None, origin: Origin::operator("me") }; 2_500];
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let created = runtime.block_on(ledger.execute_batch(creates));
    let ids: Vec<_> =
        created.into_iter().map(|it| it.unwrap().task_id.unwrap().to_string()).collect();
    assert_eq!(env.listed(""), ids);
    assert_eq!(env.listed("--limit 2000"), ids[..2_000]);
    assert_eq!(env.ok("task list").lines().count(), 2_501);
    env.sh("\"$0\" task list >/dev/full").exits(5);
}
