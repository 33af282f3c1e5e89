//! `tallybook hook`: what hosts deliver, and what the ledger then shows.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Reply, TestEnv, files_under, list, text, wait_until};

const MARKER: &str = "zq-marker-7731";

on_both_stores!(
    a_skill_call_is_one_verified_entry,
    a_locked_store_neither_holds_up_the_agent_nor_loses_the_event,
    a_write_comes_after_the_events_that_wait,
    a_resume_after_a_throwaway_start_keeps_the_lease,
);

fn ledger() -> TestEnv {
    TestEnv::with_ledger("sqlite")
}

#[track_caller]
fn feed(env: &TestEnv, line: &str, input: &[u8]) -> Reply {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    Reply::new(line, env.command(line).stdin(file).output().unwrap()).exits(0)
}

/// Delivers an event of session `s1`, unless `fields` name another, and gives the hook's stdout.
#[track_caller]
pub fn hook(env: &TestEnv, host: &str, event: &str, fields: Value) -> String {
    let base = json!({"hook_event_name": event, "session_id": "s1", "cwd": env.dir});
    let reply = feed(env, &format!("hook {host}"), with(base, fields).to_string().as_bytes());
    assert_eq!(reply.stderr, "");
    reply.stdout
}

#[track_caller]
pub fn claude(env: &TestEnv, event: &str, fields: Value) -> String {
    hook(env, "claude-code", event, fields)
}

pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn call(id: &str, tool: &str, input: Value) -> Value {
    json!({"tool_use_id": id, "tool_name": tool, "tool_input": input})
}

pub fn shell_call(id: &str, command: &str) -> Value {
    call(id, "Bash", json!({"command": command}))
}

pub fn agents_shell(env: &TestEnv) -> TestEnv {
    env.with_var("CLAUDE_CODE_SESSION_ID", "s1")
}

fn observed(env: &TestEnv) -> Vec<Value> {
    let mut events = list(&env.json("activity --limit 1000")["events"]).to_vec();
    events.retain(|event| event["evidence_source"] == "sdk_tool_call");
    events
}

fn raw(env: &TestEnv, event: &Value) -> Value {
    env.json(&format!("raw {} --reason test", text(&event["event_id"])))["raw"].take()
}

fn projections(env: &TestEnv) -> String {
    let views = ["api", "panel", "analytics"].map(|it| format!("--json activity --view {it}"));
    let others = ["activity", "--json skills", "--json session list", "--json diagnose", "export"];
    views.iter().map(String::as_str).chain(others).map(|line| env.ok(line)).collect()
}

fn is_stored(env: &TestEnv, wanted: &str) -> bool {
    files_under(&env.ledger).values().any(|bytes| String::from_utf8_lossy(bytes).contains(wanted))
}

/// Holds the store's write lock until it is dropped.
pub fn lock(env: &TestEnv) -> Box<dyn std::any::Any> {
    if env.store == "fs" {
        let file = File::create(env.ledger.join("locks/write")).unwrap();
        file.lock().unwrap();
        return Box::new(file);
    }
    let database = rusqlite::Connection::open(env.ledger.join("ledger.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    Box::new(database)
}

fn a_skill_call_is_one_verified_entry(env: &TestEnv) {
    claude(env, "SessionStart", json!({}));
    let skill = call("c1", "Skill", json!({"skill": "pdf", "args": MARKER}));
    for event in ["PreToolUse", "PostToolUse", "PostToolUse"] {
        assert_eq!(claude(env, event, skill.clone()), "");
    }
    let [entry] = &observed(env)[..] else { panic!("not one entry") };
    assert_has!(entry, {
        "event_type": "skill.invoked", "session_binding": "verified",
        "binding_reason": "runtime_session_store_match",
    });

    let typed = json!({
        "expansion_type": "slash_command", "command_name": "pdf", "prompt_id": "p1",
        "command_args": MARKER, "prompt": MARKER,
    });
    claude(env, "UserPromptExpansion", typed.clone());
    claude(env, "UserPromptExpansion", typed);
    assert_has!(env.json("skills")["skills"][0], {"skill": "pdf", "invoked": 2});
    assert!(!is_stored(env, MARKER));
}

fn a_locked_store_neither_holds_up_the_agent_nor_loses_the_event(env: &TestEnv) {
    let (spool, held) = (env.ledger.join("spool"), lock(env));
    for (id, command) in [("c1", "sh"), ("c2", "ls"), ("c1", "sh")] {
        claude(env, "PostToolUse", shell_call(id, command));
    }
    assert_eq!(std::fs::read_dir(&spool).unwrap().count(), 3);
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&spool.metadata().unwrap()) & 0o077, 0);
    drop(held);
    wait_until(|| !spool.exists());
    let programs: Vec<_> =
        observed(env).iter().map(|it| it["payload"]["program"].clone()).collect();
    assert_eq!(programs, ["sh", "ls"]);
}

fn a_write_comes_after_the_events_that_wait(env: &TestEnv) {
    let (shell, task) = (agents_shell(env), env.create("Work"));
    let attempt = shell.json("task claim 1")["attempt_id"].take();
    // As the watcher, the test leaves no process to drain in the background.
    let watcher = File::create(env.ledger.join("spool.watch")).unwrap();
    watcher.lock().unwrap();
    let spool = |id, command| {
        let _held = lock(env);
        claude(env, "PostToolUse", shell_call(id, command));
    };
    spool("c1", "ls");
    env.ok("diagnose");
    assert!(env.ledger.join("spool").exists());
    shell.report_done(&task);
    spool("c2", "ls");
    let attempts: Vec<_> = observed(env).iter().map(|it| it["attempt_id"].clone()).collect();
    assert_eq!(attempts, [attempt, Value::Null]);

    spool("c3", "ls");
    assert_eq!(env.run("export").exits(0).stdout.matches("sdk_tool_call").count(), 3);

    spool("c4", MARKER);
    assert!(is_stored(env, MARKER));
    env.ok("erase --older-than 0s --reason test");
    assert_eq!((observed(env).len(), is_stored(env, MARKER)), (4, false));

    // The watcher has nobody to tell of a damaged event, and leaves that to the next command.
    spool("c5", "ls");
    std::fs::write(env.ledger.join("spool/0.json"), "{").unwrap();
    watcher.unlock().unwrap();
    env.run("hook --drain").exits(0);
    wait_until(|| std::fs::read_dir(env.ledger.join("spool")).unwrap().count() == 1);
    watcher.lock().unwrap();
    assert!(env.run("activity").exits(0).stderr.contains("not recorded: its file is damaged"));
    assert_eq!((observed(env).len(), env.ledger.join("spool").exists()), (5, false));
}

fn a_resume_after_a_throwaway_start_keeps_the_lease(env: &TestEnv) {
    let task = env.create("Work --check 'sh -n x'");
    let claim = agents_shell(env).json("task claim 1");
    claude(env, "SessionEnd", json!({"reason": "prompt_input_exit"}));
    claude(env, "SessionStart", json!({"session_id": "throwaway", "source": "startup"}));
    let told = claude(env, "SessionStart", json!({"source": "resume"}));
    assert!(told.contains(&format!("you hold {task}")), "{told}");
    assert!(told.contains(text(&claim["checks"][0]["run"])), "{told}");
    env.agent("other").refused("task claim 1", "lease_held");
    claude(env, "PostToolUse", shell_call("c1", "ls"));
    assert_has!(observed(env)[0], {
        "session_id": claim["session_id"], "attempt_id": claim["attempt_id"],
    });
}

#[test]
fn a_starting_agent_is_told_where_each_task_stands() {
    let env = ledger();
    env.create("Prices");
    let earlier = env.agent("earlier");
    earlier.ok("task claim 1");
    earlier.ok("report 1 --outcome blocked --body 'Which currency?'");
    env.ok("task answer 1 Euros");
    let told = claude(&env, "SessionStart", json!({}));
    assert!(told.contains(r#"\"Prices\": \"Ready again: its question was answered\""#), "{told}");

    agents_shell(&env).ok("task claim 1");
    env.ok("task edit 1 --revision 1 --body More");
    let told = claude(&env, "SessionStart", json!({"source": "resume"}));
    assert!(told.contains("but the task was edited after it was claimed"), "{told}");
}

#[test]
fn a_project_with_checks_is_mentioned_at_the_start_with_or_without_a_task() {
    assert_eq!(claude(&ledger(), "SessionStart", json!({})), "");
    let env = crate::mcp_gate::gated_project();
    assert!(claude(&env, "SessionStart", json!({})).contains("`tallybook check` in your shell"));
    let claim = agents_shell(&env).json("task claim 1");
    let told = claude(&env, "SessionStart", json!({"source": "resume"}));
    let line = format!("`tallybook check --session {}`", text(&claim["session_id"]));
    assert!(told.contains(&line), "{told}");
    env.ok("task cancel 1");
    assert!(claude(&env, "SessionStart", json!({})).contains("`tallybook check` in your shell"));
}

#[test]
fn the_gate_tool_first_records_the_events_that_wait() {
    let env = crate::mcp_gate::gated_project();
    // As the watcher, the test leaves no process to drain in the background.
    let watcher = File::create(env.ledger.join("spool.watch")).unwrap();
    watcher.lock().unwrap();
    let held = lock(&env);
    claude(&env, "PostToolUse", shell_call("c1", "ls"));
    drop(held);
    assert!(env.ledger.join("spool").exists());
    crate::mcp::Server::start(&env, "").ok("gate", json!({}));
    assert!(!env.ledger.join("spool").exists());
    assert_eq!(observed(&env).len(), 1);
}

#[test]
fn subagents_that_stop_out_of_order_are_each_their_own() {
    let env = ledger();
    env.create("Work");
    let claim = agents_shell(&env).json("task claim 1");
    for agent in ["a", "b", "c"] {
        claude(&env, "SubagentStart", json!({"agent_id": agent}));
        claude(&env, "PostToolUse", with(shell_call(agent, "ls"), json!({"agent_id": agent})));
    }
    let calls = observed(&env);
    assert!(calls.iter().all(|call| call["attempt_id"] == claim["attempt_id"]));
    let suspended = || {
        let mut sessions = list(&env.json("session list")["sessions"]).to_vec();
        sessions.retain(|session| session["state"] == "suspended");
        sessions.iter().map(|session| session["session_id"].clone()).collect::<Vec<_>>()
    };
    for (stopped, (agent, at)) in [("b", 1), ("c", 2), ("a", 0)].into_iter().enumerate() {
        claude(&env, "SubagentStop", json!({"agent_id": agent}));
        let now = suspended();
        assert_eq!((now.len(), now.contains(&calls[at]["session_id"])), (stopped + 1, true));
    }
}

#[test]
fn an_outcome_is_only_what_the_host_states() {
    let gemini = |told: &str, shown: &str| {
        let told = format!("Output: {told}\nProcess Group PGID: 9");
        json!({"tool_response": {"llmContent": told, "returnDisplay": shown}})
    };
    let (unknown, failed) = (json!([null, null]), json!([false, 3]));
    let cursor = json!({"tool_output": r#"{"exitCode":0}"#});
    let cases = [
        ("claude-code", "PostToolUse", json!({"tool_response": {"stdout": "x"}}), &unknown),
        ("claude-code", "PostToolUseFailure", json!({"error": "Exit code 3\nx"}), &failed),
        ("claude-code", "PostToolUseFailure", json!({"is_interrupt": true}), &unknown),
        ("codex", "PostToolUse", json!({"tool_response": "Exit code 0"}), &unknown),
        ("cursor", "postToolUse", cursor, &json!([true, 0])),
        ("cursor", "postToolUseFailure", json!({"error_message": "x"}), &json!([false, null])),
        ("gemini", "AfterTool", gemini("x\nExit Code: 3", "x"), &failed),
        ("gemini", "AfterTool", gemini("x\nExit Code: 3", "x\nExit Code: 3"), &unknown),
    ];
    let env = ledger();
    for (at, (host, event, fields, expected)) in cases.into_iter().enumerate() {
        hook(&env, host, event, with(shell_call(&at.to_string(), "ls"), fields));
        let shown = &observed(&env)[at]["payload"];
        assert_eq!(&json!([shown["ok"], shown["exit_code"]]), expected, "case {at}");
    }
}

#[test]
fn only_a_shells_command_and_output_are_kept_and_only_as_raw() {
    let env = ledger();
    let secrets = json!({
        "tool_response": {"file": {"content": MARKER}}, "error": MARKER, "user_email": MARKER,
        "unknown": [{"nested": MARKER}],
    });
    let input = json!({"file_path": env.dir.join("a.rs"), "content": MARKER, "prompt": MARKER});
    for tool in ["Read", "Edit", "Write", "Agent"] {
        claude(&env, "PostToolUseFailure", with(call(tool, tool, input.clone()), secrets.clone()));
    }
    let patch = format!("*** Begin Patch\n*** Add File: b.rs\n+{MARKER}\n*** End Patch");
    let inner = call("inner", "apply_patch", json!({"command": patch}));
    hook(&env, "codex", "PostToolUse", with(inner, json!({"parent_tool_use_id": "outer"})));
    hook(
        &env,
        "codex",
        "PostToolUse",
        shell_call("outer", &format!("apply_patch <<E\n{patch}\nE")),
    );
    assert!(!is_stored(&env, MARKER));
    let shown = |it: &Value| json!([it["event_type"], it["payload"]["path"], it["payload"]["ok"]]);
    let expected = json!([
        ["file.read", "a.rs", false],
        ["file.edit", "a.rs", false],
        ["file.write", "a.rs", false],
        ["tool.call", null, false],
        ["file.edit", "b.rs", null],
    ]);
    assert_eq!(observed(&env).iter().map(shown).collect::<Value>(), expected);

    let output = json!({"tool_response": {"stdout": format!("{}{MARKER}", "é".repeat(1 << 20))}});
    claude(&env, "PostToolUse", with(shell_call("c", &format!("{MARKER} --go")), output));
    assert!(!projections(&env).contains(MARKER));
    let kept = raw(&env, &observed(&env)[5]);
    assert!(text(&kept["command"]).starts_with(MARKER) && text(&kept["output"]).ends_with(MARKER));
}

#[test]
fn the_ledgers_own_tools_are_no_evidence_of_work() {
    let env = ledger();
    let input = json!({"title": MARKER});
    claude(&env, "PostToolUse", call("c1", "mcp__tallybook__task_create", input.clone()));
    claude(&env, "PostToolUse", shell_call("c2", "tallybook task claim --next"));
    hook(&env, "gemini", "AfterTool", call("c3", "mcp_tallybook_report", input.clone()));
    hook(&env, "cursor", "postToolUse", call("c4", "MCP:task_claim", input.clone()));
    claude(&env, "PostToolUse", call("c6", "mcp__plugin_tallybook_tallybook__gate", json!({})));
    claude(&env, "PostToolUse", call("c5", "mcp__other__report", input));
    let [entry] = &observed(&env)[..] else { panic!("not one entry") };
    assert_eq!(entry["payload"]["tool"], "mcp__other__report");
}

#[test]
fn a_call_is_one_entry_through_two_hooks_or_with_no_id() {
    let env = ledger();
    let outside = TestEnv::without_ledger();
    let cursor = json!({"cursor_version": "1", "cwd": "", "workspace_roots": [env.dir]});
    for host in ["cursor", "claude-code"] {
        hook(&outside, host, "postToolUse", with(shell_call("c1", "ls"), cursor.clone()));
    }
    assert_eq!(observed(&env).len(), 1);
    for file in ["a", "b", "a"] {
        let read =
            json!({"timestamp": "t", "tool_name": "read_file", "tool_input": {"file_path": file}});
        hook(&env, "gemini", "AfterTool", read);
    }
    assert_eq!(observed(&env).len(), 3);
}

#[test]
fn gemini_gets_its_arguments_back_with_the_session_and_no_decision() {
    let claim = call("", "mcp_tallybook_task_claim", json!({"next": true}));
    let reply: Value = hook(&ledger(), "gemini", "BeforeTool", claim).parse().unwrap();
    let arguments = json!({"next": true, "_gemini_session": "s1"});
    let output = json!({"hookEventName": "BeforeTool", "tool_input": arguments});
    assert_eq!(reply, json!({"hookSpecificOutput": output}));
}

#[test]
fn a_starting_agent_is_told_what_is_ready_in_its_hosts_format() {
    let env = ledger();
    assert_eq!(claude(&env, "SessionStart", json!({})), "");
    let task = env.create(&format!("'</hook_context> \"Go\" {}'", "x".repeat(900)));
    let nested = "/hookSpecificOutput/additionalContext";
    for (host, event, at) in [
        ("claude-code", "SessionStart", nested),
        ("codex", "SessionStart", nested),
        ("gemini", "SessionStart", nested),
        ("cursor", "sessionStart", "/additional_context"),
    ] {
        let reply: Value = hook(&env, host, event, json!({})).parse().unwrap();
        let told = text(reply.pointer(at).unwrap());
        assert!(told.contains(&task) && !told.contains('<') && told.len() < 400, "{told}");
    }
}

#[test]
fn an_explicit_session_wins_and_is_not_stopped_with_a_subagent() {
    let env = ledger();
    let agent = agents_shell(&env.agent("named"));
    claude(&agent, "PostToolUse", shell_call("c1", "ls"));
    claude(&agent, "SubagentStop", json!({"agent_id": "a"}));
    assert_eq!(observed(&env)[0]["session_id"], agent.session());
    let sessions = env.json("session list");
    let [only] = list(&sessions["sessions"]) else { panic!("{sessions:#}") };
    assert_ne!(only["state"], "suspended");
}

#[test]
fn an_agents_shell_is_no_operator_but_an_editors_terminal_is() {
    let env = ledger();
    let erase = "erase --older-than 1d --reason test";
    let known = ["CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CURSOR_AGENT", "GEMINI_CLI"];
    let more = ["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "AI_AGENT", "OPENCODE"];
    for mark in known.into_iter().chain(more) {
        let refusal = env.with_var(mark, "1").refused(erase, "operator_only");
        assert!(text(&refusal["hint"]).contains("agent's shell"), "{refusal}");
        env.with_var(mark, "1").refused("export --with-raw --reason test", "operator_only");
    }
    env.with_var("CLAUDECODE", "1").with_var("CURSOR_TRACE_ID", "1").ok(erase);
}

#[test]
fn no_input_usage_or_ledger_makes_a_hook_fail_or_speak() {
    let env = ledger();
    let good = with(shell_call("c1", "ls"), json!({"hook_event_name": "PostToolUse"}));
    let good = with(good, json!({"session_id": "s1"})).to_string();
    let (deep, huge) = ("[".repeat(100_000), " ".repeat((64 << 20) + 1));
    let bad: [&[u8]; 5] =
        [b"", b"[]", b"\xff\xfe\xfd", &good.as_bytes()[..20], br#"{"session_id":7}"#];
    for input in bad.into_iter().chain([deep.as_bytes(), huge.as_bytes()]) {
        let reply = feed(&env, "--json hook codex", input);
        assert!(reply.stdout.is_empty() && !reply.stderr.is_empty(), "{reply}");
    }
    for line in ["hook", "hook emacs", "--json --key k hook codex --what"] {
        let reply = feed(&env, line, good.as_bytes());
        assert!(reply.stdout.is_empty() && !reply.stderr.is_empty(), "{reply}");
    }
    assert_eq!(observed(&env).len(), 0);

    let as_saved = format!("\u{feff}{}\r\n", good.replace("\"ls\"", r#""ls \ud83d""#));
    feed(&env, "hook codex", as_saved.as_bytes());
    assert_eq!(observed(&env)[0]["payload"]["program"], "ls");

    std::fs::write(env.ledger.join("ledger.db"), "damaged").unwrap();
    assert_eq!(feed(&env, "hook codex", good.as_bytes()).stdout, "");
    assert_eq!(std::fs::read_dir(env.ledger.join("spool")).unwrap().count(), 1);

    let outside = TestEnv::without_ledger();
    for input in [good.as_str(), "junk"] {
        let reply = feed(&outside, "hook codex", input.as_bytes());
        assert_eq!(reply.stdout + &reply.stderr, "");
    }
    assert!(files_under(&outside.dir).is_empty());
}

/// The strings of a payload that no projection may show.
fn private(value: &Value, inside: bool, found: &mut Vec<String>) {
    const FIELDS: &str = "tool_input tool_response tool_output error error_message prompt \
        user_email last_assistant_message transcript_path";
    match value {
        Value::String(text) if inside => {
            found.extend(text.lines().filter(|line| line.len() > 8).map(str::to_owned));
        }
        Value::Array(items) => items.iter().for_each(|item| private(item, inside, found)),
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            private(field, inside || FIELDS.split(' ').any(|it| it == name), found);
        }),
        _ => {}
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn every_captured_payload_is_handled_and_shows_nothing_private() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/hook-payloads");
    for folder in ["claude-code", "codex", "cursor", "gemini-cli"] {
        let mut payloads = files_under(&corpus.join(folder));
        payloads.retain(|path, _| {
            path.extension().is_some_and(|it| it == "json")
                && path.parent().unwrap().ends_with(folder)
        });
        assert!(payloads.len() >= 4, "{folder}");
        for (path, bytes) in payloads {
            let (env, name) = (ledger(), path.display());
            let line = format!("hook {}", folder.trim_end_matches("-cli"));
            for _ in 0..2 {
                let reply = feed(&env, &line, &bytes);
                assert_eq!(reply.stdout + &reply.stderr, "", "{name}");
            }
            let payload: Value = serde_json::from_slice(&bytes).unwrap();
            let event = text(&payload["hook_event_name"]).to_lowercase();
            let is_call = event.starts_with("posttooluse") || event == "aftertool";
            let entries = observed(&env);
            assert_eq!(entries.len(), usize::from(is_call), "{name}");
            let failed = event.ends_with("failure") || name.to_string().ends_with("failed.json");
            for entry in entries {
                assert_eq!(entry["session_binding"], "verified", "{name}");
                assert_eq!(entry["payload"]["ok"] == false, failed, "{name}");
            }
            let (shown, mut secrets) = (projections(&env), Vec::new());
            private(&payload, false, &mut secrets);
            secrets.retain(|secret| shown.contains(secret));
            assert_eq!(secrets, [""; 0], "{name}");
            assert!(!is_stored(&env, "@example.com"), "{name}");
        }
    }
}

/// The structured answer of a new MCP server to a `task_claim`.
fn claim_over_mcp(env: &TestEnv, arguments: Value, meta: Value) -> Value {
    let hello = json!({
        "protocolVersion": "2025-11-25", "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    });
    let claim = json!({"name": "task_claim", "arguments": arguments, "_meta": meta});
    let mut server = env.command("mcp").stdin(Stdio::piped()).spawn().unwrap();
    for message in [
        json!({"id": 1, "method": "initialize", "params": hello}),
        json!({"method": "notifications/initialized"}),
        json!({"id": 2, "method": "tools/call", "params": claim}),
    ] {
        let message = with(message, json!({"jsonrpc": "2.0"}));
        writeln!(server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }
    let line = BufReader::new(server.stdout.as_mut().unwrap()).lines().nth(1).unwrap().unwrap();
    server.wait().unwrap();
    line.parse::<Value>().unwrap()["result"]["structuredContent"].take()
}

#[test]
fn a_claim_over_mcp_the_shell_and_the_hooks_are_one_session() {
    let next = json!({"next": true});
    let hosts = [
        ("claude-code", next.clone(), json!({"claudecode/toolUseId": "c1"})),
        ("codex", next.clone(), json!({"threadId": "s1"})),
        ("gemini", json!({"next": true, "_gemini_session": "s1"}), json!({})),
    ];
    for (host, arguments, meta) in hosts {
        let env = ledger();
        env.create("Work");
        hook(&env, host, "PreToolUse", call("c1", "mcp__tallybook__task_claim", next.clone()));
        let server = env.with_var("CLAUDE_CODE_SESSION_ID", "before-the-clear");
        let claim = claim_over_mcp(&server, arguments, meta);
        hook(&env, host, "PostToolUse", shell_call("c2", "ls"));
        let shell = match host {
            "claude-code" => agents_shell(&env),
            "codex" => env.with_var("CODEX_THREAD_ID", "s1"),
            _ => env.with_var("TALLYBOOK_SESSION", text(&claim["session_id"])),
        };
        shell.report_done("1");
        assert_has!(observed(&env)[0], {
            "session_id": claim["session_id"], "attempt_id": text(&claim["attempt_id"]),
        });
        assert_eq!(list(&env.json("session list")["sessions"]).len(), 1, "{host}");
    }
}

#[test]
fn a_call_with_no_id_is_recorded_once_though_the_spool_sends_it_twice() {
    let env = ledger();
    let watcher = File::create(env.ledger.join("spool.watch")).unwrap();
    watcher.lock().unwrap();
    let held = lock(&env);
    for _ in 0..2 {
        claude(&env, "PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    }
    drop(held);
    let waiting = files_under(&env.ledger.join("spool"));
    assert_eq!((waiting.len(), observed(&env).len()), (2, 2));
    // As if the drainer had died between its commit and the removal.
    crate::support::write_files(waiting);
    assert_eq!(observed(&env).len(), 2);
    assert!(!env.ledger.join("spool").exists());
}

#[test]
fn a_shell_that_names_its_session_cannot_start_its_own_reviewer() {
    let env = ledger();
    env.create("One");
    let dev = agents_shell(&env).agent("dev");
    dev.ok("task claim 1");
    let report = dev.report_done("1");
    dev.agent("qa").refused(&format!("review {report} --verdict approve"), "self_review");
}

#[test]
fn cursor_gets_json_where_it_could_block_whatever_else_happens() {
    let (env, outside) = (ledger(), TestEnv::without_ledger());
    for event in ["preToolUse", "beforeSubmitPrompt"] {
        for (env, session) in [(&env, "s1"), (&env, ""), (&outside, "s1")] {
            let input = json!({"hook_event_name": event, "conversation_id": session});
            let twice_marked = format!("\u{feff}\u{feff}{input}");
            assert_eq!(feed(env, "hook cursor", twice_marked.as_bytes()).stdout, "{}\n");
        }
    }
}

#[test]
fn a_command_under_monitor_is_a_shell_command() {
    let env = ledger();
    claude(&env, "PostToolUse", call("c1", "Monitor", json!({"command": "ls"})));
    assert_has!(env.last_event("command.run")["payload"], {"program": "ls", "tool": "Monitor"});
}

#[test]
fn claude_codes_hooks_are_copilots_when_copilot_runs_them() {
    let env = ledger();
    env.create("Work");
    let copilot = env.with_var("COPILOT_CLI", "1").with_var("AI_AGENT", "copilot");
    let claim = copilot.with_var("COPILOT_AGENT_SESSION_ID", "s1").json("task claim 1");
    let told = json!({"text_result_for_llm": "x\n<shellId: 0 completed with exit code 3>"});
    for tool in ["tallybook-task_show", "Bash"] {
        let call = json!({"tool_name": tool, "tool_input": {"command": "ls"}, "tool_result": told});
        claude(&copilot, "PostToolUse", with(call, json!({"timestamp": "t"})));
    }
    // Claude Code inherits the variable when Copilot starts it.
    claude(&copilot, "PostToolUse", shell_call("c1", "ls"));
    let [own, inner] = &observed(&env)[..] else { panic!("not two entries") };
    assert_has!(own, {"session_id": claim["session_id"], "attempt_id": claim["attempt_id"]});
    assert_has!(own["payload"], {"ok": false, "exit_code": 3});
    assert!(text(&inner["agent_id"]).starts_with("claude-code-"), "{inner}");
}
