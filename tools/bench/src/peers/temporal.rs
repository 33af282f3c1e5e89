//! Temporal's command line, against its development server on loopback.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{Timed, for_a_while, isolated};
use crate::Result;
use crate::process::{self, ChildProcess};
use crate::subject::body;

pub const DIFFERENCE: &str = "Temporal: `workflow start` under a workflow id, sent to a running \
    development server on a SQLite file (WAL, `synchronous=FULL`). The server also writes a \
    history and queues a task for a worker; none runs. Its start and its memory are not counted, \
    whereas each Tallybook process opens the store itself.";

const HOST: &str = "127.0.0.1";
const PATIENCE: Duration = Duration::from_secs(30);

pub fn start_workflow(program: &Path, folder: &Path) -> Result<Timed> {
    let temporal = |words: &str| {
        let mut command = isolated(program, folder);
        // Otherwise the server asks its makers for news of a later version.
        command.args(words.split(' ')).env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
        command
    };
    let version = process::output(&mut temporal("--version"))?.stdout;
    let version = version.trim().trim_start_matches("temporal version ");
    let port = TcpListener::bind((HOST, 0))?.local_addr()?.port();
    let _server = ChildProcess::start(&mut temporal(&format!(
        "server start-dev --headless --ip {HOST} --port {port} --log-level error \
         --db-filename temporal.db --sqlite-pragma journal_mode=WAL \
         --sqlite-pragma synchronous=FULL \
         --dynamic-config-value frontend.enableServerVersionCheck=false"
    )))?;
    let start = |id: &str| {
        let mut command = temporal(&format!(
            "workflow start --address {HOST}:{port} --command-timeout 10s --type task \
             --task-queue inbox --fail-existing --workflow-id {id}"
        ));
        command.arg("--input").arg(json!(body()).to_string());
        command
    };
    let started = Instant::now();
    for attempt in 0.. {
        match process::output(start(&format!("first-{attempt}")).stderr(Stdio::null())) {
            Ok(_) => break,
            Err(error) if started.elapsed() > PATIENCE => return Err(error),
            Err(_) => thread::sleep(Duration::from_millis(200)),
        }
    }
    if !folder.join("temporal.db-wal").exists() {
        return Err("Temporal's database is not in WAL mode".into());
    }
    let samples = for_a_while(|number| start(&format!("timed-{number}")))?;
    Ok((format!("Temporal CLI {version}: `workflow start`"), samples))
}
