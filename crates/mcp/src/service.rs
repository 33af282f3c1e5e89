//! All that the tools ask of the ledger.

use tallybook_app::{Reader, ReporterPlace};
use tallybook_domain::diagnostic::Diagnosis;
use tallybook_domain::gate::GateVerdict;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::place::Place;
use tallybook_domain::projection::Event;
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::request::{Command, Origin, Request};
use tallybook_domain::session::Sessionless;
use tallybook_domain::stage::Stage;
use tallybook_domain::status::Situation;
use tallybook_domain::view::{ReportedChange, StatusView, TaskCard, TaskView};
use tallybook_domain::{GateScope, Result};
use tallybook_wire::{Object, Page, Write};

use crate::{Caller, McpEnvironment};

pub struct Service<'a, S> {
    environment: &'a S,
    origin: Origin,
    own_session_used: bool,
}

/// What the answer to a write tells beyond the write's own outcome.
#[derive(Default)]
pub struct Background {
    /// After a claim, whether the project has checks beside the task's.
    pub has_project_checks: bool,
    /// After a final report, the change that it describes.
    pub change: Option<ReportedChange>,
    /// After a final report, where it leaves the task.
    pub situation: Option<Situation>,
}

impl<'a, S: McpEnvironment> Service<'a, S> {
    pub fn new(environment: &'a S, origin: Origin) -> Self {
        let origin = Origin { sessionless: Sessionless::ApiClient, ..origin };
        Self { environment, origin, own_session_used: false }
    }

    pub fn caller(&self, meta: &Object, arguments: &mut Object) -> Result<Caller> {
        self.environment.caller(meta, arguments)
    }

    pub async fn execute(&mut self, write: Write<Command>, caller: &Caller) -> Result<Outcome> {
        self.environment.ledger()?;
        self.own_session_used |= caller.host.is_none() && self.origin.session.is_none();
        let (Write { arguments: command, key, session_id }, own) = (write, self.origin.clone());
        let origin = Origin {
            host: caller.host.clone().or(own.host),
            host_is_shared: caller.host_is_shared,
            claims_session: session_id,
            place: command.uses_place().then(|| self.place(caller)).transpose()?,
            ..own
        };
        let place =
            if caller.worktree.is_some() { ReporterPlace::Known } else { ReporterPlace::Guessed };
        self.environment.execute(Request { command, key, origin }, place).await
    }

    fn place(&self, caller: &Caller) -> Result<Place> {
        self.environment.place(caller.worktree.as_deref())
    }

    /// Suspends the server's own session. A host's session, or one that a call named, outlives this
    /// server and is left alone.
    pub async fn suspend(self) -> Result<()> {
        if !self.own_session_used {
            return Ok(());
        }
        let request =
            Request { command: Command::SuspendSession {}, key: None, origin: self.origin };
        self.environment.execute(request, ReporterPlace::Guessed).await.map(drop)
    }

    pub async fn status(&self) -> Result<StatusView> {
        self.read().await?.status()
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

    /// The verdict, and the working tree whose `HEAD` is judged if that may not be the agent's.
    pub async fn gate(
        &self,
        scope: &GateScope,
        caller: &Caller,
    ) -> Result<(GateVerdict, Option<Place>)> {
        let place = self.place(caller)?;
        let verdict = self.environment.gate(scope, &place).await?;
        Ok((verdict, (scope.commit.is_none() && caller.worktree.is_none()).then_some(place)))
    }

    /// Looks up what the answer to a write should add. The write has happened, so a read that fails
    /// only leaves its part out.
    pub async fn background(&self, outcome: &Outcome, caller: &Caller) -> Background {
        let mut background = Background::default();
        match (&outcome.detail, outcome.task_id) {
            (Detail::Claim { .. }, _) => {
                background.has_project_checks =
                    self.place(caller).is_ok_and(|it| self.environment.has_project_checks(&it));
            }
            (Detail::Report { report_id, .. }, Some(task_id))
                if outcome.stage == Some(Stage::Review) =>
            {
                let task = self.task(&task_id.to_string(), None).await.ok();
                let task = task.filter(|it| it.current_final_report_id == Some(*report_id));
                background.situation = task.as_ref().map(|task| task.card.situation);
                background.change = task.and_then(|task| task.change);
            }
            _ => {}
        }
        background
    }

    async fn read(&self) -> Result<Reader<'a>> {
        self.environment.ledger()?.read().await
    }
}
