//! Finds out which of a host's sessions is calling. Only host session ids are used: nothing is
//! guessed from a process, a folder or the time.

use std::path::Path;

use serde_json::{Map, Value};
use tallybook_domain::limits::IDENTIFIER_CHARS_MAX;
use tallybook_domain::request::HostSession;
use tallybook_domain::session::{OriginOverlap, SessionOrigin};

use crate::notes::{self, SeenCall};
use crate::{Host, compaction};

/// The argument in which Gemini's hook passes its session on. That host validates the changed
/// arguments, so no tool's input schema may forbid additional properties.
pub const SESSION_ARGUMENT: &str = "_gemini_session";

/// Who is running commands in this shell: a person or an agent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shell {
    Operator,
    Host(HostSession),
    AgentWithoutKey,
}

/// Looks up an environment variable of this process. Pass it as the `env` argument.
pub fn process_env(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

/// Variables that a host sets for its agent's commands. `CLAUDECODE`, `CURSOR_TRACE_ID` and
/// `GEMINI_CLI_IDE_*` are not among them: editors set those in a person's own terminal too.
fn marks(host: Host) -> &'static [&'static str] {
    match host {
        Host::ClaudeCode => &["CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION"],
        Host::Codex => &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
        Host::Copilot => &["COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"],
        Host::Cursor => &["CURSOR_CONVERSATION_ID", "CURSOR_AGENT"],
        Host::Gemini => &["GEMINI_CLI"],
    }
}

/// Variables that show an agent of any other host. `AI_AGENT` is a convention that known hosts follow
/// too. Variables that a person may set, or that an editor sets in every terminal, are left out.
const OTHER_MARKS: [&str; 8] = [
    "AI_AGENT",
    "AMP_CURRENT_THREAD_ID",
    "ANTIGRAVITY_AGENT",
    "AUGMENT_AGENT",
    "CLINE_ACTIVE",
    "COPILOT_AGENT",
    "OPENCODE",
    "QWEN_CODE",
];

/// The host name that is recorded when an MCP server has to open a session of its own.
pub const KEYLESS_MCP: &str = "mcp";

/// Where the hosts' session ids cannot tell two sessions apart. Cursor passes its id to the shell
/// and not to MCP calls, and Gemini CLI does the opposite. An unknown host gives none to either.
/// Copilot CLI gives a subagent's shell an id that nothing links to the subagent or its parent.
pub fn origin_overlaps() -> Vec<OriginOverlap> {
    let host = |name: &str| SessionOrigin::Host(name.into());
    let (cursor, gemini) = (Host::Cursor.name(), Host::Gemini.name());
    let copilot = Host::Copilot.name();
    vec![
        OriginOverlap { judge: host(KEYLESS_MCP), author: SessionOrigin::KeylessShell },
        OriginOverlap { judge: host(copilot), author: host(copilot) },
        OriginOverlap { judge: host(gemini), author: SessionOrigin::KeylessShell },
        OriginOverlap { judge: host(cursor), author: host(KEYLESS_MCP) },
        OriginOverlap { judge: host(KEYLESS_MCP), author: host(cursor) },
    ]
}

pub fn from_shell(env: impl Fn(&str) -> Option<String>) -> Shell {
    let set = |name: &str| env(name).filter(|value| !value.is_empty());
    let marked = |host: &Host| marks(*host).iter().any(|name| set(name).is_some());
    let hosts: Vec<_> = Host::ALL.into_iter().filter(marked).collect();
    let key = match hosts[..] {
        [] if OTHER_MARKS.iter().all(|name| set(name).is_none()) => return Shell::Operator,
        [host @ Host::Copilot] => set("COPILOT_AGENT_SESSION_ID").and_then(|id| key(host, &id)),
        [host @ Host::ClaudeCode] => set("CLAUDE_CODE_SESSION_ID").and_then(|id| key(host, &id)),
        [host @ Host::Cursor] => set("CURSOR_CONVERSATION_ID").and_then(|id| key(host, &id)),
        [Host::Codex] => set("CODEX_THREAD_ID")
            .and_then(|thread| codex_thread(set("CODEX_SESSION_ID").as_deref(), &thread)),
        // Gemini gives its shell no session id. If one host started another, nothing shows which is
        // the inner one.
        _ => None,
    };
    key.map_or(Shell::AgentWithoutKey, Shell::Host)
}

/// Whether a subagent's shell has the variables of `session` too. Codex gives each its own.
pub fn is_shared_by_subagents(session: &HostSession) -> bool {
    session.host != Host::Codex.name()
}

/// The key that a shell's `session` had before any compaction gave it a new id. The ledger's folder
/// is asked for only if the host does that.
pub fn before_compaction<'a>(
    session: HostSession,
    ledger_folder: impl FnOnce() -> Option<&'a Path>,
) -> HostSession {
    match (session.host == Host::ClaudeCode.name()).then(ledger_folder).flatten() {
        Some(folder) => HostSession { id: compaction::first_id(folder, session.id), ..session },
        None => session,
    }
}

/// What a host lets on about one MCP call.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct McpCaller {
    pub session: Option<HostSession>,
    /// Whether the call may come from any subagent of `session`.
    pub is_shared: bool,
    /// The root of the working tree in which a hook saw the agent.
    pub worktree: Option<String>,
}

/// Finds out who made a tool call, and removes [`SESSION_ARGUMENT`] from `arguments`.
pub fn from_mcp_call(
    meta: &Map<String, Value>,
    arguments: &mut Map<String, Value>,
    env: impl Fn(&str) -> Option<String>,
    ledger_folder: &Path,
) -> McpCaller {
    let passed_on = arguments.remove(SESSION_ARGUMENT);
    let named = |session| McpCaller { session: Some(session), ..McpCaller::default() };
    let claude = || {
        let note = notes::of_mcp_call(ledger_folder, meta.get("claudecode/toolUseId")?.as_str()?);
        let SeenCall { session, worktree } = note.read().inspect(|_| note.remove())?;
        Some(McpCaller { worktree, ..named(session) })
    };
    let codex = || {
        let turn = meta.get("x-codex-turn-metadata").unwrap_or(&Value::Null);
        let thread = turn["thread_id"].as_str().or_else(|| meta.get("threadId")?.as_str())?;
        codex_thread(turn["session_id"].as_str(), thread).map(named)
    };
    let gemini = || key(Host::Gemini, passed_on?.as_str()?).map(named);
    // The environment is tried last, since it dates from the server's start, is stale after a
    // `/clear`, and is the same for every subagent.
    let inherited = || {
        let Shell::Host(session) = from_shell(env) else { return None };
        let session = before_compaction(session, || Some(ledger_folder));
        Some(McpCaller { is_shared: true, ..named(session) })
    };
    claude().or_else(codex).or_else(gemini).or_else(inherited).unwrap_or_default()
}

pub(crate) fn key(host: Host, id: &str) -> Option<HostSession> {
    let fits = (1..=IDENTIFIER_CHARS_MAX).contains(&id.len());
    (fits && !id.contains(char::is_control)).then(|| HostSession {
        host: host.name().into(),
        id: id.into(),
        parent: None,
    })
}

pub(crate) fn subagent_key(host: Host, session: &str, agent: &str) -> Option<HostSession> {
    let parent = Some(key(host, session)?.id);
    let own = match host {
        // A Codex thread id is unique, and may be the only id that a shell or an MCP call gives.
        Host::Codex if agent == session => return key(host, session),
        Host::Codex => key(host, agent),
        _ => key(host, &format!("{session}/{agent}")),
    };
    own.map(|own| HostSession { parent, ..own })
}

fn codex_thread(session: Option<&str>, thread: &str) -> Option<HostSession> {
    subagent_key(Host::Codex, session.unwrap_or(thread), thread)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn env<'a>(pairs: &'a [(&str, &str)]) -> impl Fn(&str) -> Option<String> + 'a {
        |name| pairs.iter().find(|(it, _)| *it == name).map(|(_, value)| value.to_string())
    }

    fn object(value: Value) -> Map<String, Value> {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn a_terminal_in_an_editor_is_an_operator() {
        let editor =
            [("CLAUDECODE", "1"), ("CURSOR_TRACE_ID", "t"), ("GEMINI_CLI_IDE_SERVER_PORT", "1")];
        assert_eq!(from_shell(env(&editor)), Shell::Operator);
    }

    #[test]
    fn a_shell_with_no_key_or_with_two_is_joined_to_nothing() {
        let nested = [("CLAUDE_CODE_SESSION_ID", "c"), ("CODEX_THREAD_ID", "t")];
        for pairs in [&[("GEMINI_CLI", "1")][..], &[("CODEX_SANDBOX", "seatbelt")], &nested] {
            assert_eq!(from_shell(env(pairs)), Shell::AgentWithoutKey);
        }
    }

    #[test]
    fn a_codex_thread_has_one_key_in_its_shell_its_calls_and_its_hooks() {
        for (thread, parent) in [("root", None), ("child", Some("root".to_owned()))] {
            let expected = HostSession { host: "codex".into(), id: thread.into(), parent };
            let shell = [("CODEX_THREAD_ID", thread), ("CODEX_SESSION_ID", "root")];
            let meta = json!({"threadId": thread, "x-codex-turn-metadata": {"session_id": "root"}});
            let called =
                from_mcp_call(&object(meta), &mut Map::new(), env(&[]), Path::new("")).session;
            assert_eq!(called, subagent_key(Host::Codex, "root", thread));
            assert_eq!(called.as_ref(), Some(&expected));
            assert_eq!(from_shell(env(&shell)), Shell::Host(expected));
        }
    }

    #[test]
    fn a_note_wins_over_the_frozen_variable_and_is_used_up() {
        let folder = tempfile::tempdir().unwrap();
        let subagent = subagent_key(Host::ClaudeCode, "fresh", "a1").unwrap();
        let seen = SeenCall { session: subagent.clone(), worktree: Some("/tree".into()) };
        notes::of_mcp_call(folder.path(), "../toolu_1").leave(&seen).unwrap();
        let meta = object(json!({"claudecode/toolUseId": "../toolu_1"}));
        let frozen = [("CLAUDE_CODE_SESSION_ID", "stale")];
        let call = || from_mcp_call(&meta, &mut Map::new(), env(&frozen), folder.path());
        let noted =
            McpCaller { session: Some(subagent), is_shared: false, worktree: seen.worktree };
        assert_eq!(call(), noted);
        let session = key(Host::ClaudeCode, "stale");
        assert_eq!(call(), McpCaller { session, is_shared: true, worktree: None });
    }

    #[test]
    fn the_passed_on_session_is_no_argument_of_the_tool() {
        let mut arguments = object(json!({"next": true, SESSION_ARGUMENT: "g"}));
        let found = from_mcp_call(&Map::new(), &mut arguments, env(&[]), Path::new(""));
        assert_eq!(
            (found.session, arguments),
            (key(Host::Gemini, "g"), object(json!({"next": true})))
        );
    }
}
