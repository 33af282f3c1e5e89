//! Other programs that do like work. A [`Peer`] sets the rates to beat; the rest do one thing at a time.

pub mod backlog;
mod dbos;
pub mod fcop;
pub mod temporal;
pub mod turbo;

use std::path::{self, Path};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use serde_json::Value;

use crate::clients::mcp::McpServer;
use crate::failures::Failures;
use crate::samples::Samples;
use crate::{Options, Result, process};

/// How long a program that does one thing at a time is timed.
pub const LIMIT: Duration = Duration::from_secs(2);

/// What was timed, with the peer's version, and its times.
pub type Timed = (String, Samples);

#[derive(Clone, Copy)]
pub enum Work<'a> {
    /// Durable creates with idempotency keys, at most `most` per client, in PostgreSQL or on local
    /// disk.
    Create { clients: usize, most: usize, postgres: Option<&'a str> },
    /// One listing of this many tasks, from local disk.
    List { tasks: usize },
}

/// A peer's name and version, and its tasks per second.
pub type Rate = (String, f64);

trait Peer {
    /// Returns `None` for work that the peer does not do. `folder` is empty, and on the ledgers'
    /// disk.
    fn rate(&self, work: Work, folder: &Path) -> Result<Option<Rate>>;
}

pub struct Peers {
    peers: Vec<Box<dyn Peer>>,
    scratch: path::PathBuf,
}

impl Peers {
    pub fn new(options: &Options, scratch: &Path) -> Result<Self> {
        let mut peers: Vec<Box<dyn Peer>> = Vec::new();
        if let Some(python) = &options.python {
            peers.push(Box::new(dbos::Dbos { python: python.clone() }));
        }
        Ok(Self { peers, scratch: path::absolute(scratch)? })
    }

    /// Returns the rates of the peers that did not fail.
    pub fn rates(&self, work: Work, failures: &Failures) -> Vec<Rate> {
        let rate = |peer: &dyn Peer| peer.rate(work, &tempfile::tempdir_in(&self.scratch)?.keep());
        self.peers
            .iter()
            .filter_map(|it| failures.attempt("a peer's rate", || rate(&**it))?)
            .collect()
    }
}

pub fn print_differences(options: &Options) {
    println!("\n## Where the peers' work differs\n");
    for (program, difference) in [
        (&options.python, dbos::DIFFERENCE),
        (&options.python, fcop::DIFFERENCE),
        (&options.temporal, temporal::DIFFERENCE),
        (&options.backlog, backlog::DIFFERENCE),
        (&options.turbo, turbo::DIFFERENCE),
    ] {
        println!("- {difference}{}", if program.is_some() { "" } else { " Left out of this run." });
    }
}

/// Builds a command without the user's settings, which could name a real server or project.
fn isolated(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().env("HOME", folder);
    command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
    command
}

/// Times numbered commands until the limit, and at least a few.
fn for_a_while(command: impl Fn(usize) -> Command) -> Result<Samples> {
    let started = Instant::now();
    process::time_each((0..).take_while(|&run| run <= 3 || started.elapsed() < LIMIT).map(command))
}

/// Returns the creates a second of a peer's MCP tool, which must leave a file in `tasks` for each.
/// The first create only warms the server.
fn mcp_rate(
    server: &mut McpServer,
    tool: &str,
    arguments: impl Fn(usize) -> Value,
    tasks: &Path,
) -> Result<f64> {
    server.call(tool, arguments(0))?;
    let (mut made, mut busy) = (0, Duration::ZERO);
    while busy < LIMIT {
        made += 1;
        busy += server.call(tool, arguments(made))?.1;
    }
    require_files(tasks, made)?;
    Ok(made as f64 / busy.as_secs_f64())
}

fn require_files(tasks: &Path, creates: usize) -> Result<()> {
    let files = fs::read_dir(tasks)?.count();
    if files <= creates {
        return Err(format!("{creates} creates and a warm-up left {files} files").into());
    }
    Ok(())
}

pub fn best(rates: &[Rate]) -> Option<(&str, f64)> {
    rates.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(name, rate)| (name.as_str(), *rate))
}
