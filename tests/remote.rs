//! The same commands, hooks and MCP server, against a server and with no local ledger.

use std::io::{Read, Write, copy};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;

use serde_json::json;

use crate::server::Server;
use crate::support::{TestEnv, files_under, list, text, wait_until};

/// A shell on another machine, with a token of its own.
pub fn machine(at_store: &TestEnv, url: &str, name: &str, scope: &str) -> TestEnv {
    let token = at_store.json(&format!("token create {name} --scope {scope}"));
    let shell = TestEnv::without_ledger().with_var("TALLYBOOK_URL", url);
    shell.with_var("TALLYBOOK_TOKEN", text(&token["token"]))
}

/// Passes requests on, but hangs up on every other one as soon as its reply begins.
fn lossy_proxy(url: &str) -> String {
    let upstream = url.trim_start_matches("http://").to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut replies = 0;
        for client in listener.incoming() {
            let (mut client, mut server) =
                (client.unwrap(), TcpStream::connect(&upstream).unwrap());
            let (mut asked, mut told) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || {
                copy(&mut asked, &mut told).and_then(|_| told.shutdown(Shutdown::Both))
            });
            let mut reply = vec![0; 1 << 16];
            while let Ok(length @ 1..) = server.read(&mut reply) {
                replies += usize::from(reply.starts_with(b"HTTP/"));
                if replies % 2 == 1 || client.write_all(&reply[..length]).is_err() {
                    break;
                }
            }
            _ = client.shutdown(Shutdown::Both);
        }
    });
    address
}

fn hook(shell: &TestEnv, call: &str) {
    let payload = json!({
        "hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Grep", "tool_use_id": call,
    });
    shell.sh(&format!("echo '{payload}' | \"$0\" hook claude-code")).exits(0);
}

#[test]
fn a_team_works_through_a_server_that_loses_every_other_reply() {
    let env = TestEnv::with_ledger("sqlite");
    let server = Server::start(&env, "");
    let url = lossy_proxy(&server.url);
    let (boss, dev) = (machine(&env, &url, "boss", "operator"), machine(&env, &url, "dev", "host"));
    boss.create("Work --check 'sh -c \"echo ran\"'");
    let dev = dev.agent("dev");
    dev.ok("task claim --next");
    assert_eq!(dev.ok("run -- sh -c 'echo ran'"), "ran\n");
    assert_has!(dev.json("report 1 --outcome done")["checks"][0], {"status": "linked"});
    boss.ok("task accept 1");

    let events = env.json("activity --task 1");
    let types: Vec<_> = list(&events["events"]).iter().map(|it| text(&it["event_type"])).collect();
    let once_each = "task.created task.claimed run.started command.run run.files_seen report.submitted review.recorded task.accepted";
    assert_eq!(types.join(" "), once_each);
    for view in
        ["task list", "task show 1", "diagnose", "reconcile", "activity", "skills", "session list"]
    {
        assert_eq!(dev.json(view), env.json(view), "{view}");
    }
    assert_eq!(std::fs::read_dir(&dev.dir).unwrap().count(), 0);
}

#[test]
fn refusals_read_as_they_do_locally() {
    let env = TestEnv::with_ledger("fs");
    let server = Server::start(&env, "");
    let [dev, auditor] =
        ["write", "raw,read"].map(|scope| machine(&env, &server.url, &scope[..3], scope));
    dev.create("Work --key k --check true");
    let conflict = "task create Other --key k --json";
    assert_eq!(dev.run(conflict).exits(3).json(), env.run(conflict).exits(3).json());

    let agent = dev.agent("dev");
    agent.ok("task claim 1");
    agent.ok("run -- true");
    assert_has!(env.last_event("command.run"), {"evidence_source": "self_reported"});
    assert_has!(agent.json("report 1 --outcome done")["checks"][0], {"reason_code": "check_not_run"});
    dev.refused("raw --task 1 --reason look", "insufficient_scope");
    assert_eq!(auditor.json("raw --task 1 --reason look")["raw"]["argv"], json!(["true"]));
    dev.refused("token create more --scope raw", "insufficient_scope");
    dev.fails("verify", 2, "invalid_input");
    env.ok("token revoke wri");
    dev.refused("task list", "unauthorized");
}

#[test]
fn mcp_and_hooks_meet_in_one_session_and_outlast_an_outage() {
    let env = TestEnv::with_ledger("sqlite");
    let server = Server::start(&env, "");
    env.create("Work");
    let dev = machine(&env, &server.url, "dev", "host");
    let in_host = dev.with_var("CLAUDE_CODE_SESSION_ID", "s");
    let mut mcp = in_host.command("mcp").stdin(Stdio::piped()).spawn().unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let claim = json!({"name": "task_claim", "arguments": {"next": true}, "_meta": meta});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": claim});
    writeln!(mcp.stdin.as_ref().unwrap(), "{call}").unwrap();
    wait_until(|| env.show("1")["stage"] == "active");
    mcp.wait().unwrap();

    let observed = || env.show("1")["attempts"][0]["observed_actions"].clone();
    hook(&dev, "before");
    wait_until(|| observed() == 1);
    let listen = format!("--listen {}", server.url.trim_start_matches("http://"));
    drop(server);
    hook(&dev, "during");
    assert_eq!(observed(), 1);
    let _restarted = Server::start(&env, &listen);
    wait_until(|| observed() == 2);
}

#[test]
fn events_that_wait_are_kept_when_their_token_is_refused() {
    let env = TestEnv::with_ledger("sqlite");
    let server = Server::start(&env, "");
    let state = tempfile::tempdir().unwrap();
    let dev = machine(&env, &server.url, "dev", "host");
    let dev = dev.with_var("XDG_STATE_HOME", state.path().to_str().unwrap());
    let listen = format!("--listen {}", server.url.trim_start_matches("http://"));
    drop(server);
    hook(&dev, "during");
    env.ok("token revoke dev");
    let _restarted = Server::start(&env, &listen);
    let refusal = dev.refused("task create Work", "unauthorized");
    assert!(text(&refusal["message"]).contains(state.path().to_str().unwrap()), "{refusal}");
    hook(&dev, "after");
    let kept = files_under(state.path()).into_keys();
    assert_eq!(kept.filter(|path| path.extension().is_some_and(|it| it == "json")).count(), 1);
}
