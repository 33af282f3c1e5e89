//! Chooses each task's current report, and judges the `report_to_task` edge.

use std::collections::HashSet;

use super::evidence::CurrentReport;
use super::keys::{CaselessId, differ};
use super::outcome::{Edge, EdgeKind, Finding, Source};
use super::ownership::{OwnerStatement, Owners, SOURCES_MAX};
use super::reason::{Reason, Status};
use super::records::{Report, Task};

/// The report that represents a task. Each number is a position in the index of reports.
#[derive(Clone)]
pub(super) enum ReportChoice {
    None,
    /// The evidence marks this report as the current one.
    Current(usize),
    /// No report is marked as current, and this report is the best connected.
    Best(usize),
    /// Several reports could be the current one.
    Rivals(Vec<usize>),
}

pub(super) struct Reports<'a> {
    owners: &'a Owners<'a>,
    /// The verdict on each report.
    reasons: Vec<Reason>,
    /// For each task, the reports that name the task as their owner, and the ownerless reports that
    /// cite it.
    by_task: Vec<Vec<usize>>,
}

impl<'a> Reports<'a> {
    pub fn new(owners: &'a Owners<'a>) -> Self {
        let mut reasons = Vec::with_capacity(owners.reports.all.len());
        let mut by_task = vec![Vec::new(); owners.tasks.all.len()];
        let mut shared = HashSet::new();
        for (position, &report) in owners.reports.all.iter().enumerate() {
            let reason = owners.judge(report).0.reason;
            reasons.push(reason);
            let named = owners.claims(report).into_iter().map(|claim| claim.tasks);
            let cited = report.cites.iter().filter(|_| reason == Reason::ReportCitesTaskOnly);
            for tasks in named.chain(cited.map(|id| owners.tasks.find(id))) {
                // When tasks share an id, one report of each kind decides their result. Skipping
                // the others keeps the running time linear.
                if tasks.len() > 1 && !shared.insert((tasks.clone(), reason, report.progress)) {
                    continue;
                }
                for listed in &mut by_task[tasks] {
                    if listed.last() != Some(&position) {
                        listed.push(position);
                    }
                }
            }
        }
        Self { owners, reasons, by_task }
    }

    pub fn choose(
        &self,
        at: usize,
        attempt_id: Option<&str>,
        is_reviewed: impl Fn(usize) -> bool,
    ) -> ReportChoice {
        let task = self.owners.tasks.all[at];
        if !task.is_under_way() {
            return ReportChoice::None;
        }
        let eligible = |&position: &usize| {
            let report = self.report(position);
            !report.progress && !report.late && !differ(report.attempt_id.as_deref(), attempt_id)
        };
        let candidates = self.by_task[at].iter().copied().filter(eligible);
        let marked = match (self.owners.evidence.current_report, &task.current_final_report_id) {
            (CurrentReport::Anchored, Some(anchor)) => {
                self.owners.reports.find(anchor).filter(eligible).take(SOURCES_MAX).collect()
            }
            (CurrentReport::Anchored, None) if !task.stage.is_submitted() => Vec::new(),
            (CurrentReport::Unreplaced, _) => match self.unreplaced(candidates, attempt_id) {
                Ok(heads) => heads,
                Err(chain) => return ReportChoice::Rivals(chain),
            },
            _ => {
                let best = candidates.max_by_key(|&it| (self.link_rank(it), is_reviewed(it)));
                return best.map_or(ReportChoice::None, ReportChoice::Best);
            }
        };
        match marked[..] {
            [] => ReportChoice::None,
            [only] => ReportChoice::Current(only),
            _ => ReportChoice::Rivals(marked),
        }
    }

    pub fn edge(&self, at: usize, choice: &ReportChoice) -> Edge {
        Edge::new(EdgeKind::ReportToTask, self.finding(at, choice))
    }

    fn finding(&self, at: usize, choice: &ReportChoice) -> Finding {
        let task = self.owners.tasks.all[at];
        let mut named = self.by_task[at].iter();
        if let Some(&disputed) = named.find(|&&it| self.reasons[it].status() == Status::Conflict) {
            return self.owners.judge(self.report(disputed)).0;
        }
        match *choice {
            ReportChoice::Current(position) | ReportChoice::Best(position) => {
                let report = self.report(position);
                match self.owners.judge(report) {
                    (finding, _) if finding.reason.status() == Status::Conflict => finding,
                    (finding, _) => self.owned_elsewhere(at, report).unwrap_or(finding),
                }
            }
            ReportChoice::Rivals(ref rivals) => {
                let sources =
                    rivals.iter().take(SOURCES_MAX).map(|&it| self.report(it).id_source());
                Reason::ReportHeadAmbiguous.citing(sources)
            }
            ReportChoice::None if task.stage.is_submitted() => Reason::ReportNotFound
                .citing([anchor_source(task).unwrap_or_else(|| task.stage_source())]),
            ReportChoice::None => Reason::LifecycleDoesNotRequireReport.without_sources(),
        }
    }

    fn report(&self, position: usize) -> &'a Report {
        self.owners.reports.all[position]
    }

    fn link_rank(&self, position: usize) -> u8 {
        match self.reasons[position].status() {
            Status::Linked => 2,
            Status::Missing => 1,
            _ => 0,
        }
    }

    /// Returns the attempt's reports that no other report replaces. Returns all of the attempt's
    /// reports as the error if the replacements form a cycle, or if a replacement does not name
    /// exactly one other report of the attempt.
    fn unreplaced(
        &self,
        of: impl Iterator<Item = usize>,
        attempt_id: Option<&str>,
    ) -> Result<Vec<usize>, Vec<usize>> {
        let chain: Vec<usize> = of
            .filter(|&it| {
                self.report(it).attempt_id.as_deref().map(CaselessId) == attempt_id.map(CaselessId)
            })
            .collect();
        let mut replaced = HashSet::new();
        for &replacement in chain.iter().filter(|&&it| !self.report(it).replaces.is_empty()) {
            let mut earlier = (self.report(replacement).replaces.iter())
                .filter_map(|id| self.owners.reports.find_one(id))
                .filter(|it| chain.binary_search(it).is_ok());
            match (earlier.next(), earlier.next()) {
                (Some(only), None) if only != replacement => replaced.insert(only),
                _ => return Err(chain),
            };
        }
        let heads: Vec<_> = chain.iter().copied().filter(|it| !replaced.contains(it)).collect();
        if heads.is_empty() && !chain.is_empty() { Err(chain) } else { Ok(heads) }
    }

    /// Returns a conflict if the task's `current_final_report_id` is a report that names another
    /// task.
    fn owned_elsewhere(&self, at: usize, report: &'a Report) -> Option<Finding> {
        let anchor = anchor_source(self.owners.tasks.all[at])?;
        let claims = self.owners.claims(report);
        let other =
            claims.iter().find(|claim| !claim.tasks.contains(&at)).map(OwnerStatement::source)?;
        Some(Reason::ReportTaskKeyMismatch.citing([anchor, other]))
    }
}

fn anchor_source(task: &Task) -> Option<Source> {
    let anchor = task.current_final_report_id.as_ref()?;
    Some(Source::new(&task.source, "current_final_report_id", anchor))
}
