//! `tallybook setup`: what it writes, and all that it must leave alone.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{TestEnv, files_under, list, text, write_files};

const HOSTS: [&str; 5] = ["claude-code", "codex", "copilot", "cursor", "gemini"];
const BINARY: &str = env!("CARGO_BIN_EXE_tallybook");
const COMMIT: &str = "git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m c";

/// A git project with a ledger, and `tallybook` on `PATH`.
fn project() -> TestEnv {
    let env = TestEnv::without_ledger();
    env.sh(&format!("git init -q && {COMMIT}")).exits(0);
    let installed = Path::new(BINARY).parent().unwrap().display();
    env.init("sqlite").with_var("PATH", &format!("{installed}:{}", env::var("PATH").unwrap()))
}

fn settings(env: &TestEnv) -> BTreeMap<PathBuf, String> {
    let files = files_under(&env.dir).into_iter();
    files
        .map(|(path, bytes)| (path.strip_prefix(&env.dir).unwrap().to_owned(), bytes))
        .filter(|(path, _)| !path.starts_with(".git"))
        .map(|(path, bytes)| (path, String::from_utf8_lossy(&bytes).into_owned()))
        .collect()
}

fn save(env: &TestEnv, name: &str, content: impl Into<Vec<u8>>) {
    write_files([(env.dir.join(name), content.into())]);
}

fn read(env: &TestEnv, name: &str) -> String {
    fs::read_to_string(env.dir.join(name)).unwrap()
}

fn read_json(env: &TestEnv, name: &str) -> Value {
    serde_json::from_str(&read(env, name)).unwrap()
}

fn hook_command(host: &str) -> String {
    format!(
        "command -v tallybook >/dev/null && exec tallybook hook {host}; cat >/dev/null; echo '{{}}'"
    )
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Saves what `setup` of 0.1.0 wrote for each host. The fixture's names lack their leading dots.
fn save_released_settings(env: &TestEnv) {
    let folder = in_repository("fixtures/settings/0.1.0");
    for (path, bytes) in files_under(&folder) {
        save(env, &format!(".{}", path.strip_prefix(&folder).unwrap().display()), bytes);
    }
}

#[test]
fn each_host_gets_the_server_and_hooks_in_its_own_shape() {
    let env = project();
    for host in HOSTS {
        let has_own_files = host != "copilot";
        assert_has!(env.json(&format!("setup {host}")), {"action_taken": has_own_files});
    }
    for file in [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json"] {
        let server = &read_json(&env, file)["mcpServers"]["tallybook"];
        assert_has!(server, {"command": "tallybook", "args": ["mcp"]});
    }
    for (file, host, timeout) in [
        (".claude/settings.json", "claude-code", 10),
        (".codex/hooks.json", "codex", 10),
        (".gemini/settings.json", "gemini", 10_000),
    ] {
        let command = hook_command(host);
        let group = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        assert_eq!(read_json(&env, file)["hooks"]["SessionStart"], json!([group]), "{file}");
    }
    let cursor = read_json(&env, ".cursor/hooks.json");
    assert_eq!(cursor["version"], 1);
    assert_eq!(cursor["hooks"]["postToolUse"][0]["command"], hook_command("cursor"));

    let ledger = json!([env.ledger]);
    assert_eq!(read_json(&env, ".cursor/sandbox.json")["additionalReadwritePaths"], ledger);
    let codex = format!(
        "[mcp_servers.tallybook]\ncommand = \"tallybook\"\nargs = [\"mcp\"]\n\
         env_vars = [\"TALLYBOOK_URL\", \"TALLYBOOK_TOKEN\", \"TALLYBOOK_ALLOW_HTTP\", \
         \"PGPASSWORD\", \"XDG_STATE_HOME\", \"SSL_CERT_FILE\"]\n\n\
         [sandbox_workspace_write]\nwritable_roots = {ledger}\n"
    );
    assert_eq!(read(&env, ".codex/config.toml"), codex);
    for (file, content) in settings(&env) {
        for approval in ["tallybook run", "permissions", "approv", "trust"] {
            assert!(!content.contains(approval), "{}: {content}", file.display());
        }
    }
}

#[test]
fn a_dry_run_and_a_repeat_change_nothing_and_removal_leaves_nothing() {
    let env = project();
    for host in HOSTS {
        let shown = env.ok(&format!("setup {host} --dry-run"));
        let hook = format!("hook {}", host.replace("copilot", "claude-code"));
        assert!(shown.contains("would create") && shown.contains(&hook));
        assert_has!(env.json(&format!("setup {host} --remove")), {"action_taken": false});
        assert_eq!(fs::read_dir(&env.dir).unwrap().count(), 1, "only .git");

        env.ok(&format!("setup {host}"));
        let once = settings(&env);
        assert_has!(env.json(&format!("setup {host}")), {"action_taken": false});
        assert!(env.ok(&format!("setup {host} --remove --dry-run")).contains("would delete"));
        assert_eq!(settings(&env), once);

        env.ok(&format!("setup {host} --remove"));
        assert_eq!(fs::read_dir(&env.dir).unwrap().count(), 1, "only .git");
    }
}

#[test]
fn what_the_user_wrote_stays_and_comes_back_byte_for_byte() {
    let json = "// Ours.\n{\n\t\"zeta\": 1.50, // why\n\t\"mcpServers\": {\n\t\t\"matcher\": {}\n\t},\n\
        \t\"hooks\": {\n\t\t\"SessionStart\": [\n\t\t\t{\"hooks\": [{\"command\": \"echo \\u00e9\"}]}\n\
        \t\t]\n\t},\n\t\"alpha\": []\n}\n";
    let tables = "# Ours.\nmodel = 'm'  # why\n\n[sandbox_workspace_write]\n\
        writable_roots = [\n  \"/srv\", # data\n]\n\n[mcp_servers.other]\ncommand = \"x\"\n# End.\n";
    let inline = "mcp_servers = { other = { command = \"x\" } }\n\
        sandbox_workspace_write.network_access = true\n";
    for (host, file, plain) in [
        ("gemini", ".gemini/settings.json", json),
        ("codex", ".codex/config.toml", tables),
        ("codex", ".codex/config.toml", inline),
        ("codex", ".codex/config.toml", "# Only a comment.\n"),
    ] {
        let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
        for original in [plain, plain.trim_end(), &windows] {
            let env = project();
            save(&env, file, original);
            env.ok(&format!("setup {host}"));
            let merged = read(&env, file);
            assert!(merged.contains(r#"["mcp"]"#), "{merged}");
            let mut rest = merged.chars();
            assert!(original.chars().all(|it| rest.any(|kept| kept == it)), "{merged}");
            let crlf = if original == windows { merged.matches('\n').count() } else { 0 };
            assert_eq!(merged.matches("\r\n").count(), crlf, "{merged:?}");
            assert_has!(env.json(&format!("setup {host}")), {"action_taken": false});

            env.ok(&format!("setup {host} --remove"));
            assert_eq!(read(&env, file), original, "from {merged}");
        }
    }
}

#[test]
fn later_edits_survive_a_repeat_and_a_removal() {
    let env = project();
    env.ok("setup claude-code");
    let named = json!({"mcpServers": {"tallybook": {"command": "tallybook", "args": ["mcp", "--role", "QA"]}}});
    save(&env, ".mcp.json", named.to_string());
    let mut hooks = read_json(&env, ".claude/settings.json");
    let mine = json!({"type": "command", "command": "tallybook hook claude-code && notify"});
    hooks["hooks"]["PostToolUse"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    save(&env, ".claude/settings.json", format!("{hooks:#}"));

    assert_has!(env.json("setup claude-code"), {"action_taken": false});
    env.ok("setup claude-code --remove");
    let left = json!({"hooks": {"PostToolUse": [{"hooks": [mine]}]}});
    assert_eq!(read_json(&env, ".claude/settings.json"), left);
}

#[test]
fn one_bad_file_is_named_and_nothing_changes() {
    let deep = "[".repeat(100_000);
    for (file, content, cause) in [
        (".codex/hooks.json", &b"{\n\"a\": 1 \"b\": 2}"[..], "line 2"),
        (".codex/hooks.json", b"[]", "JSON object"),
        (".codex/hooks.json", b"{\"hooks\": []}", "`hooks`"),
        (".codex/hooks.json", b"\xff\xfe{\0}\0", "UTF-8"),
        (".codex/hooks.json", deep.as_bytes(), "not JSON"),
        (".codex/config.toml", b"a = 1\nb =", "line 2"),
        (".codex/config.toml", b"mcp_servers = 3", "`mcp_servers`"),
    ] {
        let env = project();
        save(&env, file, content);
        let before = settings(&env);
        let error = env.fails("setup codex", 2, "invalid_input");
        let message = text(&error["message"]);
        assert!(message.contains(file) && message.contains(cause), "{message}");
        assert_eq!(settings(&env), before);
    }
}

#[test]
fn links_and_permissions_are_kept() {
    let env = project();
    save(&env, "dotfiles/mcp.json", "{}\n");
    let real = env.dir.join("dotfiles/mcp.json");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/mcp.json", env.dir.join(".mcp.json")).unwrap();
    for (line, has_server) in [("setup claude-code", true), ("setup claude-code --remove", false)] {
        env.ok(line);
        assert!(env.dir.join(".mcp.json").is_symlink());
        assert_eq!(read_json(&env, "dotfiles/mcp.json")["mcpServers"].is_object(), has_server);
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    }
}

#[test]
fn every_worktree_is_reached_from_any_of_them() {
    let env = project();
    env.sh("for t in a b gone; do git worktree add -q ../$t; done; rm -r ../gone").exits(0);
    let reply = env.cd("../a/src").json("setup codex");
    assert_eq!(list(&reply["files"]).len(), 6);
    assert!(text(&reply["next_steps"][0]).starts_with("Commit"));
    for tree in ["../a", "../b"] {
        assert_eq!(settings(&env.cd(tree)), settings(&env));
    }
    env.ok("setup codex --remove");
    assert!(settings(&env.cd("../b")).is_empty());
}

#[test]
fn off_the_path_it_names_itself_until_it_is_installed() {
    let env = project();
    let bare = env.with_var("PATH", "/nowhere");
    for host in HOSTS {
        assert!(bare.ok(&format!("setup {host}")).contains("Put `tallybook` on PATH"));
    }
    let command = &read_json(&env, ".mcp.json")["mcpServers"]["tallybook"]["command"];
    assert_eq!(Path::new(text(command)), Path::new(BINARY).canonicalize().unwrap());

    for host in HOSTS {
        env.ok(&format!("setup {host}"));
    }
    assert!(settings(&env).values().all(|content| !content.contains(text(command))));
    assert_eq!(list(&read_json(&env, ".codex/hooks.json")["hooks"]["PostToolUse"]).len(), 1);
}

#[test]
fn it_needs_the_projects_own_ledger_but_not_git() {
    let env = TestEnv::without_ledger();
    env.fails("setup codex", 2, "not_found");
    let env = env.init("fs");
    env.fails("setup emacs", 2, "invalid_input");
    env.ok("init --ledger ../other");
    env.fails("setup codex --ledger ../other", 2, "invalid_input");

    env.cd("src").ok("setup codex");
    assert!(!read(&env, ".codex/config.toml").contains("writable_roots"));
}

#[test]
fn the_released_settings_are_upgraded_to_what_a_new_project_gets() {
    let env = project();
    let set_up = || {
        HOSTS.iter().for_each(|host| drop(env.ok(&format!("setup {host}"))));
        let parse = |content: String| content.parse().unwrap_or(Value::String(content));
        settings(&env).into_iter().map(|(path, it)| (path, parse(it))).collect::<Vec<_>>()
    };
    let remove = || {
        HOSTS.iter().for_each(|host| drop(env.ok(&format!("setup {host} --remove"))));
        assert_eq!(settings(&env), BTreeMap::new());
    };
    let fresh = set_up();
    remove();
    save_released_settings(&env);
    remove();
    save_released_settings(&env);
    assert_eq!(set_up(), fresh);
}

#[test]
fn an_upgrade_leaves_the_matcher_of_a_users_hook_alone() {
    let env = project();
    save_released_settings(&env);
    let mut old = read_json(&env, ".claude/settings.json");
    let mine = json!({"type": "command", "command": "notify"});
    old["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    save(&env, ".claude/settings.json", format!("{old:#}"));
    env.ok("setup claude-code");
    let new = read_json(&env, ".claude/settings.json");
    let [users, ours] = list(&new["hooks"]["PreToolUse"]) else { panic!("{new:#}") };
    assert_eq!(users, &json!({"matcher": "mcp__tallybook__.*", "hooks": [mine]}));
    assert!(text(&ours["matcher"]).starts_with("Bash|"));
}

#[test]
fn a_remote_ledgers_variables_are_passed_on_by_name_and_never_by_value() {
    let env = project();
    let remote = env
        .with_var("TALLYBOOK_URL", "https://zq-secret.invalid")
        .with_var("TALLYBOOK_TOKEN", "zq-secret")
        .with_var("PGPASSWORD", "zq-secret");
    let own = json!({"command": "tallybook", "args": ["mcp"], "env": {"PGPASSWORD": "$MINE"}});
    save(&env, ".gemini/settings.json", json!({"mcpServers": {"tallybook": own}}).to_string());
    HOSTS.iter().for_each(|host| drop(remote.ok(&format!("setup {host}"))));
    assert!(settings(&env).values().all(|content| !content.contains("zq-secret")));
    let passed = |file| read_json(&env, file)["mcpServers"]["tallybook"]["env"].take();
    let gemini = json!({"TALLYBOOK_TOKEN": "${TALLYBOOK_TOKEN:-}", "PGPASSWORD": "$MINE"});
    assert_eq!(passed(".gemini/settings.json"), gemini);
    for name in ["TALLYBOOK_URL", "TALLYBOOK_TOKEN", "PGPASSWORD"] {
        assert_eq!(passed(".cursor/mcp.json")[name], format!("${{env:{name}}}"));
    }
    for unset in ["", "${env:TALLYBOOK_URL}"] {
        env.with_var("TALLYBOOK_URL", unset).ok("task list");
    }
}

#[test]
fn the_committed_hooks_record_with_the_program_and_give_no_opinion_without_it() {
    let env = project();
    env.ok("setup claude-code");
    let settings = read_json(&env, ".claude/settings.json");
    let command = text(&settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"]);
    let call = json!({
        "hook_event_name": "PostToolUse", "session_id": "s1", "tool_name": "Grep",
        "tool_response": "x".repeat(1 << 20),
    });
    save(&env, "event", call.to_string());
    // The writer of the pipe complains if the hook leaves its input unread.
    let script = format!("(cat event || echo unread >&2) | ({command})");
    let without = env.with_var("PATH", "/usr/bin:/bin").sh(&script).exits(0);
    assert_eq!((without.stdout.as_str(), without.stderr.as_str()), ("{}\n", ""));
    assert_eq!(env.sh(&script).exits(0).stdout, "");
    assert_has!(env.last_event("tool.call")["payload"], {"tool": "Grep"});
}

#[test]
fn the_plugin_holds_what_setup_writes() {
    let env = project();
    env.ok("setup claude-code");
    let shipped =
        |path| -> Value { fs::read_to_string(in_repository(path)).unwrap().parse().unwrap() };
    assert_eq!(shipped("plugin/hooks/hooks.json"), read_json(&env, ".claude/settings.json"));
    assert_eq!(shipped("plugin/.mcp.json"), read_json(&env, ".mcp.json"));
    let manifest = shipped("plugin/.claude-plugin/plugin.json");
    assert_has!(manifest, {"name": "tallybook", "version": env!("CARGO_PKG_VERSION")});
    let listed = &shipped(".claude-plugin/marketplace.json")["plugins"][0];
    assert_has!(listed, {"name": "tallybook", "source": "./plugin"});
}
