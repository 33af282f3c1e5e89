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

pub struct Hook<'a> {
    pub host: Host,
    pub event: HookEvent,
    program: &'a str,
}

pub fn by_file<'a>(setup: &Setup<'a>) -> Vec<(&'static str, Vec<Entry<'a>>)> {
    let Setup { host, program, ledger } = *setup;
    let host = host.settings_owner();
    let server = |under| [Entry::Server { under, program }].into_iter();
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

impl Hook<'_> {
    pub fn command(&self) -> String {
        let program = shlex::try_quote(self.program).expect("a path holds no NUL");
        format!("{program} hook {}", self.host)
    }

    pub fn is(&self, command: &str) -> bool {
        match shlex::split(command).as_deref() {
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
