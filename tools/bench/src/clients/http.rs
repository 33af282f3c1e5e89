//! `tallybook serve` on loopback, and a client lean enough to leave the processor to the server.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Runtime};

use super::{Agent, Answer, Arguments, Client, for_both};
use crate::Result;
use crate::operations::{Operation, fill, text};
use crate::process::ChildProcess;
use crate::subject::Subject;
use crate::syncs::Trace;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Server {
    pub process: ChildProcess,
    address: String,
    /// One thread drives all connections to the server.
    runtime: Runtime,
}

impl Server {
    pub fn start(subject: &Subject, trace: Option<&Trace>) -> Result<Self> {
        let mut command = subject.traced(trace, &["--json", "serve", "--listen", "127.0.0.1:0"]);
        let mut process = ChildProcess::start(command.stderr(Stdio::null()))?;
        let url = text(&serde_json::from_str(&process.line()?)?, "url")?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        Ok(Self { process, address: url.trim_start_matches("http://").into(), runtime })
    }

    /// Runs `talk`, which uses connections to this server.
    pub fn drive<T>(&self, talk: impl Future<Output = Result<T>>) -> Result<T> {
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, talk).await })?
    }

    pub fn connect(&self, token: &str) -> Result<Connection> {
        let stream = std::net::TcpStream::connect(&self.address)?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let _inside = self.runtime.enter();
        let headers = format!("host: {}\r\nauthorization: Bearer {token}\r\n", self.address);
        Ok(Connection { stream: BufReader::new(TcpStream::from_std(stream)?), headers })
    }
}

pub fn token(subject: &Subject, name: &str) -> Result<String> {
    text(&subject.json(&["token", "create", name, "--scope", "write"])?, "token")
}

/// An HTTP connection that is kept alive between requests.
pub struct Connection {
    stream: BufReader<TcpStream>,
    headers: String,
}

impl Connection {
    /// `route` is a method and a path. Any status but 200 and 201 is an error.
    pub async fn send(&mut self, route: &str, key: Option<&str>, body: &str) -> Result<Vec<u8>> {
        let key = key.map(|key| format!("idempotency-key: {key}\r\n")).unwrap_or_default();
        let request = format!(
            "{route} HTTP/1.1\r\n{}{key}content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            self.headers,
            body.len(),
        );
        self.stream.get_mut().write_all(request.as_bytes()).await?;
        let (mut status, mut line, mut length) = (String::new(), String::new(), None);
        self.stream.read_line(&mut status).await?;
        while self.stream.read_line(&mut line).await? > "\r\n".len() {
            if let Some(value) = line.strip_prefix("content-length:") {
                length = Some(value.trim().parse()?);
            }
            line.clear();
        }
        let mut reply = vec![0; length.ok_or_else(|| format!("{route}: no length: {status}"))?];
        self.stream.read_exact(&mut reply).await?;
        match status.split(' ').nth(1) {
            Some("200" | "201") => Ok(reply),
            _ => Err(format!("{route}: {status}{}", String::from_utf8_lossy(&reply)).into()),
        }
    }
}

pub struct Http {
    server: Server,
    /// Each agent's connection, with its session id.
    callers: [(Connection, String); 2],
}

impl Http {
    pub fn start(subject: &Subject, trace: Option<&Trace>, agents: [String; 2]) -> Result<Self> {
        let server = Server::start(subject, trace)?;
        let callers = for_both(&agents, |agent| {
            let mut connection = server.connect(&token(subject, agent)?)?;
            let reply = server.drive(connection.send(
                "POST /v1/sessions",
                None,
                &json!({"agent": agent}).to_string(),
            ))?;
            Ok((connection, text(&serde_json::from_slice(&reply)?, "session_id")?))
        })?;
        Ok(Self { server, callers })
    }
}

impl Client for Http {
    fn has(&self, operation: &Operation) -> bool {
        operation.http.is_some()
    }

    fn call(&mut self, operation: &Operation, agent: Agent, mut it: Arguments) -> Result<Answer> {
        let (connection, session) = &mut self.callers[agent as usize];
        let route = fill(operation.http.ok_or("not a route")?, &it);
        // MCP has one tool for both decisions, but here the route says which it is.
        it.remove("decision");
        it.insert("session_id".into(), json!(session));
        let body = if operation.writes { json!(it).to_string() } else { String::new() };
        let key = it.get("key").and_then(Value::as_str).filter(|_| operation.writes);
        let started = Instant::now();
        let (reply, time) =
            (self.server.drive(connection.send(&route, key, &body))?, started.elapsed());
        let reply = if operation.writes { serde_json::from_slice(&reply)? } else { Value::Null };
        Ok(Answer { reply, time, peak_bytes: self.server.process.peak_bytes() })
    }
}
