//! Backlog.md's command line and its MCP server.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{Rate, Timed, for_a_while, isolated, mcp_rate, require_files};
use crate::clients::mcp::McpServer;
use crate::subject::body;
use crate::{Result, process};

pub const DIFFERENCE: &str = "Backlog.md: `task create`, or its MCP tool `task_create`, in a new \
    project without git, which spares it a look at branches; npm's `backlog` starts Node first. It \
    takes no key and has no setting that syncs, so its create is neither durable nor safe to retry.";

const TASKS: &str = "backlog/tasks";
const INIT: [&str; 6] = ["init", "bench", "--defaults", "--no-git", "--integration-mode", "none"];

fn backlog(program: &Path, folder: &Path, words: &[&str]) -> Command {
    let mut command = isolated(program, folder);
    command.args(words).env("BACKLOG_CWD", folder);
    command
}

pub fn create(program: &Path, folder: &Path) -> Result<Timed> {
    let backlog = |words: &[&str]| backlog(program, folder, words);
    let version = process::output(&mut backlog(&["--version"]))?.stdout;
    process::output(&mut backlog(&INIT))?;
    let samples =
        for_a_while(|_| backlog(&["task", "create", "A timed task", "--description", &body()]))?;
    require_files(&folder.join(TASKS), samples.count())?;
    Ok((format!("Backlog.md {}: `task create`", version.trim()), samples))
}

pub fn create_by_mcp(program: &Path, folder: &Path) -> Result<Rate> {
    process::output(&mut backlog(program, folder, &INIT))?;
    let mut server = McpServer::start(&mut backlog(program, folder, &["mcp", "start"]))?;
    let task = |number| json!({"title": format!("Timed task {number}"), "description": body()});
    let rate = mcp_rate(&mut server, "task_create", task, &folder.join(TASKS))?;
    Ok((format!("Backlog.md {}, MCP", server.version), rate))
}
