//! What a simulation went through.

use std::collections::BTreeMap;
use std::fmt;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tally {
    pub ledgers: u64,
    pub requests: u64,
    /// Distinct writes, by command.
    pub acknowledged: BTreeMap<&'static str, u64>,
    pub reused: u64,
    /// Writes whose first answer was `reused`, because the attempt that made them returned no
    /// answer.
    pub found_written: u64,
    pub lost_replies: u64,
    pub conflicts: u64,
    pub audits: u64,
    /// How often the clock came back from a year away.
    pub clock_returns: u64,
    pub upgrades: u64,
    /// Crashes in the command that found the rows out of date.
    pub crashes_in_upgrades: u64,
    pub kills: u64,
    /// Power cuts that happened during a command.
    pub power_cuts: u64,
    /// Crashes in the first command after a crash, which is the one that recovers.
    pub crashes_in_a_row: u64,
    /// Crashes by the change that they stopped, such as `rename /derived/log`. Digits are removed
    /// from paths.
    pub crashes_at: BTreeMap<String, u64>,
    pub io_errors: u64,
}

impl Tally {
    pub fn crashes(&self) -> u64 {
        self.kills + self.power_cuts
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |count: u64, what: &str| writeln!(f, "{count:>9}  {what}");
        line(self.ledgers, "ledgers")?;
        line(self.requests, "requests")?;
        line(self.acknowledged.values().sum(), "writes acknowledged")?;
        self.acknowledged
            .iter()
            .try_for_each(|(name, &count)| line(count, &format!("  {name}")))?;
        line(self.reused, "answers `reused`")?;
        line(self.found_written, "  for a write that had had no answer")?;
        line(self.lost_replies, "replies lost")?;
        line(self.conflicts, "key conflicts")?;
        line(self.audits, "audits")?;
        line(self.clock_returns, "returns of the clock from a year away")?;
        line(self.upgrades, "upgrades")?;
        line(self.io_errors, "I/O errors and full disks")?;
        line(self.crashes(), "crashes")?;
        line(self.kills, "  kills")?;
        line(self.power_cuts, "  power cuts")?;
        line(self.crashes_in_a_row, "  in the first command after a crash")?;
        line(self.crashes_in_upgrades, "  in a command that upgrades")?;
        self.crashes_at.iter().try_for_each(|(place, &count)| line(count, &format!("  at {place}")))
    }
}
