//! What the transports need of a ledger, wherever it is.

use async_trait::async_trait;
use tallybook_domain::Result;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::Request;
use tallybook_ports::Worktrees;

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

    /// As [`Self::execute`], with a look at the files first if the request concerns a check. That
    /// can take as long as `git status`, so no lock is held meanwhile.
    async fn execute_with_fingerprint(
        &self,
        mut request: Request,
        trees: &dyn Worktrees,
    ) -> Result<Outcome> {
        if request.command.may_need_tree() {
            let root = self.read().await?.worktree_to_fingerprint(&request)?;
            if let Some((place, tree)) = root.map(|root| trees.look(&root)) {
                (request.origin.place, request.origin.tree) = (Some(place), tree);
            }
        }
        self.execute(request).await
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
