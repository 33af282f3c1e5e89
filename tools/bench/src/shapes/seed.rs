//! Gives an empty ledger a shape, through the library.

use std::time::Duration;

use serde_json::{Value, from_value, json};
use tallybook_app::Ledger;
use tallybook_domain::request::{ClaimTask, Command, Origin, Request};
use tallybook_wire as wire;

use super::{ROUNDS, Shape, TASKS};
use crate::Result;
use crate::seed::{self, by_operator};
use crate::subject::{body, body_of};

const BATCH: usize = 500;

/// The tasks before a chain: one to edit, and one after it, so that the edit could close a cycle.
pub const BESIDE_CHAIN: usize = 2;

pub fn labels(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("label-{number}")).collect()
}

/// `session` is the one that will be timed.
pub async fn seed(ledger: &Ledger, shape: Shape, size: usize, session: &str) -> Result<()> {
    match shape {
        Shape::Actions => {
            let agent = Origin::operator(format!("user:{}", user()?)).in_session(session);
            ledger.execute(create(json!({}))?).await?;
            ledger.execute(claim(1, None, &agent)).await?;
            fill(ledger, size, |_| action(&agent)).await
        }
        Shape::Chain => {
            let link = |number: usize| match number {
                first if first == 1 || first == BESIDE_CHAIN + 1 => create(json!({})),
                _ => create(json!({"after": [(number - 1).to_string()]})),
            };
            fill(ledger, BESIDE_CHAIN + size, link).await
        }
        Shape::Bodies => fill(ledger, TASKS, |_| create(json!({"body": body_of(size)}))).await,
        Shape::Labels => fill(ledger, TASKS, |_| create(json!({"labels": labels(size)}))).await,
        Shape::Leases => lapse(ledger, size).await,
        Shape::Cold => seed::seed(ledger, size).await,
    }
}

/// Returns the caller's name as the binary derives it, since only that caller may use the session.
/// The same user created the working folder.
#[cfg(unix)]
fn user() -> Result<String> {
    Ok(std::os::unix::fs::MetadataExt::uid(&std::fs::metadata(".")?).to_string())
}

#[cfg(not(unix))]
fn user() -> Result<String> {
    Ok(std::env::var("USERNAME").unwrap_or_default())
}

/// A session holds one task, so each lease gets its own session. The rounds never run out of tasks.
async fn lapse(ledger: &Ledger, leases: usize) -> Result<()> {
    fill(ledger, leases + ROUNDS, |_| create(json!({}))).await?;
    let mut agents = Vec::new();
    for _ in 0..leases {
        agents.push(seed::session(ledger, "absent").await?);
    }
    fill(ledger, leases, |number| Ok(claim(number, Some(1), &agents[number - 1]))).await?;
    if leases > 0 {
        tokio::time::sleep(Duration::from_millis(1100)).await;
    }
    Ok(())
}

/// Executes the requests numbered from 1 to `count`.
async fn fill(
    ledger: &Ledger,
    count: usize,
    request: impl Fn(usize) -> Result<Request>,
) -> Result<()> {
    for first in (1..=count).step_by(BATCH) {
        let batch = (first..=count).take(BATCH).map(&request).collect::<Result<_>>()?;
        for outcome in ledger.execute_batch(batch).await {
            outcome?;
        }
    }
    Ok(())
}

fn create(mut fields: Value) -> Result<Request> {
    fields["title"] = json!("A seeded task");
    if fields["body"].is_null() {
        fields["body"] = json!(body());
    }
    Ok(by_operator(from_value::<wire::TaskCreate>(fields)?.try_into()?))
}

fn claim(number: usize, ttl_seconds: Option<u64>, agent: &Origin) -> Request {
    let claim = ClaimTask { task_id: Some(number.to_string()), ttl_seconds };
    Request { command: Command::ClaimTask(claim), key: None, origin: agent.clone() }
}

fn action(agent: &Origin) -> Result<Request> {
    let action = json!({"type": "file.edit", "task_id": "1", "payload": {"path": "src/main.rs"}});
    let command = from_value::<wire::RecordAction>(action)?.try_into()?;
    Ok(Request { command, key: None, origin: agent.clone() })
}
