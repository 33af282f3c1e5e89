//! Turns a host's hook payload into a request to the ledger, and into the reply to the host.

mod briefing;
mod call;
mod json;
mod payload;
mod shell;
mod shell_call;
mod shell_line;
mod turn;

use std::io;
use std::path::{Path, PathBuf};

pub use briefing::greeting;
pub use call::OWN_TOOLS;
use serde_json::{Map, Value, json};
pub use shell_call::{ShellCall, ShellEnd, ShellResult};
pub use shell_line::ShellLine;
use tallybook_app::OsEntropy;
use tallybook_domain::request::{HostSession, Origin};
use tallybook_domain::{Error, Result, limits};
use tallybook_ports::Entropy;
use tallybook_spool::{Observation, Observed};
pub use turn::{Turn, TurnEvent, send_back};

use self::call::Call;
use self::payload::Payload;
use crate::notes::{self, SeenCall};
use crate::{Host, Note, compaction, join};

/// The largest arguments that are passed back to Gemini: a body at its limit, escaped.
const ARGUMENTS_BYTES_MAX: usize = 8 * limits::BODY_BYTES_MAX;

/// Cursor can put more than one of these before a payload on Windows.
const BOM: char = '\u{feff}';

/// One run of a hook.
pub struct Delivery<'a> {
    /// The host that sent the payload. Cursor and Copilot CLI can run Claude Code's hooks, and
    /// the host is then that one.
    pub host: Host,
    payload: Payload<'a>,
    /// The conversation's id, as the ledger knows it.
    id: Option<String>,
}

/// What the hook should do about a delivery.
pub enum HookAction {
    Nothing,
    Record(Observation),
    /// Record the observation, and brief the agent on its tasks.
    Greet(Observation),
    /// Print this text for the host.
    Reply(String),
}

impl<'a> Delivery<'a> {
    pub fn parse(registered_for: Host, json: &'a str) -> Result<Self> {
        // The parser's own message may quote the input.
        let payload = Payload::parse(json.trim_start_matches(BOM)).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Error::invalid(format!("the input is no JSON object (line {line}, column {column})"))
        })?;
        let host = sender(registered_for, &payload);
        // Copilot CLI gives a subagent's own id as its session's.
        let parent = payload.parent_agent_id.text().filter(|_| host == Host::Copilot);
        let id =
            parent.or_else(|| payload.conversation_id.text()).or_else(|| payload.session_id.text());
        Ok(Self { host, payload, id })
    }

    /// What to print if there is nothing to say. Cursor can block an action unless a hook that
    /// could decide on it prints JSON, and takes an empty object for no opinion.
    pub fn no_opinion(&self) -> Option<&'static str> {
        let event = self.payload.hook_event_name.get();
        matches!(event, Some("preToolUse" | "beforeSubmitPrompt")).then_some("{}")
    }

    /// Keeps the conversation in its session if a compaction gives it a new id. Call this before
    /// anything that depends on the session.
    pub fn follow_compaction(&mut self, ledger_folder: &Path) -> io::Result<()> {
        let Payload { hook_event_name, source, agent_id, cwd, .. } = self.payload;
        let Some(id) = self.id.clone().filter(|_| self.host == Host::ClaudeCode) else {
            return Ok(());
        };
        let folder = || cwd.text().unwrap_or_default();
        let noted = match (hook_event_name.get(), source.get()) {
            _ if agent_id.is_set() => Ok(()),
            (Some("PreCompact"), _) => compaction::begin(ledger_folder, &id, &folder()),
            (Some("SessionStart"), Some("compact")) => {
                compaction::end(ledger_folder, &id, &folder())
            }
            (Some("UserPromptSubmit" | "PreToolUse" | "Stop"), _) => {
                compaction::call_off(ledger_folder, &id);
                Ok(())
            }
            _ => Ok(()),
        };
        self.id = Some(compaction::first_id(ledger_folder, id));
        noted
    }

    /// Returns the folders in which the agent may be working, the most specific first.
    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let roots: Vec<String> = self.payload.workspace_roots.get().unwrap_or_default();
        let named = self.payload.cwd.text().into_iter().chain(roots);
        named.map(PathBuf::from).filter(|folder| folder.is_absolute())
    }

    /// `origin` gives the caller, the place and any explicit session, which wins over the host's.
    pub fn action(&self, origin: Origin, ledger_folder: &Path) -> Result<HookAction> {
        let Origin { caller, session, place, .. } = origin;
        let Some(key) = self.session() else {
            return Err(Error::invalid("the input names no usable session"));
        };
        // When a session is named explicitly, a subagent's start and stop must not start or stop
        // that session.
        let is_subagent = key.parent.is_some() && session.is_none();
        let host = session.is_none().then(|| key.clone());
        let worktree = place.as_ref().map(|place| place.worktree.clone());
        let started = || Note::new(ledger_folder, "subagents", &key.id);
        let event = |observed, key| Observation { caller, session, host, place, key, observed };
        let name = self.payload.hook_event_name.text().unwrap_or_default();
        let call = |failed| Call { host: self.host, payload: &self.payload, failed };
        Ok(match name.as_str() {
            "SessionStart" | "sessionStart" => HookAction::Greet(event(Observed::Resume, None)),
            "SessionEnd" | "sessionEnd" => HookAction::Record(event(Observed::Suspend, None)),
            "SubagentStart" if is_subagent => {
                started().leave(&()).map_err(unnoted("the subagent's start"))?;
                HookAction::Record(event(Observed::Resume, None))
            }
            // A compaction ends with the stop of a subagent that never started. Copilot CLI does not
            // name the event of a start.
            "SubagentStop" if is_subagent && (self.host == Host::Copilot || started().exists()) => {
                HookAction::Record(event(Observed::Suspend, None))
            }
            "PreToolUse" | "BeforeTool" if call(false).is_ours() => {
                let seen = SeenCall { session: key, worktree };
                self.introduce(&seen, ledger_folder).map_err(unnoted("the call's session"))?
            }
            "PostToolUse" | "postToolUse" | "AfterTool" | "PostToolUseFailure"
            | "postToolUseFailure" => {
                let call = call(name.ends_with("Failure"));
                let record =
                    |observed| HookAction::Record(event(observed, Some(once(&key, call.id()))));
                call.observed(self.folders().next().as_deref()).map_or(HookAction::Nothing, record)
            }
            "UserPromptExpansion" => {
                self.typed_skill().map_or(HookAction::Nothing, |(observed, id)| {
                    HookAction::Record(event(observed, Some(once(&key, id))))
                })
            }
            _ => HookAction::Nothing,
        })
    }

    /// The shell call that is about to run or has just ended, if the delivery is about one.
    pub fn shell_call(&self) -> Option<ShellCall> {
        ShellCall::of(self.host, &self.payload, &self.session()?, self.folders().next()?)
    }

    /// What the delivery means for the agent's turn, if anything, and the turn. A subagent's work
    /// belongs to the turn of the session that started it.
    pub fn turn_event(&self, ledger_folder: &Path) -> Option<(TurnEvent, Turn)> {
        let (event, session) = (TurnEvent::of(self.host, &self.payload)?, self.session()?);
        Some((event, Turn::of(ledger_folder, session.parent.as_ref().unwrap_or(&session.id))))
    }

    /// The host's session, unless the delivery names none.
    pub fn session(&self) -> Option<HostSession> {
        let id = self.id.as_deref()?;
        match self.payload.agent_id.text() {
            Some(agent) => join::subagent_key(self.host, id, &agent),
            None => join::key(self.host, id),
        }
    }

    /// Passes the host session id of the coming call to the MCP server, by a note or by an
    /// argument. Neither approves the call.
    fn introduce(&self, seen: &SeenCall, ledger_folder: &Path) -> io::Result<HookAction> {
        let Payload { tool_use_id, tool_input, .. } = self.payload;
        if let (Host::ClaudeCode, Some(call_id)) = (self.host, tool_use_id.text()) {
            notes::of_mcp_call(ledger_folder, &call_id).leave(seen)?;
        }
        // Gemini documents that it merges the returned arguments, but it replaces them, so all are
        // returned.
        if self.host == Host::Gemini
            && tool_input.json().len() <= ARGUMENTS_BYTES_MAX
            && let Some(mut arguments) = tool_input.get::<Map<String, Value>>()
        {
            arguments.insert(join::SESSION_ARGUMENT.into(), json!(seen.session.id));
            let output = json!({"hookEventName": "BeforeTool", "tool_input": arguments});
            return Ok(HookAction::Reply(json!({"hookSpecificOutput": output}).to_string()));
        }
        Ok(HookAction::Nothing)
    }

    fn typed_skill(&self) -> Option<(Observed, Option<String>)> {
        let Payload { expansion_type, command_name, prompt_id, .. } = self.payload;
        let name = command_name.text().filter(|_| expansion_type.get() == Some("slash_command"))?;
        let id = prompt_id.text().map(|prompt| format!("{prompt}/{name}"));
        Some((invoked_skill(&name, Value::Null)?, id))
    }
}

fn unnoted(what: &'static str) -> impl Fn(io::Error) -> Error {
    move |error| Error::invalid(format!("{what} could not be noted: {error}")).caused_by(error)
}

/// Copilot CLI's variable alone is no proof, since Claude Code inherits it when Copilot CLI starts
/// it. Claude Code's payloads have no timestamp.
fn sender(registered_for: Host, payload: &Payload<'_>) -> Host {
    let is_copilot = || payload.timestamp.is_set() && join::process_env("COPILOT_CLI").is_some();
    match registered_for {
        _ if payload.cursor_version.is_set() => Host::Cursor,
        Host::ClaudeCode if is_copilot() => Host::Copilot,
        host => host,
    }
}

/// Returns the idempotency key that makes a second delivery of a call a retry. A call with no id
/// gets a random key, because the spool also resends its event when an answer is lost.
fn once(session: &HostSession, call_id: Option<String>) -> String {
    let call_id = call_id.unwrap_or_else(|| blake3::hash(&OsEntropy.seed()).to_string());
    let ids = json!([session.host, session.id, call_id]).to_string();
    format!("hook:{}", &blake3::hash(ids.as_bytes()).to_hex()[..32])
}

/// Returns `None` unless `name` is a possible skill name.
fn invoked_skill(name: &str, payload: Value) -> Option<Observed> {
    let name = name.trim().trim_start_matches('/');
    let fits = (1..=limits::IDENTIFIER_CHARS_MAX).contains(&name.chars().count());
    let is_name = fits && !name.contains(char::is_control);
    is_name.then(|| Observed::Skill { name: name.into(), payload })
}
