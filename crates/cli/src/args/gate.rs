use clap::Args;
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
}

#[derive(Args)]
pub struct Judged {
    /// Tasks that count as part of the commit, besides those that the ledger finds
    #[arg(value_name = "ID")]
    pub tasks: Vec<String>,
    /// The commit [default: HEAD]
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
    /// How to print the verdict
    #[arg(long, default_value = "text", ignore_case = true, value_parser = one_of::<Format>(Format::NAMES))]
    pub format: Format,
}

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    pub scope: Judged,
    /// Override the findings that stand now, and say why; for operators
    #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
    pub despite: Option<String>,
}
