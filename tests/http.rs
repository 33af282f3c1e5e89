//! The HTTP API: its commands, pages, streams and limits.

mod access;
mod daily_work;
mod proof;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use serde_json::{Value, json};

use crate::server::{Client, Server};
use crate::support::{TestEnv, list, text};

on_both_stores!(
    a_task_goes_from_creation_to_the_archive,
    racing_clients_make_each_task_once_even_beside_an_erasure,
    a_stream_resumes_and_ends_with_its_token,
);

fn served() -> (TestEnv, Server) {
    let shell = TestEnv::with_ledger("sqlite");
    let server = Server::start(&shell, "");
    (shell, server)
}

fn session(client: &Client, agent: &str) -> Value {
    client.post("/v1/sessions", json!({"agent": agent})).is(201)["session_id"].take()
}

fn a_task_goes_from_creation_to_the_archive(shell: &TestEnv) {
    let server = Server::start(shell, "");
    let [dev, qa] = ["dev", "qa"].map(|name| server.client(shell, name, "write"));
    dev.keyed("k").post("/v1/tasks", json!({"title": "Fix", "labels": ["a"]})).is(201);
    let edit = json!({"revision": 1, "title": "Mend", "clear": ["labels"]}).to_string();
    dev.send("PATCH", "/v1/tasks/1", &edit).is(200);
    assert_has!(dev.get("/v1/tasks/1").is(200), {"title": "Mend", "labels": []});

    let (author, twin, reviewer) = (session(&dev, "a"), session(&dev, "b"), session(&qa, "c"));
    let as_author = || json!({"session_id": author});
    let foreign = qa.post("/v1/tasks/1/claim", as_author()).fails(403, "invalid_claim");
    assert_eq!(foreign["reason"], "session_caller_mismatch");
    dev.post("/v1/tasks/1/claim", as_author()).is(200);
    dev.post("/v1/tasks/1/release", as_author()).is(200);
    dev.post("/v1/tasks/next/claim", as_author()).is(200);
    qa.post("/v1/tasks/1/claim", json!({"session_id": reviewer})).fails(409, "lease_held");
    dev.post("/v1/skills", json!({"session_id": author, "name": "tdd", "level": "invoked"}))
        .is(201);
    assert_eq!(dev.get("/v1/skills?task_id=1").is(200), shell.json("skills --task 1"));

    let report = dev.post("/v1/tasks/1/reports", json!({"session_id": author, "outcome": "done"}));
    let reviews = format!("/v1/reports/{}/reviews", text(&report.is(201)["report_id"]));
    dev.post(&reviews, json!({"session_id": twin, "verdict": "approve"})).fails(409, "self_review");
    assert_eq!(qa.post("/v1/tasks/1/accept", json!({})).status, 403);
    qa.post(&reviews, json!({"session_id": reviewer, "verdict": "approve"})).is(201);
    qa.post("/v1/evals", json!({"session_id": reviewer, "subject": "1"})).is(201);
    qa.post("/v1/tasks/1/accept", json!({"session_id": reviewer})).is(200);
    assert_eq!(qa.get("/v1/tasks/1/diagnosis").is(200), shell.json("diagnose 1"));
    assert_eq!(qa.get("/v1/diagnosis").is(200)["tasks"], shell.json("diagnose")["tasks"]);
    assert_eq!(qa.get("/v1/reconciliation").is(200)["reports"], shell.json("reconcile")["reports"]);

    let operator = server.client(shell, "op", "operator");
    assert_has!(operator.send("POST", "/v1/tasks/1/archive", "").is(200), {"stage": "archive"});
    dev.send("POST", &format!("/v1/sessions/{}/end", text(&author)), "").is(200);
    assert_eq!(dev.get("/v1/sessions").is(200)["sessions"], shell.json("session list")["sessions"]);
}

#[test]
fn a_key_is_needed_and_replays_quoted_or_not() {
    let (shell, server) = served();
    let (client, task) = (server.client(&shell, "dev", "write"), || json!({"title": "Fix"}));
    client.post("/v1/tasks", task()).fails(400, "invalid_input");
    let first = client.keyed("a/b").post("/v1/tasks", task()).is(201);
    let again = client.keyed("\"a/b\"").post("/v1/tasks", task()).is(201);
    assert_has!(again, {"disposition": "reused", "task_id": first["task_id"]});
    let other = client.keyed("a/b").post("/v1/tasks", json!({"title": "Other"}));
    assert_has!(other.fails(422, "submission_conflict"), {"fields": ["title"]});
    assert_eq!(client.get("/v1/submissions/a%2Fb").is(200), again);
    assert_eq!(session(&client.keyed("s"), "a"), session(&client.keyed("s"), "a"));
}

fn racing_clients_make_each_task_once_even_beside_an_erasure(shell: &TestEnv) {
    let server = Server::start(shell, "");
    let client = server.client(shell, "op", "operator");
    shell.create("pasted-secret");
    let create =
        |n| client.keyed(&format!("k{n}")).post("/v1/tasks", json!({"title": "T"})).is(201);
    let created: usize = thread::scope(|scope| {
        let race = || (0..25).filter(|&n| create(n)["action_taken"] == true).count();
        let racers: Vec<_> = (0..8).map(|_| scope.spawn(race)).collect();
        client.post("/v1/events/1/erase", json!({"reason": "a secret"})).is(200);
        racers.into_iter().map(|racer| racer.join().unwrap()).sum()
    });
    assert_eq!(created, 25);
    assert!(!client.get("/v1/tasks/1").body.contains("pasted-secret"));

    let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(from) = cursor {
        let page = client.get(&format!("/v1/tasks?limit=7&cursor={from}")).is(200);
        paged.extend(list(&page["tasks"]).iter().map(|task| text(&task["task_id"]).to_owned()));
        cursor = page["next_cursor"].as_str().map(Into::into);
    }
    assert_eq!((paged.len(), paged), (26, shell.listed("")));
    shell.ok("verify");
}

fn a_stream_resumes_and_ends_with_its_token(shell: &TestEnv) {
    let server = Server::start(shell, "");
    let client = server.client(shell, "watcher", "read");
    let mut live = client.follow("/v1/events");
    let tasks = ["One", "Two"].map(|title| shell.create(title));
    let first = live.next().unwrap();
    assert_eq!(first["task_id"], tasks[0]);
    assert_eq!(live.next().unwrap()["task_id"], tasks[1]);
    let mut resumed =
        client.with("last-event-id", &first["seq"].to_string()).follow("/v1/events?after=0");
    assert_eq!(resumed.next().unwrap()["task_id"], tasks[1]);
    shell.ok("token revoke watcher");
    assert_eq!((live.next(), resumed.next()), (None, None));
}

#[test]
fn a_signal_stops_it_with_streams_open_and_the_log_holds_no_text() {
    for signal in ["TERM", "INT"] {
        let (shell, mut server) = served();
        let client = server.client(&shell, "dev", "write");
        client.keyed("hush").post("/v1/tasks", json!({"title": "hush"})).is(201);
        client.get("/v1/tasks?search=hush").is(200);
        client.get("/hush").fails(404, "not_found");
        let mut stream = client.follow("/v1/events");
        assert_eq!((server.stop(signal), stream.next()), (Some(0), None));

        let stderr = server.stderr();
        let log = stderr.split_once('\n').unwrap().1;
        assert!(!log.contains("hush") && !log.contains("tb_"), "{log}");
        let lines: Vec<Value> = log.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
        assert_eq!(lines.len(), 4, "{log}");
        assert_has!(lines[0], {"method": "POST", "route": "/v1/tasks", "status": 201, "caller": "token:dev"});
    }
}

#[test]
fn bad_input_and_limits_are_refused_by_name() {
    let (shell, server) = served();
    let client = server.client(&shell, "dev", "write").keyed("k");
    let deep = format!("{{\"title\":{}{}}}", "[".repeat(9_999), "]".repeat(9_999));
    for body in ["{", "[]", "{}", r#"{"title":"T","titel":1}"#, r#"{"title":"\ud800"}"#, &deep] {
        client.send("POST", "/v1/tasks", body).fails(400, "invalid_input");
    }
    let long = json!({"title": "T", "body": "x".repeat((1 << 20) + 1)});
    client.post("/v1/tasks", long).fails(413, "limit_exceeded");
    client.post("/v1/tasks/1/cancel", json!({"task_id": "2"})).fails(400, "invalid_input");
    client.get("/v1/activity?view=analytics").fails(400, "invalid_input");
    client.get("/v1/tasks/%ff").fails(400, "invalid_input");
    client.send("DELETE", "/v1/tasks", "").fails(405, "invalid_input");

    // A length past the limit is refused before any of the body is sent.
    let token = server.link().split_once('=').unwrap().1.to_owned();
    let mut socket = TcpStream::connect(server.url.strip_prefix("http://").unwrap()).unwrap();
    let head =
        format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: 9000000");
    write!(socket, "POST /v1/sessions HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
    client.post("/v1/tasks", json!({"title": "T", "body": "x".repeat(1 << 20)})).is(201);
}

#[test]
fn the_internal_routes_take_extreme_values_without_failing() {
    let (shell, server) = served();
    let (client, most) = (server.client(&shell, "op", "operator,host"), u64::MAX);
    shell.create("Fix");
    let session = session(&client, "dev");
    let write = |session: &Value, name: &str, arguments: Value| {
        let origin = json!({"session": session, "sessionless": "operator_command", "records_as": "wrapped_run", "sees_runs": true});
        client.post(
            "/v1/rpc/write",
            json!({"command": {"name": name, "arguments": arguments}, "origin": origin}),
        )
    };
    write(&session, "claim_task", json!({"task_id": "1"})).is(200);
    let run = write(
        &session,
        "start_run",
        json!({"argv": ["true"], "at_root": true, "contended": false}),
    )
    .is(200)["event_id"]
        .take();
    let finish = |run| json!({"run": run, "argv": [], "exit_code": i32::MIN, "duration_ms": most, "stdout": "", "stderr": "", "cut": false});
    let last_id = json!("7ZZZZZZZZZZZZZZZZZZZZZZZZZ");
    let filter = json!({"task_id": "1", "limit": most});
    let reads = [
        json!({"activity": {"filter": {"after": most, "limit": most}, "through": most}}),
        json!({"activity_start": {"filter": filter, "through": most}}),
        json!({"activity": {"filter": filter, "through": 0}}),
        json!({"tasks": {"filter": {"ready": true}, "limit": most}}),
        json!({"sessions": {"after": last_id, "limit": most}}),
        json!({"task": {"id": most.to_string()}}),
    ];
    let writes = [
        write(&session, "claim_task", json!({"task_id": "1", "ttl": most})),
        write(&session, "start_run", json!({"argv": [], "at_root": true, "contended": true})),
        write(&session, "keep_alive", json!({"run": last_id})),
        write(&session, "finish_run", finish(&last_id)),
        write(&session, "finish_run", finish(&session)),
        write(&session, "finish_run", finish(&run)),
        write(&last_id, "end_session", json!({})),
        write(
            &Value::Null,
            "erase",
            json!({"target": {"RawOlderThan": {"seconds": most}}, "reason": "r"}),
        ),
        write(&Value::Null, "erase", json!({"target": {"Event": last_id}, "reason": "r"})),
    ];
    for answer in writes.into_iter().chain(reads.map(|query| client.post("/v1/rpc/read", query))) {
        assert!(answer.status < 500 && !answer.body.contains("not the JSON object"), "{answer:?}");
    }
    write(&Value::Null, "revoke_token", json!({"name": "op"})).fails(403, "insufficient_scope");
    shell.ok("verify");
}

#[test]
fn a_payload_may_be_larger_than_any_other_argument() {
    let (shell, server) = served();
    let client = server.client(&shell, "dev", "write");
    let (session, large) = (session(&client, "dev"), "x".repeat(9 << 20));
    let action = |rest| {
        let body = format!(r#"{{"session_id":{session},"type":"command.run",{rest}}}"#);
        client.send("POST", "/v1/actions", &body)
    };
    action(format!(r#""thread":"{large}""#)).fails(413, "limit_exceeded");
    action(format!(r#""payload":{{"stdout":"{large}","exit_code":3}}"#)).is(201);
    assert_eq!(shell.last_event("command.run")["payload"]["exit_code"], 3);
}

#[test]
#[ignore = "waits for the server's timeouts"]
fn slow_clients_are_dropped() {
    let (_shell, server) = served();
    let token = server.link().split_once('=').unwrap().1.to_owned();
    let head = format!(
        "POST /v1/sessions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    );
    let sockets = [head.clone(), head + "Content-Length: 9\r\n\r\n{"].map(|sent| {
        let mut socket = TcpStream::connect(server.url.strip_prefix("http://").unwrap()).unwrap();
        socket.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
        socket.write_all(sent.as_bytes()).unwrap();
        socket
    });
    server.anonymous().get("/healthz").is(200);
    let [_, told] = sockets.map(|socket| std::io::read_to_string(socket).unwrap());
    assert!(told.contains("the body took more than 30s"), "{told}");
}

#[test]
fn only_a_host_token_records_as_observed() {
    let (shell, server) = served();
    let sources = ["write", "operator", "host"].map(|scope| {
        let client = server.client(&shell, scope, scope);
        let action = json!({"session_id": session(&client, scope), "type": "tool.call"});
        client.post("/v1/actions", action).is(201)["evidence_source"].take()
    });
    assert_eq!(sources, ["self_reported", "self_reported", "sdk_tool_call"]);
}

#[test]
fn the_manual_lists_every_route() {
    let (_shell, server) = served();
    let described =
        access::operations(&server).into_iter().map(|it| format!("{} {}", it.method, it.path));
    let cells = include_str!("../docs/api.md").lines().filter_map(|line| line.strip_prefix("| `"));
    let listed =
        cells.filter_map(|it| Some(it.split_once('`')?.0)).filter(|it| it.contains(" /v1"));
    assert_eq!(listed.map(String::from).collect::<BTreeSet<_>>(), described.collect());
}

#[test]
fn a_port_in_use_is_told() {
    let (shell, server) = served();
    let address = server.url.strip_prefix("http://").unwrap();
    let error = shell.fails(&format!("serve --listen {address}"), 2, "invalid_input");
    assert!(text(&error["message"]).contains(address));
}
