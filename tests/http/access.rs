//! Who gets in, and what they see.

use std::fs;

use serde_json::json;

use super::{served, session};
use crate::server::{Client, Server};
use crate::support::{TestEnv, text, write_files};

const MARKER: &str = "marker-5d1c77";

pub struct Operation {
    pub method: String,
    pub path: String,
    scope: String,
}

/// All that the server's own document describes, but for the two that are open.
pub fn operations(server: &Server) -> Vec<Operation> {
    let (document, mut all) = (server.anonymous().get("/openapi.json").is(200), Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            if !["/healthz", "/openapi.json"].contains(&path.as_str()) {
                let scope = text(&operation["security"][0]["token"][0]).into();
                all.push(Operation { method: method.to_uppercase(), path: path.clone(), scope });
            }
        }
    }
    assert!(all.len() >= 30, "{document}");
    all
}

fn filled(path: &str, id: &str) -> String {
    path.replace("{id}", id).replace("{key}", "acted")
}

fn browser(server: &Server, link: &str) -> Client {
    let answer = server.anonymous().get(link);
    assert_eq!((answer.status, answer.header("location")), (303, "/"));
    let (cookie, attributes) = answer.header("set-cookie").split_once(';').unwrap();
    assert_eq!(attributes, " Path=/; HttpOnly; SameSite=Lax");
    assert!(cookie.starts_with(&format!("tallybook_{}=", server.url.rsplit(':').next().unwrap())));
    assert!(!cookie.contains("tb_"));
    server.anonymous().with("cookie", cookie)
}

#[test]
fn every_route_refuses_no_token_and_too_small_a_scope() {
    let (shell, server) = served();
    let too_small = [
        ("read", "raw"),
        ("write", "read,raw"),
        ("operator", "host,raw"),
        ("raw", "operator,host"),
    ]
    .map(|(needed, held)| (needed, server.client(&shell, needed, held)));
    let anonymous = server.anonymous();
    let strangers = [
        anonymous.with("authorization", "Bearer tb_0"),
        browser(&server, &server.link()),
        anonymous,
    ];
    let before = shell.anchor();
    for Operation { method, path, scope } in operations(&server) {
        let ask = |client: &Client| client.send(&method, &filled(&path, "1"), "");
        for stranger in &strangers {
            ask(stranger).fails(401, "unauthorized");
        }
        let (_, client) = too_small.iter().find(|(needed, _)| *needed == scope).unwrap();
        ask(client).fails(403, "insufficient_scope");
    }
    assert_eq!(shell.anchor(), before);
}

#[test]
fn raw_comes_out_of_one_route_alone() {
    let (shell, mut server) = served();
    let client = server.client(&shell, "all", "operator,host,raw");
    shell.create("Fix");
    let session = session(&client, "dev");
    client.post("/v1/tasks/1/claim", json!({"session_id": session})).is(200);
    let payload =
        json!({"exit_code": 3, "stderr": MARKER, "usage": {"note": MARKER}, "path": [MARKER]});
    let action = json!({"session_id": session, "type": "command.run", "payload": payload});
    let [recorded, replayed] =
        [(); 2].map(|()| client.keyed("acted").post("/v1/actions", action.clone()));
    let event = text(&recorded.is(201)["event_id"]).to_owned();
    for id in [&event, "1"] {
        let raw = client.post(&format!("/v1/events/{id}/raw"), json!({"reason": "to debug"}));
        assert_eq!(raw.is(200)["raw"], payload);
    }

    let mut seen = vec![recorded.body, replayed.body];
    let command =
        json!({"name": "read_raw", "arguments": {"target": {"Event": event}, "reason": "r"}});
    let origin = json!({"sessionless": "operator_command", "records_as": "self_reported", "sees_runs": true});
    let smuggled = client.post("/v1/rpc/write", json!({"command": command, "origin": origin}));
    seen.push(smuggled.fails(403, "insufficient_scope").to_string());
    for query in [
        json!({"activity": {"filter": {}, "through": 99}}),
        json!({"evidence": {"ids": [], "filter": {}, "all_reports": true}}),
        json!({"submission": {"key": "acted"}}),
        json!({"task": {"id": "1"}}),
    ] {
        seen.push(client.post("/v1/rpc/read", query).is(200).to_string());
    }
    seen.extend(client.follow("/v1/events?after=0").take(7).map(|event| event.to_string()));
    let (reads, mut writes): (Vec<_>, Vec<_>) =
        operations(&server).into_iter().partition(|it| it.method == "GET");
    for read in reads.iter().filter(|it| it.path != "/v1/events") {
        seen.push(client.get(&filled(&read.path, "1")).is(200).to_string());
    }
    // An erasure would leave nothing for the routes after it to leak.
    writes.sort_by_key(|it| it.scope == "operator");
    for write in writes.iter().filter(|it| it.scope != "raw") {
        let body = json!({"reason": "r"}).to_string();
        seen.extend(
            ["1", &event]
                .map(|id| client.send(&write.method, &filled(&write.path, id), &body).body),
        );
    }
    server.stop("TERM");
    let seen = seen.concat() + &server.stderr();
    assert_eq!((seen.matches(MARKER).count(), seen.contains(r#""exit_code":3"#)), (0, true));
}

#[test]
fn a_revoked_token_is_refused_at_once() {
    let (shell, server) = served();
    let asks = [("POST", r#"{"agent":"a"}"#), ("POST", "{"), ("GET", "")];
    for (number, (method, body)) in asks.into_iter().enumerate() {
        let client = server.client(&shell, &format!("t{number}"), "write");
        session(&client, "a");
        shell.ok(&format!("token revoke t{number}"));
        client.send(method, "/v1/sessions", body).fails(401, "unauthorized");
    }
}

#[test]
fn a_link_or_a_token_signs_a_browser_in() {
    let (shell, server) = served();
    server.anonymous().get("/").fails(401, "unauthorized");
    server.anonymous().get("/sign-in?token=tb_0").fails(401, "unauthorized");
    let owner = browser(&server, &server.link());
    let page = owner.get("/");
    assert_eq!(page.status, 200);
    assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
    assert!(!page.header("content-security-policy").contains("unsafe"));
    owner.send("POST", "/tasks/1", "").fails(403, "insufficient_scope");
    let let_in = owner.with("origin", &server.url).send("POST", "/tasks/1", "");
    assert!(![401, 403].contains(&let_in.status), "{let_in:?}");

    let viewer = browser(&server, &stored_link(&shell, "viewer", "read"));
    assert_eq!(viewer.get("/").status, 200);
    shell.ok("token revoke viewer");
    assert_eq!(viewer.get("/").status, 401);
}

fn stored_link(shell: &TestEnv, name: &str, scopes: &str) -> String {
    let made = shell.json(&format!("token create {name} --scope {scopes}"));
    format!("/sign-in?token={}", text(&made["token"]))
}

fn restart(shell: &TestEnv, server: &mut Server) {
    server.stop("TERM");
    *server = Server::start(shell, &format!("--listen {}", &server.url["http://".len()..]));
}

#[test]
fn a_stored_tokens_cookie_lasts_until_it_is_revoked_or_the_key_is_deleted() {
    let (shell, mut server) = served();
    let by_link = browser(&server, &server.link());
    let [kept, revoked] =
        ["kept", "revoked"].map(|name| browser(&server, &stored_link(&shell, name, "read")));
    let statuses = || [&by_link, &kept, &revoked].map(|it| it.get("/").status);
    restart(&shell, &mut server);
    assert_eq!(statuses(), [401, 200, 200]);
    shell.ok("token revoke revoked");
    assert_eq!(statuses(), [401, 200, 401]);

    let key = shell.dir.join(".tallybook/cookie.key");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&key.metadata().unwrap()) & 0o777, 0o600);
    fs::remove_file(key).unwrap();
    restart(&shell, &mut server);
    assert_eq!(statuses(), [401, 401, 401]);
}

#[test]
fn a_damaged_key_is_named_and_the_server_still_signs_browsers_in() {
    let shell = TestEnv::with_ledger("sqlite");
    fs::write(shell.dir.join(".tallybook/cookie.key"), "").unwrap();
    let mut server = Server::start(&shell, "");
    assert!(server.stderr().contains("cookie.key"), "{}", server.stderr());
    let viewer = browser(&server, &stored_link(&shell, "viewer", "read"));
    assert_eq!(viewer.get("/").status, 200);
    restart(&shell, &mut server);
    assert_eq!(viewer.get("/").status, 401);
}

#[test]
fn a_cookie_cannot_be_made_from_a_tokens_hash() {
    let (shell, server) = served();
    let [own, other] = [("viewer", "read"), ("owner", "operator")].map(|(name, scope)| {
        let answer = server.anonymous().get(&stored_link(&shell, name, scope));
        answer.header("set-cookie").split_once(';').unwrap().0.to_owned()
    });
    let (hash, seal) = (other.split_once('.').unwrap().0, own.split_once('.').unwrap().1);
    let status = |cookie: &str| server.anonymous().with("cookie", cookie).get("/").status;
    assert_eq!(status(&other), 200);
    for forged in [hash, &format!("{hash}."), &format!("{hash}.{seal}")] {
        assert_eq!(status(forged), 401, "{forged}");
    }
}

#[test]
fn signing_in_leads_only_to_this_servers_pages() {
    let (_shell, server) = served();
    let form = server.link().split_once('?').unwrap().1.to_owned();
    for (next, wanted) in [
        ("%2Ftasks%2F1%3Fa%3Db%2520c", "/tasks/1?a=b%20c"),
        ("https://other.test", "/"),
        ("//other.test", "/"),
        ("/%5Cother.test", "/"),
        ("/%09/other.test", "/"),
        ("/%0D%0Ax:%20y", "/"),
        ("/%C3%A9", "/"),
    ] {
        let by_form = server.anonymous().send("POST", &format!("/sign-in?next={next}"), &form);
        let by_link = server.anonymous().get(&format!("/sign-in?{form}&next={next}"));
        assert_eq!([by_form.header("location"), by_link.header("location")], [wanted; 2]);
    }
    let foreign = server.anonymous().with("origin", "https://other.test");
    foreign.send("POST", "/sign-in", &form).fails(403, "invalid_input");
    let hostile = "/sign-in?next=%22%3E%3Cb%3E&refused=%3Cb%3E";
    let page = server.anonymous().with("accept", "text/html").get(hostile);
    assert_eq!((page.status, page.body.contains("<b>")), (200, false));
}

#[test]
fn an_unknown_address_is_a_page_for_a_browser_and_a_problem_for_the_api() {
    let (_shell, server) = served();
    let person = server.anonymous().with("accept", "text/html,*/*;q=0.8");
    let page = person.get("/nope");
    assert_eq!((page.status, page.header("content-type")), (404, "text/html; charset=utf-8"));
    server.anonymous().get("/nope").fails(404, "not_found");
    person.get("/v1/nope").fails(404, "not_found");
    person.get("/v1/tasks").fails(401, "unauthorized");
    person.get("/v1/actions").fails(405, "invalid_input");
}

#[test]
fn the_head_is_for_readers_and_only_its_refusals_are_logged() {
    let (shell, mut server) = served();
    let viewer = browser(&server, &stored_link(&shell, "viewer", "read"));
    assert_eq!(viewer.get("/activity/head").is(200), 1);
    shell.create("Fix");
    assert_eq!(viewer.get("/activity/head").is(200), 2);
    shell.ok("token revoke viewer");
    viewer.get("/activity/head").fails(401, "unauthorized");
    server.stop("TERM");
    assert_eq!(server.stderr().matches("/activity/head").count(), 1);
}

fn link_holder(server: &Server) -> Client {
    let bearer = format!("Bearer {}", server.link().split_once('=').unwrap().1);
    server.anonymous().with("authorization", &bearer)
}

#[test]
fn a_link_in_a_log_gives_no_raw_and_an_agent_gets_one_that_only_reads() {
    let (shell, server) = served();
    let (owner, why) = (link_holder(&server), || json!({"reason": "r"}));
    shell.create("Fix");
    owner.post("/v1/events/1/raw", why()).fails(403, "insufficient_scope");
    let agents = Server::start(&shell.agent("dev"), "");
    link_holder(&agents).get("/v1/tasks").is(200);
    link_holder(&agents).post("/v1/tasks/1/cancel", why()).fails(403, "insufficient_scope");
    assert_has!(owner.post("/v1/tasks/1/cancel", why()).is(200), {"stage": "cancelled"});
}

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let shell = TestEnv::with_ledger("sqlite");
    let server = Server::start(&shell, "--allow-host tally.test");
    let status = |header, value| server.anonymous().with(header, value).get("/openapi.json").status;
    for (host, wanted) in [
        ("localhost:9", 200),
        ("[::1]", 200),
        ("Tally.test", 200),
        ("other.test", 403),
        ("localhost.other.test", 403),
    ] {
        assert_eq!(status("host", host), wanted, "{host}");
    }
    for (origin, wanted) in [
        (&*server.url, 200),
        ("https://tally.test", 200),
        ("https://other.test", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
    ] {
        assert_eq!(status("origin", origin), wanted, "{origin}");
    }
}

#[test]
fn a_project_needs_no_ledger_and_has_no_api() {
    let shell = TestEnv::without_ledger();
    shell.fails("serve --listen 127.0.0.1:0 --project nowhere", 2, "not_found");
    let task = b"---\ntask_id: TASK-20270101-001\n---\n".to_vec();
    write_files([(shell.dir.join("fcop/_lifecycle/inbox/TASK-20270101-001-PM-to-DEV.md"), task)]);
    let server = Server::start(&shell, "--project .");
    server.anonymous().get("/healthz").is(200);
    assert_eq!(browser(&server, &server.link()).get("/").status, 200);
    let problem = link_holder(&server).get("/v1/tasks").fails(404, "not_found");
    assert!(text(&problem["detail"]).contains("has no ledger"));
}
