//! The status, the board and the conflicts, with the same work under way after histories of
//! different lengths. The sizes take turns, so that drift does not pass for growth.

mod open_tasks;
pub mod seed;
mod views;

use std::thread;

use self::views::{VIEWS, Viewer};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, SETTLE, SMALL, process, table};

const GROWTH_MAX: f64 = 1.3;

pub fn run(bench: &Bench, store: StoreKind, targets: &mut Targets) -> Result<()> {
    let sizes = bench.sizes(store);
    let ledgers = sizes.iter().map(|&it| seeded(bench, store, it)).collect::<Result<Vec<_>>>()?;
    if sizes.iter().any(|&entries| entries > SMALL) {
        thread::sleep(SETTLE);
    }
    let mut viewers = ledgers.iter().map(Viewer::of).collect::<Result<Vec<_>>>()?;
    let mut times = VIEWS.map(|_| vec![Vec::new(); sizes.len()]);
    for round in 0..=bench.options.rounds {
        for ((name, view), times) in VIEWS.iter().zip(&mut times) {
            for ((viewer, entries), times) in viewers.iter_mut().zip(sizes).zip(times) {
                let time = viewer.time(*view).map_err(|it| format!("{name}, {entries}: {it}"))?;
                // The first round only warms the caches.
                times.extend((round > 0).then_some(time));
            }
        }
    }

    let title = format!("Status with {} open tasks: {}", open_tasks::all().count(), store.name());
    table::start(&title, 1, "View | Entries | Runs | Median | p99 | To smallest");
    for ((name, _), times) in VIEWS.iter().zip(times) {
        let mut medians = Vec::new();
        for (entries, times) in sizes.iter().zip(times) {
            let samples = Samples::new(times, None)?;
            let (runs, median, p99) = (samples.count(), samples.median(), samples.percentile(99));
            medians.push(median);
            let growth = median.div_duration_f64(medians[0]);
            let (median, p99) = (table::time(median), table::time(p99));
            println!("| {name} | {entries} | {runs} | {median} | {p99} | {growth:.2} × |");
        }
        if let [smallest, .., largest] = medians[..] {
            let [smallest, largest] = [smallest, largest].map(|it| it.as_secs_f64() * 1e3);
            let (path, bound) =
                (format!("growth of {name}, {}", store.name()), Bound::AtMost(GROWTH_MAX));
            targets.ratio(&path, "ms", largest, Some(("smallest", smallest)), bound);
        }
    }
    Ok(())
}

fn seeded(bench: &Bench, store: StoreKind, entries: usize) -> Result<Subject> {
    let subject = Subject::empty(bench, store)?;
    process::run(&mut subject.worker(None, &["under-way", &entries.to_string()])?)?;
    process::settle_disk()?;
    Ok(subject)
}
