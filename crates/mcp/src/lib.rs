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

use tallybook_domain::gate::GateVerdict;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{HostSession, Origin, Request};
use tallybook_domain::{GateScope, Result};
pub use tallybook_wire::Object;

pub use crate::control::Control;
use crate::service::Service;

/// What the MCP server needs from the program around it. The methods are called afresh for every
/// tool call, since a ledger can be created, and a branch can move, while the server runs.
pub trait McpEnvironment {
    fn ledger(&self) -> Result<&dyn tallybook_app::Service>;

    /// Runs a write, after recording spooled events and, if the command needs it, fingerprinting
    /// the worktree.
    fn execute(&self, request: Request) -> impl Future<Output = Result<Outcome>>;

    /// Judges a commit of the server's working tree, after recording spooled events.
    fn gate(&self, scope: &GateScope) -> impl Future<Output = Result<GateVerdict>>;

    /// Whether the project's settings ask for checks, beside those of any task.
    fn has_project_checks(&self) -> bool;

    fn place(&self) -> Result<Place>;

    /// Returns the host session that made this call, if the host gives its session id. An argument
    /// that only carries that id is removed from `arguments`.
    fn host_session(&self, meta: &Object, arguments: &mut Object) -> Result<Option<HostSession>>;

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
