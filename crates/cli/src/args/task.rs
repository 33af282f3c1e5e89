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
        /// One line that says what to do; quote it if it has spaces
        title: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a task that is in inbox or active; a list that you give replaces the old one
    Edit {
        /// The task's id, or just its number
        id: String,
        /// The revision that `task show` gives, so that you overwrite nobody's edit; the first is 1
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
    /// Show where a task stands, with its checks, reports and reviews
    Show {
        /// The task's id, or just its number
        id: String,
    },
    /// Take a task for this session, renew its lease, or take your unreviewed report back
    #[command(group = ArgGroup::new("which").args(["id", "next"]).required(true))]
    Claim {
        /// The task's id, or just its number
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
    /// Show the reported work as a patch
    Diff {
        /// The task's id, or just its number
        id: String,
    },
    /// Approve the reported work and mark the task as done, if the work is proven
    Accept {
        #[command(flatten)]
        decision: Decide,
        /// Accept work that is not proven, and say why; for operators
        #[arg(long, value_name = "REASON", allow_hyphen_values = true)]
        despite: Option<String>,
    },
    /// Turn down the reported work, and send the task back to the inbox
    Reject(Decide),
    /// Answer a blocked agent's question, and return the task to the inbox
    Answer {
        /// The task's id, or just its number
        id: String,
        /// The answer, which the task's next holder is shown
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Refuse unless this is still the task's current final report
        #[arg(long)]
        report: Option<String>,
    },
    /// Add a note to a task, without changing its stage
    Note {
        /// The task's id, or just its number
        id: String,
        /// The note, which the task's next holder is shown
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Put an accepted or cancelled task back in the inbox; for operators
    Reopen(Move),
    /// Call off an open task; an agent may cancel only what it created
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
    /// How urgent it is: P0 is the most urgent, and a new task has P2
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
    /// List at most this many [default: all]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args)]
pub struct Move {
    /// The task's id, or just its number
    pub id: String,
    /// The reason, which the task's next holder is shown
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
