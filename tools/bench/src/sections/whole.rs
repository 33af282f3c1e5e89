//! The commands that pass over the whole ledger, each run once.

use std::fs::File;
use std::process::Stdio;

use serde_json::Value;

use crate::process::{self, Run};
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, table};

const NAMES: [&str; 6] = ["task list", "diagnose", "reconcile", "verify", "export", "import"];

pub fn run(
    bench: &Bench,
    store: StoreKind,
    ledgers: &[&(usize, Subject)],
    targets: &mut Targets,
) -> Result<()> {
    let columns = "Command | Entries | Time | Peak memory | An entry | To smallest";
    table::start(&format!("Whole ledger: CLI, {}", store.name()), 1, columns);
    let (mut smallest, mut peak_bytes) = ([None; NAMES.len()], None);
    for (entries, subject) in ledgers {
        let runs = measure(bench, store, subject)?;
        if ledgers.last().is_some_and(|(largest, _)| largest == entries) {
            let [.., verify, export, import] = runs.each_ref().map(|run| run.time.as_secs_f64());
            for (name, seconds) in [("verify", verify), ("import", import)] {
                let path = format!("`{name}` of {entries} entries, {}", store.name());
                targets.ratio(&path, "s", seconds, Some(("export", export)), Bound::AtMost(3.0));
            }
        }
        for (index, run) in runs.into_iter().enumerate() {
            peak_bytes = peak_bytes.max(run.peak_bytes);
            println!(
                "| {} | {entries} | {} | {} | {:.2} µs | {:.1} × |",
                NAMES[index],
                table::time(run.time),
                table::memory(run.peak_bytes),
                run.time.as_secs_f64() * 1e6 / *entries as f64,
                run.time.div_duration_f64(*smallest[index].get_or_insert(run.time)),
            );
        }
    }
    targets.memory(&format!("any whole-ledger command, {}", store.name()), peak_bytes, 100.0);
    Ok(())
}

fn measure(bench: &Bench, store: StoreKind, subject: &Subject) -> Result<[Run; NAMES.len()]> {
    let unread =
        |words: &[&str]| process::run(subject.command(words).arg("--json").stdout(Stdio::null()));
    let (list, diagnose) = (unread(&["task", "list"])?, unread(&["diagnose"])?);
    let reconcile = unread(&["reconcile"])?;
    let file = tempfile::NamedTempFile::new_in(&bench.scratch)?;
    let copy = Subject::empty(bench, store)?;
    let verify = process::output(&mut subject.command(&["verify", "--json"]))?;
    let export = process::run(subject.command(&["export"]).stdout(File::create(&file)?))?;
    let import = process::output(copy.command(&["import", "--json"]).arg(file.path()))?;
    let anchor =
        |run: &Run| serde_json::from_str(&run.stdout).map(|mut it: Value| it["anchor"].take());
    if anchor(&verify)? != anchor(&import)? {
        return Err("the imported ledger has another anchor".into());
    }
    Ok([list, diagnose, reconcile, verify, export, import])
}
