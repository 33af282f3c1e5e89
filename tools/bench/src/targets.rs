//! The targets that the figures of one run must meet.

use crate::table;

#[derive(Clone, Copy)]
pub enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Default)]
pub struct Targets(Vec<String>);

impl Targets {
    /// Sets a target for `ours` divided by `other`. Without `other`, the target is reported as not
    /// measured.
    pub fn ratio(
        &mut self,
        path: &str,
        unit: &str,
        ours: f64,
        other: Option<(&str, f64)>,
        bound: Bound,
    ) {
        let Some((name, theirs)) = other else {
            return self.0.push(format!("{path} | {ours:.2} {unit} | no peer | | | not measured"));
        };
        let ratio = ours / theirs;
        let (target, met) = match bound {
            Bound::AtLeast(least) => (format!("≥ {least}"), ratio >= least),
            Bound::AtMost(most) => (format!("≤ {most}"), ratio <= most),
        };
        self.0.push(format!(
            "{path} | {ours:.2} {unit} | {name}: {theirs:.2} {unit} | {ratio:.3} × | {target} × | {}",
            if met { "yes" } else { "**no**" },
        ));
    }

    pub fn limit(&mut self, path: &str, unit: &str, ours: f64, limit: f64) {
        self.ratio(path, unit, ours, Some(("limit", limit)), Bound::AtMost(1.0));
    }

    pub fn memory(&mut self, path: &str, bytes: Option<u64>, megabytes: f64) {
        if let Some(bytes) = bytes {
            self.limit(&format!("{path}, peak memory"), "MB", bytes as f64 / 1e6, megabytes);
        }
    }

    pub fn print(&self) {
        table::start("Targets", 1, "Path | Ours | Beside | Ratio | Target | Met");
        self.0.iter().for_each(|row| println!("| {row} |"));
    }
}
