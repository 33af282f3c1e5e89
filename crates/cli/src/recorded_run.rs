//! Runs a command on the record: its start, its heartbeats, its end and, for a check, its results.

mod check;

use std::ffi::OsString;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use tallybook_adapters_process::{self as process, Finished, Options, names_a_program};
use tallybook_app::random_name;
use tallybook_domain::files::Files;
use tallybook_domain::id::Id;
use tallybook_domain::outcome::Detail;
use tallybook_domain::request::{Claims, Command, FinishRun, Request, StartRun};
use tallybook_domain::test_results::TestResults;
use tallybook_domain::{Code, Result};
use tallybook_ports::Worktrees;
use tallybook_spool::{Observation, Observed};

use self::check::ResultsWatch;
pub use self::check::{CheckRun, note_not_counted};
use crate::context::Context;
use crate::folder::LOCK_WAIT;
use crate::key_lock::LockedKey;
use crate::location::LedgerLocation;
use crate::{delivery, output, runtime};

/// A lease survives two renewals in a row that come late or fail.
const RENEWALS_PER_LEASE: u32 = 4;
const NO_RENEWAL: Duration = Duration::from_secs(365 * 86_400);
/// If the store has not taken the run's end after this long, the end goes to the spool. That is
/// well before a SIGKILL usually follows a SIGTERM.
const END_WAIT: Duration = Duration::from_millis(300);

/// A command that is about to run.
pub struct RecordedRun<'a> {
    pub argv: Vec<OsString>,
    pub claims: Claims,
    /// With an idempotency key, the command runs only once.
    pub key: Option<String>,
    /// The check that it is, if any. A check runs in its own folder.
    pub check: Option<CheckRun<'a>>,
    /// Keeps this process's standard output free for a JSON document.
    pub stdout_to_stderr: bool,
}

pub struct Ended {
    pub command: Finished,
    /// The files after a check.
    pub files: Option<Files>,
}

impl RecordedRun<'_> {
    pub async fn run(self, context: &Context) -> Result<Ended> {
        let Self { argv, claims, key, check, stdout_to_stderr } = self;
        let words: Vec<_> = argv.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
        let location = context.location()?;
        let lock = key.as_ref().map_or(Ok(None), |key| LockedKey::try_take(location, key))?;
        let check_dir = check.as_ref().map(|check| check.spec.dir.clone());
        let dir = check.as_ref().map(CheckRun::folder);
        let start = StartRun {
            argv: words.clone(),
            claims,
            at_root: check_dir
                .clone()
                .or(context.folder_in_worktree()?)
                .is_some_and(|it| it.is_empty()),
            check_dir,
            names_a_program: names_a_program(&argv[0], dir.as_deref().unwrap_or(Path::new("."))),
            key_lock: lock.as_ref().map(|lock| lock.state.clone()),
            owner: key.as_ref().map(|_| random_name()),
        };
        let work = check.as_ref().and_then(CheckRun::work_that_it_sees);
        let started = context.execute_on(Command::StartRun(start), key.clone(), work).await?;
        let Detail::Run { lease_ttl_seconds, is_check, misplaced_check, exit_code } =
            started.detail
        else {
            unreachable!("the start of a run is answered as one");
        };
        if let Some(status) = exit_code {
            lock.iter().for_each(LockedKey::retire);
            output::note(&format!(
                "this key has run already, and exited {status}; it was not run again"
            ));
            let command = Finished { exit_code: Some(status as i32), ..Finished::default() };
            return Ok(Ended { command, files: None });
        }
        if check.is_some() && !is_check {
            note_not_counted(match misplaced_check {
                true => "run it at the root of the working tree",
                false => "that takes a token with the scope `host`",
            });
        }
        let (run, check) = (started.event_id, check.filter(|_| is_check));

        let lapses = lease_ttl_seconds.map(Duration::from_secs).into_iter();
        let lapse = lapses.chain(key.as_ref().map(|_| StartRun::ALIVE_FOR)).min();
        let every = lapse.map_or(NO_RENEWAL, |lapse| lapse / RENEWALS_PER_LEASE);
        let beat =
            Request { command: Command::KeepAlive { run }, key: None, origin: context.origin() };
        let watch = check.as_ref().map(ResultsWatch::start);
        let observer = watch.as_ref().map(ResultsWatch::observer);
        let options = Options { dir, outlives_reader: is_check, stdout_to_stderr, observer };
        let command = process::run(&argv, options, every, heartbeat(location, beat));

        if let Some(why) = &command.spawn_error {
            output::note(&format!("could not run `{}`: {why}", words[0]));
        }
        if let Some(why) = &command.output_error {
            output::note(&format!("could not pass the command's output on: {why}"));
        }
        let tests = watch.map(ResultsWatch::finish).unwrap_or_default();
        let (end, mut files) = (end_of(run, words, &command, tests), None);
        // The command has run, so its exit status is kept: a failure to record must not cause a
        // second run.
        match record_end(context, end, check.as_ref(), &mut files).await {
            Ok(true) => lock.iter().for_each(LockedKey::retire),
            Ok(false) => output::note(
                "the ledger is out of reach, so the command's end will be recorded later",
            ),
            Err(error) => output::note(&format!("the command's end was not recorded: {error}")),
        }
        Ok(Ended { command, files })
    }
}

fn end_of(run: Id, argv: Vec<String>, finished: &Finished, tests: TestResults) -> FinishRun {
    FinishRun {
        run,
        argv,
        exit_code: finished.exit_code.unwrap_or(128 + finished.signal.unwrap_or(0)),
        signal: finished.signal,
        interrupted: finished.told_to_stop,
        error: finished.spawn_error.clone(),
        duration_ms: finished.duration.as_millis() as u64,
        stdout: finished.stdout.text(),
        stderr: finished.stderr.text(),
        cut: finished.stdout.cut || finished.stderr.cut,
        tests,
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

/// Records the end of a run and then, if the run was a `check`, the `files` after it. Returns false
/// if these records still wait in the spool.
async fn record_end(
    context: &Context,
    end: FinishRun,
    check: Option<&CheckRun<'_>>,
    files: &mut Option<Files>,
) -> Result<bool> {
    let (location, run) = (context.current_location()?, end.run);
    let mut is_recorded = record(context, &location, Observed::RunEnd(end)).await?;
    // Hashing the files can take long, and a KILL meanwhile must not lose the end.
    if let Some(check) = check {
        // The project's folder may have been moved while the check ran.
        let (trees, root) = (location.trees(), context.place()?.worktree);
        let moved = (root != check.repository.place().worktree).then(|| trees.open(&root));
        let seen = moved.as_deref().unwrap_or(check.repository).files();
        *files = seen.inspect_err(|error| trees.warn_unreadable(&root, error)).ok();
        if let Some(after) = files {
            let (tree, changed) = (after.tree.clone(), check.changed_by(after));
            is_recorded &=
                record(context, &location, Observed::RunFiles { run, tree, changed }).await?;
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
