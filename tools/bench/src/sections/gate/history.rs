//! Fills a ledger with tasks that were checked, reported and accepted on the branch, and merged.

use std::env;

use tallybook_app::Ledger;
use tallybook_domain::files::{ChangedFile, FileStatus, Files};
use tallybook_domain::gate::{ChangeKey, CheckSpec, RequiredCheck, Work};
use tallybook_domain::id::Id;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{
    ClaimTask, Command, DecideTask, FinishRun, Origin, Request, StartRun, SubmitReport, WorkOutcome,
};

use crate::repository::{self, BRANCH};
use crate::{Result, seed};

/// A create, a claim, a run's start, end and files, a report and an acceptance.
pub const ENTRIES_PER_TASK: usize = 7;

/// Runs in a worker, in a clone of so many `files`. Each of the `tasks` records one commit, as
/// the command line would have, but without starting git. The base's last commit is someone else's.
pub async fn seed(ledger: &Ledger, first_task: usize, tasks: usize, files: usize) -> Result<()> {
    let (root, agent) = (env::current_dir()?, seed::session(ledger, "forerunner").await?);
    let log = repository::git(&root, &["log", "--reverse", "--format=%H %T"])?;
    let commits = log.lines().filter_map(|line| line.split_once(' '));
    let commits: Vec<_> = commits.map(|(id, tree)| Files::of_commit(id, tree)).collect();
    let at = |files: &Files| {
        let (worktree, head) = (root.to_string_lossy().into(), files.head.clone());
        let place = Place { worktree, branch: Some(BRANCH.into()), head };
        Origin { place: Some(place), ..agent.clone() }
    };
    let request = |command, origin| Request { command, key: None, origin };
    // Nothing that follows the start of a run needs an answer, so it shares the next start's sync.
    let mut batch = Vec::new();
    for (task, commit) in (first_task..).zip(commits.len() - 1 - tasks..commits.len() - 1) {
        let (before, after, task_id) = (&commits[commit - 1], &commits[commit], task.to_string());
        let work = work(before, after, repository::path_of(commit % files))?;
        let with_work = Origin { work: Some(Box::new(work)), ..at(after) };
        let claim = ClaimTask { task_id: Some(task_id.clone()), ..ClaimTask::default() };
        let start = StartRun {
            argv: vec!["true".into()],
            at_root: true,
            check_dir: Some(String::new()),
            ..StartRun::default()
        };
        batch.extend([
            seed::create(format!("earlier-{task}")),
            request(Command::ClaimTask(claim), at(before)),
            request(Command::StartRun(start), with_work.clone()),
        ]);
        let run = execute(ledger, batch).await?.ok_or("the run did not start")?.event_id;
        let (tree, outcome) = (after.tree.clone(), Some(WorkOutcome::Done));
        let report = SubmitReport { task_id: task_id.clone(), outcome, body: None };
        batch = vec![
            request(Command::FinishRun(success(run)), at(after)),
            request(Command::RecordRunFiles { run, tree, changed: Vec::new() }, at(after)),
            request(Command::Report(report), with_work),
            seed::by_operator(Command::AcceptTask(DecideTask { task_id, ..DecideTask::default() })),
        ];
    }
    execute(ledger, batch).await.map(drop)
}

/// Returns the last outcome, unless any request failed.
async fn execute(ledger: &Ledger, batch: Vec<Request>) -> Result<Option<Outcome>> {
    let outcomes = ledger.execute_batch(batch).await.into_iter();
    Ok(outcomes.collect::<tallybook_domain::Result<Vec<_>>>()?.pop())
}

fn work(before: &Files, after: &Files, path: String) -> Result<Work> {
    let edit = ChangedFile { path, status: FileStatus::Modified, added: None, removed: None };
    let work = Work {
        files: after.clone(),
        base: Some("origin/HEAD".into()),
        merge_base: before.head.clone(),
        merge_base_tree: Some(before.tree.clone()),
        branches: vec![ChangeKey::of_branch(BRANCH)],
        base_branch: Some(ChangeKey::of_branch("main")),
        checks: vec![RequiredCheck::from(CheckSpec::new("true")?)],
        ..Work::default()
    };
    Ok(work.with_changes(&[edit], &[]))
}

fn success(run: Id) -> FinishRun {
    FinishRun {
        run,
        argv: vec!["true".into()],
        exit_code: 0,
        signal: None,
        error: None,
        duration_ms: 1,
        stdout: String::new(),
        stderr: String::new(),
        cut: false,
        interrupted: false,
        tests: Default::default(),
    }
}
