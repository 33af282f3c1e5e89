//! `task list --json` of a fixed number of tasks, beside the peers' listings.

use std::process::Command;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::peers::{Work, best};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, process, table};

const RUNS_A_TRIAL: usize = 7;

pub fn run(bench: &Bench, targets: &mut Targets) -> Result<()> {
    let tasks = bench.options.listed;
    let prepare = |&store| Ok((store, seeded(bench, store, tasks)?, Vec::new()));
    let mut ours = bench.options.stores.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let mut theirs = Vec::new();
    for _ in 0..bench.options.trials {
        let rates = bench.peers.rates(Work::List { tasks }, &bench.failures);
        theirs.extend(best(&rates).map(|(name, rate)| (name.to_owned(), rate)));
        for (_, subject, trials) in &mut ours {
            trials.push(process::time_each((0..=RUNS_A_TRIAL).map(|_| list(subject)))?);
        }
    }
    table::start(&format!("List {tasks} tasks"), 1, "Program | Runs | Median | p99 | Peak memory");
    theirs.sort_by(|a, b| a.1.total_cmp(&b.1));
    let peer = theirs.get(theirs.len() / 2).map(|(name, rate)| (name.as_str(), *rate));
    if let Some((name, rate)) = peer {
        println!("| {name}, sqlite | | {:.2} ms | | |", tasks as f64 / rate * 1e3);
    }
    for (store, _, trials) in ours {
        let samples = Samples::pool(trials)?;
        println!("| CLI, {} | {} |", store.name(), table::figures(&samples));
        if store != StoreKind::Postgres {
            let path = format!("list {tasks} tasks, CLI, {}", store.name());
            let rate = tasks as f64 / samples.median().as_secs_f64();
            targets.ratio(&path, "tasks/s", rate, peer, Bound::AtLeast(8.0));
        }
    }
    Ok(())
}

fn list(subject: &Subject) -> Command {
    subject.command(&["task", "list", "--json"])
}

/// Returns a seeded ledger, after checking that its task list is complete.
fn seeded(bench: &Bench, store: StoreKind, tasks: usize) -> Result<Subject> {
    #[derive(Deserialize)]
    struct Listed {
        tasks: Vec<IgnoredAny>,
    }
    let subject = Subject::with_tasks(bench, store, tasks)?;
    let file = tempfile::NamedTempFile::new_in(&bench.scratch)?;
    process::run(list(&subject).stdout(file.reopen()?))?;
    if serde_json::from_reader::<_, Listed>(std::io::BufReader::new(file))?.tasks.len() != tasks {
        return Err(format!("the list does not hold {tasks} tasks").into());
    }
    Ok(subject)
}
