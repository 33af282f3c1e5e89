//! Fills a ledger.

use tallybook_app::Ledger;
use tallybook_domain::outcome::Detail;
use tallybook_domain::request::{
    ClaimTask, Command, DecideTask, Origin, Request, StartSession, SubmitReport, TaskFields,
    WorkOutcome,
};

use crate::Result;
use crate::subject::body;

const BATCH_TASKS: usize = 500;

/// The older half of the tasks is claimed, reported and accepted, so that a diagnosis has
/// evidence to read and `claim --next` has history to get past. The rest waits in the inbox.
pub async fn seed(ledger: &Ledger, tasks: usize) -> Result<()> {
    let agent = session(ledger, "seeder").await?;
    let mut batch = Vec::new();
    for number in 1..=tasks {
        batch.push(create(format!("seed-{number}")));
        if number <= tasks / 2 {
            batch.extend(complete(number, &agent));
        }
        if number % BATCH_TASKS == 0 || number == tasks {
            for outcome in ledger.execute_batch(std::mem::take(&mut batch)).await {
                outcome?;
            }
        }
    }
    Ok(())
}

pub async fn session(ledger: &Ledger, agent: &str) -> Result<Origin> {
    let start = StartSession { agent: agent.to_owned(), ..StartSession::default() };
    match ledger.execute(by_operator(Command::StartSession(start))).await?.detail {
        Detail::Session { session_id } => Ok(operator().in_session(session_id)),
        _ => Err("no session in the reply".into()),
    }
}

pub fn create(key: String) -> Request {
    let title = Some(format!("The task under the key {key}"));
    let fields = TaskFields { title, body: Some(body()), ..TaskFields::default() };
    Request { key: Some(key), ..by_operator(Command::CreateTask(fields)) }
}

pub fn complete(number: usize, agent: &Origin) -> [Request; 3] {
    let by_agent = |command| Request { command, key: None, origin: agent.clone() };
    let task_id = number.to_string();
    let claim = ClaimTask { task_id: Some(task_id.clone()), ..ClaimTask::default() };
    let report =
        SubmitReport { task_id: task_id.clone(), outcome: Some(WorkOutcome::Done), body: None };
    [
        by_agent(Command::ClaimTask(claim)),
        by_agent(Command::Report(report)),
        by_operator(Command::AcceptTask(DecideTask { task_id, ..DecideTask::default() })),
    ]
}

pub fn by_operator(command: Command) -> Request {
    Request { command, key: None, origin: operator() }
}

fn operator() -> Origin {
    Origin::operator("bench")
}
