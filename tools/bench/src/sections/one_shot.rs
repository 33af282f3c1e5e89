//! One process a command, beside the peers that do one create at a time.

use std::path::{self, Path, PathBuf};

use super::commands;
use crate::clients::Interface;
use crate::peers::{Timed, backlog, fcop, temporal};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, floors, peers, table};

const ENTRIES: usize = 1000;

pub fn run(bench: &Bench, targets: &mut Targets) {
    table::start("One at a time", 1, "Program | Runs | Median | p99 | Peak memory");
    let peer = |name, program: &Option<PathBuf>, time: fn(&Path, &Path) -> Result<Timed>| {
        let Some(program) = program else {
            println!("| {name}: left out | | | | |");
            return None;
        };
        let (name, samples) = bench
            .failures
            .attempt(name, || time(&path::absolute(program)?, &bench.new_folder()?))?;
        println!("| {name} | {} |", table::figures(&samples));
        Some(samples)
    };
    peer("fcop", &bench.options.python, fcop::create);
    peer("Backlog.md", &bench.options.backlog, backlog::create);
    let temporal = peer("Temporal", &bench.options.temporal, temporal::start_workflow);
    if let Some(url) = &bench.options.postgres
        && let Some(floor) = bench.failures.attempt("connecting", || floors::connecting(url, 50))
    {
        println!("| Floor: signing in to PostgreSQL, without TLS | {} |", table::figures(&floor));
    }
    for &store in &bench.options.stores {
        let name = format!("one-shot, {}", store.name());
        bench.failures.attempt(&name, || ours(bench, store, temporal.as_ref(), targets));
    }
}

fn ours(
    bench: &Bench,
    store: StoreKind,
    temporal: Option<&Samples>,
    targets: &mut Targets,
) -> Result<()> {
    let ledger = (ENTRIES, Subject::with_entries(bench, store, ENTRIES)?);
    let tallies =
        commands::play(Interface::Cli, &[&ledger], None, bench.options.rounds, peers::LIMIT)?;
    let rate = |samples: &Samples| samples.median().as_secs_f64().recip();
    for name in ["create", "claim --next", "diagnose one"] {
        let tally = &tallies[0][name];
        let samples = Samples::new(tally.times.clone(), tally.peak_bytes)?;
        println!("| Tallybook, {}: {name} | {} |", store.name(), table::figures(&samples));
        let path = format!("one-shot {name}, {}", store.name());
        let theirs = temporal.map(|it| ("Temporal CLI", rate(it)));
        targets.ratio(&path, "/s", rate(&samples), theirs, Bound::AtLeast(20.0));
        targets.memory(&path, samples.peak_bytes, 30.0);
    }
    Ok(())
}
