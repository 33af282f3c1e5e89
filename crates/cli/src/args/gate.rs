use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tallybook_domain::diagnostic::Format;

use super::one_of;

#[derive(Args)]
pub struct Check {
    /// Also run these tasks' own checks
    #[arg(value_name = "ID")]
    pub tasks: Vec<String>,
    /// Run every check, also those that have passed on these files
    #[arg(long)]
    pub force: bool,
    /// The branch to merge into, whose settings apply [default: as for `gate`]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// Skip what a trusted receipt in this file proves; `notes` reads git notes. May be repeated
    #[arg(long = "receipt", value_name = "FILE")]
    pub receipts: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Judged {
    /// Tasks that count as part of the commit, besides those that the ledger finds
    #[arg(value_name = "ID")]
    pub tasks: Vec<String>,
    /// The commit to judge [default: HEAD]
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,
    /// The branch to merge into [default: origin/HEAD, origin/main, origin/master, main or master]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
}

#[derive(Args)]
pub struct Gate {
    #[command(flatten)]
    pub scope: Judged,
    /// Count the receipts in this file, with no need of a ledger; - is stdin, and `notes` fetches git
    /// notes from origin. May be repeated
    #[arg(long = "receipt", value_name = "FILE")]
    pub receipts: Vec<PathBuf>,
    /// How to print the verdict
    #[arg(long, default_value = "text", ignore_case = true, value_parser = one_of::<Format>(Format::NAMES))]
    pub format: Format,
}

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    pub scope: Judged,
    /// Approve in spite of the gate's current findings, and say why; for operators
    #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
    pub despite: Option<String>,
}

#[derive(Args)]
pub struct MakeReceipt {
    #[command(flatten)]
    pub scope: Judged,
    /// An OpenSSH Ed25519 private key, or the public key of one that ssh-agent holds
    #[arg(long, value_name = "KEY")]
    pub signer: PathBuf,
    /// Add it to the git note on the commit's tree at this remote [default: origin]
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, default_missing_value = "origin")]
    pub push: Option<String>,
    /// How to print it
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    pub format: ReceiptFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ReceiptFormat {
    /// One envelope on each line
    Jsonl,
    /// A summary for a pull request, with the envelopes folded inside
    Markdown,
}
