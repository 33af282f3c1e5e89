//! The one way in for a write. Deciding and committing happen under the store's write lock, so a
//! decision lands only on the state that it was made from.

use tallybook_domain::journal::Record;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Request};
use tallybook_domain::state::Changes;
use tallybook_domain::{Class, Result};
use tallybook_engine::decide::{Decision, clock_step, decide, idempotency_row_key};
use tallybook_engine::state::{Head, State, evolve};
use tallybook_engine::task_file::TaskFile;
use tallybook_engine::{Rng, outcome};
use tallybook_ports::{Batch, Progress, Transaction, View};

use crate::Ledger;
use crate::stored::{Stored, store_error};

/// An open transaction.
pub(crate) struct Writer<'a> {
    pub stored: Stored<dyn Transaction + 'a>,
    pub began: Progress,
}

/// What one commit did for a request.
pub(crate) struct Step {
    pub outcome: Outcome,
    /// The request must be submitted again, to do the rest.
    pub is_unfinished: bool,
}

impl Ledger {
    /// Decides the requests in order, and commits them with one sync. The outer error is the
    /// store's, and means that nothing was committed or that the commit is in doubt.
    pub(crate) async fn commit(&self, requests: Vec<Request>) -> Result<Vec<Result<Outcome>>> {
        let is_erasure = |request: &&Request| matches!(request.command, Command::Erase(_));
        let erasures: Vec<_> =
            requests.iter().map(|it| Some(it).filter(is_erasure).cloned()).collect();
        let mut answers = Vec::with_capacity(requests.len());
        let (steps, progress) = self.commit_once(requests).await?;
        for (step, erasure) in steps.into_iter().zip(erasures) {
            answers.push(match (step, erasure) {
                (Ok(step), Some(request)) => self.finish_erasure(&request, step, progress).await,
                (step, _) => step.map(|step| step.outcome),
            });
        }
        Ok(answers)
    }

    pub(crate) async fn commit_once(
        &self,
        requests: Vec<Request>,
    ) -> Result<(Vec<Result<Step>>, Progress)> {
        let mut writer =
            self.begin_expecting(requests.iter().filter_map(idempotency_row_key).collect()).await?;
        let mut head = self.head(writer.state(), writer.began)?;
        let submit = |request| self.submit(&mut writer, &mut head, request);
        let mut steps = requests.into_iter().map(submit).collect::<Result<Vec<_>>>()?;
        let progress = writer.commit().await?;
        *self.last_seen() = head;
        for step in steps.iter_mut().flatten() {
            outcome::set_creation_state(&mut step.outcome, progress.rows, progress.views);
        }
        Ok((steps, progress))
    }

    /// The outer error is the store's, and spoils the transaction. The inner one is a refusal.
    pub(crate) fn submit(
        &self,
        writer: &mut Writer<'_>,
        head: &mut Head,
        request: Request,
    ) -> Result<Result<Step>> {
        let (now, rng) = (self.clock.now(), || Rng::from_seed(self.entropy.seed()));
        if head.is_ahead_of(now) {
            writer.apply(&clock_step(writer.state(), &self.config, *head, now, rng()), head)?;
        }
        let answer = match decide(writer.state(), &self.config, *head, request, now, rng()) {
            Ok(decision) => {
                writer.apply(&decision, head)?;
                let is_unfinished = decision.answer.fact.is_unfinished();
                outcome::of_decision(writer.state(), &self.config, &decision)
                    .map(|outcome| Step { outcome, is_unfinished })
            }
            Err(refusal) => Err(refusal),
        };
        match answer {
            Err(failure) if failure.code.class() == Class::Store => Err(failure),
            answer => Ok(answer),
        }
    }
}

impl<'a> Writer<'a> {
    pub fn new(transaction: Box<dyn Transaction + 'a>) -> Self {
        Self { began: transaction.progress(), stored: Stored(transaction) }
    }

    pub fn state(&self) -> State<'_> {
        State(&self.stored)
    }

    pub fn stage(&mut self, batch: Batch) -> Result<()> {
        self.stored.0.stage(batch).map_err(store_error)
    }

    pub async fn commit(self) -> Result<Progress> {
        self.stored.0.commit().await.map_err(store_error)
    }

    /// Stages a record that continues the journal, and the rows that follow from it.
    fn append(&mut self, record: Record, changes: Changes) -> Result<()> {
        self.stage(Batch { records: vec![record], changes, ..Batch::default() })
    }

    fn apply(&mut self, decision: &Decision, head: &mut Head) -> Result<()> {
        for (entry, record) in &decision.append {
            self.append(record.clone(), evolve(self.state(), entry, record)?)?;
            *head = Head::after(entry, record.anchor());
        }
        // A retry comes here too: it puts back a task file that went missing, or finishes an erasure.
        let erase = decision.answer.removals(self.state())?;
        let mut batch = Batch { erase, ..Batch::default() };
        if let Some(files_through) = self.began.views {
            let file = TaskFile::changed_by(self.state(), &decision.answer)?;
            batch
                .views
                .extend(file.map(|file| View { purge: !batch.erase.is_empty(), ..view(file) }));
            let up_to_date = files_through == self.began.head.seq && !decision.append.is_empty();
            batch.views_through = up_to_date.then_some(head.anchor.seq);
        }
        if batch == Batch::default() { Ok(()) } else { self.stage(batch) }
    }
}

pub fn view(file: TaskFile) -> View {
    View { path: file.path, content: file.content, purge: false }
}
