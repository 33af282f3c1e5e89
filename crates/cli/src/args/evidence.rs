use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};
use tallybook_domain::request::{SkillLevel, Verdict, WorkOutcome};

use super::{Body, one_of};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum SessionAction {
    /// Open a session, and print its id
    Start {
        /// The agent's name; an agent cannot review reports made under its own name
        #[arg(long, value_name = "NAME")]
        agent: String,
        /// Take only tasks that are addressed to this role, or to no role
        #[arg(long)]
        role: Option<String>,
        /// The thread of work that it belongs to
        #[arg(long, value_name = "NAME")]
        thread: Option<String>,
    },
    /// End this session for good, and release its task
    End,
    /// List sessions, oldest first
    List,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    pub claims: Claims,
    /// The program and its arguments, after --
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub argv: Vec<OsString>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum EffectAction {
    /// Say whether the run with this key took effect, when nobody saw it end
    #[command(group = ArgGroup::new("answer").args(["happened", "did_not_happen"]).required(true))]
    Resolve {
        /// The value that the run gave as --key
        #[arg(value_name = "KEY")]
        effect: String,
        /// It took effect, so a retry exits 0 without running
        #[arg(long)]
        happened: bool,
        /// It did not, so a retry runs the command
        #[arg(long)]
        did_not_happen: bool,
    },
}

#[derive(Args)]
pub struct Claims {
    /// The task that it is for; checked against the one that the session holds
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// The agent's name; checked against the session's
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// The thread; checked against the session's
    #[arg(long, value_name = "NAME")]
    pub thread: Option<String>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum RecordKind {
    /// Record an action
    Action {
        /// command.run, file.read, file.edit, file.write, data.query, browser.action, tool.call,
        /// or one of your own
        #[arg(value_name = "TYPE")]
        action_type: String,
        #[command(flatten)]
        record: Record,
    },
    /// Record the use of a skill
    Skill {
        /// The skill's name
        name: String,
        /// How far its use went; no level implies another
        #[arg(long, ignore_case = true, value_parser = one_of::<SkillLevel>(SkillLevel::NAMES))]
        level: SkillLevel,
        #[command(flatten)]
        record: Record,
    },
}

#[derive(Args)]
pub struct Record {
    #[command(flatten)]
    pub claims: Claims,
    /// Details, kept as the raw payload; readers see only its allowlisted fields
    #[arg(long, value_name = "JSON")]
    pub payload: Option<String>,
    /// The payload, from a file; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with = "payload")]
    pub payload_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("kind").args(["outcome", "progress"]).required(true))]
pub struct Report {
    /// The task's id, or just its number
    pub task: String,
    /// How the work ended; this ends the lease and sends the task to review
    #[arg(long, ignore_case = true, value_parser = one_of::<WorkOutcome>(WorkOutcome::NAMES))]
    pub outcome: Option<WorkOutcome>,
    /// Tell how the work is going, and keep the task
    #[arg(long)]
    pub progress: bool,
    #[command(flatten)]
    pub body: Body,
}

#[derive(Args)]
pub struct Review {
    /// The id of the task's current final report, as `task show` gives it
    pub report: String,
    /// Your verdict; the task itself moves only with `task accept` or `task reject`
    #[arg(long, ignore_case = true, value_parser = one_of::<Verdict>(Verdict::NAMES))]
    pub verdict: Verdict,
    /// A skill whose result an approval vouches for; may be repeated
    #[arg(long = "skill", value_name = "NAME")]
    pub skills: Vec<String>,
    #[command(flatten)]
    pub body: Body,
}

#[derive(Args)]
pub struct Eval {
    /// The id of the review or task that the observation is about
    #[arg(value_name = "REVIEW|TASK")]
    pub subject: String,
    #[command(flatten)]
    pub body: Body,
}
