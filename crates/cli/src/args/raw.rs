use std::time::Duration;

use clap::{ArgGroup, Args};
use tallybook_domain::time::parse_age;

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["event", "task"]).required(true))]
pub struct Raw {
    pub event: Option<String>,
    /// The task's latest event that has a payload
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Its latest that failed
    #[arg(long, conflicts_with = "event")]
    pub failed: bool,
    /// Why you need it; kept in the journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: String,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["event", "older_than"]).required(true))]
pub struct Erase {
    /// An event, report or review; or a task, for every title, body and link that it has had
    pub event: Option<String>,
    /// The raw, and only the raw, of every event at least this old, such as 30d, 12h or 45min
    #[arg(long, value_name = "DURATION", value_parser = parse_age)]
    pub older_than: Option<Duration>,
    /// Why; kept in the journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: String,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Export {
    /// Include raw payloads; for operators, and itself recorded
    #[arg(long, requires = "reason")]
    pub with_raw: bool,
    /// Why you need them; kept in the journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "with_raw")]
    pub reason: Option<String>,
}
