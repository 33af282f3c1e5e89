//! `tallybook hook`: record what a host saw, without ever failing or holding up its agent.

mod checks;
mod turns;

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tallybook_app::Service;
use tallybook_domain::request::Origin;
use tallybook_domain::{Error, Result, limits};
use tallybook_hosts::Host;
use tallybook_hosts::hook::{Delivery, HookAction, greeting, send_back};
use tallybook_spool::Observation;

use crate::args::Hook;
use crate::context::Context;
use crate::delivery::{self, BRIEF_WAIT};
use crate::folder::Folder;
use crate::input;
use crate::location::LedgerLocation;
use crate::output::{self, Output};
use crate::trees::place_of;

/// Runs the program so that a hook exits 0 even on bad usage or a panic: to a host, another status
/// can mean "block the agent".
pub fn exit_zero_if_hook(program: impl FnOnce() -> ExitCode) -> ExitCode {
    if !is_invoked() {
        return program();
    }
    _ = catch_unwind(AssertUnwindSafe(program));
    ExitCode::SUCCESS
}

/// Returns whether the command is `hook`. This does not use clap, since parsing may be about to
/// fail.
pub fn is_invoked() -> bool {
    let mut arguments = env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--ledger" | "--session" | "--key") => _ = arguments.next(),
            Some(option) if option.starts_with('-') => {}
            command => return command == Some("hook"),
        }
    }
    false
}

/// Failures go to stderr, even with `--json`, because a host reads stdout as instructions.
pub async fn hook(context: &Context, args: Hook, out: &mut Output) -> Result<()> {
    let done = match args.host {
        Some(host) if !args.drain => answer(context, host, out).await,
        _ => async { delivery::watch(context.location()?).await }.await,
    };
    if let Err(error) = done {
        tell(&error);
    }
    Ok(())
}

fn tell(error: &Error) {
    output::note(&format!("tallybook hook: {}", error.message));
}

fn unnoted(error: std::io::Error) -> Error {
    Error::invalid(format!("a note for a later hook could not be written: {error}"))
        .caused_by(error)
}

/// A line may change to another project's folder, whose checks are not this ledger's.
fn is_of_ledger(context: &Context, location: &LedgerLocation, folder: &Path) -> bool {
    let LedgerLocation::Folder(own) = location else { return true };
    let found = folder.canonicalize().ok().and_then(|it| context.ledger_folder_from(&it).ok()?);
    found.is_some_and(|found| found.canonicalize().ok() == own.path.canonicalize().ok())
}

/// A host that needs an answer gets one also outside a project, and after a failure.
async fn answer(context: &Context, host: Host, out: &mut Output) -> Result<()> {
    let json = input::read_text("the input", Path::new("-"), limits::PAYLOAD_BYTES_MAX);
    let delivery = json.as_deref().map_err(Error::clone).and_then(|it| Delivery::parse(host, it));
    let no_opinion = delivery.as_ref().ok().and_then(Delivery::no_opinion);
    let reply = deliver(context, delivery).await.inspect_err(tell).ok().flatten();
    reply.as_deref().or(no_opinion).map_or(Ok(()), |reply| out.text(&format!("{reply}\n")))
}

/// Acts on the delivery, and returns the reply to the host, if there is one.
async fn deliver(context: &Context, delivery: Result<Delivery<'_>>) -> Result<Option<String>> {
    let named = delivery.iter().flat_map(Delivery::folders);
    let canonical =
        |start: PathBuf| if cfg!(unix) { start.canonicalize().ok() } else { Some(start) };
    let mut starts = named.chain(env::current_dir()).filter_map(canonical);
    let found = match context.server()? {
        Some(server) => starts.next().map(|start| (Ok(server), start)),
        None => starts.find_map(|start| {
            let path = context.ledger_folder_from(&start).ok()??;
            Some((Folder::open(path).map(LedgerLocation::Folder), start))
        }),
    };
    drop(starts);
    let Some((location, start)) = found else { return Ok(None) };
    let (mut delivery, location) = (delivery?, location?);
    location.prepare_local_files()?;
    if let Err(error) = delivery.follow_compaction(location.local_files()) {
        tell(&unnoted(error));
    }
    // Only `doctor` reads this, and it reports a folder that cannot be written.
    _ = location.heartbeat(delivery.host, &start).beat();
    let origin = Origin { place: place_of(&start).ok(), ..context.user() };
    let root = origin.place.as_ref().map(|place| place.worktree.clone());
    let (folder, call) = (location.local_files(), delivery.shell_call());
    if let Some(call) = call
        .as_ref()
        .filter(|it| it.result.is_none() && is_of_ledger(context, &location, &it.folder))
    {
        checks::before(call, folder).unwrap_or_else(|error| tell(&error));
    }
    if let Some((event, turn)) = delivery.turn_event(folder) {
        let own = Origin { host: delivery.session(), ..origin.clone() };
        match turns::follow(event, &turn, &own, &location).await {
            Ok(Some(message)) => return Ok(Some(send_back(delivery.host, &message))),
            Ok(None) => {}
            Err(error) => tell(&error),
        }
    }
    Ok(match delivery.action(origin, folder)? {
        HookAction::Nothing => None,
        HookAction::Reply(reply) => Some(reply),
        HookAction::Record(mut event) => {
            call.iter().for_each(|call| checks::after(call, folder, &mut event));
            let recorded = record(&location, &event).await;
            // The note stays until now, so that a second delivery of the call is the same request.
            call.iter().for_each(|call| checks::note_of(call, folder).remove());
            recorded.map(|_| None)?
        }
        HookAction::Greet(event) => match record(&location, &event).await? {
            Some(ledger) => {
                let briefing = ledger.read().await?.briefing(&event.request().origin)?;
                let has_checks = root.is_some_and(|it| location.trees().has_project_checks(&it));
                greeting(delivery.host, &briefing, has_checks)
            }
            None => None,
        },
    })
}

/// Writes the event to the store, or else to the spool. Returns the ledger if it could be opened.
async fn record(
    location: &LedgerLocation,
    event: &Observation,
) -> Result<Option<Box<dyn Service>>> {
    let ledger = location.open_without_upgrades(BRIEF_WAIT).ok();
    match &ledger {
        Some(open) if delivery::try_record(location, &**open, event).await? => {}
        _ => delivery::spool_for_later(location, event)?,
    }
    Ok(ledger)
}
