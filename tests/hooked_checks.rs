//! Checks as agents type them, and sending an agent back, as Claude Code's hooks deliver both.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::hooks::{agents_shell, call, claude, hook, shell_call, with};
use crate::server::Server;
use crate::support::{TestEnv, list, text};

const COMMIT: &str = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm .";
/// It passes while the file `code` holds `good`, and leaves its status in a file that git ignores.
const SCRIPT: &str = r#"if [ "$1" = other ] || grep -q good code; then s=0; else s=1; fi
[ $# = 0 ] && [ -z "$CI" ] && echo $s >ran
[ $s = 0 ] && echo '2 passed in 0.01s' || printf '=== short test summary info ===\nFAILED t.py::test_b - no\n1 failed, 1 passed in 0.01s\n'
exit $s
"#;
const COPILOT_PASS: &str = "<shellId: 0 completed with exit code 0>";

fn project() -> TestEnv {
    let env = TestEnv::without_ledger();
    for (name, content) in [("test.sh", SCRIPT), ("code", "good"), (".gitignore", "ran\nlog\n")] {
        fs::write(env.dir.join(name), content).unwrap();
    }
    env.sh("git init -q -b main && mkdir sub").exits(0);
    env.ok("init --check 'sh test.sh'");
    env.sh(&format!("{COMMIT} && git checkout -q -b work")).exits(0);
    env
}

/// Runs `line` in bash between the two hooks, and reports it as Claude Code would.
fn type_line(env: &TestEnv, id: &str, line: &str) {
    assert_eq!(claude(env, "PreToolUse", shell_call(id, line)), "");
    let done = Command::new("bash")
        .args(["-c", line])
        .current_dir(&env.dir)
        .env_remove("CI")
        .output()
        .unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    let (event, result) = match done.status.code().unwrap_or(128) {
        0 => ("PostToolUse", json!({"tool_response": {"stdout": output, "interrupted": false}})),
        code => ("PostToolUseFailure", json!({"error": format!("Exit code {code}\n{output}")})),
    };
    claude(env, event, with(shell_call(id, line), result));
}

fn edit(env: &TestEnv, content: &str) {
    fs::write(env.dir.join("code"), content).unwrap();
    claude(env, "PostToolUse", call(content, "Edit", json!({"file_path": "code"})));
}

fn standing(env: &TestEnv) -> Value {
    env.sh(&format!("{COMMIT} --allow-empty")).exits(0);
    env.run("gate --json").json()["checks"][0].take()
}

fn stop(env: &TestEnv) -> Option<String> {
    let reply = claude(env, "Stop", json!({"stop_hook_active": false}));
    let reply: Value =
        serde_json::from_str(Some(reply.as_str()).filter(|it| !it.is_empty())?).unwrap();
    assert_eq!(reply["decision"], "block");
    Some(text(&reply["reason"]).to_owned())
}

#[test]
fn a_typed_check_passes_the_gate_with_its_counts() {
    let env = project();
    edit(&env, "good 2");
    type_line(&env, "c1", "cd sub/.. && sh test.sh 2>&1");
    assert_eq!(standing(&env)["tests"], json!({"passed": 2, "failed": 0, "skipped": 0}));
    env.ok("gate");
    env.ok("verify");
    assert_eq!(fs::read_dir(env.dir.join(".git/tallybook/checks")).unwrap().count(), 0);
}

#[test]
fn a_failure_behind_a_pipe_shows_once_and_contradicts_a_report() {
    let env = project();
    env.create("Work");
    agents_shell(&env).ok("task claim 1");
    edit(&env, "bad");
    type_line(&env, "c1", "sh test.sh 2>&1 | tail -5");
    let report = agents_shell(&env).json("report 1 --outcome done");
    assert_eq!(report["checks"][0]["reason_code"], "report_contradicts_check");
    let check = &report["check_results"][0];
    assert_eq!((&check["result"], &check["exit_code"]), (&json!("failed"), &Value::Null));
    assert_eq!(check["failed_tests"], json!(["t.py::test_b"]));
    let events = env.json("activity");
    assert_eq!(
        list(&events["events"]).iter().filter(|it| it["event_type"] == "command.run").count(),
        1
    );
}

#[test]
fn a_tasks_own_check_counts_as_typed() {
    let env = project();
    env.create("Work --check 'grep -q good code'");
    agents_shell(&env).ok("task claim 1");
    type_line(&env, "c1", "grep -q good code");
    let report = agents_shell(&env).json("report 1 --progress");
    assert_eq!(report["checks"][0]["reason_code"], "check_ran_on_reported_tree");
}

#[test]
fn counts_that_were_out_of_sight_are_cured_by_running_the_check() {
    let env = project();
    env.ok("check");
    edit(&env, "good 2");
    type_line(&env, "c1", "sh test.sh >log 2>&1");
    assert_eq!(standing(&env)["result"], "passed");
    assert_eq!(
        env.run("gate --json").exits(1).json()["findings"][0]["hint"],
        "Run `tallybook check`."
    );
    env.ok("check");
    type_line(&env, "c2", "sh test.sh >/dev/null");
    env.ok("gate");
}

#[test]
fn a_pass_needs_the_hosts_proof_of_status_0() {
    let env = project();
    let gemini = |lines: &str| json!({"tool_response": {"llmContent": format!("{lines}\nProcess Group PGID: 7")}});
    let claude = |more: Value| json!({"tool_response": with(json!({"stdout": ""}), more)});
    let copilot = |told: &str| json!({"tool_result": {"text_result_for_llm": told}});
    let cases = [
        ("claude-code", claude(json!({})), "passed"),
        ("claude-code", claude(json!({"interrupted": true})), "unproven"),
        ("claude-code", claude(json!({"backgroundTaskId": "b1"})), "unproven"),
        ("claude-code", claude(json!({"returnCodeInterpretation": "No matches"})), "unproven"),
        ("claude-code", json!({}), "unproven"),
        ("codex", json!({"tool_response": "2 passed in 0.01s"}), "unproven"),
        ("codex", json!({"tool_response": "1 failed in 0.01s"}), "failed"),
        ("codex", json!({"tool_response": "make: *** [Makefile:2: test] Error 1\n"}), "failed"),
        ("copilot", copilot("ok\n<shellId: 0 completed with exit code 0>"), "passed"),
        (
            "copilot",
            copilot(&format!("{COPILOT_PASS}\n<shellId: 0 completed with exit code 1>")),
            "failed",
        ),
        (
            "copilot",
            copilot(&format!("{COPILOT_PASS}\n<command with shellId: 0 is still running>")),
            "unproven",
        ),
        ("copilot", copilot("<step completed with exit code 0>"), "unproven"),
        ("gemini", gemini("Output: ok"), "passed"),
        ("gemini", gemini("Output: no\nExit Code: 2"), "failed"),
        ("gemini", gemini("Output: \nSignal: 9"), "unproven"),
        ("gemini", gemini("Command was cancelled by user before it could complete."), "unproven"),
        ("cursor", json!({"tool_output": r#"{"stdout":"ok","exitCode":0}"#}), "passed"),
        ("cursor", json!({"tool_output": r#"{"output":"ok"}"#}), "unproven"),
    ];
    for (number, (host, result, expected)) in cases.into_iter().enumerate() {
        fs::write(env.dir.join("code"), number.to_string()).unwrap();
        let (tool, [before, after]) = match host {
            "gemini" => ("run_shell_command", ["BeforeTool", "AfterTool"]),
            "cursor" => ("Shell", ["preToolUse", "postToolUse"]),
            _ => ("Bash", ["PreToolUse", "PostToolUse"]),
        };
        let typed = call(&number.to_string(), tool, json!({"command": "sh test.sh"}));
        hook(&env, host, before, typed.clone());
        hook(&env, host, after, with(typed, result.clone()));
        let found = text(&standing(&env)["result"])
            .replace("stale", "unproven")
            .replace("not_run", "unproven");
        assert_eq!(found, expected, "{host}: {result}");
    }
}

#[test]
fn a_call_without_an_id_is_not_taken_for_another() {
    let env = project();
    let gemini = |event, input: Value| {
        let passed = json!({"llmContent": "Output: ok\nProcess Group PGID: 7"});
        let call =
            json!({"tool_name": "run_shell_command", "tool_input": input, "tool_response": passed});
        hook(&env, "gemini", event, call);
    };
    let at_root = json!({"command": "sh test.sh"});
    let in_sub = with(at_root.clone(), json!({"dir_path": "sub"}));
    gemini("BeforeTool", in_sub.clone());
    gemini("BeforeTool", at_root.clone());
    gemini("AfterTool", in_sub);
    assert_eq!(standing(&env)["result"], "not_run");
    edit(&env, "bad");
    gemini("BeforeTool", at_root.clone());
    gemini("AfterTool", at_root.clone());
    assert_eq!(standing(&env)["result"], "not_run");
    gemini("BeforeTool", at_root.clone());
    gemini("AfterTool", at_root);
    assert_eq!(standing(&env)["result"], "passed");
}

#[test]
fn a_named_shell_of_copilot_may_be_in_any_folder() {
    let env = project();
    let typed = call("c1", "Bash", json!({"command": "sh test.sh", "shellId": "0"}));
    hook(&env, "copilot", "PreToolUse", typed.clone());
    let passed = json!({"tool_result": {"text_result_for_llm": COPILOT_PASS}});
    hook(&env, "copilot", "PostToolUse", with(typed, passed));
    assert_eq!(standing(&env)["result"], "not_run");
}

/// Joins random pieces into lines, runs each in bash, and returns how many were recorded as passes.
fn passes_among_generated_lines(seed: u64, lines: usize) -> usize {
    let before = [
        "cd . && ",
        "cd sub/.. && ",
        "cd sub && ",
        "cd none; ",
        "CI=1 ",
        "! ",
        "time ",
        "true || ",
        "false && ",
        "# ",
        "echo ",
        ">log ",
        "exit 0; ",
        "sh() { :; }; ",
        "( ",
        "cat <<E\n",
    ];
    let command = [
        "'sh' \"test.sh\"",
        "s\\h \\\n test.sh",
        "sh test.sh other",
        "sh -n test.sh",
        "sh test.s?",
        "sh 'test.sh '",
        "sh test.sh$X",
        "sh test.sh#",
    ];
    let after = [
        " 2>&1",
        " >log",
        " &>/dev/null",
        " </dev/null",
        " >none/log",
        " | tail",
        " |& cat",
        " || true",
        " && true",
        "; true",
        "; exit 0",
        " &",
        " & wait",
        "\n",
        ";",
        " # | x",
        " )",
        " 2>&-",
        " <<<x",
        " other",
        "\nE",
    ];
    let (env, mut rng, mut passes) = (project(), fastrand::Rng::with_seed(seed), 0);
    for number in 0..lines {
        let mut pick = |pieces: &[&'static str], odds: u8, plain| {
            if rng.u8(..10) < odds { pieces[rng.usize(..pieces.len())] } else { plain }
        };
        let line = [
            pick(&before, 3, ""),
            pick(&command, 3, "sh test.sh"),
            pick(&after, 5, ""),
            pick(&after, 2, ""),
        ]
        .concat();
        fs::write(env.dir.join("code"), format!("{} {number}", pick(&["bad"], 4, "good"))).unwrap();
        _ = fs::remove_file(env.dir.join("ran"));
        type_line(&env, &number.to_string(), &line);
        if standing(&env)["result"] == "passed" {
            let ran = fs::read_to_string(env.dir.join("ran")).unwrap_or_default();
            assert_eq!(ran, "0\n", "seed {seed}: {line:?} was recorded as a pass");
            passes += 1;
        }
    }
    passes
}

#[test]
fn a_recorded_pass_really_ran_and_exited_0() {
    assert!(passes_among_generated_lines(1, 40) >= 4);
}

#[test]
#[ignore = "slow"]
fn a_recorded_pass_really_ran_and_exited_0_among_many_lines() {
    let passes = passes_among_generated_lines(2, 500);
    println!("{passes} of 500 lines were passes");
    assert!(passes >= 50);
}

#[test]
fn an_agent_is_sent_back_once_for_the_same_files() {
    let env = project();
    claude(&env, "SessionStart", json!({}));
    edit(&env, "bad");
    type_line(&env, "c1", "sh test.sh | tail");
    insta::assert_snapshot!(stop(&env).unwrap(), @"Tallybook: the files that you changed have no pass of `sh test.sh` (failed). Run `tallybook check`, and fix what fails. If you cannot, stop and tell the user that you are blocked, and why.");
    edit(&env, "worse");
    assert_eq!(claude(&env, "Stop", json!({"stop_hook_active": true})), "");
    edit(&env, "bad");
    assert_eq!(stop(&env), None);
    edit(&env, "good 2");
    type_line(&env, "c2", "sh test.sh");
    assert_eq!(stop(&env), None);
}

#[test]
fn an_agent_that_changed_nothing_is_never_sent_back() {
    let env = project();
    env.create("Work");
    agents_shell(&env).ok("task claim 1");
    claude(&env, "SessionStart", json!({}));
    fs::write(env.dir.join("code"), "a person's edit between two turns").unwrap();
    claude(&env, "UserPromptSubmit", json!({}));
    type_line(&env, "c1", "cat code");
    assert_eq!(stop(&env), None);
    fs::write(env.dir.join("code"), "a person's edit during a turn of only talk").unwrap();
    assert_eq!(stop(&env), None);
}

#[test]
fn a_holder_is_asked_for_its_report_and_blocked_is_a_way_out() {
    let env = project();
    env.create("Work");
    agents_shell(&env).ok("task claim 1");
    claude(&env, "SessionStart", json!({}));
    type_line(&env, "c1", "echo good 2 >code");
    type_line(&env, "c2", "sh test.sh");
    let message = stop(&env).unwrap();
    assert!(message.contains("`tallybook report 1 --outcome done`") && message.contains("blocked"));
    edit(&env, "bad");
    agents_shell(&env).ok("report 1 --outcome blocked");
    assert_eq!(stop(&env), None);
}

#[test]
fn each_host_is_sent_back_in_its_own_way_unless_the_settings_say_no() {
    let env = project();
    let stops = |host: &str, event: &str, content: &str| {
        edit(&env, content);
        hook(&env, host, event, json!({"status": "completed", "loop_count": 0}))
    };
    assert!(stops("gemini", "AfterAgent", "1").contains(r#""decision":"deny""#));
    assert!(stops("cursor", "stop", "2").starts_with(r#"{"followup_message":"#));
    env.sh("printf '[hooks]\\nsend_back = false\\n' >>tallybook.toml").exits(0);
    assert_eq!(stops("codex", "Stop", "3"), "");
}

#[test]
fn a_check_that_the_shell_never_started_has_not_failed() {
    let env = project();
    type_line(&env, "c1", "sh test.sh >none/log 2>&1");
    assert_eq!(standing(&env)["result"], "not_run");
}

fn assert_takes_the_note_of_a_denied_check(erase_task_1: impl FnOnce(&TestEnv)) {
    let env = project();
    env.create("Work");
    fs::write(env.dir.join("secret-path"), "").unwrap();
    claude(&env, "PreToolUse", shell_call("denied", "sh test.sh"));
    env.sh("grep -rq secret-path .git/tallybook").exits(0);
    erase_task_1(&env);
    env.sh("grep -rq secret-path .git/tallybook").exits(1);
}

#[test]
fn an_erasure_takes_the_note_of_a_check_that_was_denied() {
    assert_takes_the_note_of_a_denied_check(|env| _ = env.ok("erase 1 --reason test"));
}

#[test]
fn an_erasure_over_http_takes_that_note_too() {
    assert_takes_the_note_of_a_denied_check(|env| {
        let server = Server::start(env, "");
        let operator = server.client(env, "op", "operator");
        operator.post("/v1/events/1/erase", json!({"reason": "test"})).is(200);
    });
}
