//! Every command of one interface. The sizes take turns, so that drift does not pass for growth.

use std::time::{Duration, Instant};

use crate::clients::Interface;
use crate::floors::Floors;
use crate::operations::{OPERATIONS, Operation};
use crate::round::{self, Tallies};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::syncs::Trace;
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, table};

const LIMIT: Duration = Duration::from_secs(10);
const TRACED_ROUNDS: usize = 10;
const TRACED_LIMIT: Duration = Duration::from_secs(1);

pub fn run(
    bench: &Bench,
    (store, interface): (StoreKind, Interface),
    ledgers: &[&(usize, Subject)],
    targets: &mut Targets,
) -> Result<()> {
    let place = format!("{}, {}", interface.name(), store.name());
    table::start(
        &format!("Floors: {place}"),
        1,
        "Floor | Entries | Runs | Median | p99 | Peak memory",
    );
    for (entries, subject) in ledgers {
        let Floors { sync, start } = Floors::measure(subject.folder(), bench.options.rounds)?;
        println!("| append + fdatasync | {entries} | {} |", table::figures(&sync));
        println!("| start `true` | {entries} | {} |", table::figures(&start));
    }
    let timed = play(interface, ledgers, None, bench.options.rounds, LIMIT)?;
    // PostgreSQL syncs in processes of its own.
    let trace = Trace::new()?.filter(|_| store != StoreKind::Postgres);
    let traced = trace.map(|it| play(interface, ledgers, Some(&it), TRACED_ROUNDS, TRACED_LIMIT));
    let traced = traced.transpose()?;
    let columns =
        "Command | Entries | Runs | Median | p99 | Peak memory | To smallest | Syncs a write";
    table::start(&format!("Commands: {place}"), 1, columns);
    let (mut growths, mut peak_bytes) = (Vec::new(), None);
    for Operation { name, writes, .. } in
        OPERATIONS.iter().filter(|it| timed[0].contains_key(it.name))
    {
        let mut medians = Vec::new();
        for (index, (entries, _)) in ledgers.iter().enumerate() {
            let tally = &timed[index][name];
            let samples = Samples::new(tally.times.clone(), tally.peak_bytes)?;
            medians.push(samples.median().as_secs_f64() * 1e3);
            peak_bytes = peak_bytes.max(tally.peak_bytes);
            let syncs = traced.as_ref().filter(|_| *writes).map(|all| &all[index][name]);
            let syncs = syncs.map(|it| it.syncs as f64 / it.times.len() as f64);
            println!(
                "| {name} | {entries} | {} | {:.2} × | {} |",
                table::figures(&samples),
                medians[index] / medians[0],
                syncs.map(|it| format!("{it:.1}")).unwrap_or_default(),
            );
            if let (Some(syncs), "create", Interface::Library, 0) = (syncs, *name, interface, index)
            {
                targets.limit(&format!("create, {place}"), "syncs", syncs, 1.0);
            }
        }
        let (smallest, largest) = (medians[0], medians[medians.len() - 1]);
        if name.starts_with("panel") {
            targets.limit(&format!("{name}, {place}"), "ms", largest, 20.0);
        } else if medians.len() > 1 {
            growths.push((name, largest, smallest));
        }
    }
    growths.sort_by(|a, b| (b.1 / b.2).total_cmp(&(a.1 / a.2)));
    note_growth(&place, &growths, targets);
    if interface == Interface::Cli {
        targets.memory(&format!("any command, {place}"), peak_bytes, 30.0);
    }
    Ok(())
}

/// The command that grew most, which comes first, and any other that misses the target.
fn note_growth(place: &str, growths: &[(&&str, f64, f64)], targets: &mut Targets) {
    const MOST: f64 = 1.3;
    for (rank, &(name, largest, smallest)) in growths.iter().enumerate() {
        if rank == 0 || largest / smallest > MOST {
            let path =
                format!("growth of {name}, {place} (rank {} of {})", rank + 1, growths.len());
            targets.ratio(&path, "ms", largest, Some(("smallest", smallest)), Bound::AtMost(MOST));
        }
    }
}

/// The tallies of each ledger, after one round that only warms it.
pub fn play(
    interface: Interface,
    ledgers: &[&(usize, Subject)],
    trace: Option<&Trace>,
    rounds: usize,
    limit: Duration,
) -> Result<Vec<Tallies>> {
    let mut players = Vec::new();
    for (_, subject) in ledgers {
        let mut client = interface.connect(subject, trace)?;
        round::play(&mut *client, None, &mut Tallies::new())?;
        players.push((client, Tallies::new()));
    }
    let started = Instant::now();
    for _ in 0..rounds {
        for (client, tallies) in &mut players {
            round::play(&mut **client, trace, tallies)?;
        }
        if started.elapsed() > limit {
            break;
        }
    }
    Ok(players.into_iter().map(|(_, tallies)| tallies).collect())
}
