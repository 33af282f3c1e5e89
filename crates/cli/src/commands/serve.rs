//! `serve`: wires the HTTP server to this project's ledger, or to another tool's folder.

mod cookie_key;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tallybook_adapters_fcop as fcop;
use tallybook_app::OsEntropy;
use tallybook_domain::Result;
use tallybook_domain::access::Permit;
use tallybook_domain::request::Scope;
use tallybook_http::{Config, Server, Source};
use tallybook_ports::Entropy;

use super::project::project_error;
use crate::args::Serve;
use crate::context::Context;
use crate::folder::LOCK_WAIT;
use crate::output::{self, Output};
use crate::runtime;

pub async fn serve(context: &Context, args: Serve, out: &mut Output) -> Result<()> {
    let Serve { listen, project, allow_host: allowed_hosts } = args;
    let link_permit = link_permit(context, project.is_some());
    let link_reads_raw = link_permit.allows(Scope::Raw);
    let source = source(context, project).await?;
    let (cookie_key, spool) = match source {
        Source::Ledger(..) => {
            (cookie_key::kept_in(&context.folder()?.path), Some(context.location()?.spool()))
        }
        Source::Project(_) => (OsEntropy.seed(), None),
    };
    let config = Config { source, listen, allowed_hosts, link_permit, cookie_key, spool };
    let announce = |Server { url, link }| {
        output::note(&format!("sign in at {link}"));
        if link_reads_raw {
            output::note("the link also shows commands' raw output, so keep it to yourself");
        }
        if !listen.ip().is_loopback() {
            output::note(
                "this is plain HTTP, so put TLS in front of it before tokens cross a network",
            );
        }
        let shown = out.show(&json!({"url": url}), |_, _| format!("Listening on {url}\n"));
        if let Err(error) = shown.and_then(|()| out.flush()) {
            output::note(&error.message);
        }
    };
    runtime::on_own_thread(|| Server::run(config, announce))
}

/// The link goes to stderr. Unless that is a terminal it may end up in a log, and so gives no raw.
fn link_permit(context: &Context, shows_project: bool) -> Permit {
    let origin = context.origin();
    let scopes = if shows_project || !origin.is_operator() {
        vec![Scope::Read]
    } else if io::stderr().is_terminal() {
        vec![Scope::Operator, Scope::Raw]
    } else {
        vec![Scope::Operator]
    };
    Permit { caller: origin.caller, scopes }
}

/// The source is read once here, so that a wrong folder or a damaged store is reported at the
/// start.
async fn source(context: &Context, project: Option<PathBuf>) -> Result<Source> {
    if let Some(folder) = project {
        let read = move || fcop::read_project_with_sessions(&folder, None).map_err(project_error);
        read()?;
        return Ok(Source::Project(Box::new(read)));
    }
    let ledger = context.folder()?.ledger(LOCK_WAIT)?;
    ledger.read().await?;
    Ok(Source::Ledger(ledger, Arc::new(context.checkout()?)))
}
