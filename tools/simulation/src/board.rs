//! The lifecycle, restated apart from the domain. Tasks follow from the requests; an entry gives
//! only the order, the time and the task's number.

use tallybook_app::Reader;
use tallybook_domain::request::{Command, Erase, EraseTarget, Request};
use tallybook_domain::stage::Stage;
use tallybook_domain::time::Timestamp;
use tallybook_engine::journal::Entry;

use crate::Checked;

/// How far clocks may differ before the ledger treats one as wrong.
const SKEW_MS: i64 = 5 * 60_000;

#[derive(Default)]
pub struct Board(Vec<Task>);

struct Task {
    title: Option<String>,
    body: Option<String>,
    /// The event that gave it both.
    defined_by: String,
    revision: u32,
    stage: Stage,
    lease: Option<Lease>,
    /// The agent whose report is in review, until that report has a review.
    unreviewed_author: Option<String>,
}

struct Lease {
    session: String,
    ttl_ms: i64,
    renewed_ms: i64,
}

impl Task {
    fn is_held_by(&self, session: Option<&String>) -> bool {
        self.lease.as_ref().is_some_and(|lease| Some(&lease.session) == session)
    }

    fn advance(&mut self, from: Stage, to: Stage) -> Checked {
        ensure!(self.stage == from, "a task went from {} to {to}", self.stage);
        (self.stage, self.lease, self.unreviewed_author) = (to, None, None);
        Ok(())
    }
}

impl Board {
    /// No lease was renewed later than the time to which the clock has returned.
    pub fn step_clock_back(&mut self, now: i64) {
        for lease in self.0.iter_mut().filter_map(|task| task.lease.as_mut()) {
            lease.renewed_ms = lease.renewed_ms.min(now);
        }
    }

    pub fn apply(&mut self, request: &Request, entry: &Entry) -> Checked {
        let (session, now) = (request.origin.session.as_ref(), entry.at.unix_ms());
        let held = self.0.iter().position(|task| task.is_held_by(session));
        if let Some(lease) = held.and_then(|index| self.0[index].lease.as_mut()) {
            lease.renewed_ms = now;
        }
        let index = entry.task_id.map(|id| id.number as usize - 1);
        if let Command::CreateTask(fields) = &request.command {
            ensure!(index == Some(self.0.len()), "a task's number is skipped or used twice");
            let (title, body) = (fields.title.clone(), fields.body.clone());
            let defined_by = entry.id.to_string();
            self.0.push(Task {
                title,
                body,
                defined_by,
                revision: 1,
                stage: Stage::Inbox,
                lease: None,
                unreviewed_author: None,
            });
        }
        if let (Command::EndSession {}, Some(held)) = (&request.command, held) {
            return self.0[held].advance(Stage::Active, Stage::Inbox);
        }
        let Some(index) = index else { return Ok(()) };
        let task = self.0.get_mut(index).ok_or("its task was never created")?;
        match &request.command {
            Command::EditTask(edit) => {
                ensure!(edit.revision == task.revision, "an edit of a stale revision");
                (task.title, task.body) = (edit.set.title.clone(), edit.set.body.clone());
                task.defined_by = entry.id.to_string();
                task.revision += 1;
            }
            Command::Erase(Erase { target: EraseTarget::Event(event), .. })
                if *event == task.defined_by =>
            {
                (task.title, task.body) = (None, None);
            }
            Command::ClaimTask(claim) => {
                ensure!(held.is_none_or(|held| held == index), "a session holds two tasks");
                let author = task.unreviewed_author.take();
                let is_taken_back = author.is_some() && author == entry.by.agent_id;
                ensure!(
                    matches!(task.stage, Stage::Inbox | Stage::Active) || is_taken_back,
                    "a closed task is taken"
                );
                let free = task.lease.as_ref().is_none_or(|it| it.renewed_ms + it.ttl_ms <= now);
                ensure!(free || task.is_held_by(session), "a task has two holders");
                let session = session.ok_or("a claim with no session")?.clone();
                let ttl_ms = claim.ttl_seconds.ok_or("a claim with no term")? as i64 * 1000;
                task.lease = Some(Lease { session, ttl_ms, renewed_ms: now });
                task.stage = Stage::Active;
            }
            Command::Report(report) => {
                ensure!(task.is_held_by(session), "a report from another than the holder");
                if report.outcome.is_some() {
                    task.advance(Stage::Active, Stage::Review)?;
                    task.unreviewed_author.clone_from(&entry.by.agent_id);
                }
            }
            Command::Review(_) => task.unreviewed_author = None,
            Command::ReleaseTask(_) => {
                ensure!(session.is_none() || task.is_held_by(session), "a stranger's release");
                task.advance(Stage::Active, Stage::Inbox)?;
            }
            Command::AcceptTask(_) => task.advance(Stage::Review, Stage::Done)?,
            Command::RejectTask(_) => task.advance(Stage::Review, Stage::Inbox)?,
            _ => {}
        }
        Ok(())
    }

    pub fn compare(&self, reader: &Reader<'_>, last_entry: Timestamp) -> Checked {
        for (task, number) in self.0.iter().zip(1..) {
            let shown = reader.task(&number.to_string())?;
            let open = shown.attempts.iter().filter(|attempt| attempt.ended.is_none());
            let holders: Vec<_> = open.map(|attempt| attempt.session_id.to_string()).collect();
            let holder = Vec::from_iter(task.lease.as_ref().map(|lease| lease.session.clone()));
            let title = task.title.as_deref().unwrap_or("[erased]");
            let found = (&*shown.card.title, shown.card.stage, shown.card.revision, holders);
            let expected = (title, task.stage, task.revision, holder);
            ensure!(found == expected, "task {number} is {found:?}, not {expected:?}");
            if let Some((lease, expiry)) = task.lease.as_ref().zip(shown.card.expires_at) {
                // The reader's clock may be behind the last entry, which it cannot record.
                let latest = reader.now().max(last_entry).unix_ms() + lease.ttl_ms + SKEW_MS;
                ensure!(
                    expiry.unix_ms() <= latest,
                    "the lease on task {number} outlasts its term: it ends at {expiry}, now is {}, and the last entry was at {last_entry}",
                    reader.now()
                );
            }
            ensure!(shown.body == task.body, "task {number} has another body");
        }
        ensure!(reader.task(&(self.0.len() + 1).to_string()).is_err(), "a task too many");
        Ok(())
    }
}
