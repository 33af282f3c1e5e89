//! `tallybook doctor`: each fault is found, and its fix mends it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{env, thread};

use serde_json::{Value, json};

use crate::formats::copy_of;
use crate::remote::machine;
use crate::server::Server;
use crate::support::{TestEnv, files_under, list, text, write_files};

const BINARY: &str = env!("CARGO_BIN_EXE_tallybook");
const COMMIT: &str = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm c";
const NONE: [&str; 0] = [];

fn installed(shell: &TestEnv) -> TestEnv {
    let folder = Path::new(BINARY).parent().unwrap().display();
    shell.with_var("PATH", &format!("{folder}:{}", env::var("PATH").unwrap()))
}

fn write(shell: &TestEnv, path: &str, content: impl ToString) {
    write_files([(shell.dir.join(path), content.to_string().into_bytes())]);
}

/// Makes a git project with a committed check.
fn with_check(shell: &TestEnv) -> TestEnv {
    write(shell, "tallybook.toml", "[checks.test]\nrun = 'sh test.sh'\n");
    shell.sh(&format!("git init -q -b main && {COMMIT}")).exits(0);
    installed(shell)
}

fn project() -> TestEnv {
    with_check(&TestEnv::without_ledger()).init("sqlite")
}

/// The items of an answer, whose exit status must agree with them.
#[track_caller]
fn items(shell: &TestEnv, options: &str) -> Vec<Value> {
    let reply = shell.run(&format!("doctor --json {options}"));
    let answer = reply.json();
    let faults = Vec::from_iter(list(&answer["items"]).iter().filter(|it| it["status"] == "fault"));
    assert!(faults.iter().all(|it| it["fix"].is_string()), "{reply}");
    assert_eq!(answer["healthy"], faults.is_empty(), "{reply}");
    reply.exits(i32::from(!faults.is_empty()));
    list(&answer["items"]).to_vec()
}

fn name(item: &Value) -> String {
    format!("{} {}", text(&item["subject"]), text(&item["aspect"]))
}

#[track_caller]
fn faults(shell: &TestEnv) -> Vec<String> {
    items(shell, "").iter().filter(|it| it["status"] == "fault").map(name).collect()
}

/// The message and the fix of one item.
#[track_caller]
fn said(shell: &TestEnv, wanted: &str) -> String {
    let item = items(shell, "").into_iter().find(|it| name(it) == wanted).expect(wanted);
    format!("{} {}", text(&item["message"]), item["fix"].as_str().unwrap_or_default())
}

/// Runs the first command in the fix of an item.
#[track_caller]
fn mend(shell: &TestEnv, wanted: &str) {
    let said = said(shell, wanted);
    let command = said.split_once("Run `").unwrap().1.split('`').next().unwrap();
    shell.sh(command).exits(0);
}

fn fire(shell: &TestEnv, host: &str) {
    let payload = json!({"hook_event_name": "SessionStart", "session_id": "s"});
    shell.sh(&format!("echo '{payload}' | \"$0\" hook {host}")).exits(0);
}

fn age(file: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(hours * 3_600 + 90);
    File::options().write(true).open(file).unwrap().set_modified(then).unwrap();
}

/// The same shell, with a script in front of the program of this name.
fn shadowed(shell: &TestEnv, program: &str, script: &str) -> TestEnv {
    let file = shell.cd(&format!("../{program}-first")).dir.join(program);
    write(shell, "../script", format!("#!/bin/sh\n{script}\n"));
    // A file that this process had open for writing may be too busy to run.
    shell.sh(&format!("cp ../script {}", file.display())).exits(0);
    fs::set_permissions(&file, PermissionsExt::from_mode(0o755)).unwrap();
    let path = shell.sh("printf %s \"$PATH\"").stdout;
    shell.with_var("PATH", &format!("{}:{path}", file.parent().unwrap().display()))
}

#[test]
fn a_sound_project_with_no_host_is_well_and_stays_unchanged() {
    let env = project();
    env.create("Work");
    let lasting = || {
        let mut files = files_under(&env.dir);
        // Every reader of SQLite marks its place in the shared index.
        files.retain(|path, _| !path.ends_with("ledger.db-shm"));
        files
    };
    let before = lasting();
    let shown = env.ok("doctor");
    assert!(shown.contains("tallybook setup HOST") && shown.ends_with("All is well.\n"), "{shown}");
    assert!(before == lasting());
    assert_eq!(faults(&env.cd("src/deep")), NONE);
    assert!(env.run("doctor Codex").exits(1).stdout.contains("`tallybook setup codex`"));
    env.fails("doctor vim", 2, "invalid_input");
}

#[test]
fn an_empty_folder_gets_every_answer_and_no_file() {
    let env = TestEnv::without_ledger().with_var("PATH", "/nowhere");
    assert_eq!(faults(&env), ["program path", "git version", "ledger opens", "project checks"]);
    assert!(said(&env, "ledger opens").contains("tallybook init"));
    assert!(env.run("doctor").stdout.ends_with("4 faults to mend.\n"));
    assert_eq!(fs::read_dir(&env.dir).unwrap().count(), 0);
    assert_eq!(faults(&installed(&env)), ["ledger opens", "project checks", "project base"]);
}

#[test]
fn the_programs_on_path_must_be_this_tallybook_and_a_new_git() {
    let env = project();
    assert_eq!(faults(&shadowed(&env, "tallybook", &format!("exec {BINARY} \"$@\""))), NONE);
    for version in ["0.0.1", env!("CARGO_PKG_VERSION")] {
        let other = shadowed(&env, "tallybook", &format!("echo tallybook {version}"));
        assert_eq!(faults(&other), ["program path"]);
        let fix = said(&other, "program path");
        other.sh(&format!("{}; tallybook doctor", fix.split('`').nth(1).unwrap())).exits(0);
    }
    let git = |version| shadowed(&env, "git", &format!("echo 'git version {version}'"));
    assert!(said(&git("2.38.5"), "git version").contains("too old Install git 2.39"));
    for version in ["2.39.5 (Apple Git-154)", "2.100.0.windows.1", "3.0.0"] {
        assert!(said(&git(version), "git version").contains("new enough"), "{version}");
    }
}

#[test]
fn a_broken_ledger_is_a_fault_and_an_old_one_is_not_upgraded() {
    for file in ["ledger.db", "ledger.json"] {
        let env = project();
        env.create("Work");
        _ = fs::remove_file(env.ledger.join("ledger.db-wal"));
        fs::write(env.ledger.join(file), "not what it was".repeat(500)).unwrap();
        assert_eq!(faults(&env), ["ledger opens"], "{file}");
    }
    for store in ["sqlite", "fs"] {
        let old = installed(&copy_of(store));
        assert!(said(&old, "ledger opens").contains("waiting for its upgrade"));
        mend(&old, "ledger opens");
        assert!(!faults(&old).contains(&"ledger opens".into()));
    }
}

#[test]
fn an_event_is_stuck_once_it_has_waited_and_doctor_leaves_it() {
    let env = project();
    write(&env, ".git/tallybook/spool/1.json", "{}");
    assert_eq!(faults(&env), NONE);
    age(&env.ledger.join("spool/1.json"), 2);
    assert_eq!(faults(&env), ["ledger spool"]);
    assert!(said(&env, "ledger spool").contains("2 hours ago"));
    mend(&env, "ledger spool");
    assert_eq!(faults(&env), NONE);
}

#[test]
fn the_checks_must_parse_be_committed_start_and_have_a_base() {
    let env = project();
    for (settings, expected) in [
        ("[checks", "tallybook.toml"),
        ("", "has no check"),
        ("[checks.a]\nrun = 'no-such-tool --key hunter2'", "its program `no-such-tool`"),
        ("[checks.a]\nrun = 'sh x'\ndir = 'gone'", "its folder gone"),
        ("[checks.a]\nrun = './tallybook.toml'", "chmod +x"),
    ] {
        write(&env, "tallybook.toml", settings);
        env.sh(COMMIT).exits(0);
        let said = said(&env, "project checks");
        assert!(said.contains(expected) && !said.contains("hunter2"), "{said}");
        assert!(faults(&env).contains(&"project checks".into()));
    }
    write(&env, "tallybook.toml", "\u{feff}[checks.a]\r\nrun = 'true'\r\n");
    assert_eq!(faults(&env), ["project committed"]);
    env.sh("git branch -m trunk").exits(0);
    assert_eq!(faults(&env), ["project committed", "project base"]);
    env.sh(&format!("{COMMIT} && git clone -q --bare . ../hub && git remote add origin ../hub"))
        .exits(0);
    mend(&env, "project base");
    assert_eq!(faults(&env), NONE);
}

#[test]
fn a_host_is_well_once_its_own_hooks_have_fired() {
    let env = project();
    for host in ["claude-code", "codex", "cursor", "gemini"] {
        env.ok(&format!("setup {host}"));
        assert_eq!(faults(&env), [format!("{host} hooks")]);
        assert!(said(&env, &format!("{host} settings")).contains("up to date"));
        fire(&env, host);
        assert_eq!(faults(&env), NONE);
    }
    age(&env.ledger.join("heartbeats/codex"), 72);
    assert!(said(&env, "codex hooks").contains("3 days ago"));
    fire(&env, "codex");
    assert!(said(&env, "codex hooks").contains("just now"));

    fs::remove_dir_all(env.ledger.join("heartbeats")).unwrap();
    assert!(said(&env, "codex hooks").contains("/hooks"));
    assert!(said(&env, "claude-code hooks").contains("subfolder"));
    fire(&env, "gemini");
    env.ok("doctor gemini");
}

#[test]
fn settings_that_two_hosts_share_need_only_one_of_them_to_be_used() {
    let env = project();
    env.ok("setup copilot");
    assert_eq!(faults(&env), ["claude-code hooks"]);
    assert!(env.run("doctor copilot").exits(1).stdout.contains("Start Copilot CLI"));
    fire(&env, "copilot");
    assert_eq!(faults(&env), NONE);
    assert!(said(&env, "copilot hooks").contains("just now"));
}

#[test]
fn settings_of_the_first_release_or_missing_from_a_worktree_are_mended_by_setup() {
    let env = project();
    let handler =
        json!([{"type": "command", "command": "tallybook hook claude-code", "timeout": 10}]);
    let mut hooks = json!({"PreToolUse": [{"matcher": "mcp__tallybook__.*", "hooks": handler}]});
    let events = "SessionStart SessionEnd SubagentStart SubagentStop UserPromptExpansion PostToolUse PostToolUseFailure";
    events.split(' ').for_each(|event| hooks[event] = json!([{"hooks": handler}]));
    write(&env, ".claude/settings.json", json!({"hooks": hooks}));
    let server = json!({"command": "tallybook", "args": ["mcp"]});
    write(&env, ".mcp.json", json!({"mcpServers": {"tallybook": server}}));
    fire(&env, "claude-code");
    for change in ["true", "git worktree add -q ../other"] {
        env.sh(change).exits(0);
        assert_eq!(faults(&env), ["claude-code settings"], "{change}");
        assert!(said(&env, "claude-code settings").contains(".claude/settings.json"));
        mend(&env, "claude-code settings");
        assert_eq!(faults(&env), NONE);
    }
}

#[test]
fn only_settings_that_name_tallybook_are_its_concern() {
    let env = project();
    write(&env, ".cursor/hooks.json", r#"{"version": 1}"#);
    write(&env, ".gemini/settings.json", "{ broken");
    assert_eq!(faults(&env), NONE);
    write(&env, ".gemini/settings.json", r#"{"tallybook": {"token": hunter2"#);
    write(&env, ".codex/config.toml", "[mcp_servers.tallybook]\ntoken = hunter2");
    for host in ["gemini", "codex"] {
        assert!(said(&env, &format!("{host} settings")).contains("Correct that file"));
    }
    assert!(!env.run("doctor").stdout.contains("hunter2"));
}

#[test]
fn a_sandbox_that_shuts_the_ledger_out_is_a_fault() {
    let env = project();
    for host in ["codex", "gemini"] {
        env.ok(&format!("setup {host}"));
        fire(&env, host);
    }
    let config = fs::read_to_string(env.dir.join(".codex/config.toml")).unwrap();
    write(&env, ".codex/config.toml", config.replace("/project/", "/a-teammate/"));
    assert_eq!(faults(&env), ["codex sandbox"]);
    mend(&env, "codex sandbox");
    assert_eq!(faults(&env), NONE);

    write(&env, "../.codex/config.toml", "sandbox_mode = 'read-only'");
    write(&env, "../.gemini/settings.json", json!({"security": {"toolSandboxing": true}}));
    assert_eq!(faults(&env), ["codex sandbox", "gemini sandbox"]);
}

#[test]
fn the_plugin_stands_in_for_settings_unless_it_or_all_hooks_are_turned_off() {
    let env = project();
    let plugin = |is_on| json!({"enabledPlugins": {"other@m": true, "tallybook@m": is_on}});
    write(&env, "../.claude/settings.json", format!("\u{feff}// Mine\r\n{}", plugin(true)));
    assert_eq!(faults(&env), ["claude-code hooks"]);
    write(&env, ".claude/settings.local.json", plugin(false));
    assert!(said(&env, "hosts settings").contains("no agent host"));
    fire(&env, "claude-code");
    write(&env, ".claude/settings.local.json", json!({"disableAllHooks": true}));
    assert!(said(&env, "claude-code hooks").contains("disableAllHooks"));
    write(&env, ".claude/settings.local.json", "{}");
    assert_eq!(faults(&env), NONE);
}

#[test]
fn it_says_whom_the_shell_counts_as() {
    let env = project();
    assert!(said(&env, "shell role").contains("an operator"));
    for agent in
        [env.agent("a"), env.with_var("CODEX_THREAD_ID", "t"), env.with_var("GEMINI_CLI", "1")]
    {
        assert!(said(&agent, "shell role").contains("an agent"));
    }
}

#[test]
fn a_server_says_whether_runs_count_and_no_token_is_shown() {
    let store = TestEnv::with_ledger("sqlite");
    let server = Server::start(&store, "");
    let client = |name, scope| with_check(&machine(&store, &server.url, name, scope));
    let (dev, boss) = (client("dev", "host"), client("boss", "operator"));
    let anchor = store.anchor();
    assert_eq!((faults(&dev), faults(&boss)), (vec![], vec!["ledger token".into()]));
    assert!(said(&dev, "shell role").contains("an agent"));
    assert!(said(&boss, "shell role").contains("an operator"));
    assert_eq!(store.anchor(), anchor);

    let second = with_check(&dev.cd("../second"));
    [&dev, &second].iter().for_each(|project| drop(project.ok("setup codex")));
    fire(&dev.cd("src"), "codex");
    assert_eq!((faults(&dev), faults(&second)), (vec![], vec!["codex hooks".into()]));

    let token = dev.sh("printf %s $TALLYBOOK_TOKEN").stdout;
    let keeps_secret = |shell: &TestEnv| !shell.run("doctor").to_string().contains(&token);
    assert!(keeps_secret(&dev));
    store.ok("token revoke dev");
    assert_eq!(faults(&dev), ["ledger token"]);
    for url in [server.url.replace("//", &format!("//u:{token}@")), token.clone()] {
        let mistaken = dev.with_var("TALLYBOOK_URL", &url);
        assert_eq!(faults(&mistaken), ["ledger opens"]);
        assert!(keeps_secret(&dev) && keeps_secret(&mistaken));
    }
}

#[test]
fn a_server_or_database_that_hangs_up_is_a_fault_and_no_password_is_shown() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().for_each(drop));
    let env = project();
    let remote = env.with_var("TALLYBOOK_URL", &format!("http://{address}"));
    let file = env.ledger.join("ledger.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    settings["store"] = json!("postgres");
    settings["url"] = json!(format!("postgres://u:hunter2@{address}/db?ledger=l"));
    fs::write(file, settings.to_string()).unwrap();
    for shell in [remote.with_var("TALLYBOOK_TOKEN", "hunter2"), env] {
        assert_eq!(faults(&shell), ["ledger opens"]);
        assert!(!shell.run("doctor").to_string().contains("hunter2"));
    }
}
