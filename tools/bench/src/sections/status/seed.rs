//! Fills a ledger with old open tasks, then closed ones, and then new open ones.

use std::time::Duration;

use serde_json::{from_value, json};
use tallybook_app::Ledger;
use tallybook_domain::gate::Work;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::place::Place;
use tallybook_domain::request::{
    AnswerTask, ClaimTask, Command, EditTask, Origin, Request, SubmitReport, SubmitReview,
    TaskFields, Verdict, WorkOutcome,
};
use tallybook_domain::session::EvidenceSource;
use tallybook_domain::status::LAPSES_MAX;
use tallybook_domain::status::Situation::{self, *};
use tallybook_wire as wire;

use super::open_tasks::{self, OpenTask};
use crate::Result;
use crate::seed::{self, by_operator};
use crate::subject::body;

const BATCH_ENTRIES: usize = 10_000;
/// Every so many closed tasks, one needed the owner on its way.
const ASKED_EVERY: usize = 10;
/// A lease outlasts the longest seeding.
const LEASE_SECONDS: u64 = 24 * 60 * 60;
const CHECK: &str = "pytest";

/// Runs in a worker. The ledger ends with about so many `entries`, or with the open tasks alone.
pub async fn seed(ledger: &Ledger, entries: u64) -> Result<()> {
    let (oldest, newest) = (open_tasks::oldest(), open_tasks::newest());
    let mut stuck = open(ledger, &oldest).await?;
    // The newest tasks will take as many entries as the oldest took.
    let for_open_tasks = 2 * ledger.read().await?.head();
    close(ledger, oldest.len() + 1, entries.saturating_sub(for_open_tasks) as usize).await?;
    stuck.extend(open(ledger, &newest).await?);
    for _ in 0..LAPSES_MAX {
        for task_id in &stuck {
            Attempt::begin(ledger, task_id.clone(), 1).await?;
        }
        tokio::time::sleep(Duration::from_millis(1100)).await;
    }
    Ok(())
}

/// Records accepted tasks, from the number `first` on, until they have taken so many `entries`.
async fn close(ledger: &Ledger, first: usize, mut entries: usize) -> Result<()> {
    let agent = seed::session(ledger, "forerunner").await?;
    let mut numbers = first..;
    while entries > 0 {
        let mut batch = Vec::new();
        while batch.len() < entries.min(BATCH_ENTRIES) {
            let number = numbers.next().expect("the range has no end");
            let title = Some(format!("Closed task {number}"));
            batch
                .push(by_operator(Command::CreateTask(TaskFields { title, ..Default::default() })));
            if number % ASKED_EVERY == 0 {
                batch.extend(ask_and_answer(number.to_string(), &agent));
            }
            batch.extend(seed::complete(number, &agent));
        }
        entries = entries.saturating_sub(batch.len());
        ledger.execute_batch(batch).await.into_iter().try_for_each(|it| it.map(drop))?;
    }
    Ok(())
}

fn ask_and_answer(task_id: String, agent: &Origin) -> [Request; 3] {
    let by_agent = |command| Request { command, key: None, origin: agent.clone() };
    [
        by_agent(claim(&task_id, LEASE_SECONDS)),
        by_agent(report(&task_id, WorkOutcome::Blocked)),
        by_operator(Command::AnswerTask(AnswerTask { task_id, report_id: None, text: body() })),
    ]
}

/// Creates the tasks, and brings each into its situation. It returns those that have yet to get
/// stuck, since they can share the wait for their leases to lapse.
async fn open(ledger: &Ledger, tasks: &[OpenTask]) -> Result<Vec<String>> {
    let (mut stuck, mut previous) = (Vec::new(), None);
    for &OpenTask { ref title, situation } in tasks {
        let fields = TaskFields {
            title: Some(title.clone()),
            body: Some(body()),
            checks: Vec::from_iter((situation != Unchecked).then(|| CHECK.into())),
            after: Vec::from_iter(previous.filter(|_| situation == Waiting)),
            ..TaskFields::default()
        };
        let created = ledger.execute(by_operator(Command::CreateTask(fields))).await?;
        let task_id = created.task_id.ok_or("no task in the reply")?.to_string();
        previous = Some(task_id.clone());
        match situation {
            Ready | Waiting => {}
            Stuck => stuck.push(task_id),
            _ => Attempt::begin(ledger, task_id, LEASE_SECONDS).await?.reach(situation).await?,
        }
    }
    Ok(stuck)
}

/// One agent's work on one task, with files of its own.
struct Attempt<'a> {
    ledger: &'a Ledger,
    task_id: String,
    agent: Origin,
    tree: String,
}

impl<'a> Attempt<'a> {
    async fn begin(ledger: &'a Ledger, task_id: String, lease_seconds: u64) -> Result<Self> {
        let place = Some(Place { worktree: "/project".into(), branch: None, head: None });
        let agent = Origin { place, ..seed::session(ledger, "author").await? };
        let command = claim(&task_id, lease_seconds);
        let claimed = ledger.execute(Request { command, key: None, origin: agent.clone() }).await?;
        Ok(Self { ledger, task_id, agent, tree: format!("{:040x}", claimed.event_id.seq()) })
    }

    async fn reach(self, situation: Situation) -> Result<()> {
        let failed_tests_by_run: &[u64] = match situation {
            Unchecked | Question => &[],
            Unproven | GaveUp => &[2],
            Doubtful => &[2, 0],
            _ => &[0],
        };
        for &failed in failed_tests_by_run {
            self.check(failed).await?;
        }
        if situation == Conflict {
            let set = TaskFields { body: Some("Something else.".into()), ..TaskFields::default() };
            let edit = EditTask { task_id: self.task_id.clone(), revision: 1, set, clear: vec![] };
            self.ledger.execute(by_operator(Command::EditTask(edit))).await?;
        }
        let outcome = match situation {
            Working => return Ok(()),
            Question => WorkOutcome::Blocked,
            GaveUp => WorkOutcome::Failed,
            _ => WorkOutcome::Done,
        };
        let reported = self.on_files(report(&self.task_id, outcome)).await?;
        if let (ReviewRejected, Detail::Report { report_id, .. }) = (situation, reported.detail) {
            let (report_id, verdict) = (report_id.to_string(), Verdict::Reject);
            let review = SubmitReview { report_id, verdict, skills: vec![], body: Some(body()) };
            let origin = seed::session(self.ledger, "reviewer").await?;
            let command = Command::Review(review);
            self.ledger.execute(Request { command, key: None, origin }).await?;
        }
        Ok(())
    }

    async fn check(&self, failed: u64) -> Result<()> {
        let run: wire::CheckRun = from_value(json!({
            "argv": [CHECK], "exit_code": failed.min(1), "passed": 214 - failed, "failed": failed,
            "tree_before": self.tree, "tree_after": self.tree,
        }))?;
        self.on_files(run.into_parts()?.0).await.map(drop)
    }

    async fn on_files(&self, command: Command) -> Result<Outcome> {
        let work = Some(Box::new(Work::of_tree(&self.tree)));
        let origin = Origin { work, records_as: EvidenceSource::SdkToolCall, ..self.agent.clone() };
        Ok(self.ledger.execute(Request { command, key: None, origin }).await?)
    }
}

fn claim(task_id: &str, lease_seconds: u64) -> Command {
    Command::ClaimTask(ClaimTask {
        task_id: Some(task_id.into()),
        ttl_seconds: Some(lease_seconds),
    })
}

fn report(task_id: &str, outcome: WorkOutcome) -> Command {
    let (task_id, outcome) = (task_id.into(), Some(outcome));
    Command::Report(SubmitReport { task_id, outcome, body: Some(body()) })
}
