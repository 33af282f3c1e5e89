//! The commands that each shape is timed with.

use std::fs;
use std::process::{Command, Stdio};

use clap::ValueEnum;

use super::seed::{BESIDE_CHAIN, labels};
use super::{Shape, TASKS, cache};
use crate::round::Tallies;
use crate::samples::Samples;
use crate::subject::{StoreKind, Subject, body_of};
use crate::{Bench, Result, process};

const RECORD: &str = "record action file.edit";
const NOT_FOUND: i32 = 2;

pub struct Player {
    subject: Subject,
    session: String,
    shape: Shape,
    size: usize,
    cold: bool,
    tallies: Tallies,
}

impl Player {
    pub fn seat(
        bench: &Bench,
        store: StoreKind,
        shape: Shape,
        size: usize,
        cold: bool,
    ) -> Result<Self> {
        let subject = Subject::empty(bench, store)?;
        let session = subject.session("author")?;
        let name = shape.to_possible_value().expect("no shape is hidden");
        let job = ["shape", name.get_name(), &size.to_string(), &session];
        process::run(&mut subject.worker(None, &job)?)?;
        if shape == Shape::Bodies {
            fs::write(subject.folder().join("body.md"), body_of(size))?;
        }
        Ok(Self { subject, session, shape, size, cold, tallies: Tallies::new() })
    }

    /// Rounds count from 1.
    pub fn play(&mut self, round: usize) -> Result<()> {
        let create = format!("task create Timed --key timed-{round}");
        match self.shape {
            Shape::Actions => {
                self.time("record", RECORD)?;
                self.time("show", "task show 1")?;
                self.time("diagnose one", "diagnose 1")?;
                self.time("page of activity", "activity --task 1 --limit 50")?;
                let raw = ["--json", "raw", "--task", "1", "--failed", "--reason", "Timing"];
                self.tally("raw --failed, with no match", self.subject.command(&raw), NOT_FOUND)?;
                self.time("report progress", "report 1 --progress --body Going")
            }
            Shape::Chain => {
                let (head, end) = (BESIDE_CHAIN + round, BESIDE_CHAIN + self.size + round);
                self.time("create at its end", &format!("{create} --after {}", end - 1))?;
                let edit = format!("task edit 1 --revision {round} --after {end}");
                self.time("edit, with a check for a cycle", &edit)?;
                self.time("claim --next", "task claim --next")?;
                self.untimed(&format!("report {head} --outcome done"))?;
                // The operator accepts the report, since nobody may accept their own work.
                let accept = self.subject.command(&["--json", "task", "accept", &head.to_string()]);
                self.tally("accept its head", accept, 0)
            }
            Shape::Bodies => {
                self.time("create", &format!("{create} --body-file body.md"))?;
                self.time("show", &format!("task show {round}"))?;
                self.time("list of 100", &format!("task list --limit {TASKS}"))
            }
            Shape::Labels => {
                let labels = labels(self.size).join(" --label ");
                self.time("create", &format!("{create} --label {labels}"))?;
                self.time("claim", &format!("task claim {round}"))?;
                self.time("record", RECORD)?;
                self.time("list of 50 by label", "task list --label label-0 --limit 50")?;
                self.untimed(&format!("task release {round}"))
            }
            Shape::Leases => {
                self.time("claim --next", "task claim --next")?;
                // This report is refused unless the claim took the oldest task, whose lease had
                // lapsed.
                self.untimed(&format!("report {round} --outcome done"))
            }
            Shape::Cold => {
                self.time("show", &format!("task show {}", round.min(self.size)))?;
                self.time("create", &create)
            }
        }
    }

    pub fn finish(mut self) -> Result<Vec<(&'static str, Samples)>> {
        // An attempt ends only once.
        if self.shape == Shape::Actions {
            self.time("report, final", "report 1 --outcome done --body Done")?;
        }
        let tallies = self.tallies.into_iter();
        tallies.map(|(name, it)| Ok((name, Samples::new(it.times, it.peak_bytes)?))).collect()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.subject.command(&["--json"]);
        command.args(line.split(' ')).env("TALLYBOOK_SESSION", &self.session);
        command
    }

    fn untimed(&self, line: &str) -> Result<()> {
        process::output(&mut self.command(line)).map(drop)
    }

    fn time(&mut self, name: &'static str, line: &str) -> Result<()> {
        self.tally(name, self.command(line), 0)
    }

    fn tally(&mut self, name: &'static str, mut command: Command, status: i32) -> Result<()> {
        if self.cold {
            cache::evict(self.subject.folder())?;
        }
        let run = process::expect(command.stdout(Stdio::null()), status);
        let run = run.map_err(|error| format!("{name}: {error}"))?;
        let tally = self.tallies.entry(name).or_default();
        tally.times.push(run.time);
        tally.peak_bytes = tally.peak_bytes.max(run.peak_bytes);
        Ok(())
    }
}
