//! Tallybook's tools over the Model Context Protocol, on standard input and output.
//!
//! `protocol` speaks MCP, `tools` turns a call into a command or a query, `service` alone reaches
//! the ledger, and `reply` words the answer.

mod control;
mod protocol;
mod reply;
mod request_id;
mod service;
mod stdio;
mod tools;
mod transport;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tallybook_app::ReporterPlace;
use tallybook_domain::gate::GateVerdict;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{HostSession, Origin, Request};
use tallybook_domain::{GateScope, Result};
pub use tallybook_wire::Object;

pub use crate::control::Control;
use crate::service::Service;

/// Who makes a call and where, as far as the host tells.
pub struct Caller {
    pub host: Option<HostSession>,
    /// Whether the call may come from any subagent of `host`.
    pub host_is_shared: bool,
    /// The root of the agent's working tree, which may not be the server's.
    pub worktree: Option<String>,
}

/// What the MCP server needs from the program around it. The methods are called afresh for every
/// tool call, since a ledger can be created, and a branch can move, while the server runs.
pub trait McpEnvironment {
    fn ledger(&self) -> Result<&dyn tallybook_app::Service>;

    /// Runs a write, after recording spooled events and, if the command needs it, fingerprinting
    /// the worktree. `place` says how sure the request's place is.
    fn execute(
        &self,
        request: Request,
        place: ReporterPlace,
    ) -> impl Future<Output = Result<Outcome>>;

    /// Judges a commit of the working tree at `place`, after recording spooled events.
    fn gate(&self, scope: &GateScope, place: &Place) -> impl Future<Output = Result<GateVerdict>>;

    /// Whether the settings at `place` ask for checks, beside those of any task.
    fn has_project_checks(&self, place: &Place) -> bool;

    /// Describes the working tree whose root is `worktree`, or else the server's own.
    fn place(&self, worktree: Option<&str>) -> Result<Place>;

    /// Returns what the host lets on about who made this call. An argument that only carries the
    /// host's session id is removed from `arguments`.
    fn caller(&self, meta: &Object, arguments: &mut Object) -> Result<Caller>;

    /// Records the events that were spooled while the ledger was busy.
    fn catch_up(&self) -> impl Future<Output = Result<()>>;
}

/// Answers calls, one at a time, until standard input closes or `control` stops it. `origin.host`
/// is the server's own session, which stands in where the host names none and is suspended at the end.
pub async fn serve(
    environment: &impl McpEnvironment,
    origin: Origin,
    control: Arc<Control>,
) -> Result<()> {
    let mut service = Service::new(environment, origin);
    let (mut calls, connection) = protocol::connect(control.clone())?;
    tokio::pin!(connection);
    let ended = loop {
        tokio::select! {
            biased;
            () = control.stopped() => break Ok(()),
            Some(call) = calls.recv() => {
                if call.cancelled.load(Ordering::SeqCst) {
                    continue;
                }
                control.attend_to(call.cancelled);
                let reply = call.tool.call(&mut service, &call.meta, call.arguments).await;
                // A client that has disconnected learns the result by retrying with its idempotency
                // key.
                let _ = call.reply_to.send(reply);
            }
            ended = &mut connection => break ended,
        }
    };
    control.attend_to(Arc::default());
    service.suspend().await.and(ended)
}
