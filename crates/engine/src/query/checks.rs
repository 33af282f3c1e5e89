//! A task's checks, and their latest runs in an attempt.

use tallybook_domain::Result;
use tallybook_domain::check::{Instruction, Standing, fully_quoted, spell};
use tallybook_domain::diagnostic::{self as record, judge_check};
use tallybook_domain::gate::{CheckResult, CheckSpec, RequiredCheck, RunHistory};
use tallybook_domain::id::Id;
use tallybook_domain::request::{Origin, StartRun, WorkOutcome};
use tallybook_domain::state::Order;
use tallybook_domain::view::OpenAttempt;

use crate::Config;
use crate::journal::{CheckStart, ERASED, Entry, Fact};
use crate::state::{State, TaskState, keys};

/// The open attempt at `task_id` or, with none given, at the task that `origin`'s session serves.
pub fn open_attempt(
    state: State<'_>,
    task_id: Option<&str>,
    origin: &Origin,
) -> Result<Option<OpenAttempt>> {
    let task = match task_id {
        Some(id) => Some(state.find_task(id)?),
        None => state.own_session(origin)?.map_or(Ok(None), |it| state.task_served_by(&it))?,
    };
    let Some((id, task)) = task.and_then(|task| Some((task.lease.as_ref()?.attempt_id, task)))
    else {
        return Ok(None);
    };
    let attempt = state.attempt(id)?;
    let mut open = OpenAttempt {
        task_id: task.task_id,
        checks: own_checks(state, &task)?,
        claimed_in: None,
        claimed_at: None,
        last_checked_in: None,
        passed_on: Default::default(),
    };
    if attempt.branch.is_some()
        && let Some(place) = state.place_of(id)?
    {
        (open.claimed_in, open.claimed_at) = (Some(place.worktree), place.head);
    }
    let Some(latest) = attempt.latest_check else { return Ok(Some(open)) };
    let worktree = check_start(state.named_entry(latest.seq())?).map(|start| start.worktree);
    open.last_checked_in = worktree.filter(|it| !it.is_empty());
    for run in state.list(&keys::checks_in(id), Order::Ascending).values() {
        let run: Id = run?;
        if let Some(CheckStart { id: Some(check), tree: Some(tree), .. }) =
            check_start(state.entry(run.seq())?)
            && let Some(RunHistory { latest: Some(latest), .. }) =
                state.get(&keys::runs_on(&tree, &check))?
            && latest.order == run.seq()
            && latest.result() == CheckResult::Passed
        {
            open.passed_on.insert(check, tree);
        }
    }
    Ok(Some(open))
}

fn check_start(entry: Entry) -> Option<CheckStart> {
    match entry.fact {
        Fact::RunStarted { check, .. } => check,
        _ => None,
    }
}

/// The task's own checks. One whose text was erased is known by the id of its latest run. With no
/// run, it gets an id that no command has, so it stays required and never passes.
pub(super) fn own_checks(state: State<'_>, task: &TaskState) -> Result<Vec<RequiredCheck>> {
    let required = |(index, line): (usize, &String)| {
        if line != ERASED {
            return Ok(CheckSpec::of_stored(line).into());
        }
        let run = latest_own_run(state, task, task.last_attempt, index)?;
        let id = run.and_then(check_start).and_then(|start| start.id);
        let unmatched = || CheckSpec::of_stored(&format!("{ERASED} {} {index}", task.task_id)).id();
        Ok(RequiredCheck {
            id: id.unwrap_or_else(unmatched),
            spec: None,
            dropped: false,
            described_as: None,
        })
    };
    task.checks.iter().enumerate().map(required).collect()
}

fn latest_own_run(
    state: State<'_>,
    task: &TaskState,
    attempt: Option<Id>,
    index: usize,
) -> Result<Option<Entry>> {
    let Some((attempt, list)) = attempt.zip(task.checks_seq) else { return Ok(None) };
    let start: Option<Id> = state.get(&keys::check_run(attempt, list, index))?;
    start.map(|start| state.entry(start.seq())).transpose()
}

/// Which of the task's checks `run` is, if any.
pub fn check_index(run: &StartRun, task: &TaskState) -> Option<usize> {
    let line = spell(&run.argv);
    task.checks.iter().position(|check| fully_quoted(check) == line).filter(|_| run.at_root)
}

/// How `session` must run each check of `task`.
pub fn instructions(config: &Config, task: &TaskState, session: Id) -> Vec<Instruction> {
    let instruct = |check: &String| Instruction {
        check: check.clone(),
        run: (config.check_line)(session, task.task_id, &fully_quoted(check)),
    };
    task.checks.iter().map(instruct).collect()
}

/// Each check of `task`, and each check of the project that `report` names, with its latest run in
/// `attempt`. A check that the reported change drops is left to the gate.
pub(super) fn records(
    state: State<'_>,
    task: &TaskState,
    attempt: Option<Id>,
    report: Option<&Entry>,
) -> Result<Vec<record::Check>> {
    let record = |check: String, start: Option<Entry>| -> Result<_> {
        let run = attempt.zip(start).map(|(attempt, start)| run_record(state, attempt, start));
        Ok(record::Check { task_id: task.task_id.to_string(), check, run: run.transpose()? })
    };
    let mut records = Vec::new();
    for (index, line) in task.checks.iter().enumerate() {
        records.push(record(line.clone(), latest_own_run(state, task, attempt, index)?)?);
    }
    let work = report.map_or(Ok(None), |report| state.work_of(report))?;
    let Some((attempt, work)) = attempt.zip(work) else { return Ok(records) };
    let own = own_checks(state, task)?;
    for check in
        work.checks.iter().filter(|it| !it.dropped && own.iter().all(|own| own.id != it.id))
    {
        let start: Option<Id> = state.get(&keys::check_in(attempt, &check.id))?;
        records.push(record(check.label(), start.map(|id| state.entry(id.seq())).transpose()?)?);
    }
    Ok(records)
}

fn run_record(state: State<'_>, attempt: Id, start: Entry) -> Result<record::CheckRun> {
    let mut run = record::CheckRun {
        attempt_id: Some(attempt.to_string()),
        source: format!("event {}", start.id),
        ..record::CheckRun::default()
    };
    if let Some(end) = state.run_end(start.id)?
        && let Fact::RunFinished { fields, tree, tests, .. } = &end.fact
    {
        (run.exit_code, run.tests, run.tree_after) = (fields.exit_code, *tests, tree.clone());
        (run.failed, run.source) = (fields.exit_code.is_none(), format!("event {}", end.id));
        if fields.exit_code != Some(0) || tests.is_some_and(|counts| counts.failed > 0) {
            run.failed_tests = state.text_of(&end)?.tests.unwrap_or_default().failed;
        }
    }
    if let Some(Entry { fact: Fact::RunFilesSeen { tree, .. }, .. }) = state.run_files(start.id)? {
        run.tree_after = Some(tree);
    }
    if let Fact::RunStarted { check: Some(check), .. } = start.fact {
        run.tree_before = check.tree;
    }
    Ok(run)
}

/// `report`, with what its entry says of the outcome and the files.
pub(super) fn with_reported_outcome(report: record::Report, fact: &Fact) -> record::Report {
    let Fact::Reported { outcome, tree, .. } = fact else { return report };
    record::Report { done: *outcome == Some(WorkOutcome::Done), tree: tree.clone(), ..report }
}

/// How each check stood when `report` was made.
pub fn standings(state: State<'_>, task: &TaskState, report: &Entry) -> Result<Vec<Standing>> {
    let attempt_id = report.attempt_id.map(|id| id.to_string());
    let said = record::Report { attempt_id, ..record::Report::default() };
    let said = with_reported_outcome(said, &report.fact);
    let standing = |check: record::Check| {
        let reason_code = judge_check(check.run.as_ref(), Some(&said));
        let exit_code = check.run.and_then(|run| run.exit_code);
        Standing { check: check.check, status: reason_code.status(), reason_code, exit_code }
    };
    Ok(records(state, task, report.attempt_id, Some(report))?.into_iter().map(standing).collect())
}
