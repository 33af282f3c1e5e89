//! Commands that Tallybook runs, as evidence and as checks.

use std::time::Duration;

use serde_json::{Value, json};
use tallybook_domain::check::spell;
use tallybook_domain::gate::CheckSpec;
use tallybook_domain::id::Id;
use tallybook_domain::journal::Part;
use tallybook_domain::projection::{Registered, base_name};
use tallybook_domain::request::{Command, FinishRun, StartRun};
use tallybook_domain::session::EvidenceSource;
use tallybook_domain::test_results::TestResults;
use tallybook_domain::{Code, Error, Result};

use super::context::{DecisionContext, Draft};
use super::evidence::record;
use super::once;
use crate::journal::{CheckStart, Entry, Fact, LeaseGrant, Text};
use crate::query::check_index;
use crate::state::no_such;

pub fn start(context: &DecisionContext<'_>, run: StartRun) -> Result<Draft> {
    if !context.actor.by.is_invalid_claim() {
        once::require_not_running(context, None, run.key_lock.as_ref())?;
    }
    let program = base_name(&run.argv[0]).filter(|_| run.names_a_program);
    let fields = Registered { program, ..Registered::default() };
    let check = check_start(context, &run)?.filter(|_| context.origin.sees_runs);
    let (owner, lock) = (run.owner, run.key_lock.map(|lock| lock.id));
    let work = context.origin.work.clone().filter(|_| check.is_some());
    let fact = Fact::RunStarted { fields, check, owner, lock };
    Ok(Draft { work, ..record(context, fact, run.claims, json!({"argv": run.argv}))? })
}

/// The check that `run` is: one of its task's own, or one that the entry point recognised. The id
/// comes from the very arguments that run, so no command can stand in for another.
pub(super) fn check_start(
    context: &DecisionContext<'_>,
    run: &StartRun,
) -> Result<Option<CheckStart>> {
    let Some(place) = &context.origin.place else { return Ok(None) };
    let task = context.actor.served_task.as_ref();
    if let Some(attempt) = task.and_then(|task| task.last_attempt)
        && context.state.place_of(attempt)?.is_some_and(|it| place.is_mere_subfolder_of(&it))
    {
        return Ok(None);
    }
    let own = task.and_then(|task| task.checks_seq.zip(check_index(run, task)));
    let Some(dir) = own.map(|_| String::new()).or(run.check_dir.clone()) else { return Ok(None) };
    Ok(Some(CheckStart {
        id: Some(CheckSpec { name: None, run: spell(&run.argv), dir, junit: None }.id()),
        list: own.map(|(list, _)| list),
        index: own.map(|(_, index)| index),
        worktree: place.worktree.clone(),
        tree: context.origin.work.as_ref().and_then(|work| work.tree()).map(String::from),
    }))
}

/// The entry that already recorded what `command` tells of a run.
///
/// A resolution is someone's word, so an end that comes after one is still recorded.
pub fn recorded_before(context: &DecisionContext<'_>, command: &Command) -> Result<Option<Entry>> {
    match *command {
        Command::FinishRun(FinishRun { run, .. }) => {
            let end = context.state.run_end(own_run(context, run)?.id)?;
            Ok(end.filter(|end| matches!(end.fact, Fact::RunFinished { .. })))
        }
        Command::RecordRunFiles { run, .. } => context.state.run_files(own_run(context, run)?.id),
        _ => Ok(None),
    }
}

/// The end of a run belongs where its start did, whatever became of the session or its lease.
pub fn finish(context: &DecisionContext<'_>, finish: FinishRun) -> Result<Draft> {
    let start = own_run(context, finish.run)?;
    let is_check = matches!(start.fact, Fact::RunStarted { check: Some(_), .. });
    // Test runners catch Ctrl-C, and exit with a status of their own.
    let interrupted = (is_check && finish.interrupted).then(|| Fact::INTERRUPTED.into());
    let signalled = finish.signal.map(|signal| format!("signal_{signal}")).or(interrupted);
    let fields = Registered {
        ok: Some(finish.exit_code == 0),
        exit_code: Some(finish.exit_code.into()),
        duration_ms: Some(finish.duration_ms),
        code: signalled.or_else(|| finish.error.as_ref().map(|_| Fact::NOT_STARTED.into())),
        ..context.state.named_entry(start.seq)?.fact.registered().cloned().unwrap_or_default()
    };
    // Arguments that were erased while the command ran must not come back with its end.
    let raw = if context.state.is_erased(&start, Part::Raw)? { Value::Null } else { json!(finish) };
    let results = if is_check { finish.tests } else { TestResults::default() };
    let (tests, results_unreadable) = (results.counts, results.unreadable.is_some());
    let text = unless_erased(context, &start, Text::of_results(results))?;
    let fact = Fact::RunFinished {
        run: finish.run,
        fields,
        tree: None,
        tests,
        results_unreadable,
        output_unseen: false,
    };
    Ok(Draft { raw, text, ..continuing(context, start, fact) })
}

pub fn record_files(
    context: &DecisionContext<'_>,
    run: Id,
    tree: String,
    changed: Vec<String>,
) -> Result<Draft> {
    let start = own_run(context, run)?;
    if !matches!(start.fact, Fact::RunStarted { check: Some(_), .. }) {
        return Err(Error::invalid("only the run of a check has files to record"));
    }
    let text = unless_erased(context, &start, Text { paths: changed, ..Text::default() })?;
    Ok(Draft { text, ..bookkeeping(context, start, Fact::RunFilesSeen { run, tree }) })
}

/// A run that was erased while it was running keeps no text with its end either.
fn unless_erased(context: &DecisionContext<'_>, start: &Entry, text: Text) -> Result<Text> {
    let is_erased = text != Text::default() && context.state.is_erased(start, Part::Text)?;
    Ok(if is_erased { Text::default() } else { text })
}

pub fn keep_alive(context: &DecisionContext<'_>, run: Id) -> Result<Draft> {
    let start = own_run(context, run)?;
    let fact = match start.fact {
        Fact::RunStarted { owner: Some(_), .. } => Fact::RunAlive { run },
        _ => renewal(context, &start)?,
    };
    Ok(bookkeeping(context, start, fact))
}

fn renewal(context: &DecisionContext<'_>, start: &Entry) -> Result<Fact> {
    let task = start.task_id.map(|id| context.state.task(id.number)).transpose()?;
    let lease =
        task.and_then(|task| task.lease).filter(|it| Some(it.attempt_id) == start.attempt_id);
    let gone = || Error::new(Code::LeaseNotHeld, "the attempt in which this run began has ended");
    let grant = lease.ok_or_else(gone)?.grant;
    let expires_at = context.at.plus(Duration::from_secs(grant.ttl_seconds));
    Ok(Fact::LeaseRenewed(LeaseGrant { expires_at, ..grant }))
}

fn own_run(context: &DecisionContext<'_>, run: Id) -> Result<Entry> {
    let run = run.to_string();
    let start = context.state.find_entry("run", &run)?;
    let own =
        matches!(start.fact, Fact::RunStarted { .. }) && start.by.caller == context.origin.caller;
    own.then_some(start).ok_or_else(|| no_such("run", &run))
}

fn continuing(context: &DecisionContext<'_>, start: Entry, fact: Fact) -> Draft {
    let Entry { task_id, thread_key, attempt_id, by, .. } = start;
    Draft { task_id, thread_key, attempt_id, by, ..context.draft(fact) }
}

/// As [`continuing`], for an entry that is no evidence of work.
fn bookkeeping(context: &DecisionContext<'_>, start: Entry, fact: Fact) -> Draft {
    let mut draft = continuing(context, start, fact);
    draft.by.source = EvidenceSource::RuntimeInternal;
    draft
}
