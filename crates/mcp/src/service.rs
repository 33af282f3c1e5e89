//! All that the tools ask of the ledger.

use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::Diagnosis;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::request::{Command, HostSession, Origin, Request};
use tallybook_domain::session::Sessionless;
use tallybook_domain::view::{TaskCard, TaskView};
use tallybook_wire::{Object, Page};

use crate::McpEnvironment;

pub struct Service<'a, S> {
    environment: &'a S,
    origin: Origin,
    own_session_used: bool,
}

/// Who a call says it comes from.
pub struct Caller {
    pub host: Option<HostSession>,
    pub session_id: Option<String>,
}

impl<'a, S: McpEnvironment> Service<'a, S> {
    pub fn new(environment: &'a S, origin: Origin) -> Self {
        let origin = Origin { sessionless: Sessionless::ApiClient, ..origin };
        Self { environment, origin, own_session_used: false }
    }

    pub fn host_session(
        &self,
        meta: &Object,
        arguments: &mut Object,
    ) -> Result<Option<HostSession>> {
        self.environment.host_session(meta, arguments)
    }

    pub async fn execute(
        &mut self,
        command: Command,
        key: Option<String>,
        caller: Caller,
    ) -> Result<Outcome> {
        self.environment.ledger()?;
        self.own_session_used |= caller.host.is_none() && self.origin.session.is_none();
        let own = self.origin.clone();
        let origin = Origin {
            host: caller.host.or(own.host),
            claims_session: caller.session_id,
            place: command.uses_place().then(|| self.environment.place()).transpose()?,
            ..own
        };
        self.environment.execute(Request { command, key, origin }).await
    }

    /// Suspends the server's own session. A host's session, or one that a call named, outlives this
    /// server and is left alone.
    pub async fn suspend(self) -> Result<()> {
        if !self.own_session_used {
            return Ok(());
        }
        let request =
            Request { command: Command::SuspendSession {}, key: None, origin: self.origin };
        self.environment.execute(request).await.map(drop)
    }

    pub async fn task(&self, id: &str, text_of: Option<&str>) -> Result<TaskView> {
        self.read().await?.task_with_text_of(id, text_of.and_then(|it| it.parse().ok()))
    }

    pub async fn tasks(&self, filter: &TaskFilter, size: usize) -> Result<Page<TaskCard>> {
        let reader = self.read().await?;
        Page::of_tasks(size, |limit| reader.task_list(filter, limit))
    }

    pub async fn activity(&self, filter: ActivityFilter) -> Result<Page<Event>> {
        self.environment.catch_up().await?;
        let reader = self.read().await?;
        Page::of_events(filter, |filter| reader.event_list(filter))
    }

    pub async fn diagnose(&self, ids: &[String]) -> Result<Diagnosis> {
        self.read().await?.diagnosis_of(ids)
    }

    async fn read(&self) -> Result<Reader<'a>> {
        self.environment.ledger()?.read().await
    }
}
