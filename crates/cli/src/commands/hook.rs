//! `tallybook hook`: record what a host saw, without ever failing or holding up its agent.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode, Stdio};
use std::time::{Duration, Instant};

use tallybook_app::Service;
use tallybook_domain::request::Origin;
use tallybook_domain::{Class, Code, Error, Result, limits};
use tallybook_hosts::hook::{Delivery, Duty, Event, greeting};
use tallybook_hosts::{Host, Spool};

use crate::context::Context;
use crate::folder::Folder;
use crate::input;
use crate::output::{self, Output};
use crate::site::Site;

/// How long an agent, or a reader, waits for each lock.
const BRIEF_WAIT: Duration = Duration::from_millis(30);
/// After this, what still waits is left to the next hook or write.
const WATCH_TIME: Duration = Duration::from_secs(600);
const WATCH_PAUSE: Duration = Duration::from_millis(100);
const SERVER_PAUSE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Hook {
    /// claude-code, codex, cursor or gemini
    #[arg(required_unless_present = "drain")]
    host: Option<Host>,
    /// Wait for the store, and record the events that hooks could not
    #[arg(long, hide = true)]
    drain: bool,
}

/// Runs the program so that a hook exits 0 even on bad usage or a panic: to a host, another status
/// can mean "block the agent".
pub fn shielded(program: impl FnOnce() -> ExitCode) -> ExitCode {
    if !is_invoked() {
        return program();
    }
    _ = catch_unwind(AssertUnwindSafe(program));
    ExitCode::SUCCESS
}

/// Judged without the parser, which may be about to fail.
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

/// Failures go to stderr, whatever `--json` says, since a host reads stdout as orders.
pub async fn hook(context: &Context, args: Hook, out: &mut Output) -> Result<()> {
    let done = match args.host {
        Some(host) if !args.drain => deliver(context, host, out).await,
        _ => watch(context).await,
    };
    if let Err(error) = done {
        output::note(&format!("tallybook hook: {}", error.message));
    }
    Ok(())
}

async fn deliver(context: &Context, host: Host, out: &mut Output) -> Result<()> {
    let json = input::read_text("the input", Path::new("-"), limits::PAYLOAD_BYTES_MAX);
    let delivery = json.as_deref().map_err(Error::clone).and_then(|it| Delivery::parse(host, it));
    let named = delivery.iter().flat_map(Delivery::folders);
    let canonical =
        |start: PathBuf| if cfg!(unix) { start.canonicalize().ok() } else { Some(start) };
    let mut starts = named.chain(env::current_dir()).filter_map(canonical);
    let found = match context.server()? {
        Some(server) => starts.next().map(|start| (Ok(server), start)),
        None => starts.find_map(|start| {
            let path = context.ledger_folder_from(&start).ok()??;
            Some((Folder::open(path).map(Site::Folder), start))
        }),
    };
    drop(starts);
    let Some((site, start)) = found else { return Ok(()) };
    let (delivery, site) = (delivery?, site?);
    let origin = Origin { place: Context::place_of(&start).ok(), ..context.origin() };
    let reply = match delivery.duty(origin, site.local_files())? {
        Duty::Nothing => None,
        Duty::Reply(reply) => Some(reply),
        Duty::Record(event) => record(&site, &event).await.map(|_| None)?,
        Duty::Greet(event) => match record(&site, &event).await? {
            Some(ledger) => {
                let briefing = ledger.read().await?.briefing(&event.request().origin)?;
                greeting(delivery.host, &briefing)
            }
            None => None,
        },
    };
    reply.map_or(Ok(()), |reply| out.text(&(reply + "\n")))
}

/// Puts the event in the store or else in the spool, and gives the ledger if it could be opened.
async fn record(site: &Site, event: &Event) -> Result<Option<Box<dyn Service>>> {
    let spool = site.spool();
    let ledger = site.open_without_upgrades(BRIEF_WAIT).ok();
    let unless_passing =
        |it: Error| if it.code.class() == Class::Store { Ok(false) } else { Err(it) };
    if let Some(open) = &ledger
        && spool.drain_some(&**open, BRIEF_WAIT).await.or_else(unless_passing)?
    {
        match open.execute(event.request()).await {
            Err(failure) if failure.code.class() == Class::Store => {}
            // A conflict is a second delivery that tells of the same call in other words.
            Err(refusal) if refusal.code != Code::SubmissionConflict => return Err(refusal),
            _ => return Ok(ledger),
        }
    }
    spool.put(event)?;
    if let Err(error) = start_watcher(site) {
        output::note(&format!("tallybook hook: the event waits for the next write: {error}"));
    }
    Ok(ledger)
}

/// It shares no pipe or process group with the hook, so the host neither awaits nor ends it.
fn start_watcher(site: &Site) -> std::io::Result<()> {
    let mut watcher = process::Command::new(env::current_exe()?);
    watcher.args(["hook", "--drain"]);
    if let Site::Folder(folder) = site {
        watcher.arg("--ledger").arg(&folder.path);
    }
    watcher.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut watcher, 0);
    watcher.spawn().map(drop)
}

/// One watcher is enough. It looks at the spool again after it lets go of that role, so an event
/// whose own watcher gave way to it is not missed.
async fn watch(context: &Context) -> Result<()> {
    let site = context.site()?;
    // Nobody reads its standard error.
    let (spool, started) = (Spool::of(site.local_files(), None), Instant::now());
    let is_needed = || !spool.is_empty() && started.elapsed() < WATCH_TIME;
    while is_needed() {
        let Some(_role) = spool.watch()? else { break };
        while is_needed() {
            match drain_briefly(site, &spool).await {
                Err(refusal) if refusal.code.class() != Class::Store => return Err(refusal),
                // A server that is down may well come back.
                Err(_) if matches!(site, Site::Server { .. }) => {
                    tokio::time::sleep(SERVER_PAUSE).await
                }
                Err(failure) if failure.code != Code::StoreBusy => return Err(failure),
                _ if spool.is_empty() => {}
                _ => tokio::time::sleep(WATCH_PAUSE).await,
            }
        }
    }
    Ok(())
}

/// For a reader, which must neither wait for a writer nor fail with it.
pub async fn catch_up(context: &Context) -> Result<()> {
    let site = context.site()?;
    if let Err(failure) = drain_briefly(site, &site.spool()).await {
        output::note(&format!("some events of hooks are not recorded yet: {}", failure.message));
    }
    Ok(())
}

async fn drain_briefly(site: &Site, spool: &Spool) -> Result<()> {
    if spool.is_empty() {
        Ok(())
    } else {
        spool.drain(&*site.open_briefly(BRIEF_WAIT)?, BRIEF_WAIT).await
    }
}
