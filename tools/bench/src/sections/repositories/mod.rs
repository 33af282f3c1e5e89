//! Taking the tree, checks, the gate, reports and receipts, in repositories of several shapes.
//!
//! Everything that is compared takes turns, so that the machine's drift falls on all alike.

mod commands;
mod shape;

use std::env;

use tallybook_adapters_worktree::Checkout;
use tallybook_ports::Repository;

use self::commands::{Commands, require};
pub use self::shape::Shape;
use super::gate::timings::Timings;
use crate::clients::{Client, Interface};
use crate::peers::turbo::Turbo;
use crate::process::{self, Run};
use crate::repository::{self, git};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, table};

const EDITS: usize = 100;
const ROUNDS_MAX: usize = 11;
/// Emptying the cache takes far longer than the run that follows.
const COLD_ROUNDS_MAX: usize = 3;
/// A task's whole life takes several commands that each look at all the files.
const TASKS_MAX: usize = 3;

const STATUS_EDITED: &str = "git status, 100 edits";
const TREE_EDITED: &str = "taking the tree, 100 edits";
const STATUS: &str = "git status, clean";
const TREE: &str = "taking the tree, clean";
const TURBO: &str = "Turborepo, cache hit";
const CHECK: &str = "check, nothing to run";
const PASS: &str = "gate, pass";
const REFUSAL: &str = "gate, refusal";

/// Prints the id of the working files in the current folder, as a process that does nothing else.
pub fn print_tree() -> Result<()> {
    let root = env::current_dir()?;
    println!("{}", Checkout::open(&root, &root.join(".tallybook")).files()?.tree);
    Ok(())
}

/// The ledger is small and in the first of the stores, since the repository sets these times.
pub fn run(bench: &Bench, shape: Shape, targets: &mut Targets) -> Result<()> {
    if let Some(lack) = shape.lack(bench) {
        println!("\nThe repository with {} is left out: {lack}.", shape.name());
        return Ok(());
    }
    let store = bench.options.stores[0];
    let commands = &Commands::new(bench, shape, store)?;
    let by_mcp = bench.options.interfaces.contains(&Interface::Mcp);
    let mut trial = Trial {
        bench,
        commands,
        server: by_mcp.then(|| Interface::Mcp.connect(&commands.subject, None)).transpose()?,
        files: git(commands.folder(), &["ls-files"])?.lines().count(),
        rounds_max: if shape == Shape::Cold { COLD_ROUNDS_MAX } else { ROUNDS_MAX },
        timings: Timings::default(),
    };
    process::settle_disk()?;
    trial.time_edits()?;
    let peer = trial.time_passes()?;
    trial.time_tasks()?;
    trial.time_refusals()?;

    let title = format!("Repositories: {}, {}", shape.name(), store.name());
    table::start(&title, 1, "Command | Files | Runs | Median | p99 | Peak memory | Fastest");
    trial.timings.print()?;
    let median = |name| trial.timings.median(name, trial.files);
    for (ours, theirs, times) in [(TREE, STATUS, 1.2), (TREE_EDITED, STATUS_EDITED, 1.5)] {
        let (path, theirs) = (format!("{ours}, {}", shape.name()), ("git status", median(theirs)?));
        targets.ratio(&path, "ms", median(ours)?, Some(theirs), Bound::AtMost(times));
    }
    let theirs =
        peer.as_deref().map(|name| median(TURBO).map(|it| (name, 1e3 / it))).transpose()?;
    for (ours, times) in [(CHECK, 4.0), (PASS, 10.0), (REFUSAL, 10.0)] {
        let path = format!("{ours}, {}", shape.name());
        targets.ratio(&path, "/s", 1e3 / median(ours)?, theirs, Bound::AtLeast(times));
    }
    Ok(())
}

struct Trial<'a> {
    bench: &'a Bench,
    commands: &'a Commands,
    server: Option<Box<dyn Client + 'a>>,
    files: usize,
    rounds_max: usize,
    timings: Timings,
}

impl Trial<'_> {
    /// The first round only warms the caches.
    fn rounds(&self, most: usize) -> std::ops::RangeInclusive<usize> {
        0..=self.bench.options.rounds.min(most).min(self.rounds_max)
    }

    fn add(&mut self, name: &'static str, run: Run) {
        self.timings.add(name, self.files, run);
    }

    /// Times uncommitted edits, and then commits them. That must give the tree that was taken.
    fn time_edits(&mut self) -> Result<()> {
        let (commands, mut trees) = (self.commands, Vec::new());
        repository::settle_indexes([commands.folder()])?;
        let edited = repository::edit_files(commands.folder(), EDITS)?;
        for _ in self.rounds(ROUNDS_MAX) {
            self.add(STATUS_EDITED, commands.git_status(edited.len())?);
            let taken = commands.take_tree()?;
            trees.push(taken.stdout.clone());
            self.add(TREE_EDITED, taken);
            self.add("Floor: git hashing the edited files", commands.hash(&edited)?);
        }
        repository::commit_all(commands.folder())?;
        trees.iter().try_for_each(|tree| self.require_committed(tree))
    }

    fn require_committed(&self, tree: &str) -> Result<()> {
        let committed = git(self.commands.folder(), &["rev-parse", "HEAD^{tree}"])?;
        require(tree == committed, "taking the tree", &tree)
    }

    /// Times the branch once its task is accepted. Returns the name of the peer, if any.
    fn time_passes(&mut self) -> Result<Option<String>> {
        let (bench, commands) = (self.bench, self.commands);
        commands.complete_task()?;
        let job = repository::clone_commits(bench, commands.folder())?;
        let prepare = |program| Turbo::prepare(bench, program, commands.folder());
        let turbo = bench.options.turbo.as_deref().map(prepare).transpose()?;
        repository::settle_indexes([commands.folder()])?;
        for _ in self.rounds(ROUNDS_MAX) {
            if let Some(turbo) = &turbo {
                self.add(TURBO, commands.timed(|| turbo.cache_hit())?);
            }
            self.add(STATUS, commands.git_status(0)?);
            let taken = commands.take_tree()?;
            self.require_committed(&taken.stdout)?;
            self.add(TREE, taken);
            self.add("git listing only untracked files", commands.list_untracked()?);
            self.add(CHECK, commands.check(None, 0)?);
            self.time_gate([PASS, "gate by MCP, pass"], true)?;
            self.add("receipt", commands.receipt()?);
            self.add("gate --receipt", commands.gate_with_receipt(&job)?);
        }
        Ok(turbo.map(|turbo| turbo.name))
    }

    /// Times more tasks, each of which reports the whole branch.
    fn time_tasks(&mut self) -> Result<()> {
        for _ in self.rounds(TASKS_MAX) {
            let names = ["report", "task diff", "task accept"];
            for (name, run) in names.into_iter().zip(self.commands.complete_task()?) {
                self.add(name, run);
            }
            if let Some(server) = &mut self.server {
                let [report, accept] = self.commands.complete_task_by_mcp(&mut **server)?;
                self.add("report by MCP", report);
                self.add("task accept by MCP", accept);
            }
        }
        Ok(())
    }

    /// Times the branch with one more commit, which nobody has checked or approved.
    fn time_refusals(&mut self) -> Result<()> {
        let folder = self.commands.folder();
        repository::edit_files(folder, 1)?;
        repository::commit_all(folder)?;
        repository::settle_indexes([folder])?;
        let names = [REFUSAL, "gate by MCP, refusal"];
        self.rounds(ROUNDS_MAX).try_for_each(|_| self.time_gate(names, false))
    }

    fn time_gate(&mut self, [name, by_mcp]: [&'static str; 2], passes: bool) -> Result<()> {
        self.add(name, self.commands.gate(passes)?);
        if let Some(server) = &mut self.server {
            let run = self.commands.gate_by_mcp(&mut **server, passes)?;
            self.add(by_mcp, run);
        }
        Ok(())
    }
}
