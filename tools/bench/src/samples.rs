//! The timings of one path.

use std::time::Duration;

use crate::Result;
use crate::process::Run;

pub struct Samples {
    /// The times are sorted, and there is at least one.
    times: Vec<Duration>,
    /// The largest resident set of any process that took part, where the system tells.
    pub peak_bytes: Option<u64>,
}

impl Samples {
    pub fn new(mut times: Vec<Duration>, peak_bytes: Option<u64>) -> Result<Self> {
        if times.is_empty() {
            return Err("nothing was timed".into());
        }
        times.sort();
        Ok(Self { times, peak_bytes })
    }

    pub fn of_runs(runs: &[Run]) -> Result<Self> {
        let peak_bytes = runs.iter().filter_map(|run| run.peak_bytes).max();
        Self::new(runs.iter().map(|run| run.time).collect(), peak_bytes)
    }

    pub fn pool(parts: Vec<Self>) -> Result<Self> {
        let peak_bytes = parts.iter().filter_map(|part| part.peak_bytes).max();
        Self::new(parts.into_iter().flat_map(|part| part.times).collect(), peak_bytes)
    }

    pub fn count(&self) -> usize {
        self.times.len()
    }

    /// Uses the nearest rank, so the 99th percentile of fewer than 100 samples is the slowest.
    pub fn percentile(&self, percent: usize) -> Duration {
        self.times[(self.count() * percent).div_ceil(100) - 1]
    }

    pub fn fastest(&self) -> Duration {
        self.times[0]
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        for (count, median, p99) in [(1, 1, 1), (5, 3, 5), (200, 100, 198)] {
            let times = (1..=count).rev().map(Duration::from_secs).collect();
            let samples = Samples::new(times, None).unwrap();
            assert_eq!(
                (samples.median().as_secs(), samples.percentile(99).as_secs()),
                (median, p99)
            );
        }
    }
}
