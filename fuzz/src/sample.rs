//! A small valid ledger, the same on every run, and ways to look at a ledger.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, Ordering};

use serde_json::{Value, json};
use tallybook_app::Ledger;
use tallybook_domain::Result;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::query::{ActivityFilter, TaskFilter};
use tallybook_domain::request::*;
use tallybook_domain::time::Timestamp;
use tallybook_domain::verification::Verification;
use tallybook_ports::memory::MemoryStore;
use tallybook_ports::{Clock, Entropy, Store};

use crate::wait;

/// The journal that [`fill`] writes.
pub static RECORDS: LazyLock<Vec<Record>> = LazyLock::new(|| records(&in_memory()));

pub fn moment() -> Timestamp {
    Timestamp::from_unix_ms(1_800_000_000_000)
}

struct Stopped;

impl Clock for Stopped {
    fn now(&self) -> Timestamp {
        moment()
    }
}

struct Counter(AtomicU8);

impl Entropy for Counter {
    fn seed(&self) -> [u8; 32] {
        [self.0.fetch_add(1, Ordering::Relaxed); 32]
    }
}

pub fn ledger(store: impl Store + 'static) -> Ledger {
    Ledger::new(Box::new(store)).with_clock(Stopped).with_entropy(Counter(AtomicU8::new(0)))
}

pub fn in_memory() -> MemoryStore {
    let store = MemoryStore::default();
    fill(&ledger(store.clone()), || ());
    store
}

pub fn create(title: &str) -> Request {
    let fields = TaskFields { title: Some(title.into()), ..TaskFields::default() };
    let origin = Origin::operator("me");
    Request { command: Command::CreateTask(fields), key: Some(title.into()), origin }
}

/// Takes one task through its life, and cancels another. `after_each` follows every commit.
pub fn fill(ledger: &Ledger, after_each: impl FnMut()) {
    let after_each = RefCell::new(after_each);
    let execute = |request| {
        let answer = json!(wait(ledger.execute(request)).unwrap());
        after_each.borrow_mut()();
        answer
    };
    let send = |who: &Origin, command| execute(Request { command, key: None, origin: who.clone() });
    let id = |answer: Value, name: &str| answer[name].as_str().unwrap().to_owned();
    let moving = |task: &str| MoveTask { task_id: task.into(), reason: Some("why".into()) };
    let me = Origin::operator("me");

    execute(create("one"));
    execute(create("two"));
    let set = TaskFields { after: vec!["1".into()], ..TaskFields::default() };
    send(&me, Command::EditTask(EditTask { task_id: "2".into(), revision: 1, set, clear: vec![] }));
    let start = StartSession { agent: "dev".into(), ..StartSession::default() };
    let dev = me.clone().in_session(id(send(&me, Command::StartSession(start)), "session_id"));
    send(&dev, Command::ClaimTask(ClaimTask::default()));
    send(&dev, Command::ReleaseTask(moving("1")));
    send(&dev, Command::ClaimTask(ClaimTask::default()));

    let (claims, payload) = (Claims::default, || json!({"ok": true, "path": "src/a.rs"}));
    let action_type = "file.edit".into();
    let action = RecordAction { action_type, claims: claims(), payload: payload().into() };
    send(&dev, Command::RecordAction(action));
    let (name, level) = ("lint".into(), SkillLevel::Invoked);
    let skill = RecordSkill { name, level, claims: claims(), payload: payload().into() };
    send(&dev, Command::RecordSkill(skill));
    let report = SubmitReport { task_id: "1".into(), outcome: Some(WorkOutcome::Done), body: None };
    let report_id = id(send(&dev, Command::Report(report)), "report_id");
    let skills = vec!["lint".into()];
    send(
        &me,
        Command::Review(SubmitReview { report_id, verdict: Verdict::Approve, skills, body: None }),
    );
    send(&me, Command::AcceptTask(DecideTask { task_id: "1".into(), ..DecideTask::default() }));
    send(&me, Command::Eval(SubmitEval { subject: "1".into(), body: Some("sound".into()) }));
    send(&me, Command::ArchiveTask(moving("1")));
    send(&me, Command::CancelTask(moving("2")));
    send(&dev, Command::EndSession {});
}

pub fn records(store: &dyn Store) -> Vec<Record> {
    wait(store.read()).unwrap().journal(1, usize::MAX, Part::ALL).unwrap()
}

pub fn verify(ledger: &Ledger) -> Result<Verification> {
    wait(ledger.verify(&MemoryStore::default(), None, |_, _| ()))
}

/// The answers to every kind of read.
pub fn answers(ledger: &Ledger) -> Result<Vec<Value>> {
    let reader = wait(ledger.read())?;
    let mut all = vec![json!(reader.skills(None)?)];
    let mut keep = |page| {
        all.push(page);
        Ok(())
    };
    reader.tasks(&TaskFilter::default(), usize::MAX, |cards| {
        let ids = cards.iter().map(|card| card.task_id.to_string());
        keep(json!(ids.map(|id| reader.task(&id)).collect::<Result<Vec<_>>>()?))
    })?;
    reader.sessions(|page| keep(json!(page)))?;
    reader.activity(&ActivityFilter::default(), |page| keep(json!(page)))?;
    reader.evidence(&[], true, |page| keep(json!(page)))?;
    Ok(all)
}
