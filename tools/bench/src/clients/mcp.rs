//! `tallybook mcp`, by JSON-RPC over its stdio. Each agent has its own server, as under a host.

use serde_json::{Value, json};

use super::{Agent, Answer, Arguments, Client, for_both};
use crate::Result;
use crate::operations::Operation;
use crate::process::ChildProcess;
use crate::subject::Subject;
use crate::syncs::Trace;

pub struct Mcp {
    servers: [ChildProcess; 2],
    calls: usize,
}

impl Mcp {
    pub fn start(subject: &Subject, trace: Option<&Trace>, agents: [String; 2]) -> Result<Self> {
        let start = |agent: &str| {
            let mut server =
                ChildProcess::start(&mut subject.traced(trace, &["mcp", "--agent", agent]))?;
            let client = json!({"name": "bench", "version": "1"});
            let hello =
                json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
            server.ask(&request(0, "initialize", hello))?;
            let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
            server.send(&format!("{ready}\n"))?;
            Ok(server)
        };
        Ok(Self { servers: for_both(&agents, start)?, calls: 0 })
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
        self.calls += 1;
        let server = &mut self.servers[agent as usize];
        let params = json!({"name": operation.mcp, "arguments": arguments});
        let (mut message, time) = server.ask(&request(self.calls, "tools/call", params))?;
        if message["result"]["isError"] != false {
            return Err(message.to_string().into());
        }
        let reply = message["result"]["structuredContent"].take();
        Ok(Answer { reply, time, peak_bytes: server.peak_bytes() })
    }
}

fn request(id: usize, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}
