//! Runs the timed commands in one clone, and fails unless each answer is right.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::shape::Shape;
use crate::clients::{Agent, Client};
use crate::operations::{self, Operation, text};
use crate::process::{self, Run};
use crate::repository::{self, git, git_command};
use crate::round::object;
use crate::sections::gate::project::GATE;
use crate::shapes::cache;
use crate::subject::{StoreKind, Subject};
use crate::{Bench, Result};

pub struct Commands {
    pub subject: Subject,
    is_cold: bool,
    session: String,
    /// Holds the key and the receipt, which in the clone would change its files.
    outside: PathBuf,
}

impl Commands {
    pub fn new(bench: &Bench, shape: Shape, store: StoreKind) -> Result<Self> {
        let (outside, mut keygen) = (bench.new_folder()?, Command::new("ssh-keygen"));
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", "", "-f"]).arg(outside.join("key"));
        process::run(&mut keygen)?;
        let key = fs::read_to_string(outside.join("key.pub"))?;
        let policy = format!("[gate]\napprovers = ['bench {}']\n", key.trim());
        let subject = Subject::in_folder(bench, store, shape.make(bench, &policy)?)?;
        let session = subject.session("author")?;
        Ok(Self { subject, is_cold: shape == Shape::Cold, session, outside })
    }

    pub fn folder(&self) -> &Path {
        self.subject.folder()
    }

    /// Every timed run goes through here, so that a cold cache is cold for all alike.
    pub fn timed<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_cold {
            cache::evict(self.folder())?;
        }
        run()
    }

    /// Fails unless so many files have `edits`.
    pub fn git_status(&self, edits: usize) -> Result<Run> {
        let mut status = git_command(self.folder(), &["status", "--porcelain"]);
        let run = self.timed(|| process::output(&mut status))?;
        require(run.stdout.lines().count() == edits, "git status", &run.stdout)?;
        Ok(run)
    }

    /// Git reads every folder, as taking the tree must, and looks at no file.
    pub fn list_untracked(&self) -> Result<Run> {
        let mut list = git_command(self.folder(), &["ls-files", "--others", "--exclude-standard"]);
        let run = self.timed(|| process::output(&mut list))?;
        require(run.stdout.is_empty(), "git ls-files", &run.stdout)?;
        Ok(run)
    }

    /// Has git hash `paths`, which `git status` need not read since their sizes have changed.
    pub fn hash(&self, paths: &[String]) -> Result<Run> {
        let mut hash = git_command(self.folder(), &["hash-object", "--"]);
        let run = self.timed(|| process::output(hash.args(paths)))?;
        require(run.stdout.lines().count() == paths.len(), "git hash-object", &run.stdout)?;
        Ok(run)
    }

    /// The run's output is the tree's id.
    pub fn take_tree(&self) -> Result<Run> {
        let mut take = Command::new(env::current_exe()?);
        take.arg("tree").current_dir(self.folder()).env_clear().env("PATH", process::PATH);
        self.timed(|| process::output(&mut take))
    }

    /// Fails unless exactly `due` checks ran, and all have passed.
    pub fn check(&self, session: Option<&str>, due: usize) -> Result<Run> {
        let (run, answer) = self.answer(self.as_agent(session, &["check"]), 0)?;
        require(answer["ran"].as_array().map(Vec::len) == Some(due), "check", &answer)?;
        Ok(run)
    }

    pub fn gate(&self, passes: bool) -> Result<Run> {
        let (run, verdict) = self.answer(self.subject.command(&["gate"]), i32::from(!passes))?;
        require(is_verdict(&verdict, passes), "gate", &verdict)?;
        Ok(run)
    }

    pub fn gate_by_mcp(&self, server: &mut dyn Client, passes: bool) -> Result<Run> {
        let (run, verdict) = self.call(server, &GATE, Agent::Reviewer, json!({}))?;
        require(is_verdict(&verdict, passes), "gate by MCP", &verdict)?;
        Ok(run)
    }

    /// Signs a receipt, which [`Self::gate_with_receipt`] then judges.
    pub fn receipt(&self) -> Result<Run> {
        let mut sign = self.subject.command(&["receipt", "--signer"]);
        sign.arg(self.outside.join("key")).stdout(File::create(self.outside.join("receipt"))?);
        self.timed(|| process::run(&mut sign))
    }

    /// Judges the branch in `job`, a clone with no ledger, by the receipt alone.
    pub fn gate_with_receipt(&self, job: &Path) -> Result<Run> {
        let mut gate = self.subject.command(&["gate", "--base", "origin/main", "--receipt"]);
        gate.arg(self.outside.join("receipt")).current_dir(job).env_remove("TALLYBOOK_DIR");
        let (run, verdict) = self.answer(gate, 0)?;
        require(is_verdict(&verdict, true), "gate --receipt", &verdict)?;
        Ok(run)
    }

    /// Takes a new task to its acceptance. Returns the runs of `report`, `task diff` and `task accept`.
    pub fn complete_task(&self) -> Result<[Run; 3]> {
        let task = self.new_task()?;
        process::output(&mut self.as_agent(None, &["task", "claim", &task]))?;
        self.check(None, 1)?;
        let (report, reported) =
            self.answer(self.as_agent(None, &["report", &task, "--outcome", "done"]), 0)?;
        require(reported["stage"] == "review", "report", &reported)?;
        let diff = self.diff(&task)?;
        let (accept, accepted) =
            self.answer(self.subject.command(&["task", "accept", &task]), 0)?;
        require(accepted["stage"] == "done", "task accept", &accepted)?;
        Ok([report, diff, accept])
    }

    /// The same through MCP, which has no `task diff`.
    pub fn complete_task_by_mcp(&self, server: &mut dyn Client) -> Result<[Run; 2]> {
        let task = self.new_task()?;
        let mut call =
            |name, agent, arguments| self.call(server, operations::named(name), agent, arguments);
        let (_, claim) = call("claim --next", Agent::Author, json!({"task_id": task}))?;
        self.check(Some(&text(&claim, "session_id")?), 1)?;
        let (report, reported) =
            call("report", Agent::Author, json!({"task_id": task, "outcome": "done"}))?;
        let review = json!({"report_id": text(&reported, "report_id")?, "verdict": "approve"});
        call("review", Agent::Reviewer, review)?;
        let (accept, accepted) =
            call("accept", Agent::Reviewer, json!({"task_id": task, "decision": "accept"}))?;
        require(accepted["stage"] == "done", "task_decide", &accepted)?;
        Ok([report, accept])
    }

    /// Fails unless the patch has as many files as git finds changed.
    fn diff(&self, task: &str) -> Result<Run> {
        let mut diff = self.subject.command(&["task", "diff", task]);
        let run = self.timed(|| process::output(&mut diff))?;
        let shown = run.stdout.lines().filter(|line| line.starts_with("diff --git ")).count();
        let changed = git(self.folder(), &["diff", "--name-only", repository::BASE, "HEAD"])?;
        require(shown == changed.lines().count(), "task diff", &format!("{shown} files"))?;
        Ok(Run { stdout: String::new(), ..run })
    }

    fn new_task(&self) -> Result<String> {
        text(&self.subject.json(&["task", "create", "A timed task"])?, "task_id")
    }

    fn as_agent(&self, session: Option<&str>, arguments: &[&str]) -> Command {
        let mut command = self.subject.command(arguments);
        command.env("TALLYBOOK_SESSION", session.unwrap_or(&self.session)).stderr(Stdio::null());
        command
    }

    /// Runs a command that must exit with `code`, and reads its JSON.
    fn answer(&self, mut command: Command, code: i32) -> Result<(Run, Value)> {
        command.arg("--json").stdout(Stdio::piped());
        let run = self.timed(|| process::expect(&mut command, code))?;
        let answer = serde_json::from_str(&run.stdout)?;
        Ok((Run { stdout: String::new(), ..run }, answer))
    }

    fn call(
        &self,
        server: &mut dyn Client,
        operation: &Operation,
        agent: Agent,
        arguments: Value,
    ) -> Result<(Run, Value)> {
        let answer = self.timed(|| server.call(operation, agent, object(arguments)))?;
        Ok((
            Run { time: answer.time, peak_bytes: answer.peak_bytes, ..Run::default() },
            answer.reply,
        ))
    }
}

/// Whether the verdict is as expected, and took in the one check.
fn is_verdict(verdict: &Value, passes: bool) -> bool {
    verdict["passed"] == passes && verdict["checks"].as_array().map(Vec::len) == Some(1)
}

pub fn require(is_right: bool, command: &str, answer: &dyn std::fmt::Display) -> Result<()> {
    if is_right { Ok(()) } else { Err(format!("{command} gave a wrong answer: {answer}").into()) }
}
