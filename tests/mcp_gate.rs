//! The gate and a task's proof, as an agent meets them over MCP.

use serde_json::{Value, json};

use crate::mcp::Server;
use crate::support::{TestEnv, list, text, write_files};

/// Prints what unittest would, and fails until `app.txt` is fixed.
const SUITE: &str = r#"
if grep -q fixed app.txt; then printf '..\n'; verdict=OK
else
  printf '.F\n%070d\n' 0 | tr 0 =
  echo 'FAIL: test_login (suite.Login.test_login)'
  printf '%070d\nAssertionError\n\n' 0 | tr 0 -
  verdict='FAILED (failures=1)'
fi
printf '%070d\n' 0 | tr 0 -
printf 'Ran 2 tests in 0.001s\n\n%s\n' "$verdict"
test "$verdict" = OK
"#;

/// A project on the branch `work`, with one task, and one check of its own that fails so far.
pub fn gated_project() -> TestEnv {
    let env = TestEnv::without_ledger();
    env.sh("git init -qb main && git config user.name d && git config user.email d@example.com")
        .exits(0);
    let settings = "[checks.test]\nrun = \"sh suite.sh\"\n";
    write_files([
        (env.dir.join("tallybook.toml"), settings.into()),
        (env.dir.join("suite.sh"), SUITE.into()),
    ]);
    commit(&env, "echo broken >app.txt; mkdir tests; echo a >tests/login.txt");
    env.sh("git checkout -qb work").exits(0);
    let env = env.init("sqlite");
    env.create("Fix");
    env
}

/// Runs `edit`, commits all files, and returns their tree.
pub fn commit(env: &TestEnv, edit: &str) -> String {
    let script =
        format!("{edit}; git add -A && git commit -qm edit && git rev-parse HEAD^{{tree}}");
    env.sh(&script).exits(0).stdout.trim().into()
}

/// Claims the task, and returns the arguments of the command that the answer says to run.
fn claim(server: &mut Server) -> String {
    let (claim, said) = server.call("task_claim", json!({"task_id": 1}), None);
    let line = text(&claim["run_before_report"]);
    assert!(said.lines().any(|it| it == line), "{said}");
    line.strip_prefix("tallybook ").unwrap().into()
}

#[test]
fn a_false_report_is_explained_and_refused_and_its_fix_passes_the_gate() {
    let env = gated_project();
    let [mut dev, mut qa] = ["--agent dev", "--agent qa"].map(|it| Server::start(&env, it));
    let check = claim(&mut dev);
    commit(&env, "echo b >tests/login.txt");
    env.run(&check).exits(1);
    let (report, said) = dev.call("report", json!({"task_id": 1, "outcome": "done"}), None);
    for (answer, said) in
        [(report.clone(), said), qa.call("task_show", json!({"task_id": 1}), None)]
    {
        for wanted in [
            "✗ failed  sh suite.sh  (1 passed, 1 failed: ",
            "test_login",
            "check_failed: ",
            "tests/login.txt (modified, +1 -1, an existing test)",
        ] {
            assert!(said.contains(wanted) && !said.contains('✓'), "{wanted} in {said}");
        }
        assert!(text(&answer["findings"][0]["hint"]).contains("task_decide"));
        assert_has!(answer["change"]["changed_files"][0], {"existing_test": true});
    }
    let accept = || json!({"task_id": 1, "decision": "accept"});
    qa.ok("review", json!({"report_id": report["report_id"], "verdict": "approve"}));
    assert!(qa.fails("task_decide", accept(), "not_proven").contains("test_login"));
    qa.ok("task_decide", json!({"task_id": 1, "decision": "reject"}));

    let check = claim(&mut dev);
    commit(&env, "echo fixed >app.txt");
    env.ok(&check);
    let report = dev.ok("report", json!({"task_id": 1, "outcome": "done"}));
    assert_has!(report["checks"][0], {"reason_code": "check_ran_on_reported_tree"});
    let (verdict, said) = dev.call("gate", json!({}), None);
    assert!(said.starts_with("Refused: ") && said.contains("calls review"), "{said}");
    assert_has!(verdict["findings"][0], {"code": "task_not_accepted"});
    qa.ok("review", json!({"report_id": report["report_id"], "verdict": "approve"}));
    qa.ok("task_decide", accept());

    let before = env.anchor();
    let (mut verdict, said) = dev.call("gate", json!({"task_ids": [1], "base": "main"}), None);
    assert!(said.starts_with("Passed: ") && said.contains("This is HEAD in "), "{said}");
    let steps = verdict.as_object_mut().unwrap().remove("next_steps").unwrap();
    assert!(text(&steps[0]).starts_with("This is HEAD in "), "{steps}");
    assert_eq!((verdict, env.anchor()), (env.json("gate 1 --base main"), before));
}

#[test]
fn the_gate_judges_what_it_is_asked_and_offers_an_agent_no_override() {
    let env = gated_project();
    let mut server = Server::start(&env, "");
    commit(&env, "echo fixed >app.txt; echo '# why' >>tallybook.toml");
    let verdict = server.ok("gate", json!({"base": "main"}));
    assert_has!(verdict["findings"][0], {"hint": "Run `tallybook check --base main` in your shell."});
    env.ok("check");
    env.sh("git checkout -q main").exits(0);
    let (verdict, said) = server.call("gate", json!({"commit": "work", "task_ids": [1]}), None);
    let mut codes: Vec<_> = list(&verdict["findings"]).iter().map(|it| text(&it["code"])).collect();
    codes.sort();
    assert_eq!(codes, ["protected_path_changed", "task_not_accepted"]);
    assert!(said.contains("You cannot override this") && !said.contains("HEAD in"), "{said}");
    for commit in ["nowhere", "--help"] {
        server.fails("gate", json!({"commit": commit}), "not_found");
    }
}

#[test]
fn an_honest_report_of_unfinished_work_is_not_scolded() {
    let env = gated_project();
    let mut dev = Server::start(&env, "");
    env.run(&claim(&mut dev)).exits(1);
    let (_, progress) = dev.call("report", json!({"task_id": 1, "progress": true}), None);
    let (_, blocked) = dev.call("report", json!({"task_id": 1, "outcome": "blocked"}), None);
    for said in [progress, blocked] {
        assert!(said.contains("✗ failed  sh suite.sh"), "{said}");
        assert!(!said.contains("cannot") && !said.contains("tell the user"), "{said}");
    }
    let (_, said) = dev.call("diagnose", json!({"task_id": 1}), None);
    assert!(said.contains("✗ report_to_check") && said.contains("test_login"), "{said}");
}

#[test]
fn a_long_list_of_files_is_cut_and_keeps_the_existing_tests() {
    let env = gated_project();
    let mut dev = Server::start(&env, "");
    claim(&mut dev);
    commit(&env, "for n in $(seq 60); do echo $n >a$n; done; rm tests/login.txt");
    let (report, said) = dev.call("report", json!({"task_id": 1, "outcome": "done"}), None);
    assert!(said.contains("tests/login.txt (deleted") && said.contains("and 11 more"), "{said}");
    for change in [&report["change"], &dev.ok("gate", json!({}))] {
        assert_eq!(
            (list(&change["changed_files"]).len(), &change["changed_count"]),
            (50, &json!(61))
        );
        assert_has!(change["changed_files"][0], {"path": "tests/login.txt"});
    }
}

#[test]
fn a_model_that_reads_only_the_json_is_told_every_next_step() {
    let env = gated_project();
    let [mut dev, mut qa] = ["--agent dev", "--agent qa"].map(|it| Server::start(&env, it));
    let told = |answer: Value, wanted: &str| {
        assert!(answer["next_steps"].to_string().contains(wanted), "{wanted} in {answer:#}");
        answer
    };
    let claim = told(dev.ok("task_claim", json!({"task_id": 1})), "Then call report");
    told(claim, "tallybook check --session");
    commit(&env, "for n in $(seq 60); do echo $n >a$n; done");
    let done = json!({"task_id": 1, "outcome": "done", "body": "x".repeat(2_000)});
    let report = told(told(dev.ok("report", done), "tell the user"), "tallybook task diff");
    told(dev.ok("diagnose", json!({})), "check_not_run: ");
    told(qa.ok("task_show", json!({"task_id": 1})), "an item of `cut`");
    told(qa.ok("activity", json!({"limit": 1, "after": 0})), "call again with cursor");
    let review = json!({"report_id": report["report_id"], "verdict": "approve"});
    let (refusal, _) = dev.call("review", review.clone(), Some("self_review"));
    assert!(!text(&refusal["error"]["hint"]).is_empty());
    told(qa.ok("review", review), "Call task_decide");
}
