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

#[test]
fn each_host_gets_the_server_and_hooks_in_its_own_shape() {
    let env = project();
    for host in HOSTS {
        let has_own_files = host != "copilot";
        assert_has!(env.json(&format!("setup {host}")), {"action_taken": has_own_files});
    }
    let server = json!({"command": "tallybook", "args": ["mcp"]});
    for file in [".mcp.json", ".cursor/mcp.json", ".gemini/settings.json"] {
        assert_eq!(read_json(&env, file)["mcpServers"]["tallybook"], server, "{file}");
    }
    for (file, host, timeout) in [
        (".claude/settings.json", "claude-code", 10),
        (".codex/hooks.json", "codex", 10),
        (".gemini/settings.json", "gemini", 10_000),
    ] {
        let command = format!("tallybook hook {host}");
        let group = json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]});
        assert_eq!(read_json(&env, file)["hooks"]["SessionStart"], json!([group]), "{file}");
    }
    let cursor = read_json(&env, ".cursor/hooks.json");
    assert_eq!(cursor["version"], 1);
    assert_eq!(cursor["hooks"]["postToolUse"][0]["command"], "tallybook hook cursor");

    let ledger = json!([env.ledger]);
    assert_eq!(read_json(&env, ".cursor/sandbox.json")["additionalReadwritePaths"], ledger);
    let codex = format!(
        "[mcp_servers.tallybook]\ncommand = \"tallybook\"\nargs = [\"mcp\"]\n\n\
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
