//! A ledger to call without `await`, and short names for its commands. Answers are JSON, as users
//! see them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

use proptest::test_runner::{Config, RngSeed};
use tallybook_app::{Ledger, Reader};
use tallybook_domain::id::Id;
use tallybook_domain::journal::{Anchor, Part, Record};
use tallybook_domain::session::{OriginOverlap, SessionOrigin};
use tallybook_domain::time::Timestamp;
use tallybook_domain::verification::Flaw;
use tallybook_domain::{Code, Result};
use tallybook_engine::state::VERSION_ROW;
use tallybook_ports::{Batch, Clock, Entropy, Store};

pub use serde_json::{Value, json};
pub use tallybook_domain::Code::*;
pub use tallybook_domain::query::{ActivityFilter, TaskFilter};
pub use tallybook_domain::request::*;
pub use tallybook_domain::view::TaskCard;
pub use tallybook_engine::state::ROWS_VERSION;
pub use tallybook_ports::memory::MemoryStore;

pub const MINUTE_MS: i64 = 60_000;
pub const DAY_MS: i64 = 24 * 60 * MINUTE_MS;
pub const YEAR_MS: i64 = 365 * DAY_MS;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub fn wait<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
}

struct FakeClock(Arc<AtomicI64>);

impl Clock for FakeClock {
    fn now(&self) -> Timestamp {
        let start: Timestamp = "2027-01-02T12:00:00Z".parse().unwrap();
        Timestamp::from_unix_ms(start.unix_ms() + self.0.load(Relaxed))
    }
}

struct Counter(AtomicU64);

impl Entropy for Counter {
    fn seed(&self) -> [u8; 32] {
        self.0.fetch_add(1, Relaxed).to_le_bytes().repeat(4).try_into().unwrap()
    }
}

/// As a program with these hosts would state them.
fn origin_overlaps() -> Vec<OriginOverlap> {
    let host = |name: &str| SessionOrigin::Host(name.into());
    let pairs = [
        (host("gemini"), SessionOrigin::KeylessShell),
        (host("cursor"), host("mcp")),
        (host("mcp"), host("cursor")),
    ];
    pairs.map(|(judge, author)| OriginOverlap { judge, author }).into()
}

pub struct Book {
    pub ledger: Ledger,
    pub store: MemoryStore,
    elapsed_ms: Arc<AtomicI64>,
}

impl Book {
    pub fn new() -> Self {
        Self::on(MemoryStore::default(), |store| store)
    }

    pub fn on<S: Store + 'static>(store: MemoryStore, wrap: impl FnOnce(MemoryStore) -> S) -> Self {
        let elapsed_ms = Arc::<AtomicI64>::default();
        let ledger = Ledger::new(Box::new(wrap(store.clone())))
            .with_origin_overlaps(origin_overlaps())
            .with_clock(FakeClock(elapsed_ms.clone()))
            .with_entropy(Counter(AtomicU64::new(0)));
        Self { ledger, store, elapsed_ms }
    }

    /// Task 1, held by the session of `dev` that is returned.
    pub fn with_claim() -> (Self, Origin) {
        let book = Self::new();
        book.ok(&operator(), create("one"));
        let dev = book.session("dev");
        book.ok(&dev, claim(1));
        (book, dev)
    }

    pub fn pass(&self, ms: i64) {
        self.elapsed_ms.fetch_add(ms, Relaxed);
    }

    pub fn send(&self, who: &Origin, key: Option<&str>, command: Command) -> Result<Value> {
        let request = Request { command, key: key.map(Into::into), origin: who.clone() };
        wait(self.ledger.execute(request)).map(|outcome| json!(outcome))
    }

    #[track_caller]
    pub fn ok(&self, who: &Origin, command: Command) -> Value {
        self.send(who, None, command).unwrap()
    }

    /// The code of a refusal that adds no entry.
    #[track_caller]
    pub fn refused(&self, who: &Origin, command: Command) -> Code {
        let before = self.records();
        let code = self.send(who, None, command).unwrap_err().code;
        assert_eq!(self.records(), before);
        code
    }

    pub fn session(&self, agent: &str) -> Origin {
        self.start(StartSession { agent: agent.into(), ..StartSession::default() })
    }

    pub fn start(&self, start: StartSession) -> Origin {
        let started = self.ok(&operator(), Command::StartSession(start));
        operator().in_session(text(&started["session_id"]))
    }

    pub fn read(&self) -> Reader<'_> {
        wait(self.ledger.read()).unwrap()
    }

    pub fn task(&self, number: u64) -> Value {
        json!(self.read().task(&number.to_string()).unwrap())
    }

    pub fn sentence(&self, number: u64) -> String {
        text(&self.task(number)["sentence"])
    }

    pub fn needs_you(&self) -> Vec<u64> {
        self.read().status().unwrap().needs_you.iter().map(|card| card.task_id.number).collect()
    }

    pub fn cards(&self, filter: TaskFilter, limit: usize) -> Vec<TaskCard> {
        gather(|each| self.read().tasks(&filter, limit, each))
    }

    pub fn list(&self, filter: TaskFilter) -> Vec<u64> {
        self.cards(filter, usize::MAX).iter().map(|card| card.task_id.number).collect()
    }

    pub fn ready(&self) -> Vec<u64> {
        self.list(TaskFilter { ready: true, ..TaskFilter::default() })
    }

    pub fn events(&self, filter: ActivityFilter) -> Vec<Value> {
        gather(|each| self.read().activity(&filter, each)).iter().map(|it| json!(it)).collect()
    }

    pub fn last_event(&self) -> Value {
        self.events(ActivityFilter::default()).pop().unwrap()
    }

    pub fn records(&self) -> Vec<Record> {
        wait(self.store.read()).unwrap().journal(1, usize::MAX, Part::ALL).unwrap()
    }

    pub fn flaws(&self, anchor: Option<Anchor>) -> Vec<(Flaw, Option<u64>)> {
        let found = wait(self.ledger.verify(&MemoryStore::default(), anchor, |_, _| ())).unwrap();
        assert_eq!(found.ok, found.problems.is_empty());
        found.problems.iter().map(|it| (it.code, it.seq)).collect()
    }
}

pub fn gather<T>(read: impl FnOnce(&mut dyn FnMut(Vec<T>) -> Result<()>) -> Result<()>) -> Vec<T> {
    let mut all = Vec::new();
    let mut keep = |page| {
        all.extend(page);
        Ok(())
    };
    read(&mut keep).unwrap();
    all
}

/// Writes to a store behind the service's back.
pub fn plant(store: &MemoryStore, batch: Batch) {
    let mut transaction = wait(store.write()).unwrap();
    transaction.stage(batch).unwrap();
    wait(transaction.commit()).unwrap();
}

/// Sets the version of the rows. Those of format 1 have none.
pub fn version_row(version: Option<u32>) -> Batch {
    let changes = [(VERSION_ROW.to_owned(), version.map(|it| it.to_string()))].into();
    Batch { changes, ..Batch::default() }
}

/// A store that holds `records` and no rows.
pub fn journal_of(records: Vec<Record>) -> MemoryStore {
    let store = MemoryStore::default();
    plant(&store, Batch { records, ..Batch::default() });
    store
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

pub fn operator() -> Origin {
    Origin::operator("me")
}

pub fn by_operator(command: Command) -> Request {
    Request { command, key: None, origin: operator() }
}

pub fn create(title: &str) -> Command {
    create_with(|task| task.title = Some(title.into()))
}

pub fn create_with(set: impl FnOnce(&mut TaskFields)) -> Command {
    let mut fields = TaskFields { title: Some("task".into()), ..TaskFields::default() };
    set(&mut fields);
    Command::CreateTask(fields)
}

pub fn edit(task: u64, revision: u32, set: impl FnOnce(&mut TaskFields)) -> Command {
    let mut edit = EditTask { task_id: task.to_string(), revision, ..EditTask::default() };
    set(&mut edit.set);
    Command::EditTask(edit)
}

pub fn claim(task: u64) -> Command {
    Command::ClaimTask(ClaimTask { task_id: Some(task.to_string()), ttl_seconds: None })
}

pub fn claim_next() -> Command {
    Command::ClaimTask(ClaimTask::default())
}

fn moving(task: u64) -> MoveTask {
    MoveTask { task_id: task.to_string(), reason: None }
}

pub fn release(task: u64) -> Command {
    Command::ReleaseTask(moving(task))
}

pub fn cancel(task: u64) -> Command {
    Command::CancelTask(moving(task))
}

pub fn archive(task: u64) -> Command {
    Command::ArchiveTask(moving(task))
}

pub fn reopen(task: u64) -> Command {
    Command::ReopenTask(moving(task))
}

pub fn answer(task: u64, text: &str) -> Command {
    Command::AnswerTask(AnswerTask {
        task_id: task.to_string(),
        report_id: None,
        text: text.into(),
    })
}

pub fn note(task: u64, text: &str) -> Command {
    Command::NoteTask(NoteTask { task_id: task.to_string(), text: text.into() })
}

pub fn report(task: u64, outcome: Option<WorkOutcome>, body: &str) -> Command {
    Command::Report(SubmitReport { task_id: task.to_string(), outcome, body: Some(body.into()) })
}

pub fn ask(task: u64, question: &str) -> Command {
    report(task, Some(WorkOutcome::Blocked), question)
}

pub fn accept(task: u64) -> Command {
    Command::AcceptTask(DecideTask { task_id: task.to_string(), ..DecideTask::default() })
}

pub fn reject(task: u64) -> Command {
    Command::RejectTask(DecideTask { task_id: task.to_string(), ..DecideTask::default() })
}

pub fn progress(task: u64) -> Command {
    Command::Report(SubmitReport { task_id: task.to_string(), ..SubmitReport::default() })
}

pub fn done(task: u64) -> Command {
    let outcome = Some(WorkOutcome::Done);
    Command::Report(SubmitReport { task_id: task.to_string(), outcome, body: None })
}

/// `report` is the answer to one. The review names the skill `lint`.
pub fn review(report: &Value, verdict: Verdict) -> Command {
    let (skills, body) = (vec!["lint".into()], Some("see line 3".into()));
    Command::Review(SubmitReview { report_id: text(&report["report_id"]), verdict, skills, body })
}

pub fn action(action_type: &str, payload: Value) -> Command {
    let claims = Claims::default();
    Command::RecordAction(RecordAction {
        action_type: action_type.into(),
        claims,
        payload: payload.into(),
    })
}

pub fn skill(level: SkillLevel, payload: Value) -> Command {
    let claims = Claims::default();
    Command::RecordSkill(RecordSkill {
        name: "lint".into(),
        level,
        claims,
        payload: payload.into(),
    })
}

/// `event` is the answer to a write.
pub fn raw(event: &Value) -> Command {
    let target = RawTarget::Event(text(&event["event_id"]));
    Command::ReadRaw(ReadRaw { target, reason: "debugging".into() })
}

/// A run at the root of the working tree.
pub fn start(line: &str) -> StartRun {
    let argv = line.split(' ').map(Into::into).collect();
    StartRun { argv, at_root: true, names_a_program: true, ..StartRun::default() }
}

/// The id of the event that `answer` tells of.
pub fn event_id(answer: &Value) -> Id {
    text(&answer["event_id"]).parse().unwrap()
}

pub fn finish(started: &Value, exit_code: i32) -> Command {
    Command::FinishRun(end_of(event_id(started), exit_code))
}

pub fn end_of(run: Id, exit_code: i32) -> FinishRun {
    let (argv, signal, interrupted, error, duration_ms, stdout, stderr, cut, tests) =
        Default::default();
    FinishRun {
        run,
        argv,
        exit_code,
        signal,
        interrupted,
        error,
        duration_ms,
        stdout,
        stderr,
        cut,
        tests,
    }
}

pub fn files(started: &Value, tree: &str) -> Command {
    Command::RecordRunFiles { run: event_id(started), tree: tree.into(), changed: Vec::new() }
}

pub fn erase(event: &Value) -> Command {
    let target = EraseTarget::Event(text(&event["event_id"]));
    Command::Erase(Erase { target, reason: "secret".into() })
}

pub fn erase_older_than(days: u64) -> Command {
    let target = EraseTarget::RawOlderThan { seconds: days * 86_400 };
    Command::Erase(Erase { target, reason: "retention".into() })
}
