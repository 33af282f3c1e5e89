//! A ledger on a server, behind the same [`Service`] as a local one. It only carries requests and
//! queries there and back: every rule is applied by the server.

mod connection;

use async_trait::async_trait;
use serde_json::json;
use tallybook_app::{QuerySource, Reader, Service, random_name};
use tallybook_domain::access::Permit;
use tallybook_domain::id::Id;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::query::{Answer, Query};
use tallybook_domain::request::{Command, Origin, RawTarget, ReadRaw, Request};
use tallybook_domain::{Code, Error, Result};

use crate::connection::Connection;
pub use crate::connection::{Address, GiveUp, RetryPolicy};

/// A client for a ledger on a server.
///
/// Every async method of its [`Service`] that reaches the server blocks the calling thread until
/// the answer arrives, including retries and the pauses between them. So do the queries of its
/// [`Reader`].
pub struct Client(Connection);

impl Client {
    pub fn new(address: &Address, retry_policy: RetryPolicy) -> Self {
        Self(Connection::new(address, retry_policy))
    }

    /// A wait for the server ends with `store_unavailable` as soon as `condition` holds.
    pub fn giving_up_when(self, condition: impl GiveUp) -> Self {
        Self(self.0.giving_up_when(condition))
    }

    /// Asks the server who the token's caller is, and what it may do.
    pub fn permit(&self) -> Result<Permit> {
        self.0.post("/v1/rpc/permit", &json!({}))
    }

    fn write(&self, mut request: Request) -> Result<Outcome> {
        match &mut request.command {
            Command::ReadRaw(read) => return self.raw(read, &request.origin),
            // The owner lets the server tell a resend from another process's retry.
            Command::StartRun(run) => _ = run.owner.get_or_insert_with(random_name),
            _ => {}
        }
        if request.key.is_none() && !request.command.is_safe_to_repeat() {
            request.key = Some(format!("auto-{}", random_name()));
        }
        self.0.post("/v1/rpc/write", &request)
    }

    /// Reads a raw payload. Its route does not know which shell is calling.
    fn raw(&self, read: &ReadRaw, origin: &Origin) -> Result<Outcome> {
        origin.require_operator("read raw")?;
        // Ids go into the path, so each is parsed or looked up first.
        let (id, failed) = match &read.target {
            RawTarget::Event(id) => (id.parse::<Id>()?.to_string(), false),
            RawTarget::Latest { task_id, failed } => {
                (Reader::new(Box::new(&self.0))?.task(task_id)?.card.task_id.to_string(), *failed)
            }
            RawTarget::Export => return Err(Error::invalid("a server does not export")),
        };
        self.0.post(
            &format!("/v1/events/{id}/raw"),
            &json!({"reason": read.reason, "failed": failed}),
        )
    }
}

#[async_trait]
impl Service for Client {
    /// Once the server is unreachable, the remaining requests are not tried, which keeps them in
    /// order.
    async fn execute_batch(&self, requests: Vec<Request>) -> Vec<Result<Outcome>> {
        let mut outage: Option<Error> = None;
        let send = |request| {
            let answer = outage.clone().map_or_else(|| self.write(request), Err);
            outage = answer.as_ref().err().filter(|it| it.code == Code::StoreUnavailable).cloned();
            answer
        };
        requests.into_iter().map(send).collect()
    }

    async fn read(&self) -> Result<Reader<'_>> {
        Reader::new(Box::new(&self.0))
    }
}

impl QuerySource for &Connection {
    fn answer(&self, query: Query) -> Result<Answer> {
        self.post("/v1/rpc/read", &query)
    }
}
