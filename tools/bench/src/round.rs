//! One task's life, through any interface. A round adds a task and finishes one, so the inbox lasts.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::Result;
use crate::clients::Agent::{Author, Reviewer};
use crate::clients::{Agent, Client};
use crate::operations::{self, text};
use crate::subject::body;
use crate::syncs::Trace;

const PAGE: usize = 50;

#[derive(Default)]
pub struct Tally {
    pub times: Vec<Duration>,
    pub peak_bytes: Option<u64>,
    pub syncs: usize,
}

pub type Tallies = BTreeMap<&'static str, Tally>;

pub fn new_key() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    format!("timed-{}", MADE.fetch_add(1, Ordering::Relaxed))
}

/// The arguments of a create with a new idempotency key.
pub fn new_task() -> Value {
    json!({"title": "A timed task", "body": body(), "key": new_key()})
}

pub fn object(arguments: Value) -> Map<String, Value> {
    serde_json::from_value(arguments).expect("arguments are an object")
}

pub fn play(client: &mut dyn Client, trace: Option<&Trace>, tallies: &mut Tallies) -> Result<()> {
    let syncs = || trace.map_or(Ok(0), Trace::syncs);
    let mut call = |name: &'static str, agent: Agent, arguments: Value| -> Result<Value> {
        let operation = operations::named(name);
        if !client.has(operation) {
            return Ok(Value::Null);
        }
        let before = syncs()?;
        let answer = client.call(operation, agent, object(arguments));
        let answer = answer.map_err(|error| format!("{name}: {error}"))?;
        // A write that did nothing would be quick for the wrong reason.
        let acted = answer.reply["action_taken"].as_bool();
        if operation.writes && acted == Some(name == "retried create") {
            return Err(format!("{name}: {}", answer.reply).into());
        }
        let tally = tallies.entry(name).or_default();
        tally.times.push(answer.time);
        tally.peak_bytes = tally.peak_bytes.max(answer.peak_bytes);
        tally.syncs += syncs()? - before;
        Ok(answer.reply)
    };
    let task = new_task();
    let made = text(&call("create", Author, task.clone())?, "task_id")?;
    call("retried create", Author, task.clone())?;
    call("submission show", Author, json!({"key": task["key"]}))?;
    call("edit", Author, json!({"task_id": made, "revision": 1, "title": "An edited task"}))?;
    let held = text(&call("claim --next", Author, json!({"next": true}))?, "task_id")?;
    call("release", Author, json!({"task_id": held}))?;
    let held = text(&call("claim --next", Author, json!({"next": true}))?, "task_id")?;
    call("record", Author, json!({"name": "testing", "level": "invoked"}))?;
    call("run", Author, json!({}))?;
    call("hook", Author, json!({"call": task["key"]}))?;
    let report = json!({"task_id": held, "outcome": "done", "body": body()});
    let report = text(&call("report", Author, report)?, "report_id")?;
    call("review", Reviewer, json!({"report_id": report, "verdict": "approve"}))?;
    call("accept", Reviewer, json!({"task_id": held, "decision": "accept"}))?;
    for name in ["show", "diagnose one", "panel task page"] {
        call(name, Author, json!({"task_id": held}))?;
    }
    for name in ["page of a list", "page of activity", "panel board"] {
        call(name, Author, json!({"limit": PAGE}))?;
    }
    Ok(())
}
