//! DBOS, timed inside its own processes.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::{Peer, Rate, Work};
use crate::create_limit::LIMIT;
use crate::subject::body;
use crate::{Result, process};

pub const DIFFERENCE: &str = "DBOS: `DBOSClient.enqueue(workflow_id=)` in a running Python, on \
    SQLite in WAL mode with `synchronous=FULL`, or on the same PostgreSQL. It keeps no hash chain, \
    and does not compare a retry with the first request. Its list leaves out inputs and outputs.";

const SCRIPT: &str = include_str!("../../peers/dbos_rate.py");

pub struct Dbos {
    pub python: PathBuf,
}

impl Peer for Dbos {
    fn rate(&self, work: Work, folder: &Path) -> Result<Option<Rate>> {
        let (clients, most, seconds, postgres) = match work {
            Work::Create { clients, most, postgres } => {
                (clients, most, Some(LIMIT.as_secs()), postgres)
            }
            Work::List { tasks } => (1, tasks, None, None),
        };
        let local = format!("sqlite:///{}", folder.join("dbos.sqlite").display());
        let job = json!({
            "url": postgres.unwrap_or(&local), "body": body(), "clients": clients, "most": most,
            "seconds": seconds,
        });
        let mut command = Command::new(&self.python);
        command.args(["-c", SCRIPT]).env("JOB", job.to_string());
        let stdout = process::output(&mut command)?.stdout;
        Ok(Some(serde_json::from_str(stdout.lines().last().unwrap_or_default())?))
    }
}
