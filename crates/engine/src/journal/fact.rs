//! The things that can happen. This is the stored format: it may grow, but nothing is renamed.

use serde::{Deserialize, Serialize};
use tallybook_domain::gate::{CheckId, Override};
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::journal::{Anchor, Hash};
use tallybook_domain::place::Place;
use tallybook_domain::projection::{ACTION_TYPES, Registered};
use tallybook_domain::request::{Priority, Scope, SkillLevel, Verdict, WorkOutcome};
use tallybook_domain::test_results::TestCounts;
use tallybook_domain::time::Timestamp;
use tallybook_domain::{Error, Result};

use crate::validate;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    TaskCreated(TaskSpec),
    /// `spec` is the whole of the new revision. A new title, body, link or list of checks lies beside
    /// the entry.
    TaskEdited {
        revision: u32,
        spec: TaskSpec,
        new_title: bool,
        new_body: bool,
        new_checks: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        new_link: bool,
    },
    /// Opens the attempt that has this entry's id, and ends any that was open or in review.
    TaskClaimed {
        revision: u32,
        lease: LeaseGrant,
        #[serde(skip_serializing_if = "Option::is_none")]
        place: Option<Place>,
    },
    LeaseRenewed(LeaseGrant),
    TaskReleased {},
    TaskCancelled {},
    TaskArchived {},
    /// Approves the change that the report describes.
    TaskAccepted {
        report_id: Id,
        #[serde(flatten)]
        waived: Waived,
        /// Something spoke against the report, even if that needed no override.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        over_objection: bool,
    },
    /// Approves the change in this entry's `work`.
    CommitApproved(Waived),
    TaskRejected {
        report_id: Id,
    },
    /// Hands the task back with the answer to this `blocked` report.
    TaskAnswered {
        report_id: Id,
    },
    TaskNoted {},
    /// Takes back an acceptance or a cancellation.
    TaskReopened {},
    SessionStarted(SessionOpening),
    /// Gives a host's session the name or role that it lacked.
    SessionNamed {
        session_id: Id,
        agent_id: Option<String>,
        role: Option<String>,
    },
    SessionSuspended {},
    SessionResumed {},
    SessionEnded {},
    /// An invalid claim on a command that has no evidence of its own to keep.
    ClaimRefused {
        command: String,
    },
    Action {
        action_type: String,
        fields: Registered,
    },
    Skill {
        name: String,
        level: SkillLevel,
        fields: Registered,
    },
    RunStarted {
        fields: Registered,
        #[serde(skip_serializing_if = "Option::is_none")]
        check: Option<CheckStart>,
        /// See [`StartRun::owner`](tallybook_domain::request::StartRun::owner).
        #[serde(skip_serializing_if = "Option::is_none")]
        owner: Option<String>,
        /// See [`KeyLock::id`](tallybook_domain::request::KeyLock::id).
        #[serde(skip_serializing_if = "Option::is_none")]
        lock: Option<String>,
    },
    RunAlive {
        run: Id,
    },
    RunFinished {
        run: Id,
        fields: Registered,
        /// Format 1 only: what [`Fact::RunFilesSeen`] now tells.
        #[serde(skip_serializing_if = "Option::is_none")]
        tree: Option<String>,
        /// The counts of a check's tests. The names of those that failed are erasable text.
        #[serde(skip_serializing_if = "Option::is_none")]
        tests: Option<TestCounts>,
        /// The check wrote a JUnit file that cannot be read.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        results_unreadable: bool,
        /// A hook saw the check, and not all of its output.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        output_unseen: bool,
    },
    /// The fingerprint of the files after a check. It follows the end of the run, which must not
    /// wait for it.
    RunFilesSeen {
        run: Id,
        tree: String,
    },
    EffectResolved {
        run: Id,
        happened: bool,
    },
    /// With no `outcome` it is a progress report. A `late` one came after its lease was lost.
    Reported {
        outcome: Option<WorkOutcome>,
        late: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        place: Option<Place>,
        /// The fingerprint of the reported files.
        #[serde(skip_serializing_if = "Option::is_none")]
        tree: Option<String>,
    },
    Reviewed {
        report_id: Id,
        verdict: Verdict,
        skills: Vec<String>,
        /// The text beside the entry holds only the names of the skills.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        has_no_body: bool,
    },
    Evaluated {
        review_id: Option<Id>,
    },
    RawRead {
        event_id: Id,
    },
    RawExported {},
    TokenCreated {
        name: String,
        scopes: Vec<Scope>,
        hash: Hash,
    },
    TokenRevoked {
        name: String,
    },
    /// All parts of these events are gone. It `redefines` the task if they held its title or body.
    Erased {
        events: Vec<Id>,
        redefines: bool,
    },
    /// The raw of the entries `from..=through` is gone, and their request digests with it.
    RawErased {
        from: u64,
        through: u64,
        /// How many payloads the erasure has taken, its earlier steps included. Format 1 lacks it.
        #[serde(skip_serializing_if = "Option::is_none")]
        payloads: Option<usize>,
        /// This is one step of a long erasure, and more remain.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        unfinished: bool,
    },
    /// The clock was found far behind `from`, the time of the entry before. Only here does the
    /// journal's time step back.
    ClockSteppedBack {
        from: Timestamp,
    },
    /// The journal had reached `mark`, and goes on from here without those entries.
    LossAccepted {
        mark: Anchor,
    },
}

/// A task's definition, less its free text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskSpec {
    pub priority: Priority,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<TaskId>,
    /// The task that its creator was working on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub discovered_from: Option<TaskId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<TaskId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// How many there are. The commands are free text.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub checks: usize,
}

impl Default for TaskSpec {
    fn default() -> Self {
        Self {
            priority: Priority::DEFAULT,
            from: None,
            to: None,
            thread: None,
            parent: None,
            discovered_from: None,
            after: Vec::new(),
            refs: Vec::new(),
            labels: Vec::new(),
            checks: 0,
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionOpening {
    pub session_id: Id,
    pub agent_id: String,
    pub role: Option<String>,
    /// The ledger made `agent_id` up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unnamed: bool,
    /// `HOST:ID`, if a host knows it by that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Id>,
}

/// Which check a run is, so that no diagnosis needs the run's raw arguments.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckStart {
    /// Format 1 lacks it, and so its runs count only in their own attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<CheckId>,
    /// For one of a task's own checks, the `seq` of the entry that gave the task its list of checks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<u64>,
    /// The check's position in that list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub worktree: String,
    /// The fingerprint of the files; `None` if they could not be read.
    pub tree: Option<String>,
}

/// What an operator let pass with an approval. The reason is erasable text.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waived {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overrides: Vec<Override>,
    /// The checks of the base that the change drops.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired: Vec<CheckId>,
}

/// A lease as it was given out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct LeaseGrant {
    pub lease_id: Id,
    pub ttl_seconds: u64,
    pub expires_at: Timestamp,
}

/// The first words of the ledger's own event types.
const OWN_NAMESPACES: [&str; 12] = [
    "task", "lease", "session", "skill", "run", "effect", "report", "review", "eval", "raw",
    "ledger", "token",
];

impl Fact {
    pub fn event_type(&self) -> &str {
        match self {
            Self::TaskCreated(_) => "task.created",
            Self::TaskEdited { .. } => "task.edited",
            Self::TaskClaimed { .. } => "task.claimed",
            Self::LeaseRenewed(_) => "lease.renewed",
            Self::TaskReleased {} => "task.released",
            Self::TaskCancelled {} => "task.cancelled",
            Self::TaskArchived {} => "task.archived",
            Self::TaskAccepted { .. } => "task.accepted",
            Self::CommitApproved(_) => "review.commit_approved",
            Self::TaskRejected { .. } => "task.rejected",
            Self::TaskAnswered { .. } => "task.answered",
            Self::TaskNoted {} => "task.noted",
            Self::TaskReopened {} => "task.reopened",
            Self::SessionStarted(_) => "session.started",
            Self::SessionNamed { .. } => "session.named",
            Self::SessionSuspended {} => "session.suspended",
            Self::SessionResumed {} => "session.resumed",
            Self::EffectResolved { .. } => "effect.resolved",
            Self::SessionEnded {} => "session.ended",
            Self::ClaimRefused { .. } => "session.claim_refused",
            Self::Action { action_type, .. } => action_type,
            Self::Skill { level: SkillLevel::Configured, .. } => "skill.configured",
            Self::Skill { level: SkillLevel::Bound, .. } => "skill.bound",
            Self::Skill { level: SkillLevel::Invoked, .. } => "skill.invoked",
            Self::RunStarted { .. } => "run.started",
            Self::RunFinished { .. } => "command.run",
            Self::Reported { late: true, .. } => "report.late",
            Self::Reported { outcome: None, .. } => "report.progress",
            Self::Reported { .. } => "report.submitted",
            Self::Reviewed { .. } => "review.recorded",
            Self::Evaluated { .. } => "eval.recorded",
            Self::RawRead { .. } => "raw.read",
            Self::RawExported {} => "raw.exported",
            Self::RunAlive { .. } => "run.alive",
            Self::RunFilesSeen { .. } => "run.files_seen",
            Self::ClockSteppedBack { .. } => "ledger.clock_stepped_back",
            Self::TokenCreated { .. } => "token.created",
            Self::TokenRevoked { .. } => "token.revoked",
            Self::RawErased { .. } => "raw.erased",
            Self::Erased { .. } => "ledger.erased",
            Self::LossAccepted { .. } => "ledger.loss_accepted",
        }
    }

    /// Whether it changes what a task's file shows.
    pub(crate) fn defines_task(&self) -> bool {
        matches!(
            self,
            Self::TaskCreated(_) | Self::TaskEdited { .. } | Self::Erased { redefines: true, .. }
        )
    }

    /// Whether the request that made it has more to do, and so has not used up its key.
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::RawErased { unfinished: true, .. })
    }

    /// The `code` of a run whose program could not be started.
    pub(crate) const NOT_STARTED: &str = "not_started";

    /// The `code` of a check that exited by itself after a signal had asked it to stop.
    pub(crate) const INTERRUPTED: &str = "interrupted";

    pub(crate) fn never_started(&self) -> bool {
        matches!(self, Self::RunFinished { fields, .. } if fields.code.as_deref() == Some(Self::NOT_STARTED))
    }

    /// Whether it is the end of a run that a signal stopped.
    pub(crate) fn was_signalled(&self) -> bool {
        let code = self.registered().and_then(|fields| fields.code.as_deref());
        code.is_some_and(|code| code.starts_with("signal_") || code == Self::INTERRUPTED)
    }

    /// Whether it is an action, run or skill that is known to have failed.
    pub(crate) fn has_failed(&self) -> bool {
        self.registered().and_then(Registered::succeeded) == Some(false)
    }

    /// Whether it says that a session changed a file.
    pub(crate) fn edits_a_file(&self) -> bool {
        matches!(self, Self::Action { action_type, .. } if action_type == "file.edit" || action_type == "file.write")
    }

    pub(crate) fn forget_program(&mut self) {
        if let Self::RunStarted { fields, .. } | Self::RunFinished { fields, .. } = self {
            fields.program = None;
        }
    }

    /// The allowlisted values of an action, skill or run.
    pub fn registered(&self) -> Option<&Registered> {
        match self {
            Self::Action { fields, .. }
            | Self::Skill { fields, .. }
            | Self::RunStarted { fields, .. }
            | Self::RunFinished { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The canonical form of an action's type, which may not imitate the ledger's own.
    pub(crate) fn action_type(given: &str) -> Result<String> {
        let given = validate::identifier("the action's type", given)?;
        let lower = given.to_ascii_lowercase();
        if let Some((word, _)) = lower.split_once('.').filter(|it| OWN_NAMESPACES.contains(&it.0)) {
            let message =
                format!("`{given}` is reserved: the `{word}.` types are the ledger's own");
            let hint = format!("Use a type of your own, or one of: {}.", ACTION_TYPES.join(", "));
            return Err(Error::invalid(message).hint(hint));
        }
        Ok(if ACTION_TYPES.contains(&lower.as_str()) { lower } else { given })
    }
}
