//! One ledger's life: requests, retries, faults and audits, in an order that the seed fixes.

use fastrand::Rng;
use tallybook_app::Ledger;
use tallybook_domain::outcome::Outcome;
use tallybook_domain::request::{Command, Origin, Request, TaskFields};
use tallybook_domain::{Class, Code};
use tallybook_engine::journal::Entry;
use tallybook_engine::state::VERSION_ROW;
use tallybook_ports::Batch;
use tallybook_ports::memory::MemoryStore;

use crate::backend::Backend;
use crate::clients::{Clients, marker};
use crate::disk::Fault;
use crate::environment::SimulatedEnvironment;
use crate::model::{Model, WriteStatus};
use crate::{Checked, Subject, Tally};

const HANDLES: usize = 3;

type Answer = tallybook_domain::Result<Outcome>;

pub struct World<'a> {
    rng: Rng,
    /// Each handle stands for a process, and is `None` until that process is started again.
    handles: [Option<Ledger>; HANDLES],
    backend: Backend,
    environment: SimulatedEnvironment,
    clients: Clients,
    model: Model,
    /// The idempotency keys whose client has had no reply.
    waiting: Vec<String>,
    /// How many changes, at most, lie between two faults.
    fault_gap_max: u32,
    /// Whether no command has run to its end since the last crash.
    recovering: bool,
    /// Whether the next command will find rows of an older version.
    upgrading: bool,
    tally: &'a mut Tally,
}

impl<'a> World<'a> {
    pub async fn run(subject: Subject, seed: u64, tally: &'a mut Tally) -> Checked {
        let mut rng = Rng::with_seed(seed);
        let mut world = Self {
            handles: Default::default(),
            backend: Backend::create(subject, &mut rng)?,
            environment: SimulatedEnvironment::new(rng.fork()),
            clients: Clients::new(rng.fork()),
            model: Model::default(),
            waiting: Vec::new(),
            fault_gap_max: [8, 16, 16, 48][rng.usize(..4)],
            recovering: false,
            upgrading: false,
            tally,
            rng,
        };
        world.plan_fault();
        for step in 0..world.rng.u32(30..150) {
            world.step().await.map_err(|why| format!("step {step}: {why}"))?;
        }
        world.finish().await.map_err(|why| format!("at the end: {why}").into())
    }

    async fn step(&mut self) -> Checked {
        let handle = self.rng.usize(..HANDLES);
        let old = self.rng.choice(self.model.writes.keys()).cloned();
        match (self.rng.u8(..100), old) {
            (0..2, _) => self.audit(handle).await,
            (2..6, _) => {
                self.cut_power();
                Ok(())
            }
            (6..10, _) => {
                self.handles[handle] = None;
                Ok(())
            }
            (10..13, Some(key))
                if self.model.is_acknowledged(&key) && !self.model.may_be_erased(&key) =>
            {
                self.misuse(handle, key).await
            }
            (13..18, Some(key)) => self.send(handle, vec![key]).await,
            (18..26, Some(old)) => {
                let key = self.waiting.last().cloned().unwrap_or(old);
                self.look_up(handle, &key).await
            }
            (26..60, _) if let Some(key) = self.waiting.pop() => self.send(handle, vec![key]).await,
            (60..64, _) => {
                self.tally.clock_returns += u64::from(self.environment.jump_or_return());
                Ok(())
            }
            (64..66, _) => self.age_rows(handle).await,
            (roll, _) => {
                let keys = (0..if roll < 92 { 1 } else { 3 }).map(|_| self.compose()).collect();
                self.send(handle, keys).await
            }
        }
    }

    /// Stops the faults, apart from a last power cut, and lets every client get its answer.
    async fn finish(&mut self) -> Checked {
        self.backend.disk().map(|disk| disk.plan(None));
        self.cut_power();
        self.audit(0).await?;
        self.send(1, self.model.writes.keys().cloned().collect()).await?;
        self.audit(2).await
    }

    fn compose(&mut self) -> String {
        let request = self.clients.request();
        let key = request.key.clone().expect("clients use keys");
        self.model.writes.insert(key.clone(), (request, WriteStatus::Absent));
        key
    }

    async fn send(&mut self, handle: usize, keys: Vec<String>) -> Checked {
        let requests = keys.iter().map(|key| self.model.writes[key].0.clone()).collect();
        let answers = self.ledger(handle)?.execute_batch(requests).await;
        let fault = self.settle_fault(handle);
        for (key, answer) in keys.into_iter().zip(answers) {
            self.tally.requests += 1;
            match delivered(answer, fault)? {
                Some(Ok(outcome)) => {
                    self.check_erasure(&key)?;
                    self.acknowledge(key, &outcome)?;
                }
                Some(Err(refusal)) => self.model.refused(&key, &refusal.message)?,
                None => {
                    self.model.unanswered(&key);
                    self.waiting.push(key);
                }
            }
        }
        Ok(())
    }

    /// An erasure is answered only when no power cut could bring the text back.
    fn check_erasure(&self, key: &str) -> Checked {
        let Some(erased) = self.model.erased_by(key) else { return Ok(()) };
        match self.backend.disk().and_then(|disk| disk.find(&marker(erased))) {
            Some(file) => Err(format!("{key} erased {erased}, whose text is in {file}").into()),
            None => Ok(()),
        }
    }

    fn acknowledge(&mut self, key: String, outcome: &Outcome) -> Checked {
        let is_news = !self.model.is_acknowledged(&key);
        self.model.answered(&key, outcome)?;
        let request = &self.model.writes[&key].0;
        self.tally.reused += u64::from(!outcome.action_taken);
        if is_news {
            self.tally.found_written += u64::from(!outcome.action_taken);
            *self.tally.acknowledged.entry(request.command.name()).or_default() += 1;
        }
        if self.rng.u8(..10) == 0 {
            self.tally.lost_replies += 1;
            self.waiting.push(key);
        } else if is_news || self.rng.bool() {
            self.clients.hear(request, outcome);
        }
        Ok(())
    }

    /// Looks up an idempotency key. The result binds the ledger like any other answer.
    async fn look_up(&mut self, handle: usize, key: &str) -> Checked {
        let answer = self.ledger(handle)?.read().await.and_then(|reader| reader.submission(key));
        match delivered(answer, self.settle_fault(handle))? {
            Some(Ok(outcome)) => self.acknowledge(key.into(), &outcome),
            Some(Err(refusal)) => self.model.refused(key, &refusal.message),
            None => Ok(()),
        }
    }

    /// Sends a different request with an idempotency key that is already used.
    async fn misuse(&mut self, handle: usize, key: String) -> Checked {
        let fields = TaskFields { title: Some("Another".into()), ..TaskFields::default() };
        let (command, origin) = (Command::CreateTask(fields), Origin::operator("simulation"));
        let request = Request { command, key: Some(key.clone()), origin };
        let answer = self.ledger(handle)?.execute(request).await;
        match delivered(answer, self.settle_fault(handle))? {
            Some(Err(refusal)) if refusal.code == Code::SubmissionConflict => {
                self.tally.conflicts += 1;
            }
            Some(other) => return Err(format!("lost: {key} is no conflict: {other:?}").into()),
            None => {}
        }
        Ok(())
    }

    /// Leaves the rows as an older program might have: with no version, and with a row that this
    /// one would not derive. The next command must upgrade them, and faults strike it as usual.
    async fn age_rows(&mut self, handle: usize) -> Checked {
        let plan = self.backend.disk().and_then(|disk| disk.plan(None));
        if self.ledger(handle)?.read().await?.head() > 0 {
            let store = self.backend.open()?;
            let mut transaction = store.write().await?;
            let changes = [(VERSION_ROW.into(), None), ("obsolete".into(), Some(String::new()))];
            transaction.stage(Batch { changes: changes.into(), ..Batch::default() })?;
            transaction.commit().await?;
            self.tally.upgrades += 1;
            self.upgrading = true;
        }
        self.backend.disk().map(|disk| disk.plan(plan));
        Ok(())
    }

    /// Checks everything, with faults held off and no step of repair.
    async fn audit(&mut self, handle: usize) -> Checked {
        let plan = self.backend.disk().and_then(|disk| disk.plan(None));
        let found = self.ledger(handle)?.verify(&MemoryStore::default(), None, |_, _| ()).await?;
        ensure!(found.ok, "verify finds {:?}", found.problems);
        let store = self.backend.open()?;
        let snapshot = store.read().await?;
        let mut journal = Vec::new();
        while (journal.len() as u64) < found.entries {
            for record in snapshot.journal(journal.len() as u64 + 1, usize::MAX, &[])? {
                journal.push(Entry::parse(&record)?);
            }
        }
        let last_entry = journal.last().map(|entry| entry.at).unwrap_or_default();
        let board = self.model.audit(journal)?;
        board.compare(&self.ledger(handle)?.read().await?, last_entry)?;
        self.backend.disk().map(|disk| disk.plan(plan));
        self.tally.audits += 1;
        (self.recovering, self.upgrading) = (false, false);
        Ok(())
    }

    fn ledger(&mut self, handle: usize) -> Checked<&Ledger> {
        let ledger = match self.handles[handle].take() {
            Some(ledger) => ledger,
            None => Ledger::new(self.backend.open()?)
                .with_clock(self.environment.clone())
                .with_entropy(self.environment.clone()),
        };
        Ok(self.handles[handle].insert(ledger))
    }

    fn plan_fault(&mut self) {
        let fault = match self.rng.u8(..10) {
            0..4 => Fault::Kill,
            4..8 => Fault::PowerCut,
            8 => Fault::IoError,
            _ => Fault::FullDisk,
        };
        // A long gap between faults lets one fall deep within a long command.
        let fault_gap_max = if self.rng.u8(..10) == 0 { 64 } else { self.fault_gap_max };
        self.backend.disk().map(|disk| disk.plan(Some((fault, self.rng.u32(..fault_gap_max)))));
    }

    /// Carries out the fault, if any, that struck the command that `handle` has just run.
    fn settle_fault(&mut self, handle: usize) -> Option<Fault> {
        let was_recovering = std::mem::take(&mut self.recovering);
        let was_upgrading = std::mem::take(&mut self.upgrading);
        let (fault, place) = self.backend.disk()?.resume()?;
        self.plan_fault();
        match fault {
            Fault::Kill => {
                self.handles[handle] = None;
                self.tally.kills += 1;
            }
            Fault::PowerCut => {
                self.cut_power();
                self.tally.power_cuts += 1;
            }
            Fault::IoError | Fault::FullDisk => {
                self.tally.io_errors += 1;
                return Some(fault);
            }
        }
        *self.tally.crashes_at.entry(place).or_default() += 1;
        self.tally.crashes_in_a_row += u64::from(was_recovering);
        self.tally.crashes_in_upgrades += u64::from(was_upgrading);
        self.recovering = true;
        Some(fault)
    }

    fn cut_power(&mut self) {
        self.handles = Default::default();
        if let Some(disk) = self.backend.disk() {
            disk.cut_power();
        }
    }
}

/// The answer that the client gets, if any. A store may fail only when its disk does, and then
/// never by calling itself damaged.
fn delivered(answer: Answer, fault: Option<Fault>) -> Checked<Option<Answer>> {
    match (answer, fault) {
        (_, Some(Fault::Kill | Fault::PowerCut)) => Ok(None),
        (Err(error), Some(_)) if error.code == Code::StoreUnavailable => Ok(None),
        (Err(error), _) if error.code.class() == Class::Store => Err(error.into()),
        (answer, _) => Ok(Some(answer)),
    }
}
