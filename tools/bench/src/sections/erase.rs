//! Erasing one title, in a small ledger and in a large one, alone and beside a writer.

use std::time::{Duration, Instant};
use std::{io, iter, thread};

use serde_json::{Value, from_value, json};
use tallybook_app::Ledger;
use tallybook_domain::request::Request;
use tallybook_wire as wire;

use crate::process::{self, ChildProcess};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, SETTLE, seed, table};

const OUTPUT_BYTES: usize = 10_000;
const BATCH_EVENTS: usize = 500;
/// The tasks are spread evenly through the journal. Those with an odd number are erased alone, and
/// the others beside a writer.
const TASKS: usize = 22;
/// The writer pauses between writes, or its own sync would be all that the erase waited for.
const WRITER_PAUSE: Duration = Duration::from_millis(2);

pub fn run(bench: &Bench, store: StoreKind, targets: &mut Targets) -> Result<()> {
    let sizes = &bench.options.erase_events;
    let mut ledgers = Vec::new();
    for events in sizes {
        let subject = Subject::empty(bench, store)?;
        process::run(&mut subject.worker(None, &["outputs", &events.to_string()])?)?;
        ledgers.push((subject, Vec::new()));
    }
    process::settle_disk()?;
    thread::sleep(SETTLE);
    for task in (1..=TASKS).step_by(2) {
        for (subject, times) in &mut ledgers {
            times.push(erase(subject, task)?);
        }
    }

    let columns = "Events | Runs | Median | Slowest | To smallest | Writes beside | Longest write";
    table::start(&format!("Erasing one title: CLI, {}", store.name()), 0, columns);
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    let mut smallest = None;
    for (events, (subject, times)) in sizes.iter().zip(ledgers) {
        let (erases, writes) = (Samples::new(times, None)?, writes_beside_erases(&subject)?);
        let (few, baseline) = *smallest.get_or_insert((events, erases.median()));
        println!(
            "| {events} | {} | {} | {} | {:.2} × | {} | {} |",
            erases.count(),
            table::time(erases.median()),
            table::time(erases.percentile(100)),
            erases.median().div_duration_f64(baseline),
            writes.count(),
            table::time(writes.percentile(100)),
        );
        let path = format!("erase among {events} events, {}", store.name());
        if events != few {
            let name = format!("among {few}");
            let other = Some((name.as_str(), milliseconds(baseline)));
            targets.ratio(&path, "ms", milliseconds(erases.median()), other, Bound::AtMost(2.0));
        }
        let longest = milliseconds(writes.percentile(100));
        targets.limit(&format!("{path}, longest write beside it"), "ms", longest, 1000.0);
    }
    Ok(())
}

fn erase(subject: &Subject, task: usize) -> Result<Duration> {
    let arguments = ["erase", &task.to_string(), "--reason", "timed", "--json"];
    let run = process::output(&mut subject.command(&arguments))?;
    // An erase that found nothing to do would be quick for the wrong reason.
    if serde_json::from_str::<Value>(&run.stdout)?["erased"] != 1 {
        return Err(format!("task {task} was not erased: {}", run.stdout).into());
    }
    Ok(run.time)
}

fn writes_beside_erases(subject: &Subject) -> Result<Samples> {
    let mut writer = ChildProcess::start(&mut subject.worker(None, &["keep-writing"])?)?;
    writer.line()?;
    for task in (2..=TASKS).step_by(2) {
        erase(subject, task)?;
    }
    Samples::new(from_value(writer.ask(&json!("stop"))?.0)?, None)
}

/// Runs in a worker. The outputs are random, so that no store can compress them away.
pub async fn seed(ledger: &Ledger, events: usize) -> Result<()> {
    let (agent, mut random) = (seed::session(ledger, "seeder").await?, fastrand::Rng::with_seed(1));
    let (mut batch, mut tasks) = (Vec::new(), 0);
    for event in 1..=events {
        let output: String =
            iter::repeat_with(|| random.alphanumeric()).take(OUTPUT_BYTES).collect();
        let action = json!({"type": "tool.call", "payload": {"output": output}});
        let command = from_value::<wire::RecordAction>(action)?.try_into()?;
        batch.push(Request { command, key: None, origin: agent.clone() });
        while tasks < event * TASKS / events {
            tasks += 1;
            batch.push(seed::create(format!("doomed-{tasks}")));
        }
        if event % BATCH_EVENTS == 0 || event == events {
            for outcome in ledger.execute_batch(std::mem::take(&mut batch)).await {
                outcome?;
            }
        }
    }
    Ok(())
}

/// Runs in a worker. It prints one line after warming up, and the times when it is told to stop.
pub async fn keep_writing(ledger: &Ledger) -> Result<()> {
    ledger.execute(seed::create("beside".into())).await?;
    println!("ready");
    let stop = thread::spawn(|| io::stdin().read_line(&mut String::new()));
    let mut times = Vec::new();
    while !stop.is_finished() {
        let (request, started) = (seed::create(format!("beside-{}", times.len())), Instant::now());
        ledger.execute(request).await?;
        times.push(started.elapsed());
        tokio::time::sleep(WRITER_PAUSE).await;
    }
    println!("{}", json!(times));
    Ok(())
}
