//! A finished tool call. Only a shell's input and output are kept: those of any other tool, and
//! even its error, may quote a file or a prompt.

use std::path::Path;

use serde_json::{Value, json};
use tallybook_domain::limits::IDENTIFIER_CHARS_MAX;
use tallybook_spool::Observed;

use super::json::Field;
use super::payload::Payload;
use super::{invoked_skill, shell};
use crate::{Host, SERVER_NAME};

/// The names of the MCP server's tools. They identify calls from Cursor, which omits the server's
/// name.
pub const OWN_TOOLS: [&str; 15] = [
    "task_create",
    "status",
    "task_list",
    "task_show",
    "task_claim",
    "task_release",
    "task_note",
    "task_answer",
    "task_decide",
    "report",
    "review",
    "record_skill",
    "diagnose",
    "gate",
    "activity",
];

/// What Claude Code calls the server when the plugin provides it.
const PLUGIN_SERVER_NAME: &str = "plugin_tallybook_tallybook";
const PATH_BYTES_MAX: usize = 4 << 10;
pub(super) const PATCH_TOOL: &str = "apply_patch";

pub struct Call<'a> {
    pub host: Host,
    pub payload: &'a Payload<'a>,
    /// Whether the host reported the call with its failure event.
    pub failed: bool,
}

impl Call<'_> {
    pub fn is_ours(&self) -> bool {
        let tool = self.payload.tool_name.text().unwrap_or_default();
        let [server] = self.payload.mcp_context.pick(["server_name"]);
        match (self.host, server.text()) {
            (_, Some(server)) => server == SERVER_NAME,
            (Host::Gemini, None) => tool.starts_with(&format!("mcp_{SERVER_NAME}_")),
            (Host::Cursor, None) => {
                tool.strip_prefix("MCP:").is_some_and(|tool| OWN_TOOLS.contains(&tool))
            }
            (Host::Copilot, None) => {
                let name = tool.strip_prefix(&format!("{SERVER_NAME}-"));
                name.is_some_and(|tool| OWN_TOOLS.contains(&tool))
            }
            _ => [SERVER_NAME, PLUGIN_SERVER_NAME]
                .iter()
                .any(|server| tool.starts_with(&format!("mcp__{server}__"))),
        }
    }

    /// Returns the id of the call. Codex reports a patch made through its shell twice, and both
    /// reports get the shell call's id. Gemini and Copilot give no id, so the timestamp is used, with a digest
    /// of the input to separate calls in the same millisecond. The digest is too short to confirm a
    /// guess at the input, because idempotency keys are never erased.
    pub fn id(&self) -> Option<String> {
        let Payload { parent_tool_use_id, tool_use_id, timestamp, tool_name, tool_input, .. } =
            *self.payload;
        parent_tool_use_id.text().or_else(|| tool_use_id.text()).or_else(|| {
            let (at, tool) = (timestamp.text()?, tool_name.text()?);
            let input = blake3::hash(tool_input.json().as_bytes()).to_hex();
            Some(format!("{at}/{tool}/{}", &input[..4]))
        })
    }

    /// Returns `None` for calls to Tallybook itself, which are not evidence of work.
    pub fn observed(&self, cwd: Option<&Path>) -> Option<Observed> {
        let tool = self.payload.tool_name.text().filter(|_| !self.is_ours())?;
        let [command, skill, name] = self.payload.tool_input.pick(["command", "skill", "name"]);
        let mut fields = self.fields();
        let action_type = match tool.as_str() {
            "Bash" | "Monitor" | "PowerShell" | "Shell" | "run_shell_command" | PATCH_TOOL => {
                let command = command.text().unwrap_or_default();
                if tool == PATCH_TOOL || shell::is_patch(&command) {
                    fields["path"] = json!(locate(patched_file(&command), cwd));
                    "file.edit"
                } else if shell::is_bookkeeping(&command) {
                    return None;
                } else {
                    fields["program"] = json!(shell::program(&command, cwd));
                    fields["command"] = json!(shell::clip(command, shell::COMMAND_BYTES_MAX));
                    self.add_shell_result(&mut fields);
                    "command.run"
                }
            }
            "Skill" | "activate_skill" => {
                let name = skill.text().or_else(|| name.text()).unwrap_or_default();
                let [success] = self.payload.tool_response.pick(["success"]);
                if success.get() == Some(false) {
                    fields["ok"] = json!(false);
                }
                // A skill that did not load was not invoked.
                let loaded = fields["ok"] != false;
                if loaded && let Some(skill) = invoked_skill(&name, without_nulls(fields.clone())) {
                    return Some(skill);
                }
                "tool.call"
            }
            other => file_action(other).map_or("tool.call", |action_type| {
                let paths = self.payload.tool_input.pick(["file_path", "notebook_path", "path"]);
                fields["path"] = json!(locate(paths.into_iter().find_map(Field::text), cwd));
                action_type
            }),
        };
        Some(Observed::Action { action_type: action_type.into(), payload: without_nulls(fields) })
    }

    fn fields(&self) -> Value {
        let it = self.payload;
        let word = |field: Field| field.text().filter(|it| it.len() <= IDENTIFIER_CHARS_MAX);
        let interrupted = it.is_interrupt.get() == Some(true);
        let ok = match self.host {
            _ if interrupted => None,
            _ if self.failed => Some(false),
            Host::ClaudeCode | Host::Copilot | Host::Cursor => Some(true),
            Host::Gemini => Some(!it.tool_response.pick(["error"])[0].is_set()),
            // Codex uses the same event for success and failure.
            Host::Codex => None,
        };
        json!({
            "ok": ok,
            "tool": word(it.tool_name),
            "model": word(it.model),
            "code": if interrupted { Some("interrupted".into()) } else { word(it.failure_type) },
            "duration_ms": it.duration_ms.get::<f64>().or_else(|| it.duration.get()),
        })
    }

    /// A successful tool call does not mean that the command succeeded. Only a stated status or
    /// failure counts.
    fn add_shell_result(&self, fields: &mut Value) {
        let Payload { tool_response, tool_output, error, error_message, .. } = *self.payload;
        let mut error = error.text().or_else(|| error_message.text());
        let (output, exit_code) = match self.host {
            Host::ClaudeCode => {
                let exit_code = error.as_deref().and_then(shell::leading_exit_code);
                let [stdout, stderr] = tool_response.pick(["stdout", "stderr"]);
                error = error.or_else(|| stderr.text());
                (stdout.text(), exit_code)
            }
            Host::Codex => (tool_response.text(), None),
            Host::Copilot => shell::copilot_result(self.payload.tool_result),
            Host::Cursor => shell::cursor_result(tool_output),
            Host::Gemini => {
                let [told, shown] = tool_response.pick(["llmContent", "returnDisplay"]);
                let told = told.text();
                let code = told.as_ref().and_then(|it| shell::trailing_exit_code(it, shown));
                (told, code)
            }
        };
        let failed = fields["ok"] == false;
        fields["ok"] = json!(if failed { Some(false) } else { exit_code.map(|code| code == 0) });
        fields["exit_code"] = json!(exit_code);
        fields["output"] = json!(output.map(|it| shell::clip(it, shell::OUTPUT_BYTES_MAX)));
        fields["error"] = json!(error.map(|it| shell::clip(it, shell::OUTPUT_BYTES_MAX)));
    }
}

pub(super) fn file_action(tool: &str) -> Option<&'static str> {
    match tool {
        "Read" | "read_file" | "read_many_files" => Some("file.read"),
        "Edit" | "MultiEdit" | "NotebookEdit" | "StrReplace" | "Delete" | "replace" => {
            Some("file.edit")
        }
        "Write" | "write_file" => Some("file.write"),
        _ => None,
    }
}

/// The first file that a patch names.
fn patched_file(patch: &str) -> Option<String> {
    let headers = ["*** Update File: ", "*** Add File: ", "*** Delete File: "];
    let named = patch.lines().find_map(|line| headers.iter().find_map(|it| line.strip_prefix(it)));
    named.map(|path| path.trim().to_owned())
}

/// Spells a path like the project's root: absolute, and with the links that lead to `cwd` resolved.
fn locate(path: Option<String>, cwd: Option<&Path>) -> Option<String> {
    let path = path.filter(|path| path.len() <= PATH_BYTES_MAX)?;
    let Some(cwd) = cwd else { return Some(path) };
    let path = cwd.join(path);
    let resolved = cwd.ancestors().find_map(|folder| {
        let rest = path.strip_prefix(folder).ok()?;
        // On Windows, the canonical path has a spelling that nothing else uses.
        Some(folder.canonicalize().ok().filter(|_| cfg!(unix))?.join(rest))
    });
    Some(resolved.unwrap_or(path).to_string_lossy().into_owned())
}

fn without_nulls(mut fields: Value) -> Value {
    fields.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
    fields
}
