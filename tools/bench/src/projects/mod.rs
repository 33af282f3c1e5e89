//! Diagnosing FCoP projects, beside reading their files and beside the `fcop` library.

mod generate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use self::generate::{Counts, Generation};
use crate::samples::Samples;
use crate::{Result, process, table};

const COMMANDS: [&[&str]; 3] = [&["diagnose"], &["diagnose", "--json"], &["reconcile", "--json"]];
const PEER_SCRIPT: &str = include_str!("../../peers/fcop_list.py");
const PEER_TASKS: usize = 1000;

#[derive(clap::Args)]
pub struct Projects {
    /// How many documents each project holds
    #[arg(long, value_delimiter = ',', default_value = "10000,100000")]
    documents: Vec<usize>,
    /// Runs of each command
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// A Python with `fcop` installed, to compare with its listing of 1,000 tasks
    #[arg(long)]
    fcop_python: Option<PathBuf>,
}

impl Projects {
    pub fn run(&self, binary: &Path, scratch: &Path) -> Result<()> {
        println!(
            "| FCoP | Documents | Command | Runs | Median | p99 | Peak memory \
             | Reading the files | To reading | To smallest |\n|---|--:|---|{}",
            "--:|".repeat(7)
        );
        for generation in [Generation::Three, Generation::Four] {
            let mut smallest = [None; COMMANDS.len()];
            for &documents in &self.documents {
                let project = TempDir::new_in(scratch)?;
                let counts = generation.write(project.path(), |it| it.documents >= documents)?;
                check(binary, project.path(), &counts)?;
                for (arguments, smallest) in COMMANDS.iter().zip(&mut smallest) {
                    let (ours, floor) = self.beside_reading(binary, arguments, project.path())?;
                    println!(
                        "| {} | {documents} | `{}` | {} | {} | {:.1} × | {:.1} × |",
                        generation.name(),
                        arguments.join(" "),
                        table::figures(&ours),
                        table::time(floor.median()),
                        ours.median().div_duration_f64(floor.median()),
                        ours.median().div_duration_f64(*smallest.get_or_insert(ours.median())),
                    );
                }
            }
        }
        self.fcop_python.as_ref().map_or(Ok(()), |python| self.beside_fcop(binary, python, scratch))
    }

    /// The command and the floor take turns, so that a busy moment slows both.
    fn beside_reading(
        &self,
        binary: &Path,
        arguments: &[&str],
        project: &Path,
    ) -> Result<(Samples, Samples)> {
        let (mut ours, mut floor, mut peak_bytes) = (Vec::new(), Vec::new(), None);
        for _ in 0..self.runs {
            let started = Instant::now();
            read_all(project)?;
            floor.push(started.elapsed());
            let run = process::run(command(binary, arguments, project).stdout(Stdio::null()))?;
            ours.push(run.time);
            peak_bytes = peak_bytes.max(run.peak_bytes);
        }
        Ok((Samples::new(ours, peak_bytes)?, Samples::new(floor, None)?))
    }

    /// The library's time is that of one call, and ours that of the whole process.
    fn beside_fcop(&self, binary: &Path, python: &Path, scratch: &Path) -> Result<()> {
        let project = TempDir::new_in(scratch)?;
        let counts = Generation::Four.write(project.path(), |it| it.tasks >= PEER_TASKS)?;
        check(binary, project.path(), &counts)?;
        let run =
            process::output(Command::new(python).args(["-c", PEER_SCRIPT]).arg(project.path()))?;
        let reply: Value = serde_json::from_str(&run.stdout)?;
        if reply["tasks"] != counts.tasks {
            return Err(format!("fcop did not list {} tasks: {reply}", counts.tasks).into());
        }
        let theirs = Duration::from_secs_f64(reply["seconds"].as_f64().ok_or("fcop gave no time")?);
        let version = reply["version"].as_str().ok_or("fcop gave no version")?;
        println!("\n| {PEER_TASKS} tasks | Time | Times as fast |\n|---|--:|--:|");
        println!("| fcop {version} `list_envelopes`, once | {} | 1 |", table::time(theirs));
        for arguments in COMMANDS {
            let runs = (0..=self.runs).map(|_| command(binary, arguments, project.path()));
            let ours = process::time_each(runs)?.median();
            let ratio = theirs.div_duration_f64(ours);
            println!("| `{}` | {} | {ratio:.0} |", arguments.join(" "), table::time(ours));
        }
        Ok(())
    }
}

fn command(binary: &Path, arguments: &[&str], project: &Path) -> Command {
    let mut command = Command::new(binary);
    command.env_clear().args(arguments).arg("--project").arg(project);
    command
}

/// A project that is misread is an error, never a timing. This also warms the caches.
fn check(binary: &Path, project: &Path, counts: &Counts) -> Result<()> {
    // Only the totals are kept, so that this process stays small.
    #[derive(serde::Deserialize)]
    struct Totals {
        summary: Value,
        problems: Vec<Value>,
    }
    let file = tempfile::NamedTempFile::new()?;
    process::run(command(binary, &["reconcile", "--json"], project).stdout(file.reopen()?))?;
    let Totals { summary, problems } = serde_json::from_reader(std::io::BufReader::new(file))?;
    if summary["linked"] != counts.reports || !problems.is_empty() {
        return Err(format!("expected {} linked: {summary} {problems:?}", counts.reports).into());
    }
    Ok(())
}

/// The floor: one thread lists every folder and reads every file.
fn read_all(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            read_all(&entry.path())?;
        } else {
            fs::read(entry.path())?;
        }
    }
    Ok(())
}
