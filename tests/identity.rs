//! Who an agent is and where it works: subagents, worktrees, compaction, and doubled hooks.

use serde_json::{Value, json};

use crate::hooks::{agents_shell, call, claude, shell_call, with};
use crate::mcp::Server;
use crate::mcp_gate::{commit, gated_project};
use crate::support::{TestEnv, list, text};

/// Announces the server's next call as Claude Code does. `fields` say who makes it, and where.
fn announced<'a>(env: &TestEnv, server: &'a mut Server, fields: Value) -> &'a mut Server {
    let tool = call("c1", "mcp__plugin_tallybook_tallybook__report", json!({}));
    claude(env, "PreToolUse", with(tool, fields));
    server.meta = json!({"claudecode/toolUseId": "c1"});
    server
}

fn session_count(env: &TestEnv) -> usize {
    list(&env.json("session list")["sessions"]).len()
}

fn done() -> Value {
    json!({"task_id": 1, "outcome": "done"})
}

#[test]
fn a_subagent_cannot_judge_its_own_work_but_its_kin_can_over_mcp() {
    let env = gated_project();
    let shell = agents_shell(&env);
    shell.ok("session start --agent lead");
    let mut server = Server::start(&shell, "");
    let agent = |id| json!({"agent_id": id});
    let claim = announced(&env, &mut server, agent("dev")).ok("task_claim", json!({"next": true}));
    commit(&env, "echo fixed >app.txt");
    shell.ok(&format!("check --session {}", text(&claim["session_id"])));
    let report =
        announced(&env, &mut server, agent("dev")).ok("report", done())["report_id"].take();
    let review = json!({"report_id": report, "verdict": "approve"});
    let sibling = announced(&env, &mut server, agent("qa")).ok("review", review.clone());
    assert!(sibling["review_id"].is_string());

    let started = shell.agent("other");
    let without_variables = env.with_var("TALLYBOOK_SESSION", started.session());
    let borrowing = shell.with_var("TALLYBOOK_SESSION", env.agent("person").session());
    let review_line = format!("review {} --verdict approve", text(&report));
    for line in [&review_line, "task accept 1", "task reject 1", "approve"] {
        for judge in [&shell, &started, &without_variables, &borrowing] {
            judge.refused(line, "self_review");
        }
        shell.run_after("true", line).fails(4, "self_review");
    }
    announced(&env, &mut server, agent("dev")).fails("review", review.clone(), "self_review");
    // With no hook's note, the call may be the subagent's.
    server.fails("review", review, "self_review");
    let accept = json!({"task_id": 1, "decision": "accept"});
    assert_has!(announced(&env, &mut server, json!({})).ok("task_decide", accept), {"stage": "done"});
}

#[test]
fn copilots_subagent_with_an_id_of_its_own_cannot_judge_its_report() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Work");
    let copilot = |id| env.with_var("COPILOT_AGENT_SESSION_ID", id);
    let mut server = Server::start(&copilot("parent"), "");
    server.ok("task_claim", json!({"next": true}));
    server.ok("report", done());
    copilot("unlinked").refused("task reject 1", "self_review");
    agents_shell(&env).ok("task reject 1");
}

#[test]
fn an_unknown_hosts_agent_cannot_judge_over_mcp_what_its_shell_reported() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Work");
    let unknown = env.with_var("AI_AGENT", "new-host");
    let dev = unknown.agent("dev");
    dev.ok("task claim 1");
    dev.report_done("1");
    unknown.refused("task accept 1", "operator_only");
    let reject = json!({"task_id": 1, "decision": "reject"});
    Server::start(&unknown, "").fails("task_decide", reject, "self_review");
}

#[test]
fn mcp_calls_take_the_worktree_in_which_the_hook_saw_the_agent() {
    let env = gated_project();
    env.sh("git worktree add -q .claude/worktrees/fix").exits(0);
    let (tree, mut server) = (env.cd(".claude/worktrees/fix"), Server::start(&env, ""));
    let there = || json!({"cwd": tree.dir.join("tests")});
    let claim = announced(&env, &mut server, there()).ok("task_claim", json!({"next": true}));
    let fixed = commit(&tree, "echo fixed >app.txt");
    tree.ok("check");
    // The attempt's last check ran somewhere else.
    env.run(&format!("check --session {}", text(&claim["session_id"]))).exits(1);
    let report = announced(&env, &mut server, there()).ok("report", done());
    assert_has!(report["check_results"][0], {"result": "passed"});
    assert_has!(report["change"]["changed_files"][0], {"path": "app.txt"});
    let verdict = announced(&env, &mut server, there()).ok("gate", json!({}));
    assert_has!(verdict, {"tree": fixed});
    assert_ne!(server.ok("gate", json!({}))["tree"], verdict["tree"]);
}

fn compacted(env: &TestEnv, id: &str) -> String {
    claude(env, "SessionStart", json!({"session_id": id, "source": "compact"}))
}

#[test]
fn a_conversation_keeps_its_task_when_compaction_changes_its_id() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Work");
    let claim = agents_shell(&env).json("task claim 1");
    for (old, new) in [("s1", "s1"), ("s1", "s2"), ("s2", "s3")] {
        claude(&env, "PreCompact", json!({"session_id": old}));
        claude(&env, "SubagentStop", json!({"session_id": old, "agent_id": "summary"}));
        assert!(compacted(&env, new).contains("you hold TASK"));
    }
    let mut server = Server::start(&agents_shell(&env), "");
    let progress = json!({"task_id": 1, "progress": true});
    announced(&env, &mut server, json!({"session_id": "s3"})).ok("report", progress);
    let shell = env.with_var("CLAUDE_CODE_SESSION_ID", "s3");
    assert_has!(shell.json("task claim 1"), {"attempt_id": claim["attempt_id"]});
    shell.report_done("1");
    shell.refused("task reject 1", "self_review");
    assert_eq!(session_count(&env), 1);
}

#[test]
fn a_new_id_is_never_joined_to_a_conversation_that_may_be_another() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Work");
    agents_shell(&env).ok("task claim 1");
    let is_joined = |id| compacted(&env, id).contains("you hold TASK");
    let announce = |id| claude(&env, "PreCompact", json!({"session_id": id}));
    assert!(!is_joined("unannounced"));
    announce("s1");
    assert!(!compacted(&env.cd("elsewhere"), "far").contains("you hold TASK"));
    announce("other");
    assert!(!is_joined("either"));
    // The other's own end is delivered twice.
    assert!(!is_joined("other") && !is_joined("other"));
    claude(&env, "UserPromptSubmit", json!({}));
    assert!(!is_joined("after-a-failed-compaction"));
}

#[test]
fn the_plugin_beside_setup_records_nothing_twice() {
    let env = gated_project();
    let twice = |event: &str, fields: Value| {
        std::thread::scope(|scope| {
            scope.spawn(|| claude(&env, event, fields.clone()));
            claude(&env, event, fields.clone());
        });
    };
    twice("SessionStart", json!({}));
    twice("SubagentStart", json!({"agent_id": "a"}));
    twice("SubagentStop", json!({"agent_id": "a"}));
    for (id, line) in [("c1", "sh suite.sh"), ("c2", "ls"), ("c3", "tallybook run -- false")] {
        twice("PreToolUse", shell_call(id, line));
        twice("PostToolUseFailure", with(shell_call(id, line), json!({"error": "Exit code 1"})));
    }
    let activity = env.json("activity");
    let count =
        |kind| list(&activity["events"]).iter().filter(|it| it["event_type"] == kind).count();
    assert_eq!(["command.run", "session.suspended"].map(count), [2, 1], "{activity:#}");
    assert_eq!(session_count(&env), 2);
    assert_has!(env.run("gate --json").json()["checks"][0], {"result": "failed"});
}
