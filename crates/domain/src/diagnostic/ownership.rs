//! Which task owns a report.

use std::ops::Range;

use super::evidence::{Evidence, RecordKind};
use super::keys::{CaselessId, Groups, IdIndex};
use super::outcome::{Finding, Reconciliation, ReportRow, Source};
use super::reason::{Reason, Status};
use super::records::{Attempt, Pin, Report, Task, Witness};

/// How many records a finding lists when any number of them may be involved.
pub(super) const SOURCES_MAX: usize = 8;

/// Decides for each report whether one task is established as its owner, and by which fields.
pub fn reconcile(evidence: &Evidence) -> Reconciliation {
    let owners = Owners::new(evidence);
    let rows = owners.reports.all.iter().map(|report| {
        let (Finding { reason, sources }, owner) = owners.judge(report);
        let owner = owner.filter(|_| reason.status() == Status::Linked);
        ReportRow {
            report_id: report.report_id.clone(),
            path: report.path.clone(),
            status: reason.status(),
            reason_code: reason,
            task_id: owner.map(|at| owners.tasks.all[at].task_id.clone()),
            sources,
        }
    });
    Reconciliation::new(rows.collect(), &evidence.problems)
}

/// One statement of which task owns a report, with the tasks that match the stated id.
pub(super) struct OwnerStatement<'a> {
    by: Witness,
    location: &'a str,
    key: &'a str,
    task_id: &'a str,
    pub tasks: Range<usize>,
}

impl OwnerStatement<'_> {
    pub fn source(&self) -> Source {
        Source::new(self.location, self.key, self.task_id)
    }

    fn contradicts(&self, other: &Self) -> bool {
        if self.tasks.is_empty() && other.tasks.is_empty() {
            let extends = |long: &str, short: &str| {
                CaselessId(long).starts_with(short)
                    && !long[short.len()..].starts_with(char::is_alphanumeric)
            };
            return !extends(self.task_id, other.task_id) && !extends(other.task_id, self.task_id);
        }
        self.tasks.start.max(other.tasks.start) >= self.tasks.end.min(other.tasks.end)
    }
}

impl Report {
    pub(super) fn location(&self) -> &str {
        self.path.as_deref().filter(|_| self.source.is_empty()).unwrap_or(&self.source)
    }

    pub(super) fn id_source(&self) -> Source {
        Source::new(self.location(), "report_id", &self.report_id)
    }
}

impl Task {
    pub(super) fn id_source(&self) -> Source {
        Source::new(&self.source, "task_id", &self.task_id)
    }
}

/// The indexes that judging a report needs.
pub(super) struct Owners<'a> {
    pub evidence: &'a Evidence,
    pub tasks: IdIndex<'a, Task>,
    pub reports: IdIndex<'a, Report>,
    pub attempts: Groups<CaselessId<'a>, &'a Attempt>,
    pins: Groups<CaselessId<'a>, &'a Pin>,
}

impl<'a> Owners<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        Self {
            evidence,
            tasks: IdIndex::new(&evidence.tasks),
            reports: IdIndex::new(&evidence.reports),
            attempts: Groups::new(&evidence.attempts, |it| Some(CaselessId(&it.attempt_id))),
            pins: Groups::new(&evidence.pins, |it| Some(CaselessId(&it.report_id))),
        }
    }

    /// Returns whether `reference` matches the task at position `task`.
    pub fn names(&self, reference: &str, task: usize) -> bool {
        self.tasks.find(reference).contains(&task)
    }

    pub fn claims(&self, report: &'a Report) -> Vec<OwnerStatement<'a>> {
        let claim =
            |by, source: &'a str, key: &'a Option<String>, task_id: &'a str| OwnerStatement {
                by,
                location: if source.is_empty() { report.location() } else { source },
                key: key.as_deref().unwrap_or("task_id"),
                task_id,
                tasks: self.tasks.find(task_id),
            };
        let own =
            report.task_id.iter().map(|id| claim(Witness::Document, "", &report.task_key, id));
        let others =
            report.also_stated.iter().map(|it| claim(it.by, &it.source, &it.task_key, &it.task_id));
        own.chain(others).collect()
    }

    /// Returns the verdict on a report, and the position of its task if all statements agree on
    /// one.
    pub fn judge(&self, report: &'a Report) -> (Finding, Option<usize>) {
        let claims = self.claims(report);
        let narrowest = claims.iter().min_by_key(|claim| claim.tasks.len());
        if let Some(conflict) = narrowest.and_then(|it| self.disputed_owner(&claims, it)) {
            return (conflict, None);
        }
        let owner = narrowest.and_then(|claim| claim.tasks.clone().next());
        let finding = self
            .changed_since_pinned(report)
            .or_else(|| self.foreign_attempt(report, owner?))
            .or_else(|| self.unstated_owner(report, &claims))
            .unwrap_or_else(|| {
                let reason = match owner {
                    None => Reason::TaskNotFound,
                    Some(_) if report.late => Reason::ReportOfSupersededAttempt,
                    Some(_) => Reason::ReportTaskStableKeyMatch,
                };
                reason.citing(claims.iter().map(OwnerStatement::source))
            });
        (finding, owner)
    }

    fn disputed_owner(
        &self,
        claims: &[OwnerStatement],
        narrowest: &OwnerStatement,
    ) -> Option<Finding> {
        let by = |witness| claims.iter().filter(move |claim| claim.by == witness);
        for ledger in by(Witness::Ledger) {
            if let Some(action) = by(Witness::Action).find(|action| action.contradicts(ledger)) {
                let sides = [ledger.source(), action.source()];
                return Some(Reason::ActionLedgerTaskMismatch.citing(sides));
            }
        }
        // Two ranges are either nested or disjoint, so statements that all agree with the narrowest
        // one also agree with each other.
        if claims.iter().any(|claim| claim.contradicts(narrowest)) {
            return Some(
                Reason::ReportTaskKeyMismatch.citing(claims.iter().map(OwnerStatement::source)),
            );
        }
        let fitting = &self.tasks.all[narrowest.tasks.clone()];
        (fitting.len() > 1).then(|| {
            let tasks = fitting.iter().take(SOURCES_MAX).map(|task| task.id_source());
            Reason::TaskIdAmbiguous.citing([narrowest.source()].into_iter().chain(tasks))
        })
    }

    fn changed_since_pinned(&self, report: &'a Report) -> Option<Finding> {
        let present = report.digests.first()?;
        let mut pins = self.pins.get(Some(CaselessId(&report.report_id)));
        let pin = pins.find(|pin| {
            report.digests.iter().all(|it| CaselessId(it) != CaselessId(&pin.digest))
        })?;
        Some(Reason::EvidenceDigestMismatch.citing([
            Source::new(&pin.source, "evidence_digest", &pin.digest),
            Source::new(report.location(), "digest", present),
        ]))
    }

    fn foreign_attempt(&self, report: &'a Report, owner: usize) -> Option<Finding> {
        let attempt_id = report.attempt_id.as_deref()?;
        let attempts = self.attempts.get(Some(CaselessId(attempt_id)));
        if !self.evidence.keeps(RecordKind::Attempts)
            || attempts.clone().any(|attempt| self.names(&attempt.task_id, owner))
        {
            return None;
        }
        let sides = [
            Source::new(report.location(), "attempt_id", attempt_id),
            self.tasks.all[owner].id_source(),
        ];
        let elsewhere = attempts.take(1).map(|it| Source::new(&it.source, "task_id", &it.task_id));
        Some(Reason::ReportAttemptMismatch.citing(sides.into_iter().chain(elsewhere)))
    }

    fn unstated_owner(&self, report: &Report, claims: &[OwnerStatement]) -> Option<Finding> {
        let silent = |witness| claims.iter().all(|claim| claim.by != witness);
        let location = report.location();
        if silent(Witness::Document) {
            let cited = report.cites.iter().take(SOURCES_MAX);
            return Some(if report.cites.is_empty() {
                Reason::ReportTaskKeyMissing.citing([Source::absent(location, "task_id")])
            } else {
                let sources = cited.map(|id| Source::new(location, "references", id));
                Reason::ReportCitesTaskOnly.citing(sources)
            });
        }
        let expected = &self.evidence.report_witnesses;
        [(Witness::Ledger, Reason::LedgerTaskMissing), (Witness::Action, Reason::ActionTaskMissing)]
            .into_iter()
            .find(|&(witness, _)| expected.contains(&witness) && silent(witness))
            .map(|(_, reason)| reason.citing(claims.iter().map(OwnerStatement::source)))
    }
}
