//! Getting observations into the ledger: at once if the store is free, or else through the spool.

use std::env;
use std::process::{self, Stdio};
use std::time::{Duration, Instant};

use tallybook_app::Service;
use tallybook_domain::{Class, Code, Error, Result};
use tallybook_spool::{Observation, Spool};

use crate::location::LedgerLocation;
use crate::output;

/// How long an agent, or a reader, waits for each lock.
pub const BRIEF_WAIT: Duration = Duration::from_millis(30);
/// After this long the watcher exits, and leaves any spooled events to the next hook or write.
const WATCH_TIME: Duration = Duration::from_secs(600);
const BUSY_PAUSE: Duration = Duration::from_millis(100);
const OUTAGE_PAUSE: Duration = Duration::from_secs(2);

/// Records `event`, after a bounded number of earlier events from the spool. Returns false if the
/// store did not take the event, and fails if the ledger refused it.
pub async fn try_record(
    location: &LedgerLocation,
    ledger: &dyn Service,
    event: &Observation,
) -> Result<bool> {
    let unless_passing =
        |it: Error| if it.code.class() == Class::Store { Ok(false) } else { Err(it) };
    if !location.spool().drain_some(ledger, BRIEF_WAIT).await.or_else(unless_passing)? {
        return Ok(false);
    }
    match ledger.execute(event.request()).await {
        // A conflict means that the host delivered the same call twice, with different details.
        Err(refusal) if refusal.code != Code::SubmissionConflict => unless_passing(refusal),
        _ => Ok(true),
    }
}

/// Puts `event` in the spool, durably, and leaves a process to record it.
pub fn spool_for_later(location: &LedgerLocation, event: &Observation) -> Result<()> {
    location.prepare_local_files()?;
    location.spool().put(event)?;
    if let Err(error) = start_watcher(location) {
        output::note(&format!("the event waits for the next write: {error}"));
    }
    Ok(())
}

/// The watcher shares no pipe or process group with this process, so nobody awaits or ends it.
fn start_watcher(location: &LedgerLocation) -> std::io::Result<()> {
    let mut watcher = process::Command::new(env::current_exe()?);
    watcher.args(["hook", "--drain"]);
    if let LedgerLocation::Folder(folder) = location {
        watcher.arg("--ledger").arg(&folder.path);
    }
    watcher.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut watcher, 0);
    watcher.spawn().map(drop)
}

/// Waits for the store, and empties the spool into it.
///
/// Only one watcher runs at a time. It checks the spool again after giving up that role, so it does
/// not miss an event whose own watcher exited because the role was taken.
pub async fn watch(location: &LedgerLocation) -> Result<()> {
    // Nobody reads the watcher's standard error.
    let (spool, started) = (Spool::of(location.local_files(), None), Instant::now());
    let is_needed = || !spool.is_empty() && started.elapsed() < WATCH_TIME;
    while is_needed() {
        let Some(_role) = spool.watch()? else { break };
        while is_needed() {
            let pause = match drain_briefly(location, &spool).await {
                Ok(()) if spool.is_empty() => break,
                Ok(()) => BUSY_PAUSE,
                Err(failure) if failure.code == Code::StoreBusy => BUSY_PAUSE,
                // A server or a database that is down may well come back.
                Err(failure) if failure.code == Code::StoreUnavailable => OUTAGE_PAUSE,
                Err(failure) => return Err(failure),
            };
            tokio::time::sleep(pause).await;
        }
    }
    Ok(())
}

/// Records spooled events before a read. A reader must not wait for a writer, or fail because of
/// one.
pub async fn catch_up(location: &LedgerLocation) {
    if let Err(failure) = drain_briefly(location, &location.spool()).await {
        output::note(&format!("some events are not recorded yet: {}", failure.message));
    }
}

async fn drain_briefly(location: &LedgerLocation, spool: &Spool) -> Result<()> {
    if spool.is_empty() {
        Ok(())
    } else {
        spool.drain(&*location.open_briefly(BRIEF_WAIT)?, BRIEF_WAIT).await
    }
}
