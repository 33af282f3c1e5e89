//! The edges from a task to its current attempt, and to that attempt's lease, execution and
//! actions.

use super::ambiguity::Ambiguities;
use super::evidence::RecordKind;
use super::keys::{CaselessId, Groups, differ};
use super::outcome::{Edge, EdgeKind, Finding, Source};
use super::ownership::Owners;
use super::reason::Reason;
use super::records::{Action, Attempt, Execution, Lease, Task};
use crate::stage::Stage;
use crate::time::Timestamp;

/// How a record is linked to an attempt. The session id is used only if the record has no attempt
/// id.
#[derive(PartialEq, Eq, Hash)]
enum AttemptLink<'a> {
    Attempt(CaselessId<'a>),
    Session(CaselessId<'a>),
}

impl<'a> AttemptLink<'a> {
    fn new(attempt_id: Option<&'a str>, session_id: Option<&'a str>) -> Option<Self> {
        attempt_id
            .map(CaselessId)
            .map(Self::Attempt)
            .or(session_id.map(CaselessId).map(Self::Session))
    }
}

fn linked_to<'a, T: Ord + Copy>(
    records: &Groups<AttemptLink<'a>, T>,
    attempt: &'a Attempt,
) -> impl Iterator<Item = T> + Clone {
    let by_session = records.get(AttemptLink::new(None, attempt.session_id.as_deref()));
    records.get(AttemptLink::new(Some(&attempt.attempt_id), None)).chain(by_session)
}

impl Task {
    /// Returns whether the task's stage allows a current attempt and a current report.
    pub(super) fn is_under_way(&self) -> bool {
        self.stage == Stage::Active || self.stage.is_submitted()
    }

    pub(super) fn stage_source(&self) -> Source {
        Source::new(&self.source, "stage", self.stage)
    }
}

impl Attempt {
    fn id_source(&self) -> Source {
        Source::new(&self.source, "attempt_id", &self.attempt_id)
    }

    fn task_source(&self) -> Source {
        Source::new(&self.source, "task_id", &self.task_id)
    }
}

pub(super) struct AttemptEdges<'a> {
    owners: &'a Owners<'a>,
    now: Timestamp,
    ambiguities: Ambiguities<'a>,
    attempts_by_task: Groups<usize, &'a Attempt>,
    leases_by_id: Groups<CaselessId<'a>, &'a Lease>,
    leases_by_attempt: Groups<CaselessId<'a>, &'a Lease>,
    executions: Groups<AttemptLink<'a>, &'a Execution>,
    actions: Groups<AttemptLink<'a>, &'a Action>,
}

impl<'a> AttemptEdges<'a> {
    pub fn new(owners: &'a Owners<'a>, now: Timestamp) -> Self {
        let all = owners.evidence;
        Self {
            owners,
            now,
            ambiguities: Ambiguities::new(owners),
            attempts_by_task: Groups::new(&all.attempts, |it| owners.tasks.find_one(&it.task_id)),
            leases_by_id: Groups::new(&all.leases, |it| Some(CaselessId(&it.lease_id))),
            leases_by_attempt: Groups::new(&all.leases, |it| Some(CaselessId(&it.attempt_id))),
            executions: Groups::new(&all.executions, |it| {
                AttemptLink::new(it.attempt_id.as_deref(), Some(&it.session_id))
            }),
            actions: Groups::new(&all.actions, |it| {
                AttemptLink::new(it.attempt_id.as_deref(), it.session_id.as_deref())
            }),
        }
    }

    pub fn current_attempt(&self, at: usize) -> Option<&'a Attempt> {
        let task = self.owners.tasks.all[at];
        if !task.is_under_way() {
            return None;
        }
        if let Some(id) = &task.current_attempt_id {
            let mut named = self.owners.attempts.get(Some(CaselessId(id)));
            return named.find(|attempt| self.owners.names(&attempt.task_id, at));
        }
        let only = |wanted: fn(&&Attempt) -> bool| {
            let mut found = self.attempts_by_task.get(Some(at)).filter(wanted);
            found.next().filter(|_| found.next().is_none())
        };
        only(|_| true).or_else(|| only(|attempt| !attempt.abandoned))
    }

    pub fn edges(&self, at: usize, attempt: Option<&'a Attempt>) -> [Edge; 4] {
        let if_kept = |kind, unavailable: Reason, found: Option<Finding>| match found {
            _ if !self.owners.evidence.keeps(kind) => Reason::NotRecordedBySource.without_sources(),
            Some(finding) => finding,
            None => unavailable.without_sources(),
        };
        let lease = attempt.map(|it| self.lease(at, it));
        let execution = attempt.map(|it| self.execution(at, it));
        let executed = attempt.filter(|it| linked_to(&self.executions, it).next().is_some());
        let action = executed.map(|it| self.action(at, it));
        [
            Edge::new(EdgeKind::TaskToAttempt, self.attempt(at, attempt)),
            Edge::new(
                EdgeKind::AttemptToLease,
                if_kept(RecordKind::Leases, Reason::AttemptNotAvailable, lease),
            ),
            Edge::new(
                EdgeKind::AttemptToExecution,
                if_kept(RecordKind::Executions, Reason::AttemptNotAvailable, execution),
            ),
            Edge::new(
                EdgeKind::ExecutionToAction,
                if_kept(RecordKind::Actions, Reason::ExecutionNotAvailable, action),
            ),
        ]
    }

    fn attempt(&self, at: usize, attempt: Option<&Attempt>) -> Finding {
        let task = self.owners.tasks.all[at];
        if let Some(conflict) = self.ambiguities.of(at) {
            return conflict;
        }
        if !self.owners.evidence.keeps(RecordKind::Attempts) {
            return Reason::NotRecordedBySource.without_sources();
        }
        if !task.is_under_way() {
            return Reason::LifecycleDoesNotRequireAttempt.without_sources();
        }
        let Some(attempt) = attempt else {
            let value = task.current_attempt_id.clone();
            let named = Source { value, ..Source::absent(&task.source, "current_attempt_id") };
            return Reason::AttemptNotFound.citing([named]);
        };
        let comparable = task.revision_kind == attempt.revision_kind;
        match task.revision.zip(attempt.revision) {
            Some((present, pinned)) if comparable && present != pinned => {
                Reason::TaskRevisionMismatch.citing([
                    Source::new(&task.source, "revision", present),
                    Source::new(&attempt.source, "revision", pinned),
                ])
            }
            _ => Reason::TaskAttemptStableKeyMatch.citing([attempt.id_source()]),
        }
    }

    fn lease(&self, at: usize, attempt: &'a Attempt) -> Finding {
        let named = self.leases_by_id.get(attempt.lease_id.as_deref().map(CaselessId));
        let leases = named.chain(self.leases_by_attempt.get(Some(CaselessId(&attempt.attempt_id))));
        if let Some(sides) = leases.clone().find_map(|it| self.lease_dispute(at, attempt, it)) {
            return Reason::AttemptLeaseKeyMismatch.citing(sides);
        }
        let Some(lease) = leases.max_by_key(|it| (it.expires_at.is_none(), it.expires_at)) else {
            return Reason::LeaseNotFound.citing([attempt.id_source()]);
        };
        let active = self.owners.tasks.all[at].stage == Stage::Active;
        match lease.expires_at {
            Some(end) if active && end <= self.now => {
                Reason::LeaseExpired.citing([Source::new(&lease.source, "expires_at", end)])
            }
            _ => {
                let source = Source::new(&lease.source, "lease_id", &lease.lease_id);
                Reason::AttemptLeaseStableKeyMatch.citing([source])
            }
        }
    }

    fn lease_dispute(&self, at: usize, attempt: &Attempt, lease: &Lease) -> Option<[Source; 2]> {
        let sides = |key, ours: Option<&str>, theirs: Option<&str>| {
            let (ours, theirs) = ours.zip(theirs).filter(|_| differ(ours, theirs))?;
            Some([Source::new(&attempt.source, key, ours), Source::new(&lease.source, key, theirs)])
        };
        self.task_dispute(at, attempt, &lease.task_id, &lease.source)
            .or_else(|| {
                sides("session_id", attempt.session_id.as_deref(), lease.session_id.as_deref())
            })
            .or_else(|| sides("attempt_id", Some(&attempt.attempt_id), Some(&lease.attempt_id)))
    }

    fn execution(&self, at: usize, attempt: &'a Attempt) -> Finding {
        let mut executions = linked_to(&self.executions, attempt);
        let dispute = |it: &Execution| self.task_dispute(at, attempt, &it.task_id, &it.source);
        if let Some(sides) = executions.clone().find_map(dispute) {
            return Reason::ExecutionTaskMismatch.citing(sides);
        }
        let Some(execution) = executions.next() else {
            return Reason::ExecutionNotFound.citing([attempt.id_source()]);
        };
        let source = Source::new(&execution.source, "session_id", &execution.session_id);
        Reason::AttemptExecutionStableKeyMatch.citing([source])
    }

    fn action(&self, at: usize, attempt: &'a Attempt) -> Finding {
        let mut actions = linked_to(&self.actions, attempt);
        let dispute = |it: &Action| self.task_dispute(at, attempt, &it.task_id, &it.source);
        let mut own = actions.clone().filter(|it| dispute(it).is_none());
        if let Some(action) = own.clone().find(|it| !it.self_reported).or_else(|| own.next()) {
            let reason = match action.self_reported {
                true => Reason::ActionSelfReported,
                false => Reason::ExecutionActionStableKeyMatch,
            };
            let (key, value) = match &action.attempt_id {
                Some(_) => ("attempt_id", action.attempt_id.clone()),
                None => ("session_id", action.session_id.clone()),
            };
            return reason.citing([Source { value, ..Source::absent(&action.source, key) }]);
        }
        match actions.find_map(dispute) {
            Some(sides) => Reason::ActionTaskMismatch.citing(sides),
            None if self.owners.tasks.all[at].stage.is_submitted() => {
                Reason::ActionNotFound.citing([attempt.id_source()])
            }
            None => Reason::ActionNotYetRequired.without_sources(),
        }
    }

    /// Returns the two facts that disagree, if a record of the attempt names another task.
    fn task_dispute(
        &self,
        at: usize,
        attempt: &Attempt,
        task_id: &Option<String>,
        location: &str,
    ) -> Option<[Source; 2]> {
        let other = task_id.as_deref().filter(|id| !self.owners.names(id, at))?;
        Some([attempt.task_source(), Source::new(location, "task_id", other)])
    }
}
