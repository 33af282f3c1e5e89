//! A session id is a claim, judged against the ledger's own record.

use crate::support::{TestEnv, list, text};

on_both_stores!(
    an_operator_is_sessionless,
    a_registered_session_is_verified,
    each_invalid_claim_is_refused_and_kept,
    an_invalid_claim_moves_nothing_and_runs_nothing,
    ending_a_session_releases_its_task,
    the_four_facts_of_a_skill_are_counted_apart,
);

fn an_operator_is_sessionless(env: &TestEnv) {
    env.create("Title");
    assert_has!(env.last_event("task.created"), {
        "session_binding": "sessionless",
        "binding_reason": "operator_command",
        "session_id": null,
    });
}

fn a_registered_session_is_verified(env: &TestEnv) {
    let printed = env.ok("session start --agent dev");
    let session = printed.trim_end();
    assert_has!(env.json("session list")["sessions"][0], {"session_id": session, "agent_id": "dev"});
    let line = format!("record action tool.call --agent dev --session {}", session.to_lowercase());
    assert_has!(env.json(&line), {
        "session_binding": "verified",
        "binding_reason": "runtime_session_store_match",
        "evidence_source": "self_reported",
    });
    assert_has!(env.last_event("tool.call"), {"session_id": session, "agent_id": "dev"});
}

/// `session_caller_mismatch` takes a second OS user, so only the domain's tests reach it.
fn each_invalid_claim_is_refused_and_kept(env: &TestEnv) {
    env.create("Held --thread login");
    env.create("Other --thread login");
    let (holder, ended) = (env.agent("dev"), env.agent("gone"));
    holder.ok("task claim 1");
    ended.ok("session end");
    let rows = [
        (None, "", "session_missing"),
        (Some("01ARZ3NDEKTSV4RRFFQ69G5FAV"), "", "session_not_registered"),
        (Some(holder.session()), "--agent other", "session_agent_mismatch"),
        (Some(ended.session()), "", "session_not_active"),
        (Some(holder.session()), "--task 2", "session_task_mismatch"),
        (Some(holder.session()), "--thread billing", "session_thread_mismatch"),
    ];
    for (session, claims, reason) in rows {
        let option = session.map(|id| format!("--session {id}")).unwrap_or_default();
        let line = format!("record action tool.call {option} {claims}");
        assert_has!(env.refused(&line, "invalid_claim"), {"reason": reason});
        assert_has!(env.json("activity --limit 1")["events"][0], {
            "session_binding": "invalid_claim",
            "binding_reason": reason,
            "session_id": null,
            "claimed_session_id": session,
            "attempt_id": null,
        });
    }
}

fn an_invalid_claim_moves_nothing_and_runs_nothing(env: &TestEnv) {
    env.create("Title");
    let forger = env.with_var("TALLYBOOK_SESSION", "made-up");
    for shell in [env, &forger] {
        for line in ["task claim 1", "report 1 --outcome done", "run -- touch ran"] {
            shell.refused(line, "invalid_claim");
        }
    }
    assert_has!(env.show("1"), {"stage": "inbox"});
    assert!(!env.dir.join("ran").exists());
}

fn ending_a_session_releases_its_task(env: &TestEnv) {
    let task = env.create("Title");
    let agent = env.agent("dev");
    agent.ok("task claim 1");
    agent.ok("session end");
    assert_eq!(env.listed("--ready"), [task]);
}

fn the_four_facts_of_a_skill_are_counted_apart(env: &TestEnv) {
    let task = env.create("Title");
    let agent = env.agent("dev");
    agent.ok("task claim 1");
    agent.ok("record skill lint --level configured");
    agent.ok("record skill deploy --level bound");
    agent.ok("record skill tests --level invoked");
    agent.ok("record skill tests --level invoked");
    env.refused("record skill tests --level invoked --session made-up", "invalid_claim");
    let counts = |name: &str| {
        let skills = env.json("skills");
        let skill = list(&skills["skills"]).iter().find(|s| text(&s["skill"]) == name).unwrap();
        ["configured", "bound", "invoked", "result_verified"].map(|f| skill[f].as_u64().unwrap())
    };
    assert_eq!(["lint", "deploy", "tests"].map(counts), [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 2, 0]]);

    let report = agent.report_done(&task);
    env.agent("qa").ok(&format!("review {report} --verdict approve --skill tests"));
    assert_eq!(counts("tests"), [0, 0, 2, 1]);
}
