//! Reports and acceptances from clients whose files the server cannot see.

use serde_json::{Value, json};

use super::session;
use crate::mcp_gate::{commit, gated_project};
use crate::server::{Client, Server};
use crate::support::{TestEnv, text};

/// Starts a session that claims the first task.
fn claim(client: &Client) -> Value {
    let session = session(client, "dev");
    client.post("/v1/tasks/1/claim", json!({"session_id": session})).is(200);
    session
}

/// A shell that reaches the server with a new token of the scope `host`, and a client with that token.
fn remote(env: &TestEnv, server: &Server) -> (TestEnv, Client) {
    let made = env.json("token create dev --scope host");
    let token = text(&made["token"]);
    let shell = env.with_var("TALLYBOOK_URL", &server.url).with_var("TALLYBOOK_TOKEN", token);
    (shell, server.anonymous().with("authorization", &format!("Bearer {token}")))
}

#[test]
fn a_report_with_no_tree_needs_the_checks_that_the_folder_has_by_then() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Fix");
    let server = Server::start(&env, "");
    let [dev, qa] = ["dev", "qa"].map(|name| server.client(&env, name, "write"));
    let done = json!({"session_id": claim(&dev), "outcome": "done"});
    let settings = |text| std::fs::write(env.dir.join("tallybook.toml"), text).unwrap();
    settings("[checks.test]\nrnu = \"true\"\n");
    assert!(
        dev.post("/v1/tasks/1/reports", done.clone()).fails(400, "invalid_input")["detail"]
            .to_string()
            .contains("rnu")
    );
    settings("[checks.test]\nrun = \"true\"\n");
    let report = dev.post("/v1/tasks/1/reports", done).is(201);
    assert_has!(report["check_results"][0], {"check": "true", "result": "not_run"});

    let operator = server.client(&env, "op", "operator");
    let refusal = operator.post("/v1/tasks/1/accept", json!({})).fails(409, "not_proven");
    assert_has!(refusal["next_step"], {"action": "check_reported"});
    assert_has!(refusal["findings"][0], {"code": "check_not_run"});
    assert!(text(&refusal["hint"]).contains("`tree`"), "{refusal}");
    let by_agent = json!({"session_id": session(&qa, "qa"), "despite": "It is fine"});
    qa.post("/v1/tasks/1/accept", by_agent).fails(403, "operator_only");
    assert_eq!(qa.post("/v1/tasks/1/accept", json!({"despite": "It is fine"})).status, 403);
    operator.post("/v1/tasks/1/reject", json!({"despite": "x"})).fails(400, "invalid_input");
    let accepted = operator.post("/v1/tasks/1/accept", json!({"despite": "It is fine"})).is(200);
    assert_has!(accepted["overridden"][0], {"code": "check_not_run"});
}

#[test]
fn a_named_tree_links_the_runs_on_it_and_no_others() {
    let env = gated_project();
    let server = Server::start(&env, "");
    let ((shell, dev), operator) = (remote(&env, &server), server.client(&env, "op", "operator"));
    let session = claim(&dev);
    let report = |tree: &str| {
        let done = json!({"session_id": session, "outcome": "done", "tree": tree});
        dev.post("/v1/tasks/1/reports", done)
    };
    let check = format!("check --session {}", text(&session));
    let tested = commit(&env, "echo fixed >app.txt");
    shell.ok(&check);
    report(&tested[..12]).fails(400, "invalid_input");
    let untested = commit(&env, "echo fixed again >app.txt");
    assert_has!(report(&untested).is(201)["checks"][0], {"reason_code": "check_stale"});
    operator.post("/v1/tasks/1/accept", json!({})).fails(409, "not_proven");
    operator.post("/v1/tasks/1/reject", json!({})).is(200);

    dev.post("/v1/tasks/1/claim", json!({"session_id": session})).is(200);
    shell.ok(&check);
    let linked = report(&untested.to_uppercase()).is(201);
    assert_has!(linked["checks"][0], {"reason_code": "check_ran_on_reported_tree"});
    operator.post("/v1/tasks/1/accept", json!({})).is(200);
    env.ok("gate 1");
    commit(&env, "echo fixed later >app.txt");
    env.ok("check");
    let verdict = env.run("--json gate 1").exits(1).json();
    assert_has!(verdict["findings"][0], {"code": "changed_after_approval"});
}

#[test]
fn a_remote_shell_outside_the_project_cannot_report_its_way_past_the_checks() {
    let env = gated_project();
    let server = Server::start(&env, "");
    let dev = remote(&env, &server).0.cd("../elsewhere").agent("dev");
    dev.ok("task claim 1");
    dev.report_done("1");
    env.refused("task accept 1", "not_proven");
}

const TREE: &str = "1111111111111111111111111111111111111111";
const OTHER_TREE: &str = "2222222222222222222222222222222222222222";

/// The body of a pass of `test` on [`TREE`], but for `changes`.
fn run(session: &Value, changes: Value) -> Value {
    let mut run = json!({
        "session_id": session, "argv": ["test"], "exit_code": 0,
        "tree_before": TREE, "tree_after": TREE,
    });
    run.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    run
}

/// How a check of the project stands in a report on [`TREE`], after a token of `scope` sent `runs`.
fn result_after(scope: &str, settings: &str, runs: &[Value]) -> Value {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Fix");
    let settings = format!("[checks.test]\nrun = \"test\"\n{settings}");
    std::fs::write(env.dir.join("tallybook.toml"), settings).unwrap();
    let server = Server::start(&env, "");
    let (dev, judge) = (server.client(&env, "dev", scope), server.client(&env, "op", "operator"));
    let session = claim(&dev);
    for (key, changes) in runs.iter().enumerate() {
        dev.keyed(&key.to_string()).post("/v1/checks", run(&session, changes.clone())).is(201);
    }
    let done = json!({"session_id": session, "outcome": "done", "tree": TREE});
    let result = dev.post("/v1/tasks/1/reports", done).is(201)["check_results"][0]["result"].take();
    let accepted = judge.post("/v1/tasks/1/accept", json!({})).status == 200;
    assert_eq!(accepted, result == "passed", "{result} after {runs:?}");
    result
}

#[test]
fn a_recorded_run_counts_only_with_the_scope_host() {
    let results = ["host", "write", "operator"].map(|scope| result_after(scope, "", &[json!({})]));
    assert_eq!(results, ["passed", "not_run", "not_run"]);
}

#[test]
fn a_recorded_run_passes_only_as_the_check_itself_on_unchanged_files() {
    assert_eq!(result_after("host", "dir = \"web\"", &[json!({"dir": "./web/"})]), "passed");
    for runs in [
        vec![json!({"exit_code": 1})],
        vec![json!({"exit_code": 0xC000_0005_u32})],
        vec![json!({"passed": 3, "failed": 1})],
        vec![json!({"skipped": 3})],
        vec![json!({"skipped": 3}), json!({})],
        vec![json!({"tree_after": OTHER_TREE})],
        vec![json!({"tree_before": OTHER_TREE})],
        vec![json!({"argv": ["test", "--only", "one"]})],
        vec![json!({"dir": "web"})],
    ] {
        assert_ne!(result_after("host", "", &runs), "passed", "{runs:?}");
    }
}

#[test]
fn a_run_is_recorded_once_under_its_key_and_bad_input_not_at_all() {
    let env = TestEnv::with_ledger("sqlite");
    env.create("Fix");
    let server = Server::start(&env, "");
    let dev = server.client(&env, "dev", "host");
    let session = claim(&dev);
    let send = |key, changes| dev.keyed(key).post("/v1/checks", run(&session, changes));
    let first = send("run", json!({})).is(201);
    assert_has!(first, {"disposition": "created", "evidence_source": "sdk_tool_call"});

    let before = env.anchor();
    let again = send("run", json!({})).is(201);
    assert_eq!((&again["event_id"], text(&again["disposition"])), (&first["event_id"], "reused"));
    for other in [json!({"exit_code": 1}), json!({"tree_before": OTHER_TREE})] {
        send("run", other).fails(422, "submission_conflict");
    }
    dev.post("/v1/checks", run(&session, json!({}))).fails(400, "invalid_input");
    for bad in [
        json!({"argv": []}),
        json!({"dir": "../other"}),
        json!({"exit_code": null}),
        json!({"tree_before": "1111111"}),
        json!({"tree_after": ""}),
    ] {
        send("bad", bad).fails(400, "invalid_input");
    }
    assert_eq!(env.anchor(), before);
}
