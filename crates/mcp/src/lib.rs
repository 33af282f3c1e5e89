//! Tallybook's tools over the Model Context Protocol, on standard input and output.
//!
//! `protocol` speaks MCP, `tools` turns a call into a command or a query, `service` alone reaches
//! the ledger, and `reply` words the answer.

mod protocol;
mod reply;
mod service;
mod stdio;
mod tools;

use tallybook_domain::Result;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{HostSession, Origin, Request};
pub use tallybook_wire::Object;

use crate::service::Service;

/// What the server needs of the program around it. Each is asked afresh for every call, since a
/// ledger can be made, and a branch can move, while the server runs.
pub trait Surroundings {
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

/// Answers calls, one at a time, until standard input closes or `stop` comes. `origin.host` is the
/// server's own session, which stands in where the host names none and is suspended at the end.
///
/// The runtime needs its I/O driver. Outside Unix, one of its threads may stay blocked on standard
/// input after `stop`.
pub async fn serve(
    surroundings: &impl Surroundings,
    origin: Origin,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let mut service = Service::new(surroundings, origin);
    let (mut calls, connection) = protocol::connect();
    tokio::pin!(connection, stop);
    let ended = loop {
        tokio::select! {
            biased;
            () = &mut stop => break Ok(()),
            Some(call) = calls.recv() => {
                let reply = call.tool.call(&mut service, &call.meta, call.arguments).await;
                // A client that has gone learns the result by retrying with its key.
                let _ = call.reply_to.send(reply);
            }
            ended = &mut connection => break ended,
        }
    };
    service.suspend().await.and(ended)
}
