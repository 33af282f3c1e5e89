//! What goes into which file of each host. No entry approves a tool or a command.

use std::path::Path;

use super::{PROGRAM, Setup};
use crate::{HookEvent, Host};

/// A path of keys from the top of a settings file.
pub type Keys = &'static [&'static str];

pub enum Entry<'a> {
    /// The MCP server, in the table of servers at `under`.
    Server {
        under: Keys,
        program: &'a str,
        passing: Passing,
    },
    Hook(Hook<'a>),
    /// A folder to add to the sandbox's list of writable folders, which is at `list`.
    Writable {
        list: Keys,
        folder: &'a str,
    },
    /// `"version": 1`, which Cursor requires beside its hooks.
    Version,
}

/// The variables that lead to a ledger on a server or in PostgreSQL. Settings hold only their names.
pub const LEDGER_VARIABLES: [&str; 6] = [
    "TALLYBOOK_URL",
    "TALLYBOOK_TOKEN",
    "TALLYBOOK_ALLOW_HTTP",
    "PGPASSWORD",
    "XDG_STATE_HOME",
    "SSL_CERT_FILE",
];

/// How a host is asked to pass [`LEDGER_VARIABLES`] on to the server.
#[derive(Clone, Copy)]
pub enum Passing {
    /// It passes its whole environment on, unasked.
    Inherited,
    /// The server's `env_vars` lists their names.
    ByName,
    /// The server's `env` has a placeholder for each of `names`, which is the name between these
    /// two texts.
    ByPlaceholder { names: &'static [&'static str], around: [&'static str; 2] },
}

fn passing(host: Host) -> Passing {
    // An unset variable arrives empty, and TLS would take an empty SSL_CERT_FILE for a file's name.
    let (connection, secrets) = (&LEDGER_VARIABLES[..5], &["TALLYBOOK_TOKEN", "PGPASSWORD"]);
    match host {
        Host::ClaudeCode | Host::Copilot => Passing::Inherited,
        Host::Codex => Passing::ByName,
        Host::Cursor => Passing::ByPlaceholder { names: connection, around: ["${env:", "}"] },
        // Gemini CLI holds back only what looks like a secret.
        Host::Gemini => Passing::ByPlaceholder { names: secrets, around: ["${", ":-}"] },
    }
}

pub struct Hook<'a> {
    pub host: Host,
    pub event: HookEvent,
    program: &'a str,
}

pub fn by_file<'a>(setup: &Setup<'a>) -> Vec<(&'static str, Vec<Entry<'a>>)> {
    let Setup { host, program, ledger } = *setup;
    let host = host.settings_owner();
    let server = |under| [Entry::Server { under, program, passing: passing(host) }].into_iter();
    let hooks = host.hook_events().iter().map(|&event| Entry::Hook(Hook { host, event, program }));
    let writable = |list| ledger.map(|folder| Entry::Writable { list, folder });
    let mut files: Vec<(_, Vec<_>)> = match host {
        // Claude Code's sandbox already lets every worktree write to the common git directory.
        Host::ClaudeCode | Host::Copilot => vec![
            (".mcp.json", server(&["mcpServers"]).collect()),
            (".claude/settings.json", hooks.collect()),
        ],
        // The writable root must be an absolute path. In a linked worktree `.git` is a file, and a
        // relative root below it stops the sandbox from starting.
        Host::Codex => {
            let root = writable(&["sandbox_workspace_write", "writable_roots"]);
            vec![
                (".codex/config.toml", server(&["mcp_servers"]).chain(root).collect()),
                (".codex/hooks.json", hooks.collect()),
            ]
        }
        Host::Cursor => vec![
            (".cursor/mcp.json", server(&["mcpServers"]).collect()),
            (".cursor/hooks.json", hooks.chain([Entry::Version]).collect()),
            (".cursor/sandbox.json", Vec::from_iter(writable(&["additionalReadwritePaths"]))),
        ],
        // `tools.sandboxAllowedPaths` is not set, because Gemini's containers mount those paths
        // read-only.
        Host::Gemini => {
            vec![(".gemini/settings.json", server(&["mcpServers"]).chain(hooks).collect())]
        }
    };
    files.retain(|(_, entries)| !entries.is_empty());
    files
}

/// Whether `program` is Tallybook, wherever it is installed. A user's wrapper is not.
pub fn is_tallybook(program: &str) -> bool {
    let name = Path::new(program).file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.strip_suffix(".exe").unwrap_or(name) == PROGRAM)
}

const IF_FOUND: &str = " >/dev/null && exec ";
const OTHERWISE: &str = "; cat >/dev/null; echo '{}'";

impl Hook<'_> {
    /// Settings are committed, so the command must also suit a teammate who lacks the program. It
    /// then reads its input and gives no opinion. PowerShell cannot parse that guard.
    pub fn command(&self) -> String {
        let program = shlex::try_quote(self.program).expect("a path holds no NUL");
        let call = format!("{program} hook {}", self.host);
        if cfg!(windows) {
            call
        } else {
            format!("command -v {program}{IF_FOUND}{call}{OTHERWISE}")
        }
    }

    /// Whether `command` runs this hook and nothing else, with or without the guard.
    pub fn is(&self, command: &str) -> bool {
        let guarded = command.strip_prefix("command -v ").and_then(|it| it.strip_suffix(OTHERWISE));
        let call = guarded.and_then(|it| it.split_once(IF_FOUND)).map_or(command, |(_, call)| call);
        match shlex::split(call).as_deref() {
            Some([program, hook, host]) => {
                is_tallybook(program) && hook == "hook" && host == self.host.name()
            }
            _ => false,
        }
    }

    /// Returns the hook's timeout in the host's own unit. It stays within the 3 seconds that Codex
    /// allows at a session's end.
    pub fn timeout(&self) -> u32 {
        match (self.host, self.event.name) {
            (Host::Gemini, _) => 10_000,
            (Host::Codex, "SessionEnd") => 3,
            _ => 10,
        }
    }
}
