//! `check`, `gate`, `report` and `task accept` in a large repository, beside Turborepo.
//!
//! Everything that is compared takes turns, so that the machine's drift falls on all alike.

pub mod history;
pub mod project;
pub mod timings;

use self::project::Project;
use self::timings::Timings;
use crate::clients::Interface;
use crate::peers::turbo::Turbo;
use crate::repository::{self, Upstream};
use crate::subject::StoreKind;
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, process, table};

/// One task in the branch's history stands for this many entries of the ledger.
const ENTRIES_PER_EARLIER_TASK: usize = 100;
const ROUNDS_MAX: usize = 41;
/// A task's whole life takes several commands that each look at all the files.
const TASKS_MAX: usize = 11;
/// The noise between two medians of the same work stays within this factor.
const SAME: f64 = 1.1;

const TURBO: &str = "Turborepo, cache hit";
const STATUS: &str = "Floor: git status";
const CHECK: &str = "check, nothing to run";
const PASS: &str = "gate, pass";
const PASS_BY_MCP: &str = "gate by MCP, pass";
const REFUSAL: &str = "gate, refusal";
const FIRST_CHECK: &str = "check, running `true`";
const REPORT: &str = "report";
const ACCEPT: &str = "task accept";

/// Makes the repository that every store's ledgers describe.
pub fn upstream(bench: &Bench) -> Result<Upstream> {
    let sizes = bench.options.stores.iter().flat_map(|&store| bench.sizes(store));
    let edits = sizes.max().map_or(0, |entries| entries / ENTRIES_PER_EARLIER_TASK);
    Upstream::generate(bench, bench.options.files, edits + 1)
}

pub fn run(
    bench: &Bench,
    upstream: &Upstream,
    store: StoreKind,
    targets: &mut Targets,
) -> Result<()> {
    let mut projects = Vec::new();
    for &entries in bench.sizes(store) {
        let earlier = entries / ENTRIES_PER_EARLIER_TASK;
        projects.push(Project::new(bench, upstream, store, entries, earlier)?);
    }
    process::settle_disk()?;
    let mut timings = Timings::default();
    let peer = time_passes(bench, &mut projects, &mut timings)?;
    time_refusals(bench, &mut projects, &mut timings)?;
    time_tasks(bench, &mut projects, &mut timings)?;

    let title = format!("Checks and the gate: {} files, {}", bench.options.files, store.name());
    table::start(&title, 1, "Command | Entries | Runs | Median | p99 | Peak memory | Fastest");
    timings.print()?;
    let (smallest, largest) = (projects[0].entries, projects[projects.len() - 1].entries);
    let theirs = peer.as_deref().map(|name| timings.median(TURBO, smallest).map(|it| (name, it)));
    let theirs = theirs.transpose()?.map(|(name, median)| (name, 1e3 / median));
    for (name, times) in [(CHECK, 4.0), (PASS, 10.0)] {
        let (path, rate) =
            (format!("{name}, {}", store.name()), 1e3 / timings.median(name, smallest)?);
        targets.ratio(&path, "/s", rate, theirs, Bound::AtLeast(times));
        targets.memory(&path, timings.samples(name, largest)?.peak_bytes, 50.0);
        if largest != smallest {
            let (path, first) = (format!("growth of {path}"), timings.median(name, smallest)?);
            let last = timings.median(name, largest)?;
            targets.ratio(&path, "ms", last, Some(("smallest", first)), Bound::AtMost(SAME));
        }
    }
    Ok(())
}

/// Times a branch of three commits whose task was accepted. Returns the name of the peer, if any.
fn time_passes(
    bench: &Bench,
    projects: &mut [Project],
    timings: &mut Timings,
) -> Result<Option<String>> {
    for project in &mut *projects {
        project.complete_task(3)?;
    }
    let by_mcp = projects.iter().filter(|_| bench.options.interfaces.contains(&Interface::Mcp));
    let mut servers = by_mcp.map(Project::mcp).collect::<Result<Vec<_>>>()?;
    let (folder, smallest) = (projects[0].folder(), projects[0].entries);
    let turbo = bench.options.turbo.as_ref().map(|it| Turbo::prepare(bench, it, folder));
    let turbo = turbo.transpose()?;
    repository::settle_indexes(projects.iter().map(Project::folder))?;
    for _ in 0..=bench.options.rounds.min(ROUNDS_MAX) {
        if let Some(turbo) = &turbo {
            timings.add(TURBO, smallest, turbo.cache_hit()?);
        }
        let mut status = repository::git_command(folder, &["status", "--porcelain"]);
        timings.add(STATUS, smallest, process::output(&mut status)?);
        for project in &*projects {
            timings.add(CHECK, project.entries, project.check(0)?);
            timings.add(PASS, project.entries, project.gate(true)?);
        }
        for (project, server) in projects.iter().zip(&mut servers) {
            timings.add(PASS_BY_MCP, project.entries, project::gate_by_mcp(&mut **server)?);
        }
    }
    Ok(turbo.map(|turbo| turbo.name))
}

/// Times the same branch with one more commit, which nobody has checked or approved.
fn time_refusals(bench: &Bench, projects: &mut [Project], timings: &mut Timings) -> Result<()> {
    projects.iter_mut().try_for_each(Project::commit)?;
    repository::settle_indexes(projects.iter().map(Project::folder))?;
    for _ in 0..=bench.options.rounds.min(ROUNDS_MAX) {
        for project in &*projects {
            timings.add(REFUSAL, project.entries, project.gate(false)?);
        }
    }
    Ok(())
}

/// Times tasks of one commit each, where each is merged before the next begins.
fn time_tasks(bench: &Bench, projects: &mut [Project], timings: &mut Timings) -> Result<()> {
    for _ in 0..=bench.options.rounds.min(TASKS_MAX) {
        for project in &mut *projects {
            project.merge()?;
            let runs = project.complete_task(1)?;
            for (name, run) in [FIRST_CHECK, REPORT, ACCEPT].into_iter().zip(runs) {
                timings.add(name, project.entries, run);
            }
        }
    }
    Ok(())
}
