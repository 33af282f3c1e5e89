//! A throwaway ledger to measure.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use serde_json::Value;

use crate::operations::text;
use crate::syncs::Trace;
use crate::{Bench, Result, process};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StoreKind {
    Sqlite,
    Fs,
    Postgres,
}

impl StoreKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "sqlite",
            Self::Fs => "fs",
            Self::Postgres => "postgres",
        }
    }
}

/// A plain task has a body of this many bytes.
pub const BODY_BYTES: usize = 215;

pub fn body() -> String {
    body_of(BODY_BYTES)
}

pub fn body_of(bytes: usize) -> String {
    "What to do, and how to tell that it is done. ".chars().cycle().take(bytes).collect()
}

pub struct Subject {
    binary: PathBuf,
    project: PathBuf,
}

impl Subject {
    pub fn empty(bench: &Bench, store: StoreKind) -> Result<Self> {
        Self::in_folder(bench, store, bench.new_folder()?)
    }

    /// Makes an empty ledger for the files in `project`.
    pub fn in_folder(bench: &Bench, store: StoreKind, project: PathBuf) -> Result<Self> {
        let subject = Self { binary: bench.binary.clone(), project };
        subject.json(&["init", "--store", bench.postgres(store)?.unwrap_or(store.name())])?;
        Ok(subject)
    }

    pub fn with_tasks(bench: &Bench, store: StoreKind, tasks: usize) -> Result<Self> {
        let subject = Self::empty(bench, store)?;
        process::run(&mut subject.worker(None, &["seed", &tasks.to_string()])?)?;
        process::settle_disk()?;
        Ok(subject)
    }

    /// Seeded tasks come with three entries each, on average.
    pub fn with_entries(bench: &Bench, store: StoreKind, entries: usize) -> Result<Self> {
        Self::with_tasks(bench, store, entries / 3)
    }

    pub fn folder(&self) -> &Path {
        &self.project
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.traced(None, arguments)
    }

    pub fn traced(&self, trace: Option<&Trace>, arguments: &[&str]) -> Command {
        self.start(&self.binary, trace, arguments)
    }

    pub fn worker(&self, trace: Option<&Trace>, arguments: &[&str]) -> Result<Command> {
        Ok(self.start(&env::current_exe()?, trace, &[&["worker"], arguments].concat()))
    }

    /// The ledger is always named: discovery could find that of a project around the scratch folder.
    fn start(&self, program: &Path, trace: Option<&Trace>, arguments: &[&str]) -> Command {
        let mut command = trace.map_or_else(|| Command::new(program), Trace::command);
        command.args(trace.map(|_| program)).args(arguments).current_dir(self.folder());
        command.env_clear().env("TALLYBOOK_DIR", self.folder().join(".tallybook"));
        command.env("PATH", process::PATH);
        command
    }

    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&process::output(self.command(arguments).arg("--json"))?.stdout)?)
    }

    pub fn session(&self, agent: &str) -> Result<String> {
        text(&self.json(&["session", "start", "--agent", agent])?, "session_id")
    }
}
