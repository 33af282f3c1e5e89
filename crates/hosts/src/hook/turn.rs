//! An agent's turn, from a prompt to its stop: whether it changed files, and how to send it back.

use std::io;
use std::path::Path;

use serde_json::json;
use tallybook_domain::files::Files;

use super::call::{PATCH_TOOL, file_action};
use super::payload::Payload;
use super::shell_call::BASH_TOOLS;
use crate::{Host, Note};

/// What a hook's delivery means for a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnEvent {
    /// A session or a turn begins.
    Begins,
    /// The agent used a tool that edits files.
    Edited,
    /// The agent used another tool that can change files, such as its shell.
    Acted,
    /// The agent is about to stop. It may be sent back unless it just was, or a person stopped it.
    Stops { may_be_sent_back: bool },
}

impl TurnEvent {
    pub(super) fn of(host: Host, payload: &Payload<'_>) -> Option<Self> {
        Some(match payload.hook_event_name.text()?.to_lowercase().as_str() {
            // Copilot CLI sends these for a subagent too, in the midst of its parent's turn.
            "userpromptsubmit" | "stop" if host == Host::Copilot && payload.agent_id.is_set() => {
                return None;
            }
            "sessionstart" | "userpromptsubmit" | "beforesubmitprompt" | "beforeagent" => {
                Self::Begins
            }
            "stop" | "afteragent" => {
                let was_sent_back = payload.stop_hook_active.get() == Some(true)
                    || payload.loop_count.get::<u64>().is_some_and(|count| count > 0);
                let was_cut_short = host == Host::Cursor
                    && payload.status.text().is_some_and(|it| it != "completed");
                Self::Stops { may_be_sent_back: !was_sent_back && !was_cut_short }
            }
            event @ ("posttooluse" | "posttoolusefailure" | "aftertool") => {
                let tool = payload.tool_name.text()?;
                let edits =
                    tool == PATCH_TOOL || file_action(&tool).is_some_and(|it| it != "file.read");
                let runs = BASH_TOOLS.contains(&tool.as_str())
                    || ["PowerShell", "Monitor"].contains(&tool.as_str());
                let is_of_a_server =
                    tool.to_lowercase().starts_with("mcp") && !tool.contains(crate::SERVER_NAME);
                match (edits && !event.ends_with("failure"), runs || is_of_a_server) {
                    (true, _) => Self::Edited,
                    (false, true) => Self::Acted,
                    (false, false) => return None,
                }
            }
            _ => return None,
        })
    }
}

/// What hooks have noted of one session's turn. The notes hold trees' ids, and no name.
pub struct Turn {
    /// The working tree's digest and its files' tree, when the turn began.
    start: Note,
    edited: Note,
    acted: Note,
    /// The trees for which the agent has been sent back.
    sent_back: Note,
}

impl Turn {
    pub(super) fn of(ledger_folder: &Path, session: &str) -> Self {
        let note = |what| Note::new(ledger_folder, "turns", &format!("{what} {session}"));
        Self {
            start: note("start"),
            edited: note("edited"),
            acted: note("acted"),
            sent_back: note("sent"),
        }
    }

    /// Notes that the agent did something that can change files.
    pub fn note_activity(&self, event: TurnEvent) -> io::Result<()> {
        let note = if event == TurnEvent::Edited { &self.edited } else { &self.acted };
        if note.exists() { Ok(()) } else { note.leave(&()) }
    }

    /// Whether the agent has done anything since it last stopped. A turn that was interrupted goes
    /// on under the next prompt.
    pub fn is_under_way(&self) -> bool {
        self.edited.exists() || self.acted.exists()
    }

    /// Begins a turn on `files`, which are those of the working tree `root`.
    pub fn begin(&self, root: &str, files: &Files) -> io::Result<()> {
        self.edited.remove();
        self.acted.remove();
        self.start.leave(&(digest(root), &files.tree))
    }

    /// Whether the agent's own work led to `files`. If the turn began in another working tree, or
    /// unseen, an edit or an uncommitted file is the best sign that is left.
    pub fn has_changed(&self, root: &str, files: &Files) -> bool {
        match self
            .start
            .read::<(String, String)>()
            .filter(|(began_in, _)| *began_in == digest(root))
        {
            Some((_, tree)) => self.is_under_way() && tree != files.tree,
            None => self.edited.exists() || (self.acted.exists() && !files.uncommitted.is_empty()),
        }
    }

    /// Notes that the agent is sent back for `files`. It returns false if it has been before.
    pub fn note_sending_back(&self, files: &Files) -> io::Result<bool> {
        let mut trees: Vec<String> = self.sent_back.read().unwrap_or_default();
        if trees.contains(&files.tree) {
            return Ok(false);
        }
        trees.push(files.tree.clone());
        self.sent_back.leave(&trees).map(|()| true)
    }
}

fn digest(root: &str) -> String {
    blake3::hash(root.as_bytes()).to_hex()[..16].into()
}

/// The hook's output that makes `host` give its agent `message`, and let it go on.
pub fn send_back(host: Host, message: &str) -> String {
    match host {
        Host::Cursor => json!({"followup_message": message}),
        Host::Gemini => json!({"decision": "deny", "reason": message}),
        _ => json!({"decision": "block", "reason": message}),
    }
    .to_string()
}
