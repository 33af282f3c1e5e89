//! What the hooks add to a shell command that is no check, in a project that has checks.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use serde_json::json;

use super::bulk::{milliseconds, project, row};
use crate::process::{self, Run};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, table};

pub fn run(bench: &Bench, targets: &mut Targets) -> Result<()> {
    let (subject, input) = (project(bench, 100)?, bench.new_folder()?.join("input"));
    fs::write(subject.folder().join("tallybook.toml"), "[checks.test]\nrun = 'make test'\n")?;
    let hook = |event: &str, call: usize| -> Result<Run> {
        let delivery = json!({
            "hook_event_name": event, "session_id": "bench", "cwd": subject.folder(),
            "tool_name": "Bash", "tool_use_id": call.to_string(),
            "tool_input": {"command": "grep -rn 'fn main' src 2>&1 | head -20"},
            "tool_response": {"stdout": "src/main.rs:1:fn main() {}", "interrupted": false},
        });
        fs::write(&input, delivery.to_string())?;
        process::run_fed(&mut subject.command(&["hook", "claude-code"]), File::open(&input)?.into())
    };
    let (mut floor, mut before, mut after) = (Vec::new(), Vec::new(), Vec::new());
    for call in 0..bench.options.rounds {
        floor.push(process::run(Command::new("/bin/true").env_clear().stdout(Stdio::null()))?);
        before.push(hook("PreToolUse", call)?);
        after.push(hook("PostToolUse", call)?);
    }
    // A hook exits 0 whatever happens, so its work is looked for.
    if !process::output(&mut subject.command(&["activity", "--limit", "1"]))?
        .stdout
        .contains("grep")
    {
        return Err("the hooks recorded nothing".into());
    }
    let columns = "Command | Runs | Median | p99 | Peak memory | Fastest | Processor time";
    table::start("The hooks around a command that is no check", 1, columns);
    let floor = milliseconds(&row("Floor: `/bin/true`", &floor)?);
    let both = milliseconds(&row("The hook before it", &before)?)
        + milliseconds(&row("The hook after it, which syncs", &after)?);
    targets.ratio("both hooks", "ms", both, Some(("/bin/true", floor)), Bound::AtMost(10.0));
    Ok(())
}
