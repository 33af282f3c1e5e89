//! MCP itself, on a thread of its own, so that pings and cancellations are heard while a call waits
//! for the ledger. Calls are handed over a channel to one loop, which may borrow what it likes.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CancelledNotificationParam,
    ContentBlock, Implementation, ListToolsResult, PaginatedRequestParams, RequestId,
    ServerCapabilities, ServerConfig, ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tallybook_domain::{Error, Result};
use tallybook_wire::Object;
use tokio::sync::{mpsc, oneshot};

use crate::control::{Cancelled, Control};
use crate::reply::Reply;
use crate::stdio;
use crate::tools::{Effect, INSTRUCTIONS, TOOLS, Tool};
use crate::transport::Lines;

pub struct Call {
    pub tool: &'static Tool,
    pub meta: Object,
    pub arguments: Object,
    pub cancelled: Cancelled,
    pub reply_to: oneshot::Sender<Reply>,
}

/// Returns the incoming calls, and the connection, which ends when the client disconnects.
pub fn connect(
    control: Arc<Control>,
) -> Result<(mpsc::UnboundedReceiver<Call>, impl Future<Output = Result<()>>)> {
    let (sender, calls) = mpsc::unbounded_channel();
    let handler = Handler { calls: sender, unanswered: Mutex::default() };
    let connection = async {
        match handler.serve(Lines::new(stdio::stdin())).await {
            Ok(running) => running.waiting().await.map(drop).map_err(broken),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(broken(error)),
        }
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(broken)?;
    let (tell_end, end) = oneshot::channel();
    std::thread::spawn(move || {
        let ended = runtime.block_on(connection);
        control.begin_ending();
        let _ = tell_end.send(ended);
    });
    Ok((calls, async { end.await.map_err(broken)? }))
}

fn broken(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::invalid(format!("the MCP connection failed: {cause}"))
        .hint("An agent's host starts this command; `tallybook setup HOST` tells it how.")
        .caused_by(cause)
}

struct Handler {
    calls: mpsc::UnboundedSender<Call>,
    unanswered: Mutex<HashMap<RequestId, Cancelled>>,
}

impl Handler {
    fn unanswered(&self) -> MutexGuard<'_, HashMap<RequestId, Cancelled>> {
        self.unanswered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tallybook", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name == request.name).ok_or_else(unknown_tool)?;
        let (reply_to, reply) = oneshot::channel();
        let (meta, arguments) = (context.meta.0.0, request.arguments.unwrap_or_default());
        let cancelled = Cancelled::default();
        self.unanswered().insert(context.id.clone(), cancelled.clone());
        // If the loop has stopped, `reply_to` is dropped with the call, which the next line sees.
        let _ = self.calls.send(Call { tool, meta, arguments, cancelled, reply_to });
        let reply = reply.await;
        self.unanswered().remove(&context.id);
        let reply = reply.map_err(|_| ErrorData::internal_error("the call was not run", None))?;
        let mut result = CallToolResult::success(vec![ContentBlock::text(reply.text)]);
        (result.structured_content, result.is_error) = (Some(reply.json), Some(reply.is_error));
        Ok(result.into())
    }

    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        _: NotificationContext<RoleServer>,
    ) {
        if let Some(call) = notice.request_id.and_then(|id| self.unanswered().remove(&id)) {
            call.store(true, Ordering::SeqCst);
        }
    }
}

fn unknown_tool() -> ErrorData {
    let names: Vec<_> = TOOLS.iter().map(|tool| tool.name).collect();
    ErrorData::invalid_params(format!("no such tool; the tools are: {}", names.join(", ")), None)
}

fn listed(tool: &Tool) -> rmcp::model::Tool {
    // The journal only grows, so no write destroys anything.
    let closed = ToolAnnotations::new().open_world(false).destructive(false);
    let annotations = match tool.effect {
        Effect::Reads => closed.read_only(true),
        Effect::WritesOnce => closed.read_only(false).idempotent(true),
        Effect::Writes => closed.read_only(false).idempotent(false),
    };
    rmcp::model::Tool::new(tool.name, tool.description, tool.schema.to_json())
        .with_annotations(annotations)
}
