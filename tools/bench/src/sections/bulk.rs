//! `check` with a great deal to read: as a check's output, and as an untracked file.

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use crate::process::{self, Run};
use crate::repository::{self, Upstream};
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject};
use crate::targets::{Bound, Targets};
use crate::{Bench, Result, table};

const BYTES: usize = 1_000_000_000;
/// `cat` prints a log of this size over and over.
const LOG_BYTES: usize = 1_000_000;
const CHECKS_MAX: usize = 21;

pub fn run(bench: &Bench, targets: &mut Targets) -> Result<()> {
    let bytes = BYTES / bench.options.shrink;
    let columns = "Command | Runs | Median | p99 | Peak memory | Fastest | Processor time";
    table::start(&format!("A check's output of {} MB", bytes / 1_000_000), 1, columns);
    output(bench, bytes, targets)?;
    table::start(&format!("An untracked file of {} MB", bytes / 1_000_000), 1, columns);
    untracked_file(bench, bytes, targets)
}

/// The output is that of a verbose `cargo test`, so each line is read as a part of a run. One
/// printer formats each line, as a runner does. The other only copies, so no program is faster.
fn output(bench: &Bench, bytes: usize, targets: &mut Targets) -> Result<()> {
    let (subject, logs) = (project(bench, 1)?, bench.new_folder()?);
    write_log(File::create(logs.join("log"))?, LOG_BYTES)?;
    let formatting = format!("exec '{}' print {bytes}", env::current_exe()?.display());
    let copying =
        format!("cd '{}'\nexec cat{}", logs.display(), " log".repeat(bytes.div_ceil(LOG_BYTES)));
    fs::write(subject.folder().join("tallybook.toml"), "[checks.test]\nrun = 'sh print.sh'\n")?;
    let shell = |line: &str| {
        process::drain(Command::new("sh").args(["-c", line]).current_dir(subject.folder()), bytes)
    };
    for (printer, script) in [("formatted lines", formatting), ("`cat`", copying)] {
        fs::write(subject.folder().join("print.sh"), format!("echo running 1 test\n{script}\n"))?;
        let (mut bare, mut floor, mut wrapped) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..bench.options.trials {
            bare.push(shell("sh print.sh")?);
            floor.push(shell("sh print.sh | cat")?);
            wrapped.push(process::drain(&mut subject.command(&["check", "--force"]), bytes)?);
        }
        let bare = row(&format!("{printer}, bare"), &bare)?;
        row(&format!("Floor: {printer}, through one more `cat`"), &floor)?;
        let path = format!("{printer}, through `check`");
        let (wrapped, other) = (row(&path, &wrapped)?, Some(("bare", milliseconds(&bare))));
        targets.ratio(&path, "ms", milliseconds(&wrapped), other, Bound::AtMost(1.3));
        targets.memory(&path, wrapped.peak_bytes, 30.0);
    }
    Ok(())
}

fn untracked_file(bench: &Bench, bytes: usize, targets: &mut Targets) -> Result<()> {
    let (with, without) =
        (project(bench, bench.options.files)?, project(bench, bench.options.files)?);
    write_log(File::create(with.folder().join("large.log"))?, bytes)?;
    process::settle_disk()?;
    repository::settle_indexes([with.folder(), without.folder()])?;
    let check = |subject: &Subject| process::run(subject.command(&["check"]).stdout(Stdio::null()));
    let mut hash = repository::git_command(with.folder(), &["-c", "pack.compression=0"]);
    let hash = process::output(hash.args(["hash-object", "large.log"]))?;
    row("Floor: git hash-object", &[hash])?;
    row("The first `check`, which runs", &[check(&with)?])?;
    check(&without)?;

    let (mut later, mut plain) = (Vec::new(), Vec::new());
    for _ in 0..bench.options.rounds.min(CHECKS_MAX) {
        later.push(check(&with)?);
        plain.push(check(&without)?);
    }
    let (later, plain) = (row("A later `check`", &later)?, row("Without the file", &plain)?);
    // Hashing the file again would take dozens of times as long.
    let (path, other) = ("check beside a large file", Some(("without it", milliseconds(&plain))));
    targets.ratio(path, "ms", milliseconds(&later), other, Bound::AtMost(2.0));
    Ok(())
}

/// It has a second commit, since a first one counts as a change of every file.
pub(super) fn project(bench: &Bench, files: usize) -> Result<Subject> {
    let folder = Upstream::generate(bench, files, 1)?.checkout(bench)?;
    Subject::in_folder(bench, StoreKind::Sqlite, folder)
}

/// Writes whole lines until there are at least so many `bytes`.
pub fn write_log(to: impl Write, bytes: usize) -> Result<()> {
    let (mut out, mut written) = (BufWriter::with_capacity(64 << 10, to), 0);
    while written < bytes {
        let line = format!("test storage::journal::keeps_the_entry_at_{written} ... ok\n");
        out.write_all(line.as_bytes())?;
        written += line.len();
    }
    Ok(out.flush()?)
}

pub(super) fn row(name: &str, runs: &[Run]) -> Result<Samples> {
    let samples = Samples::of_runs(runs)?;
    let processor = Samples::new(runs.iter().map(|run| run.processor_time).collect(), None)?;
    let (fastest, processor) = (table::time(samples.fastest()), table::time(processor.median()));
    println!("| {name} | {} | {fastest} | {processor} |", table::figures(&samples));
    Ok(samples)
}

pub(super) fn milliseconds(samples: &Samples) -> f64 {
    samples.median().as_secs_f64() * 1e3
}
