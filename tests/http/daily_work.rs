//! The status, questions, notes, links and reopening, as programs meet them.

use serde_json::json;

use super::{served, session};
use crate::support::text;

#[test]
fn a_question_is_listed_answered_once_and_handed_over() {
    let (shell, server) = served();
    let [dev, owner] = ["write", "operator"].map(|scope| server.client(&shell, scope, scope));
    shell.create("Prices");
    let author = session(&dev, "dev");
    let claim = || dev.post("/v1/tasks/1/claim", json!({"session_id": author})).is(200);
    claim();
    let question = json!({"session_id": author, "outcome": "blocked", "body": "Which currency?"});
    let report = dev.post("/v1/tasks/1/reports", question).is(201)["report_id"].take();
    let status = dev.get("/v1/status").is(200);
    assert_has!(status["needs_you"][0], {"situation": "question", "sentence": "Asks: Which currency?"});
    let refusal = owner.post("/v1/tasks/1/accept", json!({})).fails(409, "not_proven");
    assert!(text(&refusal["hint"]).contains("/answer hands it back"), "{refusal}");

    let answer = |report_id| json!({"text": "Euros", "report_id": report_id});
    owner.post("/v1/tasks/1/answer", answer(json!(""))).fails(404, "not_found");
    owner.post("/v1/tasks/1/answer", json!({"text": " "})).fails(400, "invalid_input");
    for disposition in ["created", "reused"] {
        let answered = owner.keyed("k").post("/v1/tasks/1/answer", answer(report.clone())).is(200);
        assert_has!(answered, {"stage": "inbox", "disposition": disposition});
    }
    dev.post("/v1/tasks/1/notes", json!({"text": "See prices.py"})).is(201);
    let again = claim();
    assert_has!(again, {"notes": shell.show("1")["notes"]});
    assert_has!(again["last_report"], {"report_id": report, "body": "Which currency?"});
    assert_has!(again["notes"][0], {"body": "Euros"});
    assert_has!(again["notes"][1], {"body": "See prices.py"});
}

#[test]
fn only_an_operator_reopens() {
    let (shell, server) = served();
    let [dev, owner] = ["write", "operator"].map(|scope| server.client(&shell, scope, scope));
    shell.create("Prices");
    owner.post("/v1/tasks/1/reopen", json!({})).fails(409, "wrong_stage");
    shell.ok("task cancel 1");
    dev.post("/v1/tasks/1/reopen", json!({})).fails(403, "insufficient_scope");
    let as_agent = json!({"session_id": session(&owner, "dev")});
    owner.post("/v1/tasks/1/reopen", as_agent).fails(403, "operator_only");
    let reopened = owner.post("/v1/tasks/1/reopen", json!({"reason": "By mistake"})).is(200);
    assert_has!(reopened, {"stage": "inbox"});
}

#[test]
fn a_link_is_set_changed_and_cleared_and_a_twin_is_named() {
    let (shell, server) = served();
    let (client, older) = (server.client(&shell, "dev", "write"), shell.create("Prices"));
    let made = client.keyed("k").post("/v1/tasks", json!({"title": "Prices", "link": "SHOP-41"}));
    assert_has!(made.is(201), {"same_title_as": older});
    assert_has!(client.get("/v1/tasks?search=SHOP-41").is(200)["tasks"][0], {"link": "SHOP-41"});
    let edit = |body: serde_json::Value| client.send("PATCH", "/v1/tasks/2", &body.to_string());
    edit(json!({"revision": 1, "title": "Costs", "link": ""})).fails(400, "invalid_input");
    edit(json!({"revision": 1, "link": "SHOP-42"})).is(200);
    assert_has!(shell.show("2"), {"link": "SHOP-42"});
    edit(json!({"revision": 2, "clear": ["link"]})).is(200);
    assert_has!(shell.show("2"), {"link": null});
}
