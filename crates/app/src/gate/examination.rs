//! Examining a commit, or the working files, as the gate does.

use std::collections::{BTreeMap, BTreeSet};

use tallybook_domain::files::{Change, Files};
use tallybook_domain::gate::{
    Approval, ChangeKey, CheckStanding, GateFacts, GateFinding, GateVerdict, IgnoredEnvelope,
    Obstacle, Range, RequiredCheck, Requirements, VerifiedFacts, Work, judge, pool_receipts,
    required_checks,
};
use tallybook_domain::outcome::Outcome;
use tallybook_domain::query::TraceFilter;
use tallybook_domain::request::{ApproveCommit, Command, Origin, Request};
use tallybook_domain::view::{OpenAttempt, Trace, TraceState};
use tallybook_domain::{GateScope, NextStep, Result};
use tallybook_engine::due_checks::{due_checks, unproven_checks};
use tallybook_engine::involvement::{Bearing, bearing};
use tallybook_ports::Repository;

use super::comparisons::{Comparisons, nearest_differences};
use super::work::protected_among;
use crate::reader::Reader;
use crate::service::Service;

/// Each trace may list a thousand files, so pages stay small.
const TRACES_PER_PAGE_MAX: usize = 64;

/// The gate of one working tree. Its methods block their thread while git runs.
#[derive(Clone, Copy)]
pub struct Gate<'a> {
    /// The ledger that holds the evidence.
    pub service: &'a dyn Service,
    /// The repository that holds the commits.
    pub repository: &'a dyn Repository,
}

/// All that the gate's verdict on one range rests on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Examination {
    /// The range, with its files.
    pub range: Range,
    /// The rules that apply to it.
    pub requirements: Requirements,
    /// What the ledger and git know of it.
    pub facts: GateFacts,
}

impl Examination {
    /// Examines `range` by git alone, as in a clone that has no ledger.
    pub fn without_ledger(
        repository: &dyn Repository,
        range: Range,
        scope: &GateScope,
    ) -> Result<Self> {
        let changed = repository.changed_files(&range, false)?;
        let requirements = Requirements::of(&range, &changed);
        let protected = protected_among(repository, &range, &requirements, [], &changed)?;
        let facts = GateFacts { protected, changed, ..bare_facts(&range, scope) };
        Ok(Self { range, requirements, facts })
    }

    /// Adds the facts of the receipts that were `verified`, and notes those that were `ignored`.
    pub fn add_receipts(
        &mut self,
        repository: &dyn Repository,
        verified: Vec<VerifiedFacts>,
        ignored: Vec<IgnoredEnvelope>,
    ) -> Result<()> {
        let range = &self.range;
        let is_same_change = |merge_base: Option<&str>| {
            let Some(merge_base) = merge_base else { return Ok(false) };
            let change = Change { merge_base: Some(merge_base.into()), files: range.files.clone() };
            Ok(repository.departures(&change, range)?.is_none())
        };
        pool_receipts(&mut self.facts, range, verified, ignored, is_same_change)
    }

    /// Whether the range may be merged.
    pub fn verdict(&self) -> GateVerdict {
        judge(&self.requirements, &self.facts)
    }

    /// Whether the verdict would be a refusal if every approval had been an agent's.
    pub fn rests_on_a_person(&self) -> bool {
        let mut facts = self.facts.clone();
        facts.approvals.iter_mut().for_each(|approval| approval.agent_id = Some(String::new()));
        !judge(&self.requirements, &facts).passed
    }

    /// The checks that the gate asks for.
    pub fn required_checks(&self) -> Vec<RequiredCheck> {
        required_checks(&self.requirements, &self.facts)
    }

    /// The required checks that still have to run, for a caller who is in `attempt` or in none.
    pub fn due_checks(&self, attempt: Option<&OpenAttempt>) -> Vec<RequiredCheck> {
        due_checks(&self.requirements, &self.facts, attempt)
    }

    /// The checks without a pass for which an agent that is about to stop is sent back.
    pub fn unproven_checks(&self, holds_a_task: bool) -> Vec<CheckStanding> {
        unproven_checks(&self.requirements, &self.facts, holds_a_task)
    }

    /// What a run of a check on these files records of them.
    pub fn work_of_run(&self) -> Work {
        Work { checks: self.requirements.checks.clone(), ..Work::of_range(&self.range) }
    }
}

impl Gate<'_> {
    /// Judges the commit that `scope` names. It writes nothing, to the ledger or to git.
    pub async fn judge(&self, scope: &GateScope) -> Result<GateVerdict> {
        let range = self.repository.commit_range(scope.commit.as_deref(), scope.base.as_deref())?;
        let mut examination = self.examine(range, scope).await?;
        let verdict = examination.verdict();
        let depends_on_working_files = |finding: &GateFinding| match finding.next_step {
            NextStep::RunChecks(_) | NextStep::FixAndCheck(_) => true,
            // What was approved may be the working files, which then only await their commit.
            NextStep::Approve(_) | NextStep::ApproveAsPerson(_) => {
                !examination.facts.approvals.is_empty()
            }
            _ => false,
        };
        // Looking at the working files is slow, and changes only the hints of a refusal.
        if !verdict.findings.iter().any(depends_on_working_files) {
            return Ok(verdict);
        }
        examination.facts.obstacle = self.obstacle(&examination.range.files);
        Ok(examination.verdict())
    }

    /// Examines `files`, just taken from the repository, as if they were committed.
    pub async fn examine_working_files(
        &self,
        files: Files,
        scope: &GateScope,
    ) -> Result<Examination> {
        self.examine(self.repository.working_range(files, scope.base.as_deref())?, scope).await
    }

    /// Approves the commit that `scope` names. `despite` is an operator's reason to override findings.
    pub async fn approve(
        &self,
        scope: &GateScope,
        despite: Option<String>,
        origin: Origin,
        key: Option<String>,
    ) -> Result<Outcome> {
        let range = self.repository.commit_range(scope.commit.as_deref(), scope.base.as_deref())?;
        let examination = self.examine(range, scope).await?;
        let Examination { range, requirements, facts } = &examination;
        let mut work = Work::of_range(range).with_changes(&facts.changed, &facts.protected);
        (work.branches, work.checks) = (self.branches_of(range), examination.required_checks());
        for check in &mut work.checks {
            // The text of a task's own check stays with the task, where an erasure finds it.
            check.spec.take_if(|_| requirements.checks.iter().all(|it| it.id != check.id));
            let differing = facts.checks.get(&check.id).and_then(|it| it.differing.clone());
            work.differing.extend(differing.map(|paths| (check.id.clone(), paths)));
        }
        let command = Command::Approve(ApproveCommit {
            commit: facts.commit.clone().unwrap_or_default(),
            despite,
            involved: facts.tasks.iter().map(|task| task.task_id.clone()).collect(),
            gate_scope: scope.clone(),
        });
        let origin = Origin { work: Some(Box::new(work)), ..origin };
        self.service.execute(Request { command, key, origin }).await
    }

    /// Examines `range`, which was just taken from the repository.
    pub async fn examine(&self, range: Range, scope: &GateScope) -> Result<Examination> {
        let changed = self.repository.changed_files(&range, false)?;
        let requirements = Requirements::of(&range, &changed);
        let work = Work {
            checks: requirements.checks.clone(),
            branches: self.branches_of(&range),
            changed_key: ChangeKey::of_paths(&changed),
            ..Work::of_range(&range)
        };
        let reader = self.service.read().await?;
        let git = Comparisons::new(self.repository, &range, &changed);
        let mut involved = Involved::find(&reader, &range, &work, &git)?;
        involved.tasks.extend(scope.tasks.iter().cloned());
        let mut records = reader.gate_records(involved.tasks.into_iter().collect(), &work)?;
        drop(reader);

        involved.approvals.extend(records.acceptances.into_iter().map(|it| (it.0.order, it)));
        let approvals = git.compared(involved.approvals.into_values().collect())?;
        for (check, nearby) in &records.passed_nearby {
            let differing = nearest_differences(self.repository, &range.files, nearby)?;
            records.checks.entry(check.clone()).or_default().differing = differing;
        }
        let mut facts = GateFacts {
            checks: records.checks,
            tasks: records.tasks,
            approvals,
            ..bare_facts(&range, scope)
        };
        let own = facts.tasks.iter().flat_map(|task| &task.checks);
        facts.protected = protected_among(self.repository, &range, &requirements, own, &changed)?;
        facts.changed = changed;
        Ok(Examination { range, requirements, facts })
    }

    /// The branches that `range` is known by. A detached HEAD at its commit counts as one.
    fn branches_of(&self, range: &Range) -> Vec<ChangeKey> {
        let place = self.repository.place();
        let is_detached_here = place.branch.is_none() && place.head == range.files.head;
        let detached = ChangeKey::of_place(&place).filter(|_| is_detached_here);
        detached
            .into_iter()
            .chain(range.branches.iter().map(|it| ChangeKey::of_branch(it)))
            .collect()
    }

    /// Files that cannot be read give no obstacle: running the checks will then name the cause.
    fn obstacle(&self, commit: &Files) -> Option<Obstacle> {
        if self.repository.place().head != commit.head {
            return Some(Obstacle::NotCheckedOut);
        }
        let files = self.repository.files().ok()?;
        if files.tree == commit.tree {
            let absent = self.repository.absent_files().ok().filter(|it| !it.is_empty())?;
            return Some(Obstacle::Sparse { absent });
        }
        let paths = files.uncommitted.into_iter().map(|file| file.path).collect();
        Some(Obstacle::Uncommitted { tree: files.tree, paths })
    }
}

fn bare_facts(range: &Range, scope: &GateScope) -> GateFacts {
    GateFacts {
        scope: scope.clone(),
        commit: range.files.head.clone().filter(|_| range.files.is_committed()),
        tree: range.files.tree.clone(),
        base: range.base.clone(),
        merge_base: range.merge_base.clone(),
        ..GateFacts::default()
    }
}

/// The tasks and approvals that have a part in a change.
#[derive(Default)]
struct Involved {
    tasks: BTreeSet<String>,
    approvals: BTreeMap<u64, (Approval, Change)>,
}

impl Involved {
    fn find(
        reader: &Reader<'_>,
        range: &Range,
        work: &Work,
        git: &Comparisons<'_>,
    ) -> Result<Self> {
        let mut involved = Self::default();
        let trees =
            range.commits.iter().chain([&range.files]).map(|it| ChangeKey::of_tree(&it.tree));
        let current = TraceFilter::Current {
            branches: work.branches.clone(),
            trees: trees.collect::<BTreeSet<_>>().into_iter().collect(),
            paths: work.changed_key.clone(),
        };
        for trace in reader.traces(current)? {
            involved.consider(trace, git)?;
        }
        for branch in &work.branches {
            involved.search_history(reader, branch, git)?;
        }
        Ok(involved)
    }

    /// Reads what ended on `branch`, newest first, until the rest is known to be merged.
    fn search_history(
        &mut self,
        reader: &Reader<'_>,
        branch: &ChangeKey,
        git: &Comparisons<'_>,
    ) -> Result<()> {
        let (mut before, mut limit) = (None, 4);
        loop {
            let page =
                reader.traces(TraceFilter::Ended { branch: branch.clone(), before, limit })?;
            let is_last = page.len() < limit;
            for trace in page {
                before = Some(trace.seq);
                if self.consider(trace, git)? == Bearing::Merged {
                    return Ok(());
                }
            }
            if is_last {
                return Ok(());
            }
            limit = TRACES_PER_PAGE_MAX.min(limit * 4);
        }
    }

    fn consider(&mut self, trace: Trace, git: &Comparisons<'_>) -> Result<Bearing> {
        let bearing = bearing(&trace, git)?;
        if bearing == Bearing::Involved {
            self.tasks.extend(trace.task_id.map(|id| id.to_string()));
            if let TraceState::Approved(approval) = trace.state {
                let change = trace.work.unwrap_or_default().change();
                self.approvals.insert(approval.order, (approval, change));
            }
        }
        Ok(bearing)
    }
}
