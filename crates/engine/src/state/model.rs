//! The values of rows. Each is bounded in size however long its history is.

use serde::{Deserialize, Serialize};
use tallybook_domain::gate::ChangeKey;
use tallybook_domain::id::{Id, TaskId};
use tallybook_domain::request::Verdict;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::{LAPSES_MAX, Return};
use tallybook_domain::test_results::TestCounts;
use tallybook_domain::time::Timestamp;
use tallybook_domain::view::{AttemptEnd, SessionState};

use crate::journal::{ERASED, LeaseGrant, SessionOpening, TaskSpec};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskState {
    pub task_id: TaskId,
    /// `None` once erased.
    pub(crate) title: Option<String>,
    pub(crate) stage: Stage,
    pub(crate) revision: u32,
    pub(crate) spec: TaskSpec,
    /// Those of `spec.after` that are not done.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) blocked_by: Vec<TaskId>,
    /// Present exactly while the task is active, lapsed or not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lease: Option<Box<Lease>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_attempt: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) current_final_report_id: Option<Id>,
    /// The entry that created it.
    pub event_id: Id,
    /// The entries beside which its title and body lie.
    pub(crate) title_seq: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) body_seq: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) checks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) checks_seq: Option<u64>,
    /// The link, and the entry beside which it lies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) link: Option<(String, u64)>,
    /// In `inbox`, how it came back there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) returned: Option<Return>,
    /// Whether something spoke against the report that was accepted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_accepted_despite: bool,
    /// Whether its parent, or one of `blocked_by`, was cancelled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_stranded: bool,
}

impl TaskState {
    pub(crate) fn created_at(&self) -> Timestamp {
        self.event_id.time()
    }

    pub(crate) fn shown_title(&self) -> &str {
        self.title.as_deref().unwrap_or(ERASED)
    }

    /// A task that is back in `inbox`, or cancelled, has none.
    pub(crate) fn current_attempt(&self) -> Option<Id> {
        self.last_attempt.filter(|_| !matches!(self.stage, Stage::Inbox | Stage::Cancelled))
    }

    /// The lease, unless it has lapsed.
    pub(crate) fn live_lease(&self, now: Timestamp) -> Option<&Lease> {
        self.lease.as_deref().filter(|lease| now < lease.expiry(now))
    }

    /// Whether nothing in its own row keeps it from being handed out. Its parent still may.
    pub(crate) fn is_free(&self, now: Timestamp) -> bool {
        matches!(self.stage, Stage::Inbox | Stage::Active)
            && self.live_lease(now).is_none()
            && self.lease.as_ref().is_none_or(|lease| lease.lapses() < LAPSES_MAX)
            && self.blocked_by.is_empty()
    }

    /// Roles must agree only where both the task and the session have one.
    pub(crate) fn suits(&self, role: Option<&str>) -> bool {
        self.spec.to.as_deref().zip(role).is_none_or(|(wanted, role)| wanted == role)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Lease {
    pub attempt_id: Id,
    pub session_id: Id,
    pub agent_id: String,
    pub grant: LeaseGrant,
    /// After the clock has stepped back, the lease's term by the clock as it was before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Term>,
    /// How many attempts in a row had lapsed when this one began.
    #[serde(default)]
    pub earlier_lapses: u32,
}

impl Lease {
    /// How many attempts in a row have lapsed, once this one has.
    pub fn lapses(&self) -> u32 {
        self.earlier_lapses.saturating_add(1)
    }

    /// When it lapses, or lapsed, by a clock that reads `now`.
    pub fn expiry(&self, now: Timestamp) -> Timestamp {
        let fallback = self.fallback.filter(|term| term.from <= now);
        fallback.map_or(self.grant.expires_at, |term| term.until.max(self.grant.expires_at))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Term {
    pub from: Timestamp,
    pub until: Timestamp,
}

/// A step back of the journal's time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ClockStep {
    pub from: Timestamp,
    pub to: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub attempt_id: Id,
    pub task_id: TaskId,
    pub session_id: Id,
    pub agent_id: String,
    pub lease_id: Id,
    pub revision: u32,
    pub started_at: Timestamp,
    pub previous: Option<Id>,
    pub observed: Tally,
    pub self_reported: Tally,
    /// Runs whose start was recorded, and whose end was not.
    pub unfinished_runs: u64,
    /// The start of its latest run of any check.
    pub latest_check: Option<Id>,
    /// Its latest run of a check, or report, that recorded the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub latest_work: Option<Id>,
    /// The branch on which it last claimed, ran or reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<ChangeKey>,
    /// Whether its final report names checks of the project.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_project_checks: bool,
    pub report_id: Option<Id>,
    pub latest_review: Option<(Id, Verdict)>,
    /// The latest rejecting review that says why.
    pub objection: Option<Id>,
    /// The latest EVAL and the review it names. One that names none never displaces one that does.
    pub eval: Option<(Id, Option<Id>)>,
    /// How it ended, and by which entry.
    pub end: Option<(AttemptEnd, Id)>,
}

/// The counts of a check's first whole run on a branch, and the tree on which it ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FirstRun {
    pub tree: String,
    pub counts: Option<TestCounts>,
}

/// How many actions there were, and the latest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub count: u64,
    pub latest: Option<Id>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Session {
    pub session_id: Id,
    pub agent_id: String,
    pub role: Option<String>,
    /// The thread that it started with.
    pub thread_key: Option<String>,
    pub caller: String,
    pub state: SessionState,
    pub started_at: Timestamp,
    /// The task that it holds.
    pub task_id: Option<TaskId>,
    pub unnamed: bool,
    pub parent: Option<Id>,
}

impl Session {
    pub(crate) fn of(
        opening: &SessionOpening,
        caller: &str,
        thread_key: Option<String>,
        at: Timestamp,
    ) -> Self {
        Self {
            session_id: opening.session_id,
            agent_id: opening.agent_id.clone(),
            role: opening.role.clone(),
            thread_key,
            caller: caller.into(),
            state: SessionState::Active,
            started_at: at,
            task_id: None,
            unnamed: opening.unnamed,
            parent: opening.parent,
        }
    }

    pub(crate) fn take_name(
        &mut self,
        agent: Option<String>,
        role: Option<String>,
        thread: Option<String>,
    ) {
        if let Some(agent) = agent {
            (self.agent_id, self.unnamed) = (agent, false);
        }
        self.role = role.or(self.role.take());
        self.thread_key = self.thread_key.take().or(thread);
    }

    /// That of the task it holds; with none, the one that it started with.
    pub fn thread<'a>(&'a self, held: Option<&'a TaskState>) -> Option<&'a str> {
        held.map_or(&self.thread_key, |task| &task.spec.thread).as_deref()
    }
}
