//! What is known of a task's checks, and which files must be seen for a write.

use tallybook_domain::Result;
use tallybook_domain::check::{Instruction, Standing, fully_quoted, spell};
use tallybook_domain::diagnostic::{self as record, judge_check};
use tallybook_domain::id::Id;
use tallybook_domain::request::{Command, Request, StartRun, SubmitReport, WorkOutcome};

use crate::Config;
use crate::journal::{Entry, Fact};
use crate::state::{State, TaskState, keys};

/// The working tree whose fingerprint `request` should carry. Only checks ever need one.
pub fn worktree_to_fingerprint(state: State<'_>, request: &Request) -> Result<Option<String>> {
    let origin = &request.origin;
    let served_task =
        || state.own_session(origin)?.map_or(Ok(None), |it| state.task_served_by(&it));
    Ok(match &request.command {
        Command::StartRun(run) => {
            let is_check = served_task()?.is_some_and(|task| check_index(run, &task).is_some());
            origin.place.as_ref().filter(|_| is_check).map(|place| place.worktree.clone())
        }
        // An MCP server may sit in another tree than its agent, so the attempt says where to look.
        Command::Report(SubmitReport { task_id, .. }) => {
            let lease = state.find_task(task_id)?.lease;
            let attempt = lease.map(|it| state.attempt(it.attempt_id)).transpose()?;
            let Some(run) = attempt.and_then(|it| it.latest_check) else { return Ok(None) };
            match state.named_entry(run.seq())?.fact {
                Fact::RunStarted { check: Some(it), .. } if !it.worktree.is_empty() => {
                    Some(it.worktree)
                }
                // The run was erased, and its path with it.
                _ => origin.place.as_ref().map(|place| place.worktree.clone()),
            }
        }
        _ => None,
    })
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

/// Each check of `task` with its latest run in `attempt`.
pub(super) fn records(
    state: State<'_>,
    task: &TaskState,
    attempt: Option<Id>,
) -> Result<Vec<record::Check>> {
    let latest = |index| -> Result<Option<record::CheckRun>> {
        let Some((attempt, list)) = attempt.zip(task.checks_seq) else { return Ok(None) };
        let start: Option<Id> = state.get(&keys::check_run(attempt, list, index))?;
        start.map(|start| run_record(state, attempt, state.entry(start.seq())?)).transpose()
    };
    let check = |(index, check): (usize, &String)| {
        Ok(record::Check {
            task_id: task.task_id.to_string(),
            check: check.clone(),
            run: latest(index)?,
        })
    };
    task.checks.iter().enumerate().map(check).collect()
}

fn run_record(state: State<'_>, attempt: Id, start: Entry) -> Result<record::CheckRun> {
    let mut run = record::CheckRun {
        attempt_id: Some(attempt.to_string()),
        source: format!("event {}", start.id),
        ..record::CheckRun::default()
    };
    if let Some(Entry { id, fact: Fact::RunFinished { fields, tree, .. }, .. }) =
        state.run_end(start.id)?
    {
        (run.exit_code, run.tree_after, run.source) =
            (fields.exit_code, tree, format!("event {id}"));
    }
    if let Some(Entry { fact: Fact::RunFilesSeen { tree, .. }, .. }) = state.run_files(start.id)? {
        run.tree_after = Some(tree);
    }
    if let Fact::RunStarted { check: Some(check), .. } = start.fact {
        run.tree_before = check.tree;
    }
    Ok(run)
}

/// `report`, with what its entry says of the outcome and the files. A progress report is a
/// rehearsal of `done`.
pub(super) fn with_reported_outcome(report: record::Report, fact: Fact) -> record::Report {
    let Fact::Reported { outcome, tree, .. } = fact else { return report };
    record::Report { done: outcome.is_none_or(|it| it == WorkOutcome::Done), tree, ..report }
}

/// How each check stood when `report` was made.
pub fn standings(state: State<'_>, task: &TaskState, report: &Entry) -> Result<Vec<Standing>> {
    let attempt_id = report.attempt_id.map(|id| id.to_string());
    let said = record::Report { attempt_id, ..record::Report::default() };
    let said = with_reported_outcome(said, report.fact.clone());
    let standing = |check: record::Check| {
        let reason_code = judge_check(check.run.as_ref(), Some(&said));
        let exit_code = check.run.and_then(|run| run.exit_code);
        Standing { check: check.check, status: reason_code.status(), reason_code, exit_code }
    };
    Ok(records(state, task, report.attempt_id)?.into_iter().map(standing).collect())
}
