//! The runs of each command, at each size.

use crate::process::Run;
use crate::samples::Samples;
use crate::{Result, table};

/// A command's name, and the size of its ledger or repository.
type Key = (&'static str, usize);

/// The commands keep the order in which they first ran.
#[derive(Default)]
pub struct Timings(Vec<(Key, Vec<Run>)>);

impl Timings {
    /// The first run of a command only warms the caches, and is dropped.
    pub fn add(&mut self, name: &'static str, size: usize, run: Run) {
        match self.0.iter_mut().find(|(key, _)| *key == (name, size)) {
            Some((_, runs)) => runs.push(run),
            None => self.0.push(((name, size), Vec::new())),
        }
    }

    pub fn samples(&self, name: &'static str, size: usize) -> Result<Samples> {
        let found = self.0.iter().find(|(key, _)| *key == (name, size));
        Samples::of_runs(found.map_or(&[], |(_, runs)| runs))
    }

    /// The median, in milliseconds.
    pub fn median(&self, name: &'static str, size: usize) -> Result<f64> {
        Ok(self.samples(name, size)?.median().as_secs_f64() * 1e3)
    }

    pub fn print(&self) -> Result<()> {
        for ((name, size), runs) in &self.0 {
            let samples = Samples::of_runs(runs)?;
            let (figures, fastest) = (table::figures(&samples), table::time(samples.fastest()));
            println!("| {name} | {size} | {figures} | {fastest} |");
        }
        Ok(())
    }
}
