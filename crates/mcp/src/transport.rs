//! JSON-RPC messages, one a line. Unlike the library's transport, this one answers a line that it
//! cannot read, since the client would otherwise wait for ever.

use std::io::{self, Write};
use std::mem;

use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use crate::request_id::IdFinder;

const LINE_BYTES_MAX: usize = 16 << 20;

/// The partial line is kept in this struct, because the library may cancel `receive` at any await.
pub struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// Replaces `line` once the line is too long to keep.
    overlong: Option<IdFinder>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::new(input), line: Vec::new(), overlong: None }
    }

    /// Returns `None` at the end of the input.
    async fn complete_line(&mut self) -> Option<()> {
        loop {
            let available = self.input.fill_buf().await.ok().filter(|it| !it.is_empty())?;
            let end = available.iter().position(|&byte| byte == b'\n');
            let taken = end.map_or(available.len(), |at| at + 1);
            self.line.extend_from_slice(&available[..taken]);
            self.input.consume(taken);
            if self.overlong.is_some() || self.line.len() > LINE_BYTES_MAX {
                self.overlong.get_or_insert_default().feed(&mem::take(&mut self.line));
            }
            if end.is_some() {
                return Some(());
            }
        }
    }
}

impl<R: AsyncRead + Send + Unpin> Transport<RoleServer> for Lines<R> {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.complete_line().await?;
            let line = mem::take(&mut self.line);
            let (error, id) = if let Some(finder) = self.overlong.take() {
                let message = format!("a message may be {} MiB at most", LINE_BYTES_MAX >> 20);
                (ErrorData::invalid_request(message, None), finder.id)
            } else {
                match parse(&line) {
                    Ok(Some(message)) => return Some(message),
                    Ok(None) => continue,
                    Err(error) => {
                        let mut finder = IdFinder::default();
                        finder.feed(&line);
                        (error, finder.id)
                    }
                }
            };
            write(&ServerJsonRpcMessage::error(error, id)).ok()?;
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns `None` for a blank line, and for a malformed notification or response, which must get no
/// answer.
fn parse(line: &[u8]) -> Result<Option<ClientJsonRpcMessage>, ErrorData> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    let message = match serde_json::from_slice(line) {
        Ok(request @ ClientJsonRpcMessage::Request(_)) => return Ok(Some(request)),
        _ if line.is_empty() => return Ok(None),
        other => other.ok(),
    };
    let json: Value = serde_json::from_slice(line).map_err(|cause| {
        ErrorData::parse_error(format!("the message is not valid JSON in UTF-8: {cause}"), None)
    })?;
    let has = |name| json.get(name).is_some();
    let is_notification = json["method"].is_string() && !has("id");
    let is_response = !has("method") && (has("result") || has("error"));
    if is_notification || is_response {
        return Ok(message);
    }
    let expected = "a request is one object with `jsonrpc` \"2.0\", a string or whole number as \
        `id`, a `method`, and an object as its `params`";
    Err(ErrorData::invalid_request(expected, None))
}

/// This write blocks if the client stops reading, which is harmless because that client awaits no
/// answer.
fn write(message: &ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    let mut stdout = io::stdout().lock();
    stdout.write_all(&line).and_then(|()| stdout.flush())
}
