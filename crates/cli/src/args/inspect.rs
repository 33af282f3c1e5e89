use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallybook_domain::diagnostic::{FailOn, Format};
use tallybook_domain::projection::Consumer;
use tallybook_domain::time::Timestamp;

use super::one_of;

#[derive(Args)]
pub struct Diagnose {
    /// The tasks to diagnose [default: all]
    #[arg(value_name = "TASK")]
    pub tasks: Vec<String>,
    #[command(flatten)]
    pub options: DiagnosticOptions,
    /// The moment at which to judge whether leases have expired [default: now]
    #[arg(long, value_name = "TIME")]
    pub at: Option<Timestamp>,
    /// How to print it; `evidence` prints the input of the diagnosis, to keep as a fixture
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: DiagnoseFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DiagnoseFormat {
    Text,
    Markdown,
    Json,
    Evidence,
}

#[derive(Args)]
pub struct Reconcile {
    #[command(flatten)]
    pub options: DiagnosticOptions,
    /// How to print it
    #[arg(long, ignore_case = true, default_value = "text",
          value_parser = one_of::<Format>(Format::NAMES))]
    pub format: Format,
}

#[derive(Args)]
pub struct DiagnosticOptions {
    /// Read an FCoP project's folder instead of the ledger; nothing in it is changed
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The project's CodeFlowMu session records, if they lie outside it
    #[arg(long, value_name = "DIR", requires = "project", conflicts_with = "evidence")]
    pub sessions: Option<PathBuf>,
    /// Read a file of evidence instead of the ledger; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "project")]
    pub evidence: Option<PathBuf>,
    /// Exit 1 on a conflict, or with `missing` on anything that is not proven
    #[arg(long, ignore_case = true, value_parser = one_of::<FailOn>(FailOn::NAMES))]
    pub fail_on: Option<FailOn>,
}

#[derive(Args)]
pub struct Activity {
    /// List only this task's events
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Show the fields that this kind of reader may see
    #[arg(long, ignore_case = true, default_value = "api",
          value_parser = one_of::<Consumer>(Consumer::NAMES))]
    pub view: Consumer,
    /// List the events after this position in the journal [default: the latest]
    #[arg(long, value_name = "SEQ")]
    pub after: Option<u64>,
    /// List at most this many
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub limit: usize,
    /// Keep printing new events; with --json, one JSON object a line
    #[arg(long)]
    pub follow: bool,
}
