//! All that the tools ask of the ledger.

use tallybook_app::Reader;
use tallybook_domain::Result;
use tallybook_domain::diagnostic::Diagnosis;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{ActivityFilter, TaskCard, TaskFilter, TaskView};
use tallybook_domain::request::{Command, HostSession, Origin, Request};
use tallybook_domain::session::Sessionless;
use tallybook_wire::{Object, Page};

use crate::Surroundings;

pub struct Service<'a, S> {
    surroundings: &'a S,
    origin: Origin,
    own_session_used: bool,
}

/// Who a call says it comes from.
pub struct Caller {
    pub host: Option<HostSession>,
    pub session_id: Option<String>,
}

impl<'a, S: Surroundings> Service<'a, S> {
    pub fn new(surroundings: &'a S, origin: Origin) -> Self {
        let origin = Origin { sessionless: Sessionless::ApiClient, ..origin };
        Self { surroundings, origin, own_session_used: false }
    }

    pub fn host_session(
        &self,
        meta: &Object,
        arguments: &mut Object,
    ) -> Result<Option<HostSession>> {
        self.surroundings.host_session(meta, arguments)
    }

    pub async fn execute(
        &mut self,
        command: Command,
        key: Option<String>,
        caller: Caller,
    ) -> Result<Outcome> {
        self.surroundings.ledger()?;
        self.own_session_used |= caller.host.is_none() && self.origin.session.is_none();
        let own = self.origin.clone();
        let origin = Origin {
            host: caller.host.or(own.host),
            claims_session: caller.session_id,
            place: command.uses_place().then(|| self.surroundings.place()).transpose()?,
            ..own
        };
        self.surroundings.execute(Request { command, key, origin }).await
    }

    /// A host's session, or one that was named, outlives this server and is left alone.
    pub async fn suspend(self) -> Result<()> {
        if !self.own_session_used {
            return Ok(());
        }
        let request =
            Request { command: Command::SuspendSession {}, key: None, origin: self.origin };
        self.surroundings.execute(request).await.map(drop)
    }

    pub async fn task(&self, id: &str, text_of: Option<&str>) -> Result<TaskView> {
        self.read().await?.task_with_text_of(id, text_of.and_then(|it| it.parse().ok()))
    }

    pub async fn tasks(&self, filter: &TaskFilter, size: usize) -> Result<Page<TaskCard>> {
        let reader = self.read().await?;
        Page::of_tasks(size, |limit| reader.task_list(filter, limit))
    }

    pub async fn activity(&self, filter: ActivityFilter) -> Result<Page<Event>> {
        self.surroundings.catch_up().await?;
        let reader = self.read().await?;
        Page::of_events(filter, |filter| reader.event_list(filter))
    }

    pub async fn diagnose(&self, ids: &[String]) -> Result<Diagnosis> {
        self.read().await?.diagnosis_of(ids)
    }

    async fn read(&self) -> Result<Reader<'a>> {
        self.surroundings.ledger()?.read().await
    }
}
