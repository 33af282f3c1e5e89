//! Whether the ledger can be reached, and as whom.

use std::path::Path;
use std::time::Duration;

use tallybook_domain::access::Permit;
use tallybook_domain::request::Scope;
use tallybook_domain::session::Sessionless;
use tallybook_domain::text::counted;
use tallybook_domain::{Code, Error};
use tallybook_remote::{Address, Client, RetryPolicy};

use super::report::{Report, Section, ago, short};
use crate::context::Context;
use crate::folder::Folder;
use crate::location::LedgerLocation;

const PATIENCE: Duration = Duration::from_secs(5);
/// An event that is younger than this may only be waiting for another writer to finish.
const STUCK_AFTER: Duration = Duration::from_secs(60);
const NEW_TOKEN: &str = "On the server, run `tallybook token create NAME --scope host`. Put the result in TALLYBOOK_TOKEN.";

/// Returns what the token may do, if a server has said so.
pub async fn examine(context: &Context, report: &mut Report) -> Option<Permit> {
    let section = &mut report.about("ledger");
    let location = context.location().inspect_err(|error| unopened(error, section)).ok()?;
    let permit = match location {
        LedgerLocation::Folder(folder) => {
            examine_folder(folder, section).await;
            None
        }
        LedgerLocation::Server { address, .. } => examine_server(address, section),
    };
    examine_access(location.local_files(), section);
    examine_spool(location, section);
    permit
}

async fn examine_folder(folder: &Folder, section: &mut Section<'_>) {
    let open = async {
        let ledger = folder.ledger_as_stored(PATIENCE)?.without_upgrades();
        ledger.read().await.map(drop)
    };
    let (path, store) = (short(&folder.path), folder.settings.store.name());
    match open.await {
        Ok(()) => section.ok("opens", format!("{path} opens ({store})")),
        Err(error) if error.code == Code::StoreBusy => section.fault(
            "opens",
            error.message,
            "Run `tallybook task list`, which waits for other writers and upgrades an older ledger.",
        ),
        Err(error) => unopened(&error, section),
    }
}

fn unopened(error: &Error, section: &mut Section) {
    match error.code {
        Code::Unauthorized | Code::InsufficientScope => {
            section.fault("token", &error.message, NEW_TOKEN);
        }
        _ => section.error("opens", error),
    }
}

fn examine_server(address: &Address, section: &mut Section) -> Option<Permit> {
    let permit = Client::new(address, RetryPolicy { timeout: PATIENCE, retries: 1 }).permit();
    let permit = permit.inspect_err(|error| match error.code {
        Code::NotFound => section.fault(
            "opens",
            "TALLYBOOK_URL leads to an older server, or has a wrong path",
            "Correct TALLYBOOK_URL, or restart `tallybook serve` on this version.",
        ),
        Code::StoreUnavailable => section.fault(
            "opens",
            &error.message,
            "Correct TALLYBOOK_URL, or start `tallybook serve` where the store is.",
        ),
        _ => unopened(error, section),
    });
    let permit = permit.ok()?;
    section.ok("opens", format!("the server answers, and knows you as {}", permit.caller));
    if permit.allows(Scope::Host) {
        section.ok("token", "this token's runs count as checks");
    } else {
        let message = "this token lacks the scope `host`, so its runs do not count as checks";
        section.fault("token", message, NEW_TOKEN);
    }
    Some(permit)
}

/// Asks the system, without writing, so that an agent can try its own sandbox.
#[cfg(unix)]
fn examine_access(folder: &Path, section: &mut Section) {
    // A server's local folder is made when it is first needed.
    let existing = folder.ancestors().find(|it| it.exists()).unwrap_or(folder);
    if let Err(cause) = rustix::fs::access(existing, rustix::fs::Access::WRITE_OK) {
        section.fault(
            "writable",
            format!("this shell cannot write to {}: {cause}", short(existing)),
            "In a host's sandbox, have a person run `tallybook setup HOST`, and restart the host. Elsewhere, correct the folder's owner and permissions.",
        );
    }
}

#[cfg(not(unix))]
fn examine_access(_: &Path, _: &mut Section) {}

fn examine_spool(location: &LedgerLocation, section: &mut Section) {
    let ages = match location.spool().ages() {
        Ok(ages) => ages,
        Err(error) => return section.error("spool", &error),
    };
    let events = counted(ages.len() as u64, "event");
    match ages.into_iter().max() {
        None => section.ok("spool", "no event is waiting to be recorded"),
        Some(age) if age < STUCK_AFTER => {
            section.note("spool", format!("{events} still to be recorded, from just now"), None);
        }
        Some(age) => section.fault(
            "spool",
            format!("{events} stuck in the spool, the first from {}", ago(age)),
            "Run `tallybook activity`, which records them or says what prevents it.",
        ),
    }
}

pub fn examine_shell(context: &Context, permit: Option<&Permit>, report: &mut Report) {
    let origin = context.origin();
    let message = match &origin.host {
        Some(session) => format!("counts as an agent of {}", session.host),
        None if origin.sessionless != Sessionless::OperatorCommand => {
            "counts as an agent, since an agent's host started it".into()
        }
        None if !origin.is_operator() => {
            "counts as an agent, since TALLYBOOK_SESSION or --session names a session".into()
        }
        None if permit.is_some_and(|it| !it.allows(Scope::Operator)) => {
            "counts as an agent, since its token lacks the scope `operator`".into()
        }
        None if permit.is_none() && !matches!(context.server(), Ok(None)) => {
            "counts as an operator only if its token has the scope `operator`".into()
        }
        None => "counts as an operator, who may accept work and override findings".into(),
    };
    report.about("shell").ok("role", message);
}
