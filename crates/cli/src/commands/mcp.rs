//! `mcp`: wires the MCP server to this project's ledger and to the agent's host.

use std::path::Path;
use std::sync::Arc;

use tallybook_app::{Gate, ReporterPlace, Service};
use tallybook_domain::gate::GateVerdict;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::place::Place;
use tallybook_domain::request::{HostSession, Origin, Request};
use tallybook_domain::{GateScope, Result};
use tallybook_hosts::join::{self, McpCaller};
use tallybook_mcp::{Caller, Control, McpEnvironment, Object};
use tallybook_ports::Worktrees;

use crate::args::Mcp;
use crate::context::Context;
use crate::output::Output;
use crate::trees::place_of;

pub async fn mcp(context: &Context, Mcp { agent, role }: Mcp, out: &mut Output) -> Result<()> {
    // Standard output carries only the protocol, so even an error must not go there.
    out.json = false;
    let id = tallybook_app::random_id();
    let own = HostSession { host: join::KEYLESS_MCP.into(), id: id.to_string(), parent: None };
    let origin = Origin { host: Some(own), agent, role, ..context.origin() };
    let control = Arc::new(Control::default());
    #[cfg(unix)]
    stop_on_signal(control.clone());
    let asked = control.clone();
    context.give_up_on_server_when(move |waited| asked.should_give_up(waited));
    tallybook_mcp::serve(context, origin, control).await
}

impl McpEnvironment for Context {
    fn ledger(&self) -> Result<&dyn Service> {
        self.service()
    }

    async fn execute(&self, request: Request, place: ReporterPlace) -> Result<Outcome> {
        self.tell_notices();
        self.submit(request, place).await
    }

    async fn gate(&self, scope: &GateScope, place: &Place) -> Result<GateVerdict> {
        let service = self.caught_up_service().await?;
        Gate { service, repository: &self.trees()?.checkout(&place.worktree) }.judge(scope).await
    }

    fn has_project_checks(&self, place: &Place) -> bool {
        self.trees().is_ok_and(|trees| trees.has_project_checks(&place.worktree))
    }

    fn place(&self, worktree: Option<&str>) -> Result<Place> {
        worktree.map_or_else(|| Context::place(self), |root| place_of(Path::new(root)))
    }

    fn caller(&self, meta: &Object, arguments: &mut Object) -> Result<Caller> {
        let trees = self.trees()?;
        let McpCaller { session, is_shared, worktree } =
            join::from_mcp_call(meta, arguments, join::process_env, &trees.ledger);
        // An agent may have wandered into a folder that is no part of this project.
        let worktree = worktree.filter(|root| trees.is_of_project(root));
        Ok(Caller { host: session, host_is_shared: is_shared, worktree })
    }

    async fn catch_up(&self) -> Result<()> {
        crate::delivery::catch_up(self.location()?).await;
        Ok(())
    }
}

/// A thread waits for the signal, since the main one may be blocked in a call.
#[cfg(unix)]
fn stop_on_signal(control: Arc<Control>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let signals = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP]);
    let mut signals = signals.expect("these signals can be caught");
    std::thread::spawn(move || signals.forever().for_each(|_| control.stop()));
}
