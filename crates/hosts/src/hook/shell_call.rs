//! A call of a host's shell tool, and what the host's report proves about how it ended.

use std::path::{Component, PathBuf};

use serde_json::json;
use tallybook_domain::request::HostSession;

use super::json::Field;
use super::payload::Payload;
use super::shell;
use super::shell_line::ShellLine;
use crate::Host;

/// The hosts' shell tools that speak bash.
pub(super) const BASH_TOOLS: [&str; 3] = ["Bash", "Shell", "run_shell_command"];
/// Hosts cut long output, and not all of them say so. None cuts below this.
const WHOLE_OUTPUT_BYTES_MAX: usize = 16_000;

pub struct ShellCall {
    /// The same before and after the call, and different for any other command.
    pub id: String,
    pub line: ShellLine,
    /// The folder in which the line's command runs. Links in it are not resolved.
    pub folder: PathBuf,
    /// `None` before the call.
    pub result: Option<ShellResult>,
}

pub struct ShellResult {
    /// How the line's command ended, as far as the host's report proves.
    pub end: ShellEnd,
    pub output: String,
    /// Whether `output` is all that the command printed.
    pub is_whole: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ShellEnd {
    /// It ran to its end, with this status.
    Exited(i32),
    /// It ran to its end and failed, with a status that the host does not give.
    Failed,
    /// Its status is hidden, or it was interrupted or is still running.
    Unknown,
}

impl ShellCall {
    pub(super) fn of(
        host: Host,
        payload: &Payload<'_>,
        session: &HostSession,
        cwd: PathBuf,
    ) -> Option<Self> {
        payload.tool_name.text().filter(|tool| BASH_TOOLS.contains(&tool.as_str()))?;
        let names = ["command", "dir_path", "cwd", "workdir", "working_directory"];
        let [command, folders @ ..] = payload.tool_input.pick(names);
        let command = command.text()?;
        let line = ShellLine::parse(&command)?;
        let steps = folders.into_iter().flat_map(Field::text).take(1).chain(line.cd.clone());
        let folder = without_dots(steps.fold(cwd, |folder, step| folder.join(step)));
        let result = match payload.hook_event_name.text()?.to_lowercase().as_str() {
            _ if is_out_of_sight(payload.tool_input) => return None,
            "pretooluse" | "beforetool" => None,
            "posttooluse" | "aftertool" => Some(result(host, payload, false, &line)),
            "posttoolusefailure" => Some(result(host, payload, true, &line)),
            _ => return None,
        };
        // Gemini CLI and Copilot CLI give a call no id, and can run one line in two folders at once.
        let call = payload.tool_use_id.text().unwrap_or_else(|| folder.to_string_lossy().into());
        // Another hook may rewrite the command, and then the one that ran is not the one that began.
        let id = json!([session.host, session.id, call, command]).to_string();
        Some(Self { id, line, folder, result })
    }
}

/// Whether the call runs in the background, or in a folder that hooks are not told. Copilot CLI
/// starts each command afresh, but a `shellId` keeps the folder in which it was first used.
fn is_out_of_sight(input: Field<'_>) -> bool {
    let names = ["mode", "run_in_background", "is_background", "detach", "shellId"];
    let [mode, signs @ ..] = input.pick(names);
    mode.text().is_some_and(|mode| mode != "sync")
        || signs.iter().any(|it| it.is_set() && it.json() != "false")
}

/// A shell's `cd` takes `..` by the name of the path, and not by where a link leads.
fn without_dots(path: PathBuf) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        if step == Component::ParentDir { _ = plain.pop() } else { plain.push(step) }
    }
    plain
}

fn result(host: Host, payload: &Payload<'_>, failed: bool, line: &ShellLine) -> ShellResult {
    let exited = |code: Option<i64>| {
        code.and_then(|it| it.try_into().ok()).map_or(ShellEnd::Unknown, ShellEnd::Exited)
    };
    let (end, output) = match host {
        Host::ClaudeCode if failed => {
            let error = payload.error.text().unwrap_or_default();
            (exited(shell::leading_exit_code(&error)), error)
        }
        Host::ClaudeCode => claude_code_success(payload.tool_response),
        Host::Codex => (ShellEnd::Unknown, payload.tool_response.text().unwrap_or_default()),
        Host::Copilot => {
            let (told, code) = shell::copilot_result(payload.tool_result);
            let told = told.unwrap_or_default();
            let output = told.rsplit_once("\n<shellId: ").map_or(&*told, |(output, _)| output);
            (exited(code), output.into())
        }
        Host::Cursor if failed => {
            let is_own_failure = payload.failure_type.get() == Some("error");
            let end = if is_own_failure { ShellEnd::Failed } else { ShellEnd::Unknown };
            (end, payload.error_message.text().unwrap_or_default())
        }
        Host::Cursor => {
            let (output, code) = shell::cursor_result(payload.tool_output);
            (exited(code), output.unwrap_or_default())
        }
        Host::Gemini => {
            let [told, shown, error] =
                payload.tool_response.pick(["llmContent", "returnDisplay", "error"]);
            let told = told.text().unwrap_or_default();
            let output = told.trim_start_matches("<untrusted_context>\n").strip_prefix("Output: ");
            let is_clean = output.is_some_and(|it| !has_gemini_remark(it)) && !error.is_set();
            let code = shell::trailing_exit_code(&told, shown).or(is_clean.then_some(0));
            let output = output.unwrap_or(&told);
            let own = output.rsplit_once("\nProcess Group PGID: ").map_or(output, |(own, _)| own);
            (exited(code), own.into())
        }
    };
    // The shell names a file that it cannot write, and then never starts the command.
    let never_began = line.logs.iter().any(|log| output.contains(&format!(": {log}: ")));
    let is_proven = line.shows_status && !never_began && payload.is_interrupt.get() != Some(true);
    let is_cut = output.len() > WHOLE_OUTPUT_BYTES_MAX
        || ["truncated", "Output too large"].iter().any(|mark| output.contains(mark))
        || payload.tool_response.pick(["persistedOutputPath"])[0].is_set();
    ShellResult {
        end: if is_proven { end } else { ShellEnd::Unknown },
        is_whole: line.shows_output && !is_cut,
        output,
    }
}

/// Claude Code states no status for a call that it counts as a success. The status was 0 unless
/// it says that it took another for harmless, or that the command has not run to its end.
fn claude_code_success(response: Field<'_>) -> (ShellEnd, String) {
    let names = [
        "stdout",
        "stderr",
        "interrupted",
        "returnCodeInterpretation",
        "backgroundTaskId",
        "timedOutAfterMs",
    ];
    let [stdout, stderr, interrupted, remarks @ ..] = response.pick(names);
    let is_clean = stdout.is_set()
        && interrupted.get() != Some(true)
        && !remarks.into_iter().any(Field::is_set);
    let output = [stdout, stderr].into_iter().flat_map(Field::text).collect::<Vec<_>>().join("\n");
    (if is_clean { ShellEnd::Exited(0) } else { ShellEnd::Unknown }, output)
}

/// Whether the last lines may be Gemini's, and say that the command did not simply exit with 0.
fn has_gemini_remark(output: &str) -> bool {
    const OWN_LINES_MAX: usize = 8;
    let remarks = ["Exit Code: ", "Signal: ", "Error: ", "Background PIDs: "];
    output
        .lines()
        .rev()
        .take(OWN_LINES_MAX)
        .any(|line| remarks.iter().any(|it| line.starts_with(it)))
}
