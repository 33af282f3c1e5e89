//! The command line. These types only name things; the domain validates them.

mod evidence;
mod gate;
pub mod help;
mod hosts;
mod inspect;
mod mcp;
pub mod mistake;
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

const AFTER_HELP: &str = "\
New here? Run `tallybook demo`. `tallybook COMMAND --help` explains one command.
An operator is a person or script that acts with no session, outside an agent's shell.";

/// Records what AI agents really ran on which files, and says whether a commit may be merged.
#[derive(Parser)]
#[command(name = "tallybook", version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// Print the answer, or the error, as one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Use the ledger in this folder instead of the project's [env: TALLYBOOK_DIR]
    #[arg(long, global = true, value_name = "DIR")]
    pub ledger: Option<PathBuf>,
    /// Act as this agent's session [env: TALLYBOOK_SESSION]
    #[arg(long, global = true, value_name = "ID")]
    pub session: Option<String>,
    /// Make a write safe to retry: a repeat with this key returns the first result
    #[arg(long, global = true)]
    pub key: Option<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Action {
    /// Watch a false "the tests pass" get caught, in a throwaway project
    Demo,
    /// Create this project's ledger, and add checks to tallybook.toml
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
    /// Run the required checks that have not yet passed on the working files
    Check(Check),
    /// Say whether a commit may be merged; exits 1 if not
    Gate(Gate),
    /// Approve a commit that has no task, or that changed after its task was accepted
    Approve(Approve),
    /// Sign the proof for a commit, so that CI can judge it without the ledger
    Receipt(MakeReceipt),
    /// Connect an agent host, such as Claude Code or Codex, to this project
    Setup(Setup),
    /// Find faults in the setup, and say how to mend them; exits 1 if there is one
    Doctor(Doctor),
    /// Create, list, claim, accept and reject tasks
    #[command(subcommand)]
    Task(TaskAction),
    /// Start, end and list agents' sessions
    #[command(subcommand)]
    Session(SessionAction),
    /// Run a command in a session, and record how it ended; with --key, at most once
    Run(Run),
    /// Say whether an interrupted `run --key` took effect
    #[command(subcommand)]
    Effect(EffectAction),
    /// Record an action or a skill on the agent's own word
    #[command(subcommand)]
    Record(RecordKind),
    /// Report on the task that this session holds
    Report(Report),
    /// Give a verdict on another agent's report, without moving the task
    Review(Review),
    /// Record a later observation about a review or a task
    Eval(Eval),
    /// Show which records belong to each task, and which are missing
    Diagnose(Diagnose),
    /// Show which task each report belongs to
    Reconcile(Reconcile),
    /// List what happened, without commands' text or output
    Activity(Activity),
    /// Count how often each skill was configured, bound, invoked and verified
    Skills {
        /// Count only this task's skills
        #[arg(long, value_name = "ID")]
        task: Option<String>,
        /// Read a CodeFlowMu project's skill journal instead of the ledger; nothing is changed
        #[arg(long, value_name = "DIR")]
        project: Option<PathBuf>,
    },
    /// Show an event's unfiltered data, and record the read; for operators
    Raw(Raw),
    /// Destroy a pasted secret or old raw payloads for good; for operators
    Erase(Erase),
    /// Look up what the write with a given --key did
    #[command(subcommand)]
    Submission(SubmissionAction),
    /// Check that nothing in the ledger was damaged or altered
    Verify {
        /// An anchor that an earlier `verify` printed, which the journal must still hold
        #[arg(long, value_name = "SEQ:HASH")]
        anchor: Option<tallybook_domain::journal::Anchor>,
    },
    /// Rebuild derived state and task files from the journal; for operators
    Repair {
        /// Go on from a journal that has lost its last entries, and record that
        #[arg(long)]
        accept_loss: bool,
    },
    /// Print the whole ledger as JSON Lines, to back it up or to change stores
    Export(Export),
    /// Fill an empty ledger from an export; for operators
    Import {
        /// The file that `export` wrote; - is stdin
        file: PathBuf,
    },
    /// Give an agent the ledger's tools, over MCP on stdin and stdout
    Mcp(Mcp),
    /// Record one event of an agent's host, from stdin; always exits 0
    Hook(Hook),
    /// Serve the web panel and the HTTP API
    Serve(Serve),
    /// Make, list and revoke the tokens that a server accepts; for operators
    #[command(subcommand)]
    Token(TokenAction),
    /// Say what an error or finding code means, and what to do about it
    Explain {
        /// A code such as check_not_run [default: list them all]
        code: Option<String>,
    },
    /// Print a completion script for your shell
    Completions {
        /// The shell to complete commands in
        shell: clap_complete::Shell,
    },
    /// Write a man page for each command into a folder
    #[command(hide = true)]
    Man { dir: PathBuf },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SubmissionAction {
    /// Show the first result of the write with this idempotency key
    Show {
        /// The value that the write gave as --key
        #[arg(value_name = "KEY")]
        submission_key: String,
    },
}

#[derive(Args)]
pub struct Body {
    /// The full text, which may be Markdown
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub body: Option<String>,
    /// Read the full text from a file; - is stdin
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
