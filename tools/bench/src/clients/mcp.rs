//! MCP servers, by JSON-RPC over their stdio.

use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Agent, Answer, Arguments, Client, for_both};
use crate::Result;
use crate::operations::Operation;
use crate::process::ChildProcess;
use crate::subject::Subject;
use crate::syncs::Trace;

/// Any program's MCP server, once it has been greeted.
pub struct McpServer {
    process: ChildProcess,
    requests: usize,
    /// The version that the server gives for itself.
    pub version: String,
}

impl McpServer {
    pub fn start(command: &mut Command) -> Result<Self> {
        let process = ChildProcess::start(command)?;
        let mut server = Self { process, requests: 0, version: String::new() };
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let (greeting, _) = server.ask("initialize", hello)?;
        server.version = greeting["serverInfo"]["version"].as_str().unwrap_or_default().into();
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        server.process.send(&format!("{ready}\n"))?;
        Ok(server)
    }

    /// Returns the tool's structured answer, and how long it took. A refusal is an `Err`.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<(Value, Duration)> {
        let (mut result, time) =
            self.ask("tools/call", json!({"name": tool, "arguments": arguments}))?;
        if result["isError"] == true {
            return Err(result.to_string().into());
        }
        Ok((result["structuredContent"].take(), time))
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<(Value, Duration)> {
        self.requests += 1;
        let request =
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params});
        let (mut message, mut time) = self.process.ask(&request)?;
        // Notifications may come before the answer.
        while message.get("method").is_some() {
            let started = Instant::now();
            message = serde_json::from_str(&self.process.line()?)?;
            time += started.elapsed();
        }
        match message.get_mut("result") {
            Some(result) => Ok((result.take(), time)),
            None => Err(message.to_string().into()),
        }
    }
}

/// `tallybook mcp`. Each agent has its own server, as under a host.
pub struct Mcp {
    servers: [McpServer; 2],
}

impl Mcp {
    pub fn start(subject: &Subject, trace: Option<&Trace>, agents: [String; 2]) -> Result<Self> {
        let start =
            |agent: &str| McpServer::start(&mut subject.traced(trace, &["mcp", "--agent", agent]));
        Ok(Self { servers: for_both(&agents, start)? })
    }
}

impl Client for Mcp {
    fn has(&self, operation: &Operation) -> bool {
        operation.mcp.is_some()
    }

    fn call(
        &mut self,
        operation: &Operation,
        agent: Agent,
        arguments: Arguments,
    ) -> Result<Answer> {
        let server = &mut self.servers[agent as usize];
        let (reply, time) = server.call(operation.mcp.ok_or("not a tool")?, arguments.into())?;
        Ok(Answer { reply, time, peak_bytes: server.process.peak_bytes() })
    }
}
