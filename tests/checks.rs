//! "The tests pass" against real files, and commands that run only once.

use std::fs::{read_to_string, write};

use serde_json::Value;

use crate::support::{TestEnv, list, text, wait_until};

on_both_stores!(
    a_report_tells_how_each_check_stands,
    a_report_describes_the_files_where_its_author_is,
    a_check_that_needs_a_shell_is_refused,
    an_interrupted_check_is_no_pass_and_raises_no_doubt,
    a_keyed_run_happens_once,
);

fn standings(reply: &Value) -> Vec<(&str, &str)> {
    let checks = list(&reply["checks"]).iter();
    checks.map(|it| (text(&it["check"]), text(&it["reason_code"]))).collect()
}

/// Runs a line of a claim's answer as an agent's shell would.
fn follow(shell: &TestEnv, instruction: &Value) {
    shell.sh(&text(&instruction["run"]).replacen("tallybook", "\"$0\"", 1));
}

fn a_report_tells_how_each_check_stands(env: &TestEnv) {
    let checks = "--check false --check 'ls -a' --check 'pwd' --check 'test -e \"a b\"'";
    env.create(&format!("Work {checks}"));
    let agent = env.agent("dev");
    let claim = agent.json("task claim 1");
    let [failing, stale, _, passing] = list(&claim["checks"]) else { panic!("{claim}") };
    follow(env, failing);
    follow(env, stale);
    write(env.dir.join("a b"), "edited").unwrap();
    follow(env, passing);
    assert!(agent.cd("below").run("run -- pwd").exits(0).stderr.contains("will not count"));

    let expected = [
        ("false", "report_contradicts_check"),
        ("ls -a", "check_stale"),
        ("pwd", "check_not_run"),
        ("test -e 'a b'", "check_ran_on_reported_tree"),
    ];
    // A progress report claims nothing, so a red check contradicts nothing.
    let progress = agent.json("report 1 --progress");
    assert_eq!(standings(&progress)[0], ("false", "check_stale"));
    assert_eq!(
        (&standings(&progress)[1..], list(&progress["findings"])),
        (&expected[1..], &[][..])
    );
    assert_eq!(standings(&agent.json("report 1 --outcome done")), expected);
    env.ok("erase --older-than 0s --reason 'no diagnosis depends on raw'");
    let diagnosis = env.run("diagnose 1 --json --fail-on conflict").exits(1).json();
    let edges = list(&diagnosis["tasks"][0]["edges"]);
    assert_eq!(standings(&serde_json::json!({"checks": edges[7..]})), expected);
}

fn a_report_describes_the_files_where_its_author_is(env: &TestEnv) {
    let git = "git -c user.name=t -c user.email=t@example.com";
    let repository = format!("git init -q . && {git} commit -q --allow-empty -m start");
    env.sh(&format!("{repository} && git worktree add -q -b feature ../feature")).exits(0);
    let env = env.with_var("TALLYBOOK_DIR", env.ledger.to_str().unwrap());
    env.create("Work --check true");
    let in_main = env.agent("dev");
    let in_feature = in_main.cd("../feature");
    in_main.ok("task claim 1");
    write(in_feature.dir.join("code"), "new").unwrap();
    in_feature.ok("run -- true");
    in_feature.sh(&format!("git add code && {git} commit -q -m work")).exits(0);

    let elsewhere = in_main.json("report 1 --progress");
    assert_eq!(standings(&elsewhere), [("true", "check_stale")]);
    assert_eq!(elsewhere["check_results"][0]["differing"], serde_json::json!(["code"]));

    let report = in_feature.json("report 1 --outcome done");
    assert_eq!(standings(&report), [("true", "check_ran_on_reported_tree")]);
    assert_eq!(env.show("1")["reports"][1]["branch"], "feature");
}

#[test]
fn an_unreported_task_is_found_by_the_files_that_it_checked() {
    let env = TestEnv::without_ledger();
    let git = |line: &str| {
        env.sh(&line.replace("git", "git -c user.name=t -c user.email=t@example.com")).exits(0)
    };
    git("git init -q -b main");
    env.ok("init --check true");
    git("git add -A && git commit -qm start && git switch -qc work");
    env.create("Work");
    let agent = env.agent("dev");
    assert!(agent.run("task claim 1").exits(0).stdout.contains("tallybook check --session"));
    agent.ok("check");
    env.ok("gate --commit main");

    git("echo >new && git add -A && git commit -qm work");
    // This base is spelt like the one that stands in for a base which has the commit already.
    agent.ok("check --base work^");
    for elsewhere in [
        "git switch -qc renamed",
        "git switch -q --detach main && git merge -q --no-ff work -m merge",
    ] {
        git(elsewhere);
        assert_eq!(
            env.run("gate --json").exits(1).json()["findings"][0]["code"],
            "task_not_accepted"
        );
    }
}

#[test]
fn checking_a_task_on_other_files_says_that_its_report_is_not_proven() {
    let env = TestEnv::without_ledger();
    env.sh("git init -q -b main").exits(0);
    env.ok("init --check true");
    env.create("Work");
    let agent = env.agent("dev");
    agent.ok("task claim 1");
    agent.ok("report 1 --outcome done");

    env.sh("echo >later").exits(0);
    let elsewhere = env.run("check 1").exits(0).stderr;
    assert!(elsewhere.contains("task 1 reported other files than these"), "{elsewhere}");
    env.fails("task accept 1", 4, "not_proven");

    env.sh("rm later").exits(0);
    assert_eq!(env.run("check 1").exits(0).stderr, "");
    env.ok("task accept 1");
}

fn a_check_that_needs_a_shell_is_refused(env: &TestEnv) {
    let error = env.fails("task create Work --check 'make && make test'", 2, "invalid_input");
    assert!(text(&error["hint"]).ends_with("sh -c 'make && make test'"), "{error}");
}

/// The check catches the signal, as test runners do, and exits with the status that it is given.
fn an_interrupted_check_is_no_pass_and_raises_no_doubt(env: &TestEnv) {
    let script = "[ -z \"$STATUS\" ] && exit\ntrap \"exit $STATUS\" TERM\nkill $PPID\nfor _ in $(seq 3000); do sleep 0.01; done\n";
    write(env.dir.join("test.sh"), script).unwrap();
    env.create("Work --check 'sh test.sh' --check true");
    for status in ["0", "2"] {
        let stopped = env.with_var("STATUS", status).run("check 1 --json").exits(1).json();
        let results: Vec<_> =
            list(&stopped["checks"]).iter().map(|it| text(&it["result"])).collect();
        assert_eq!(results, ["failed", "not_run"]);
    }
    assert_eq!(list(&env.json("check 1")["findings"]), &[] as &[Value]);
}

fn a_keyed_run_happens_once(env: &TestEnv) {
    let agent = env.agent("ops");
    let runs = || read_to_string(env.dir.join("runs")).unwrap_or_default().lines().count();
    let deploy = "run --key deploy -- sh -c 'echo >>runs; read -r line; exit 7'";
    let mut owner = agent.command(deploy).stdin(std::process::Stdio::piped()).spawn().unwrap();
    wait_until(|| runs() == 1);
    agent.refused(deploy, "effect_in_progress");
    env.refused("effect resolve deploy --did-not-happen", "effect_in_progress");

    owner.kill().unwrap();
    owner.wait().unwrap();
    agent.refused(deploy, "effect_unknown");
    env.ok("effect resolve deploy --did-not-happen");
    agent.run(deploy).exits(7);
    env.agent("restarted").run(deploy).exits(7);
    agent.fails("run --key deploy -- true", 3, "submission_conflict");
    assert_eq!(runs(), 2);

    let dies = "run --key migrate -- sh -c 'echo >>runs; kill -9 $PPID'";
    agent.run(dies);
    env.ok("effect resolve migrate --happened");
    agent.ok(dies);
    assert_eq!(runs(), 3);
}
