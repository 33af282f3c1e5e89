//! Readers that stop half way, which must hold up nobody.

use std::io::Read;
use std::process::Child;

use serde_json::{Value, json};
use tallybook_adapters_fs::FsStore;
use tallybook_adapters_sqlite::SqliteStore;
use tallybook_app::Ledger;
use tallybook_domain::outcome::{Detail, Outcome};
use tallybook_domain::request::{
    ClaimTask, Command, Origin, Request, StartSession, SubmitReport, TaskFields, WorkOutcome,
};

use crate::support::{Reply, TestEnv, files_under, list};

on_both_stores!(
    an_erase_succeeds_beside_paused_readers,
    a_long_export_outlasts_an_erase_of_what_it_has_read,
    a_long_export_cannot_be_imported_if_an_erase_overtook_it,
);

const FILLER: &str = "filler";
const SECRET: &str = "SECRET77d2b0";

/// A command that has begun to print, into a pipe that nobody reads.
struct Paused {
    line: &'static str,
    child: Child,
    first_byte: [u8; 1],
}

impl Paused {
    fn start(env: &TestEnv, line: &'static str) -> Self {
        let (mut child, mut first_byte) = (env.command(line).spawn().unwrap(), [0]);
        child.stdout.as_mut().unwrap().read_exact(&mut first_byte).unwrap();
        Self { line, child, first_byte }
    }

    /// Whether a file of the ledger that it has open holds `needle`. The file may have been
    /// deleted, and so be out of reach of any search of the folder.
    #[cfg(target_os = "linux")]
    fn keeps_open(&self, env: &TestEnv, needle: &str) -> bool {
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", self.child.id())).unwrap();
        descriptors
            .map(|descriptor| descriptor.unwrap().path())
            .filter(|path| path.is_file() && path.read_link().unwrap().starts_with(&env.ledger))
            .any(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(needle))
    }

    fn resume(mut self) -> Reply {
        assert!(self.child.try_wait().unwrap().is_none(), "`{}` was not blocked", self.line);
        let mut output = self.child.wait_with_output().unwrap();
        output.stdout.insert(0, self.first_byte[0]);
        Reply::new(self.line, output)
    }
}

/// Writes through the library, in one commit, since a process for each would take too long.
fn fill(env: &TestEnv, commands: impl Iterator<Item = Command>) -> Vec<Outcome> {
    fill_as(env, &Origin::operator(FILLER), commands)
}

fn fill_as(
    env: &TestEnv,
    origin: &Origin,
    commands: impl Iterator<Item = Command>,
) -> Vec<Outcome> {
    let ledger = Ledger::new(match env.store {
        "fs" => Box::new(FsStore::open(&env.ledger).unwrap()),
        _ => Box::new(SqliteStore::open(&env.ledger).unwrap()),
    });
    let request = |command| Request { command, key: None, origin: origin.clone() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let outcomes = runtime.block_on(ledger.execute_batch(commands.map(request).collect()));
    outcomes.into_iter().map(Result::unwrap).collect()
}

fn task(title: String, body: Option<String>) -> Command {
    Command::CreateTask(TaskFields { title: Some(title), body, ..TaskFields::default() })
}

fn claim_and_report(number: usize) -> [Command; 2] {
    let task_id = number.to_string();
    let claim = ClaimTask { task_id: Some(task_id.clone()), ..ClaimTask::default() };
    let report = SubmitReport { task_id, outcome: Some(WorkOutcome::Done), body: None };
    [Command::ClaimTask(claim), Command::Report(report)]
}

fn is_stored(env: &TestEnv, needle: &str) -> bool {
    files_under(&env.ledger).values().any(|bytes| String::from_utf8_lossy(bytes).contains(needle))
}

/// Imports `export` into a new ledger.
fn import(env: &TestEnv, export: &str) -> (TestEnv, Reply) {
    let copy = TestEnv::with_ledger(env.store);
    std::fs::write(copy.dir.join("export"), export).unwrap();
    let reply = copy.run("--json import export");
    (copy, reply)
}

fn an_erase_succeeds_beside_paused_readers(env: &TestEnv) {
    const MANY: usize = 1100;
    env.create(&format!("{SECRET} --body {SECRET}"));
    fill(env, (1..MANY).map(|number| task(format!("Task {number:0180}"), None)));
    let session = |number| StartSession { agent: format!("a{number:040}"), ..Default::default() };
    let sessions = fill(env, (0..MANY).map(session).map(Command::StartSession));
    let Detail::Session { session_id } = sessions[0].detail else { panic!("not a session") };
    let worker = Origin::operator(FILLER).in_session(session_id);
    fill_as(env, &worker, (1..=MANY).flat_map(claim_and_report));
    let anchor = env.anchor();
    let lists = [
        ("--json task list", "tasks", MANY),
        ("--json session list", "sessions", MANY),
        ("--json activity --limit 9999", "events", 4 * MANY),
        ("--json diagnose", "tasks", MANY),
        ("--json reconcile", "reports", MANY),
    ];
    let paused_lists = lists.map(|(line, ..)| Paused::start(env, line));
    let [table, export] = ["task list", "export"].map(|line| Paused::start(env, line));

    assert_has!(env.json("erase 1 --reason pasted"), {"erased": 1});
    assert!(!is_stored(env, SECRET));
    #[cfg(target_os = "linux")]
    for paused in paused_lists.iter().chain([&table, &export]) {
        assert!(!paused.keeps_open(env, SECRET), "`{}` keeps a copy on disk", paused.line);
    }
    if env.store == "sqlite" {
        assert_eq!(env.ledger.join("ledger.db-wal").metadata().unwrap().len(), 0);
    }
    env.ok("task accept 2");

    for (paused, (line, name, count)) in paused_lists.into_iter().zip(lists) {
        let reply = paused.resume().exits(0).json();
        let mut items: Vec<_> = list(&reply[name]).iter().map(Value::to_string).collect();
        assert_eq!(items.len(), count, "{line}");
        items.sort();
        items.dedup();
        assert_eq!(items.len(), count, "{line} repeats an item");
    }
    assert_eq!(table.resume().exits(0).stdout.matches("TASK-").count(), MANY);
    let (copy, imported) = import(env, &export.resume().exits(0).stdout);
    assert_eq!(imported.exits(0).json()["anchor"], json!(anchor));
    assert_eq!(copy.show("1")["body"], SECRET);
}

/// An export of more than is read from one snapshot, whose first and last tasks are small.
fn pause_a_long_export(env: &TestEnv) -> (Paused, String) {
    env.create("First");
    fill(env, (0..18).map(|_| task("Large".into(), Some("x".repeat(1_000_000)))));
    let last = env.create("Last");
    (Paused::start(env, "export"), last)
}

fn a_long_export_outlasts_an_erase_of_what_it_has_read(env: &TestEnv) {
    let (export, last) = pause_a_long_export(env);
    env.ok("erase 1 --reason pasted");
    env.create("Later");
    let (copy, imported) = import(env, &export.resume().exits(0).stdout);
    assert_has!(imported.exits(0).json(), {"entries": 20});
    assert_eq!([&copy.show("1")["title"], &copy.show(&last)["title"]], ["First", "Last"]);
}

fn a_long_export_cannot_be_imported_if_an_erase_overtook_it(env: &TestEnv) {
    let (export, last) = pause_a_long_export(env);
    env.ok(&format!("erase {last} --reason pasted"));
    let export = export.resume().exits(5);
    assert!(export.stderr.contains("error[store_busy]: an erase took"), "{}", export.stderr);
    import(env, &export.stdout).1.fails(2, "invalid_input");
}
