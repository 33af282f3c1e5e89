//! What each write is given. Ids are as users type them: in any letter case, a task also by its
//! number.
//!
//! Field names enter request digests, so renaming one needs a new digest version. A new argument
//! must be null, false or an empty list when it is not used, so that old keys still match.

use serde::{Deserialize, Serialize};

use super::payload::Payload;
use super::scope::Scope;
use crate::id::Id;
use crate::journal::Hash;

named_enum! {
    /// `P0` is the most urgent.
    pub enum Priority { P0 = "P0", P1 = "P1", P2 = "P2", P3 = "P3" }
}

impl Priority {
    pub const DEFAULT: Self = Self::P2;
}

/// A new task, which needs a title, or the fields that an edit replaces.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskFields {
    pub title: Option<String>,
    pub body: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub thread: Option<String>,
    pub priority: Option<Priority>,
    pub parent: Option<String>,
    pub after: Vec<String>,
    pub refs: Vec<String>,
    pub labels: Vec<String>,
    /// Command lines, each split as a shell would.
    pub checks: Vec<String>,
}

named_enum! {
    /// A field that a task can do without.
    pub enum OptionalField {
        Body = "body",
        From = "from",
        To = "to",
        Thread = "thread",
        Parent = "parent",
        After = "after",
        Refs = "refs",
        Labels = "labels",
        Checks = "checks",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EditTask {
    pub task_id: String,
    /// The revision that the caller read.
    pub revision: u32,
    #[serde(flatten)]
    pub set: TaskFields,
    pub clear: Vec<OptionalField>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClaimTask {
    /// `None` takes the next ready task.
    pub task_id: Option<String>,
    #[serde(rename = "ttl")]
    pub ttl_seconds: Option<u64>,
}

impl ClaimTask {
    pub const DEFAULT_TTL_SECONDS: u64 = 30 * 60;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MoveTask {
    pub task_id: String,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DecideTask {
    pub task_id: String,
    /// Refuse unless this is still the current final report.
    pub report_id: Option<String>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartSession {
    pub agent: String,
    pub role: Option<String>,
    pub thread: Option<String>,
}

/// What a caller says about its session, to be held against the ledger's record of it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claims {
    pub task_id: Option<String>,
    pub agent: Option<String>,
    pub thread: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordAction {
    #[serde(rename = "type")]
    pub action_type: String,
    #[serde(flatten)]
    pub claims: Claims,
    pub payload: Payload,
}

named_enum! {
    /// None of these implies another. `result_verified` comes only from an approving review.
    pub enum SkillLevel { Configured = "configured", Bound = "bound", Invoked = "invoked" }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordSkill {
    pub name: String,
    pub level: SkillLevel,
    #[serde(flatten)]
    pub claims: Claims,
    pub payload: Payload,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartRun {
    pub argv: Vec<String>,
    #[serde(flatten)]
    pub claims: Claims,
    /// It runs at the root of the working tree, as a check must.
    pub at_root: bool,
    /// Its first word is a program that can be found. Any other word may be a pasted secret, and
    /// is kept only in raw.
    #[serde(default)]
    pub names_a_program: bool,
    /// What this machine's lock on the request's key shows.
    pub key_lock: Option<KeyLock>,
    /// A random name for the process that runs it, which promises heartbeats. It counts as alive
    /// for [`Self::ALIVE_FOR`] after each.
    pub owner: Option<String>,
}

/// A lock that a process holds while it runs a command under a key. The lock dies with the process,
/// so it answers at once where heartbeats take a minute.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyLock {
    /// Equal for two processes only if they contend for the very same lock.
    pub id: String,
    /// Another process holds it.
    pub contended: bool,
}

impl StartRun {
    pub const ALIVE_FOR: std::time::Duration = std::time::Duration::from_secs(60);
}

/// Says what became of a keyed run whose end was never recorded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResolveEffect {
    /// The run's key.
    pub effect: String,
    pub happened: bool,
    /// What this machine's lock on that key shows.
    pub key_lock: Option<KeyLock>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FinishRun {
    /// The event that recorded the start.
    pub run: Id,
    pub argv: Vec<String>,
    /// As a shell would give it: 128 plus the signal, 127 for not found.
    pub exit_code: i32,
    pub signal: Option<i32>,
    /// Why the command could not be started.
    pub error: Option<String>,
    pub duration_ms: u64,
    pub stdout: String,
    pub stderr: String,
    /// Some of the output was not kept.
    pub cut: bool,
}

named_enum! {
    pub enum WorkOutcome { Done = "done", Blocked = "blocked", Failed = "failed" }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitReport {
    pub task_id: String,
    /// `None` makes it a progress report.
    pub outcome: Option<WorkOutcome>,
    pub body: Option<String>,
}

named_enum! {
    pub enum Verdict { Approve = "approve", Reject = "reject" }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitReview {
    pub report_id: String,
    pub verdict: Verdict,
    /// The skills whose results an approval vouches for.
    pub skills: Vec<String>,
    pub body: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubmitEval {
    /// A review or a task.
    pub subject: String,
    pub body: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadRaw {
    pub target: RawTarget,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum RawTarget {
    Event(String),
    /// The task's latest event that has raw.
    Latest {
        task_id: String,
        failed: bool,
    },
    /// All of it, for an export.
    Export,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Erase {
    pub target: EraseTarget,
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum EraseTarget {
    /// All that lies beside an event; or, given a task, every title and body that it has had.
    Event(String),
    /// Raw alone.
    RawOlderThan { seconds: u64 },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CreateToken {
    pub name: String,
    pub scopes: Vec<Scope>,
    /// Of its secret, which the ledger never sees.
    pub hash: Hash,
}
