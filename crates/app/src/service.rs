//! What the transports need of a ledger, wherever it is.

use async_trait::async_trait;
use tallybook_domain::Result;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::Request;

use crate::{Ledger, Reader};

/// A [`Ledger`], or a client of a server that has one.
#[async_trait]
pub trait Service: Send + Sync {
    /// Returns one result for each request, in order, after the writes are durable.
    async fn execute_batch(&self, requests: Vec<Request>) -> Vec<Result<Outcome>>;

    /// Opens a [`Reader`].
    async fn read(&self) -> Result<Reader<'_>>;

    /// Carries out one request, as a batch of one.
    async fn execute(&self, request: Request) -> Result<Outcome> {
        self.execute_batch(vec![request]).await.pop().expect("one answer a request")
    }
}

#[async_trait]
impl Service for Ledger {
    async fn execute_batch(&self, requests: Vec<Request>) -> Vec<Result<Outcome>> {
        Ledger::execute_batch(self, requests).await
    }

    async fn read(&self) -> Result<Reader<'_>> {
        Ledger::read(self).await
    }
}
