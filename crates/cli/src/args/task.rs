use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand};
use tallybook_domain::request::{OptionalField, Priority};
use tallybook_domain::stage::Stage;
use tallybook_domain::time::parse_duration;

use super::{Body, one_of};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum TaskAction {
    /// Add a task; give --key to make it safe to retry
    Create {
        title: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a task in inbox or active; a list that is given replaces the old one
    Edit {
        id: String,
        /// The revision that you read; the first is 1
        #[arg(long, value_name = "N")]
        revision: u32,
        /// A new title
        #[arg(long, allow_hyphen_values = true)]
        title: Option<String>,
        #[command(flatten)]
        fields: Fields,
        /// Empty a field; may be repeated
        #[arg(long, value_name = "FIELD", ignore_case = true,
              value_parser = one_of::<OptionalField>(OptionalField::NAMES))]
        clear: Vec<OptionalField>,
    },
    /// List tasks, oldest first
    List(List),
    /// Show a task with its attempts, reports and reviews
    Show { id: String },
    /// Take a task for this session, renew its lease, or take your unreviewed report back
    #[command(group = ArgGroup::new("which").args(["id", "next"]).required(true))]
    Claim {
        id: Option<String>,
        /// Take the most urgent ready task that fits the session's role
        #[arg(long)]
        next: bool,
        /// How long the lease lasts after the session's last entry [default: 30m]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        ttl: Option<Duration>,
    },
    /// Put an active task back in the inbox
    Release(Move),
    /// Show the change that a task's final report describes, as a patch
    Diff { id: String },
    /// Approve a task's reported change and mark it as done, if the work is proven
    Accept {
        #[command(flatten)]
        decision: Decide,
        /// Accept work that is not proven, and say why; for operators
        #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
        despite: Option<String>,
    },
    /// Send a task in review back to the inbox
    Reject(Decide),
    /// Answer the question in a blocked report, and hand the task back; this is no rejection
    Answer {
        id: String,
        /// The answer; the task's next holder is told
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Refuse unless this is still the task's current final report
        #[arg(long)]
        report: Option<String>,
    },
    /// Add a note to a task in any stage; it moves nothing
    Note {
        id: String,
        /// The note; the task's next holder is told
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Put an accepted or cancelled task back in the inbox; for operators
    Reopen(Move),
    /// Give up an open task for good; an agent may cancel only what it created
    Cancel(Move),
    /// File away a task that is done
    Archive(Move),
}

#[derive(Args)]
pub struct Fields {
    #[command(flatten)]
    pub body: Body,
    /// The role that asks for it
    #[arg(long, value_name = "ROLE")]
    pub from: Option<String>,
    /// The role that should take it
    #[arg(long, value_name = "ROLE")]
    pub to: Option<String>,
    /// The thread of work that it belongs to
    #[arg(long, value_name = "NAME")]
    pub thread: Option<String>,
    /// P0 is the most urgent; a new task has P2
    #[arg(long, ignore_case = true, value_parser = one_of::<Priority>(Priority::NAMES))]
    pub priority: Option<Priority>,
    /// The task that it is part of
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// A task that must be done first; may be repeated
    #[arg(long, value_name = "ID")]
    pub after: Vec<String>,
    /// A related task; may be repeated
    #[arg(long = "ref", value_name = "ID")]
    pub refs: Vec<String>,
    /// A label; may be repeated
    #[arg(long = "label", value_name = "LABEL")]
    pub labels: Vec<String>,
    /// A command that the work must pass, such as "cargo test"; may be repeated
    #[arg(long = "check", value_name = "CMD")]
    pub checks: Vec<String>,
    /// The URL or id of the same work in another tracker
    #[arg(long, value_name = "URL_OR_ID")]
    pub link: Option<String>,
}

#[derive(Args)]
pub struct List {
    /// Only tasks in this stage
    #[arg(long, ignore_case = true, value_parser = one_of::<Stage>(Stage::NAMES))]
    pub stage: Option<Stage>,
    /// Only tasks addressed to this role
    #[arg(long, value_name = "ROLE")]
    pub to: Option<String>,
    /// Only tasks with this label
    #[arg(long)]
    pub label: Option<String>,
    /// Only tasks that can be claimed now, in the order in which --next takes them
    #[arg(long)]
    pub ready: bool,
    /// Only tasks with all these words in their id, title, labels, link, branch or body
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub search: Option<String>,
    /// Go on from this task, the last of the page before
    #[arg(long, value_name = "ID")]
    pub after: Option<String>,
    /// At most so many [default: all]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args)]
pub struct Move {
    pub id: String,
    /// Why; the task's next holder is told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
}

#[derive(Args)]
pub struct Decide {
    #[command(flatten)]
    pub task: Move,
    /// Refuse unless this is still the task's current final report
    #[arg(long)]
    pub report: Option<String>,
}
