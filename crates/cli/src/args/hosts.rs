//! The arguments of `setup`, `doctor` and `hook`, which connect an agent host to the ledger.

use clap::Args;
use tallybook_hosts::Host;

#[derive(Args)]
pub struct Setup {
    /// One of claude-code, codex, copilot, cursor or gemini
    pub host: String,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Take Tallybook out of the host's settings; the ledger stays. For operators
    #[arg(long)]
    pub remove: bool,
}

#[derive(Args)]
pub struct Doctor {
    /// Look at this host only, and require that it is set up
    pub host: Option<String>,
}

#[derive(Args)]
pub struct Hook {
    /// One of claude-code, codex, copilot, cursor or gemini
    #[arg(required_unless_present = "drain")]
    pub host: Option<Host>,
    /// Wait for the store, and record the events that hooks could not
    #[arg(long, hide = true)]
    pub drain: bool,
}
