//! The `fcop` library, timed inside its own process, and its MCP server.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::json;

use super::{LIMIT, Rate, Timed, isolated, mcp_rate};
use crate::clients::mcp::McpServer;
use crate::operations::text;
use crate::samples::Samples;
use crate::subject::body;
use crate::{Result, process};

pub const DIFFERENCE: &str = "fcop: `create_task(operation_id=)` in a running Python or \
    through fcop-mcp, so no process start is counted. It syncs by default, and writes Markdown \
    files with no journal. Its workspace starts empty, and a create slows as that fills.";

const SCRIPT: &str = include_str!("../../peers/fcop_create.py");

pub fn create(python: &Path, folder: &Path) -> Result<Timed> {
    let mut command = Command::new(python);
    command.args(["-c", SCRIPT]).arg(folder).args([body(), LIMIT.as_secs().to_string()]);
    let run = process::output(&mut command)?;
    let (name, seconds): (String, Vec<f64>) = serde_json::from_str(&run.stdout)?;
    let times = seconds.into_iter().map(Duration::from_secs_f64).collect();
    Ok((format!("{name}: `create_task`, in its process"), Samples::new(times, run.peak_bytes)?))
}

pub fn create_by_mcp(python: &Path, folder: &Path) -> Result<Rate> {
    let mut command = isolated(python, folder);
    command.args(["-m", "fcop_mcp"]).env("FCOP_PROJECT_DIR", folder).stderr(Stdio::null());
    // Otherwise its framework may ask the package index for news of a later version.
    let mut server = McpServer::start(command.env("FASTMCP_CHECK_FOR_UPDATES", "off"))?;
    let workspace_id = text(&server.call("init_workspace", json!({}))?.0, "workspace_id")?;
    let task = |number| {
        json!({
            "workspace_id": workspace_id, "operation_id": format!("timed-{number}"), "sender": "ME",
            "recipient": "ME", "subject": format!("Timed task {number}"), "body": body(),
        })
    };
    let rate = mcp_rate(&mut server, "create_task", task, &folder.join("fcop/_lifecycle/inbox"))?;
    Ok((format!("fcop {}, MCP", server.version), rate))
}
