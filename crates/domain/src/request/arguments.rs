//! The arguments of each command. Ids may be in any letter case, and a task may be given by its
//! number.
//!
//! Field names are part of request digests, so renaming a field needs a new digest version. A new
//! argument must be null, false or an empty list when it is not used, so that stored idempotency
//! keys still match.

use serde::{Deserialize, Serialize};

use super::payload::Payload;
use super::scope::Scope;
use crate::id::Id;
use crate::journal::Hash;
use crate::test_results::TestResults;

named_enum! {
    /// How urgent a task is. Ready tasks are claimed in this order.
    pub enum Priority {
        /// The highest priority.
        P0 = "P0",
        /// A high priority.
        P1 = "P1",
        /// The normal priority.
        P2 = "P2",
        /// The lowest priority.
        P3 = "P3",
    }
}

impl Priority {
    /// The priority of a task that is created without one.
    pub const DEFAULT: Self = Self::P2;
}

/// The fields of a new task, which needs a title, or the fields that an edit replaces.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskFields {
    /// The task's title.
    pub title: Option<String>,
    /// The free text.
    pub body: Option<String>,
    /// Who asked for the task.
    pub from: Option<String>,
    /// The role that the task is addressed to.
    pub to: Option<String>,
    /// The name of the thread of work that groups related tasks.
    pub thread: Option<String>,
    /// The task's priority.
    pub priority: Option<Priority>,
    /// The task that this task is a part of.
    pub parent: Option<String>,
    /// The tasks that must be done before this task can be claimed.
    pub after: Vec<String>,
    /// The tasks that this task mentions as context.
    pub refs: Vec<String>,
    /// The task's labels.
    pub labels: Vec<String>,
    /// The command lines that the work must pass. Each is split into words as a shell would split
    /// it.
    pub checks: Vec<String>,
    /// The URL or id of the same work in another tracker.
    pub link: Option<String>,
}

named_enum! {
    /// A field of a task that an edit can clear.
    pub enum OptionalField {
        /// Clears [`TaskFields::body`].
        Body = "body",
        /// Clears [`TaskFields::from`].
        From = "from",
        /// Clears [`TaskFields::to`].
        To = "to",
        /// Clears [`TaskFields::thread`].
        Thread = "thread",
        /// Clears [`TaskFields::parent`].
        Parent = "parent",
        /// Clears [`TaskFields::after`].
        After = "after",
        /// Clears [`TaskFields::refs`].
        Refs = "refs",
        /// Clears [`TaskFields::labels`].
        Labels = "labels",
        /// Clears [`TaskFields::checks`].
        Checks = "checks",
        /// Clears [`TaskFields::link`].
        Link = "link",
    }
}

/// The arguments of [`Command::EditTask`](super::Command::EditTask).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditTask {
    /// The id of the task.
    pub task_id: String,
    /// The revision that the caller read. The edit is refused if the task has changed since.
    pub revision: u32,
    /// The fields to replace.
    #[serde(flatten)]
    pub set: TaskFields,
    /// The fields to clear.
    pub clear: Vec<OptionalField>,
}

/// The arguments of [`Command::ClaimTask`](super::Command::ClaimTask).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimTask {
    /// The task to claim, or `None` for the next ready task.
    pub task_id: Option<String>,
    /// How long the lease lasts without renewal.
    #[serde(rename = "ttl")]
    pub ttl_seconds: Option<u64>,
}

impl ClaimTask {
    /// The lifetime of a lease when the claim gives none.
    pub const DEFAULT_TTL_SECONDS: u64 = 30 * 60;
}

/// The arguments for releasing, cancelling, archiving or reopening a task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MoveTask {
    /// The id of the task.
    pub task_id: String,
    /// The caller's explanation, as free text.
    pub reason: Option<String>,
}

/// The arguments for accepting or rejecting a task's final report.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DecideTask {
    /// The id of the task.
    pub task_id: String,
    /// If given, the decision is refused unless this report is still the current final report.
    pub report_id: Option<String>,
    /// The caller's explanation, as free text.
    pub reason: Option<String>,
    /// An operator's reason for accepting work that is not proven. It overrides the findings.
    pub despite: Option<String>,
}

/// The arguments of [`Command::AnswerTask`](super::Command::AnswerTask).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AnswerTask {
    /// The id of the task.
    pub task_id: String,
    /// If given, the answer is refused unless this report is still the current final report.
    pub report_id: Option<String>,
    /// The answer, as free text.
    pub text: String,
}

/// The arguments of [`Command::NoteTask`](super::Command::NoteTask).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoteTask {
    /// The id of the task.
    pub task_id: String,
    /// The note, as free text.
    pub text: String,
}

/// The arguments of [`Command::Approve`](super::Command::Approve). The change that is approved is
/// the request's [`work`](super::Origin::work).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ApproveCommit {
    /// The id of the commit.
    pub commit: String,
    /// An operator's reason for approving a commit that is not proven. It overrides the findings.
    pub despite: Option<String>,
    /// The tasks that the gate found to be involved.
    pub involved: Vec<String>,
    /// What the gate was asked, for the next step of a refusal.
    #[serde(default)]
    pub gate_scope: crate::GateScope,
}

/// The arguments of [`Command::StartSession`](super::Command::StartSession).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartSession {
    /// The name of the agent.
    pub agent: String,
    /// The agent's role, which decides the tasks that the agent may claim.
    pub role: Option<String>,
    /// The name of the thread of work that groups related tasks.
    pub thread: Option<String>,
}

/// What a caller states about its session. The ledger compares this with the stored session.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claims {
    /// The id of the task.
    pub task_id: Option<String>,
    /// The name of the agent.
    pub agent: Option<String>,
    /// The name of the thread of work that groups related tasks.
    pub thread: Option<String>,
}

/// The arguments of [`Command::RecordAction`](super::Command::RecordAction).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordAction {
    /// The kind of action, such as one of [`ACTION_TYPES`](crate::projection::ACTION_TYPES).
    #[serde(rename = "type")]
    pub action_type: String,
    /// What the caller states about its session.
    #[serde(flatten)]
    pub claims: Claims,
    /// The raw payload, which readers see only through projections.
    pub payload: Payload,
}

named_enum! {
    /// What a record says about a skill. No level implies another, and only an approving review can
    /// verify a skill's result.
    pub enum SkillLevel {
        /// The skill was available to the agent.
        Configured = "configured",
        /// The skill was assigned to a piece of work.
        Bound = "bound",
        /// The skill was run.
        Invoked = "invoked",
    }
}

/// The arguments of [`Command::RecordSkill`](super::Command::RecordSkill).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordSkill {
    /// The skill's name.
    pub name: String,
    /// What is being recorded about the skill.
    pub level: SkillLevel,
    /// What the caller states about its session.
    #[serde(flatten)]
    pub claims: Claims,
    /// The raw payload, which readers see only through projections.
    pub payload: Payload,
}

/// The arguments of [`Command::StartRun`](super::Command::StartRun).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartRun {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// What the caller states about its session.
    #[serde(flatten)]
    pub claims: Claims,
    /// Whether the command runs at the root of the working tree, as a task's own check must.
    pub at_root: bool,
    /// If the entry point knows the command to be a required check, the folder in which it runs, as
    /// in [`CheckSpec::dir`](crate::gate::CheckSpec::dir). Such a run needs no session.
    pub check_dir: Option<String>,
    /// Whether the first word is a program that can be found. If not, the word may be a pasted
    /// secret, and is stored only in the raw payload.
    #[serde(default)]
    pub names_a_program: bool,
    /// The state of this machine's lock on the request's idempotency key.
    pub key_lock: Option<KeyLock>,
    /// A random name for the process that runs the command. A process that gives a name must send
    /// heartbeats, and counts as alive for [`Self::ALIVE_FOR`] after each.
    pub owner: Option<String>,
}

/// The arguments of [`Command::RecordCheck`](super::Command::RecordCheck). The files before the run
/// are the request's [`work`](super::Origin::work).
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordCheck {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The folder in which it ran, as in [`CheckSpec::dir`](crate::gate::CheckSpec::dir).
    pub dir: String,
    /// Its own exit status, or `None` if it is known only to have failed.
    pub exit_code: Option<i32>,
    /// What its tests did.
    pub tests: TestResults,
    /// Whether some of its output was out of sight.
    pub output_unseen: bool,
    /// The tree of the files after it, unless they could not be read.
    pub tree_after: Option<String>,
    /// The paths that changed while it ran.
    pub changed: Vec<String>,
    /// The raw payload, as for an action of the type `command.run`.
    pub payload: Payload,
}

/// A lock that a process holds while it runs a command under an idempotency key. The lock is
/// released when the process dies, so it reveals a crash at once, while heartbeats take a minute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyLock {
    /// The lock's identity. Two processes have the same value only if they contend for the same
    /// lock.
    pub id: String,
    /// Whether another process holds the lock.
    pub contended: bool,
}

impl StartRun {
    /// How long a run counts as alive after a heartbeat.
    pub const ALIVE_FOR: std::time::Duration = std::time::Duration::from_secs(60);
}

/// States what became of a run that has an idempotency key and no recorded end.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolveEffect {
    /// The run's idempotency key.
    pub effect: String,
    /// Whether the command took effect.
    pub happened: bool,
    /// The state of this machine's lock on that idempotency key.
    pub key_lock: Option<KeyLock>,
}

/// The arguments of [`Command::FinishRun`](super::Command::FinishRun).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinishRun {
    /// The event that recorded the start.
    pub run: Id,
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The exit status as a shell gives it: 128 plus the number of a signal, or 127 if the program
    /// was not found.
    pub exit_code: i32,
    /// The signal that ended the command, if any.
    pub signal: Option<i32>,
    /// Whether a signal asked the command to stop, even if it then exited by itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// Why the command could not be started.
    pub error: Option<String>,
    /// How long the command ran, in milliseconds.
    pub duration_ms: u64,
    /// The captured standard output.
    pub stdout: String,
    /// The captured standard error.
    pub stderr: String,
    /// Whether some of the output was not kept.
    pub cut: bool,
    /// What the tests of a check did.
    #[serde(default, skip_serializing_if = "TestResults::is_unknown")]
    pub tests: TestResults,
}

named_enum! {
    /// How a final report says that the work ended.
    pub enum WorkOutcome {
        /// The work is complete.
        Done = "done",
        /// The work cannot go on until someone answers the question in the report.
        Blocked = "blocked",
        /// The work was tried and did not succeed.
        Failed = "failed",
    }
}

/// The arguments of [`Command::Report`](super::Command::Report).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitReport {
    /// The id of the task.
    pub task_id: String,
    /// How the work ended, or `None` for a progress report.
    pub outcome: Option<WorkOutcome>,
    /// The free text.
    pub body: Option<String>,
}

named_enum! {
    /// A reviewer's judgement of a report.
    pub enum Verdict {
        /// The reviewer approves the work.
        Approve = "approve",
        /// The reviewer rejects the work.
        Reject = "reject",
    }
}

/// The arguments of [`Command::Review`](super::Command::Review).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitReview {
    /// The id of the report.
    pub report_id: String,
    /// Whether the review approves or rejects the report.
    pub verdict: Verdict,
    /// The skills whose results an approval confirms.
    pub skills: Vec<String>,
    /// The free text.
    pub body: Option<String>,
}

/// The arguments of [`Command::Eval`](super::Command::Eval).
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitEval {
    /// The id of the review or task that is evaluated.
    pub subject: String,
    /// The free text.
    pub body: Option<String>,
}

/// The arguments of [`Command::ReadRaw`](super::Command::ReadRaw).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadRaw {
    /// Which raw payload to read.
    pub target: RawTarget,
    /// The caller's explanation, as free text.
    pub reason: String,
}

/// Which raw payload to read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum RawTarget {
    /// The raw payload of the event with this id.
    Event(String),
    /// The latest raw payload among a task's events.
    Latest {
        /// The id of the task.
        task_id: String,
        /// Whether to consider only the actions that failed.
        failed: bool,
    },
    /// Every raw payload, for an export.
    Export,
}

/// The arguments of [`Command::Erase`](super::Command::Erase).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Erase {
    /// What to erase.
    pub target: EraseTarget,
    /// The caller's explanation, as free text.
    pub reason: String,
}

/// What to erase.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum EraseTarget {
    /// Given an event's id, all of its erasable data. Given a task's id, every title and body that
    /// the task has had.
    Event(String),
    /// The raw payloads of old events. Their text is kept.
    RawOlderThan {
        /// The age beyond which a raw payload is erased.
        seconds: u64,
    },
}

/// The arguments of [`Command::CreateToken`](super::Command::CreateToken).
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CreateToken {
    /// The token's name.
    pub name: String,
    /// What the token allows.
    pub scopes: Vec<Scope>,
    /// The hash of the token's secret. The ledger never sees the secret itself.
    pub hash: Hash,
}
