//! The interfaces that users call, behind one trait.

mod cli;
pub mod http;
mod library;
pub mod mcp;

use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Map, Value};

use crate::Result;
use crate::operations::Operation;
use crate::subject::Subject;
use crate::syncs::Trace;

pub type Arguments = Map<String, Value>;

/// Nobody may review their own work, so a client acts for two agents.
#[derive(Clone, Copy)]
pub enum Agent {
    Author,
    Reviewer,
}

pub struct Answer {
    /// The reply, or null if it is not JSON.
    pub reply: Value,
    pub time: Duration,
    pub peak_bytes: Option<u64>,
}

pub trait Client {
    fn has(&self, operation: &Operation) -> bool;

    /// A reply that is an error is an `Err`.
    fn call(&mut self, operation: &Operation, agent: Agent, arguments: Arguments)
    -> Result<Answer>;
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Interface {
    Library,
    Cli,
    Mcp,
    Http,
}

impl Interface {
    pub fn name(self) -> &'static str {
        match self {
            Self::Library => "library",
            Self::Cli => "CLI",
            Self::Mcp => "MCP",
            Self::Http => "HTTP",
        }
    }

    pub fn connect<'a>(
        self,
        subject: &'a Subject,
        trace: Option<&'a Trace>,
    ) -> Result<Box<dyn Client + 'a>> {
        let pass = if trace.is_some() { "traced" } else { "timed" };
        let agents = ["author", "reviewer"].map(|role| format!("{}-{pass}-{role}", self.name()));
        let agents = agents.map(|name| name.to_lowercase());
        Ok(match self {
            Self::Library => Box::new(library::Library::start(subject, trace, agents)?),
            Self::Cli => Box::new(cli::Cli::start(subject, trace, agents)?),
            Self::Mcp => Box::new(mcp::Mcp::start(subject, trace, agents)?),
            Self::Http => Box::new(http::Http::start(subject, trace, agents)?),
        })
    }
}

fn for_both<T>(agents: &[String; 2], make: impl Fn(&str) -> Result<T>) -> Result<[T; 2]> {
    Ok([make(&agents[0])?, make(&agents[1])?])
}
