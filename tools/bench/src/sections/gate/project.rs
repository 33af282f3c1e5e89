//! A clone with a ledger, in which an agent works and an operator accepts.

use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::history::ENTRIES_PER_TASK;
use crate::clients::{Agent, Client, Interface};
use crate::operations::{Operation, text};
use crate::process::{self, Run};
use crate::repository::{self, Upstream};
use crate::round::object;
use crate::subject::{StoreKind, Subject};
use crate::{Bench, Result};

pub const GATE: Operation = Operation {
    name: "gate",
    writes: false,
    cli: None,
    mcp: Some("gate"),
    http: None,
    library: false,
};

pub struct Project {
    subject: Subject,
    pub entries: usize,
    session: String,
    files: usize,
    commits: usize,
}

impl Project {
    /// Of the `entries`, some describe `earlier` tasks, which were done on the branch and merged.
    pub fn new(
        bench: &Bench,
        upstream: &Upstream,
        store: StoreKind,
        entries: usize,
        earlier: usize,
    ) -> Result<Self> {
        let subject = Subject::in_folder(bench, store, upstream.checkout(bench)?)?;
        let plain_tasks = (entries - earlier * ENTRIES_PER_TASK) / 3;
        let files = bench.options.files;
        process::run(&mut subject.worker(None, &["seed", &plain_tasks.to_string()])?)?;
        let history = ["history", &(plain_tasks + 1).to_string(), &earlier.to_string()];
        process::run(subject.worker(None, &history)?.arg(files.to_string()))?;
        Ok(Self { session: subject.session("author")?, subject, entries, files, commits: 0 })
    }

    pub fn folder(&self) -> &Path {
        self.subject.folder()
    }

    pub fn mcp(&self) -> Result<Box<dyn Client + '_>> {
        Interface::Mcp.connect(&self.subject, None)
    }

    /// Commits an edit of another file each time.
    pub fn commit(&mut self) -> Result<()> {
        self.commits += 1;
        repository::commit_edit(self.subject.folder(), self.commits * 997 % self.files)
    }

    /// Moves the base up to the branch.
    pub fn merge(&self) -> Result<()> {
        repository::git(self.folder(), &["update-ref", "refs/remotes/origin/main", "HEAD"])
            .map(drop)
    }

    /// Takes a new task to its acceptance. Returns the runs of `check`, `report` and `task accept`.
    pub fn complete_task(&mut self, commits: usize) -> Result<[Run; 3]> {
        let task = text(&self.subject.json(&["task", "create", "A timed task"])?, "task_id")?;
        self.as_agent(&["task", "claim", &task])?;
        (0..commits).try_for_each(|_| self.commit())?;
        Ok([
            self.check(1)?,
            self.as_agent(&["report", &task, "--outcome", "done"])?,
            process::output(&mut self.subject.command(&["task", "accept", &task]))?,
        ])
    }

    /// Fails unless exactly `due` checks ran.
    pub fn check(&self, due: usize) -> Result<Run> {
        let run = self.as_agent(&["check"])?;
        if serde_json::from_str::<Value>(&run.stdout)?["ran"].as_array().map(Vec::len) != Some(due)
        {
            return Err(format!("{due} checks were due: {}", run.stdout).into());
        }
        Ok(run)
    }

    /// Fails unless the verdict is as expected, and rests on the one accepted task.
    pub fn gate(&self, passes: bool) -> Result<Run> {
        let mut gate = self.subject.command(&["gate", "--json"]);
        let run = process::expect(gate.stdout(Stdio::piped()), i32::from(!passes))?;
        require_verdict(&serde_json::from_str(&run.stdout)?, passes)?;
        Ok(run)
    }

    fn as_agent(&self, arguments: &[&str]) -> Result<Run> {
        let mut command = self.subject.command(arguments);
        command.arg("--json").env("TALLYBOOK_SESSION", &self.session);
        process::output(command.stderr(Stdio::null()))
    }
}

/// Fails unless the gate passes.
pub fn gate_by_mcp(server: &mut dyn Client) -> Result<Run> {
    let answer = server.call(&GATE, Agent::Reviewer, object(json!({})))?;
    require_verdict(&answer.reply, true)?;
    Ok(Run { time: answer.time, peak_bytes: answer.peak_bytes, ..Run::default() })
}

fn require_verdict(verdict: &Value, passes: bool) -> Result<()> {
    if verdict["passed"] != passes || verdict["tasks"].as_array().map(Vec::len) != Some(1) {
        return Err(format!("the gate's verdict is not the expected one: {verdict}").into());
    }
    Ok(())
}
