//! `tallybook run`: record the start, run the command, record the end.

use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use tallybook_adapters_process::{Finished, Options, names_a_program};
use tallybook_app::random_name;
use tallybook_domain::id::Id;
use tallybook_domain::outcome::Detail;
use tallybook_domain::request::{Command, FinishRun, Request, ResolveEffect, StartRun};
use tallybook_domain::{Code, Result};
use tallybook_ports::Worktrees;
use tallybook_spool::{Observation, Observed};

use super::Exit;
use crate::args::{EffectAction, Run};
use crate::context::Context;
use crate::folder::LOCK_WAIT;
use crate::key_lock::LockedKey;
use crate::location::LedgerLocation;
use crate::output::{self, Output};
use crate::trees::LocalTrees;
use crate::{delivery, runtime};

/// A lease survives two renewals in a row that come late or fail.
const RENEWALS_PER_LEASE: u32 = 4;
const NO_RENEWAL: Duration = Duration::from_secs(365 * 86_400);
/// If the store has not taken the run's end after this long, the end goes to the spool. That is
/// well before a SIGKILL usually follows a SIGTERM.
const END_WAIT: Duration = Duration::from_millis(300);

pub async fn run(context: &Context, args: Run) -> Result<Exit> {
    let argv: Vec<_> = args.argv.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let location = context.location()?;
    let lock = context.key.as_ref().map_or(Ok(None), |key| LockedKey::try_take(location, key))?;
    let start = StartRun {
        argv: argv.clone(),
        claims: args.claims.into(),
        at_root: context.is_at_root()?,
        names_a_program: names_a_program(&args.argv[0], Path::new(".")),
        key_lock: lock.as_ref().map(|lock| lock.state.clone()),
        owner: context.key.as_ref().map(|_| random_name()),
    };
    let started = context.execute(Command::StartRun(start), context.key.clone()).await?;
    let Detail::Run { lease_ttl_seconds, is_check, misplaced_check, exit_code } = started.detail
    else {
        unreachable!("the start of a run is answered as one");
    };
    if let Some(status) = exit_code {
        lock.iter().for_each(LockedKey::retire);
        output::note(&format!(
            "this key has run already, and exited {status}; it was not run again"
        ));
        let exit_code = Some(status as i32);
        return Ok(Exit::Like(Box::new(Finished { exit_code, ..Finished::default() })));
    }
    if misplaced_check {
        output::note(
            "this run will not count as the check: run it at the root of the working tree",
        );
    }
    let run = started.event_id;

    let lapses = lease_ttl_seconds.map(Duration::from_secs).into_iter();
    let lapse = lapses.chain(context.key.as_ref().map(|_| StartRun::ALIVE_FOR)).min();
    let every = lapse.map_or(NO_RENEWAL, |lapse| lapse / RENEWALS_PER_LEASE);
    let beat = Request { command: Command::KeepAlive { run }, key: None, origin: context.origin() };
    let finished = tallybook_adapters_process::run(
        &args.argv,
        Options::default(),
        every,
        heartbeat(location, beat),
    );

    if let Some(why) = &finished.spawn_error {
        output::note(&format!("could not run `{}`: {why}", argv[0]));
    }
    if let Some(why) = &finished.output_error {
        output::note(&format!("could not pass the command's output on: {why}"));
    }
    // The command has run, so its exit status is kept: a failure to record must not cause a second
    // run.
    let end = Observed::RunEnd(end_of(run, argv, &finished));
    match record_end(context, end, is_check.then_some(run)).await {
        Ok(true) => lock.iter().for_each(LockedKey::retire),
        Ok(false) => {
            output::note("the ledger is out of reach, so the command's end will be recorded later")
        }
        Err(error) => output::note(&format!("the command's end was not recorded: {error}")),
    }
    Ok(Exit::Like(Box::new(finished)))
}

fn end_of(run: Id, argv: Vec<String>, finished: &Finished) -> FinishRun {
    FinishRun {
        run,
        argv,
        exit_code: finished.exit_code.unwrap_or(128 + finished.signal.unwrap_or(0)),
        signal: finished.signal,
        error: finished.spawn_error.clone(),
        duration_ms: finished.duration.as_millis() as u64,
        stdout: finished.stdout.text(),
        stderr: finished.stderr.text(),
        cut: finished.stdout.cut || finished.stderr.cut,
    }
}

/// Returns a function that sends `beat`. A thread of its own does the sending, so that a store
/// which keeps it waiting does not delay the end of the run.
fn heartbeat(location: &LedgerLocation, beat: Request) -> impl FnMut() {
    let (wake, woken) = mpsc::sync_channel(1);
    let location = location.clone();
    let mut sender = Some(move || {
        let runtime = runtime::start();
        for () in woken {
            let send = async { location.open()?.execute(beat.clone()).await };
            let Err(error) = runtime.block_on(send) else { continue };
            output::note(&format!("the lease was not renewed: {error}"));
            if error.code == Code::LeaseNotHeld {
                return;
            }
        }
    });
    move || {
        sender.take().map(std::thread::spawn);
        _ = wake.try_send(());
    }
}

/// Records the end of a run and then, if the run was a `check`, the state of the files after it.
/// Returns false if these records still wait in the spool.
async fn record_end(context: &Context, end: Observed, check: Option<Id>) -> Result<bool> {
    let location = context.current_location()?;
    let mut is_recorded = record(context, &location, end).await?;
    // Hashing the files can take long, and a KILL meanwhile must not lose the end.
    if let Some(run) = check {
        let trees = LocalTrees { ledger: Some(location.local_files().into()) };
        if let Some(tree) = trees.look(&context.place()?.worktree).1 {
            is_recorded &= record(context, &location, Observed::RunFiles { run, tree }).await?;
        }
    }
    // This machine may be gone soon, as in CI, so it is worth the usual wait for the store.
    let drain = async { location.spool().drain(&*location.open()?, LOCK_WAIT).await };
    Ok(is_recorded || drain.await.is_ok())
}

/// Makes `observed` durable at once. It returns true if the ledger has it, and false if the spool does.
async fn record(context: &Context, location: &LedgerLocation, observed: Observed) -> Result<bool> {
    let event = Observation::of_run(context.origin().caller, observed);
    let at_once = async {
        match location {
            LedgerLocation::Folder(folder) if folder.path == context.folder()?.path => {
                delivery::try_record(location, context.service()?, &event).await
            }
            _ => delivery::try_record(location, &*location.open_briefly(END_WAIT)?, &event).await,
        }
    };
    // After any failure the event goes to the spool, which reports an event that can never be
    // recorded.
    if let Ok(Ok(true)) = tokio::time::timeout(END_WAIT, at_once).await {
        return Ok(true);
    }
    match delivery::spool_for_later(location, &event) {
        Ok(()) => Ok(false),
        // With no spool, the only way left is to wait for the store.
        Err(_) => location.open()?.execute(event.request()).await.map(|_| true),
    }
}

pub async fn resolve(context: &Context, args: EffectAction, out: &mut Output) -> Result<()> {
    let EffectAction::Resolve { effect, happened, .. } = args;
    let lock = LockedKey::try_take(context.location()?, &effect)?;
    let key_lock = lock.as_ref().map(|lock| lock.state.clone());
    let resolve = ResolveEffect { effect, happened, key_lock };
    let outcome = context.execute(Command::ResolveEffect(resolve), context.key.clone()).await?;
    let next = if happened { "exit 0 without running" } else { "run the command" };
    out.show(&outcome, |_, _| format!("Resolved. A retry under that key will {next}.\n"))
}
