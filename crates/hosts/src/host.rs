//! The hosts, and the events that each should deliver.

use std::fmt;
use std::str::FromStr;

use tallybook_domain::Error;

/// What the MCP server is called in a host's settings. Hooks know its tools by this name.
pub const SERVER_NAME: &str = "tallybook";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Copilot,
    Cursor,
    Gemini,
}

/// An event to register `tallybook hook HOST` for. Without a matcher, every occurrence is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HookEvent {
    pub name: &'static str,
    pub matcher: Option<&'static str>,
}

const fn every(name: &'static str) -> HookEvent {
    HookEvent { name, matcher: None }
}

const fn only(name: &'static str, matcher: &'static str) -> HookEvent {
    HookEvent { name, matcher: Some(matcher) }
}

const CLAUDE_CODE: &[HookEvent] = &[
    every("SessionStart"),
    every("SessionEnd"),
    every("SubagentStart"),
    every("SubagentStop"),
    every("UserPromptExpansion"),
    every("UserPromptSubmit"),
    every("Stop"),
    every("PreCompact"),
    only("PreToolUse", "Bash|mcp__tallybook__.*|mcp__plugin_tallybook_tallybook__.*"),
    every("PostToolUse"),
    every("PostToolUseFailure"),
];

const CODEX: &[HookEvent] = &[
    every("SessionStart"),
    every("SessionEnd"),
    every("SubagentStart"),
    every("SubagentStop"),
    every("UserPromptSubmit"),
    every("Stop"),
    only("PreToolUse", "Bash"),
    every("PostToolUse"),
];

const CURSOR: &[HookEvent] = &[
    every("sessionStart"),
    every("sessionEnd"),
    every("beforeSubmitPrompt"),
    every("stop"),
    only("preToolUse", "Shell"),
    every("postToolUse"),
    every("postToolUseFailure"),
];

const GEMINI: &[HookEvent] = &[
    every("SessionStart"),
    every("SessionEnd"),
    every("BeforeAgent"),
    every("AfterAgent"),
    only("BeforeTool", "^(run_shell_command$|mcp_tallybook_)"),
    every("AfterTool"),
];

impl Host {
    pub const ALL: [Self; 5] =
        [Self::ClaudeCode, Self::Codex, Self::Copilot, Self::Cursor, Self::Gemini];

    /// Returns the host's name, as it is typed after `hook` and `setup` and stored in the ledger.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    /// The host whose settings this one loads, and whose name its hooks are registered under.
    /// Copilot CLI runs Claude Code's hooks, so hooks of its own would make each event arrive twice.
    pub fn settings_owner(self) -> Self {
        if self == Self::Copilot { Self::ClaudeCode } else { self }
    }

    pub fn hook_events(self) -> &'static [HookEvent] {
        match self {
            Self::ClaudeCode | Self::Copilot => CLAUDE_CODE,
            Self::Codex => CODEX,
            Self::Cursor => CURSOR,
            Self::Gemini => GEMINI,
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl FromStr for Host {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|host| host.name() == name).ok_or_else(|| {
            Error::invalid(format!("{name:?} is not a known host"))
                .hint(format!("Name one of {}.", Self::ALL.map(Self::name).join(", ")))
        })
    }
}
