use std::time::Duration;

use clap::{ArgGroup, Args};
use tallybook_domain::time::parse_age;

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["event", "task"]).required(true))]
pub struct Raw {
    /// The event's id, as `activity` shows it
    pub event: Option<String>,
    /// Read this task's latest event that has a payload
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// With --task, read its latest event that failed
    #[arg(long, conflicts_with = "event")]
    pub failed: bool,
    /// Why you need it; kept in the journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: String,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").args(["event", "older_than"]).required(true))]
pub struct Erase {
    /// The id of an event, report or review; or of a task, to erase every text that it has had
    pub event: Option<String>,
    /// Erase only the raw payloads, of every event at least this old, such as 30d, 12h or 45min
    #[arg(long, value_name = "DURATION", value_parser = parse_age)]
    pub older_than: Option<Duration>,
    /// Why you erase it; kept in the journal, so do not repeat the secret
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: String,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct Export {
    /// Include raw payloads, and record that they were read; for operators
    #[arg(long, requires = "reason")]
    pub with_raw: bool,
    /// Why you need them; kept in the journal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires = "with_raw")]
    pub reason: Option<String>,
}
