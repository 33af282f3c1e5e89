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

use tallybook_domain::Result;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{HostSession, Origin, Request};
pub use tallybook_wire::Object;

pub use crate::control::Control;
use crate::service::Service;

/// What the server needs of the program around it. Each is asked afresh for every call, since a
/// ledger can be made, and a branch can move, while the server runs.
pub trait McpEnvironment {
    fn ledger(&self) -> Result<&dyn tallybook_app::Service>;

    /// Runs a write, after what hooks left waiting and with a look at the files if it needs one.
    fn execute(&self, request: Request) -> impl Future<Output = Result<Outcome>>;

    fn place(&self) -> Result<Place>;

    /// The session of the agent's host that made this call, if the host gives a key to it.
    /// An argument that only carries the key is taken out.
    fn host_session(&self, meta: &Object, arguments: &mut Object) -> Result<Option<HostSession>>;

    /// Brings in what was recorded while the ledger was busy.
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
                // A client that has gone learns the result by retrying with its key.
                let _ = call.reply_to.send(reply);
            }
            ended = &mut connection => break ended,
        }
    };
    control.attend_to(Arc::default());
    service.suspend().await.and(ended)
}
