//! The command line. These types only name things; the domain validates them.

mod evidence;
mod gate;
mod hosts;
mod inspect;
mod mcp;
mod raw;
mod server;
mod task;

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
pub use evidence::*;
pub use gate::*;
pub use hosts::*;
pub use inspect::*;
pub use mcp::*;
pub use raw::*;
pub use server::*;
pub use task::*;

/// A local-first evidence ledger for teams of AI agents.
#[derive(Parser)]
#[command(name = "tallybook", version, after_help = "New here? Run `tallybook demo`.")]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// Print one JSON document on stdout, errors too
    #[arg(long, global = true)]
    pub json: bool,
    /// The ledger's folder, if not this project's [env: TALLYBOOK_DIR]
    #[arg(long, global = true, value_name = "DIR")]
    pub ledger: Option<PathBuf>,
    /// The session to act as [env: TALLYBOOK_SESSION]
    #[arg(long, global = true, value_name = "ID")]
    pub session: Option<String>,
    /// Makes a write safe to retry: the same key and request give the first result
    #[arg(long, global = true)]
    pub key: Option<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Play a short team story in a throwaway ledger
    Demo,
    /// Create this project's ledger
    Init {
        /// Where to keep it: sqlite (the default), fs (plain files), or a postgres:// URL
        #[arg(long)]
        store: Option<String>,
        /// Add a command that every commit must pass to tallybook.toml; may be repeated
        #[arg(long = "check", value_name = "CMD")]
        checks: Vec<String>,
    },
    /// Show what needs you, what is ready to accept, and what is under way
    Status,
    /// Run the required checks that have no pass on the working files
    Check(Check),
    /// Say whether a commit may be merged; exits 1 if not
    Gate(Gate),
    /// Approve a commit that has no task, or that changed after its task was accepted
    Approve(Approve),
    /// Sign what the ledger knows of a commit, for a gate that has no ledger
    Receipt(MakeReceipt),
    /// Connect an agent host to this project: the MCP server, hooks and sandbox access
    Setup(Setup),
    /// Check the whole connection, and say how to mend each fault; exits 1 if there is one
    Doctor(Doctor),
    /// Create, find, take, answer and decide tasks
    #[command(subcommand)]
    Task(TaskAction),
    /// Start, end and list agents' sessions
    #[command(subcommand)]
    Session(SessionAction),
    /// Run a command, keep the lease alive, and record what was seen; with --key, only once
    Run(Run),
    /// Settle a once-only command whose end nobody saw
    #[command(subcommand)]
    Effect(EffectAction),
    /// Record, on the agent's word, something that it did
    #[command(subcommand)]
    Record(RecordKind),
    /// Report on the task that this session holds
    Report(Report),
    /// Approve or reject another agent's report
    Review(Review),
    /// Note an observation on a review or task; it moves nothing
    Eval(Eval),
    /// Show which evidence belongs to each task
    Diagnose(Diagnose),
    /// Show which task each report belongs to
    Reconcile(Reconcile),
    /// List events, with only their allowlisted fields
    Activity(Activity),
    /// Count skills as configured, bound, invoked and result-verified
    Skills {
        /// Only this task's
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Read a CodeFlowMu project's skill journal instead of the ledger; nothing is changed
        #[arg(long, value_name = "DIR")]
        project: Option<PathBuf>,
    },
    /// Read an event's raw payload; for operators, and itself recorded
    Raw(Raw),
    /// Destroy a pasted secret or old raw for good; for operators
    Erase(Erase),
    /// Look up what a key did
    #[command(subcommand)]
    Submission(SubmissionAction),
    /// Check the journal's hash chain, and all that is derived from it
    Verify {
        /// An anchor that an earlier `verify` printed, which the journal must still hold
        #[arg(long, value_name = "SEQ:HASH")]
        anchor: Option<tallybook_domain::journal::Anchor>,
    },
    /// Rebuild derived state and task files from the journal; no entry is rewritten. For operators
    Repair {
        /// Go on from a journal that has lost its last entries, and record that
        #[arg(long)]
        accept_loss: bool,
    },
    /// Print the whole ledger as JSON Lines, to back it up or to change stores
    Export(Export),
    /// Fill an empty ledger from an export; for operators
    Import {
        /// The export; - is stdin
        file: PathBuf,
    },
    /// Serve the ledger's tools to an agent's host, over MCP on stdin and stdout
    Mcp(Mcp),
    /// Record one event of an agent's host, from stdin; always exits 0
    Hook(Hook),
    /// Serve the web panel and the HTTP API
    Serve(Serve),
    /// Make, list and revoke the tokens that a server accepts; for operators
    #[command(subcommand)]
    Token(TokenAction),
    /// Say what a code means and what to do; with no code, list them all
    Explain { code: Option<String> },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
    /// Write a man page for each command into a folder
    #[command(hide = true)]
    Man { dir: PathBuf },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SubmissionAction {
    /// Show the first result of a key
    Show {
        #[arg(value_name = "KEY")]
        submission_key: String,
    },
}

#[derive(Args)]
pub struct Body {
    /// The body, as text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub body: Option<String>,
    /// The body, from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    pub body_file: Option<PathBuf>,
}

/// Parses one of the domain's named values, and lists the names in help and errors.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

#[test]
fn the_definition_is_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
