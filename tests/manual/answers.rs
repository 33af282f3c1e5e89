//! A session that uses every command, and the shape of the JSON that each answers with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{BufRead, BufReader};

use serde_json::Value;

use super::pages::repository;
use crate::support::{TestEnv, text};

/// The heading of the answers of commands that failed.
pub const ERRORS: &str = "Errors";

/// The names and types in some JSON values, with none of their content.
#[derive(Default)]
pub struct Shape {
    types: BTreeSet<&'static str>,
    values: usize,
    objects: usize,
    fields: BTreeMap<String, Shape>,
    items: Option<Box<Shape>>,
}

impl Shape {
    fn add(&mut self, value: &Value) {
        self.values += 1;
        let name = match value {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(items) => {
                items.iter().for_each(|item| self.items.get_or_insert_default().add(item));
                "list"
            }
            Value::Object(fields) => {
                self.objects += 1;
                for (name, value) in fields {
                    self.fields.entry(name.clone()).or_default().add(value);
                }
                "object"
            }
        };
        self.types.insert(name);
    }

    fn describe(&self) -> String {
        let mut types = Vec::from_iter(self.types.iter().copied());
        types.sort_by_key(|name| *name == "null");
        let describe = |name: &str| match &self.items {
            Some(items) if name == "list" => format!("list of {}", items.describe()),
            _ => name.to_owned(),
        };
        types.into_iter().map(describe).collect::<Vec<_>>().join(" or ")
    }

    fn rows(&self, path: &str, table: &mut String) {
        if let Some(items) = &self.items {
            items.rows(&format!("{path}[]"), table);
        }
        for (name, field) in &self.fields {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            let optional = if field.values < self.objects { ", optional" } else { "" };
            *table += &format!("| `{path}` | {}{optional} |\n", field.describe());
            field.rows(&path, table);
        }
    }

    pub fn table(&self) -> String {
        let mut table = String::from("| Field | Type |\n|---|---|\n");
        self.rows("", &mut table);
        table
    }
}

#[derive(Default)]
struct Answers(BTreeMap<String, Shape>);

impl Answers {
    fn keep(&mut self, heading: &str, answer: Value) -> Value {
        self.0.entry(heading.to_owned()).or_default().add(&answer);
        answer
    }

    #[track_caller]
    fn ask(&mut self, shell: &TestEnv, command: &str, arguments: &str) -> Value {
        self.keep(command, shell.json(&format!("{command} {arguments}")))
    }

    #[track_caller]
    fn fail(&mut self, shell: &TestEnv, line: &str, status: i32) {
        self.keep(ERRORS, shell.run(&format!("--json {line}")).exits(status).json());
    }

    fn look(&mut self, shell: &TestEnv) {
        for command in ["task list", "session list", "diagnose", "reconcile", "activity", "skills"]
        {
            self.ask(shell, command, "");
        }
        self.ask(shell, "task show", "1");
        self.ask(shell, "task show", "2");
    }
}

pub fn of_a_session() -> BTreeMap<String, Shape> {
    let mut answers = Answers::default();
    let operator = TestEnv::without_ledger();
    let commit = "git -c user.name=test -c user.email=test@example.org commit -qm . --allow-empty";
    operator.sh(&format!("git init -q && {commit}")).exits(0);
    answers.ask(&operator, "init", "--store fs");
    plan(&mut answers, &operator);
    work(&mut answers, &operator);
    read_projects(&mut answers, &operator);
    maintain(&mut answers, &operator);
    gate(&mut answers);
    answers.0
}

/// A change that deletes a test and edits the check's script, from its report to its override.
fn gate(answers: &mut Answers) {
    let operator = &TestEnv::without_ledger();
    let commit = "git add -A && git -c user.name=test -c user.email=test@example.org commit -qm .";
    let with_tests = |cases: &str| {
        let script = format!("echo '<testsuite>{cases}</testsuite>' >junit.xml\n");
        fs::write(operator.dir.join("test.sh"), script).unwrap();
    };
    operator.sh("git init -q -b main").exits(0);
    answers.ask(operator, "init", "--check 'sh test.sh'");
    let settings = "[checks.test]\nrun = 'sh test.sh'\njunit = 'junit.xml'\n";
    fs::write(operator.dir.join("tallybook.toml"), settings).unwrap();
    with_tests(r#"<testcase name="a"/><testcase name="b"/>"#);
    operator.sh(&format!("{commit} && git checkout -q -b work")).exits(0);
    answers.ask(operator, "check", "");
    operator.create("Work");
    let agent = &operator.agent("dev");
    agent.ok("task claim 1");
    with_tests(r#"<testcase name="a"/><testcase name="b"><failure/></testcase>"#);
    answers.keep("check", agent.run("check --json").exits(1).json());
    answers.ask(agent, "report", "1 --progress");
    with_tests(r#"<testcase name="a"/>"#);
    answers.ask(agent, "check", "");
    answers.ask(agent, "report", "1 --outcome done");
    answers.ask(operator, "task show", "1");
    answers.ask(operator, "task diff", "1");
    answers.ask(operator, "diagnose", "1");
    answers.fail(operator, "task accept 1", 4);
    operator
        .sh(&format!("git add test.sh && {}", commit.trim_start_matches("git add -A && ")))
        .exits(0);
    answers.keep("gate", operator.run("gate --json").exits(1).json());
    answers.ask(operator, "task accept", "1 --despite 'The test was wrong'");
    answers.ask(operator, "approve", "");
    answers.ask(operator, "gate", "");
    operator.sh("ssh-keygen -q -t ed25519 -N '' -f ../key").exits(0);
    let receipt = answers.ask(operator, "receipt", "--signer ../key");
    fs::write(operator.dir.join("../receipt"), text(&receipt["text"])).unwrap();
    answers.keep("gate", operator.run("gate --json --receipt ../receipt").exits(1).json());
}

fn plan(answers: &mut Answers, operator: &TestEnv) {
    answers.ask(operator, "demo", "");
    answers.ask(operator, "setup", "claude-code --dry-run");
    answers.ask(operator, "setup", "claude-code");
    answers.keep("doctor", operator.run("doctor --json").exits(1).json());
    let first = "First --key first --body Why --from PM --to DEV --thread t --label l --check true --link ENG-1";
    answers.ask(operator, "status", "");
    answers.ask(operator, "task create", first);
    answers.ask(operator, "task create", first);
    answers.ask(operator, "task create", "Second --parent 1 --after 1 --ref 1");
    answers.ask(operator, "task edit", "2 --revision 1 --priority P1");
    answers.ask(operator, "submission show", "first");
    answers.fail(operator, "task create Other --key first", 3);
    answers.fail(operator, "task claim 1 --session 01ARZ3NDEKTSV4RRFFQ69G5FAV", 4);
    answers.fail(operator, "task show 99", 2);
    answers.look(operator);
}

fn work(answers: &mut Answers, operator: &TestEnv) {
    let started = answers.ask(operator, "session start", "--agent dev-1 --role DEV --thread t");
    let agent = &operator.with_var("TALLYBOOK_SESSION", text(&started["session_id"]));
    answers.ask(agent, "task claim", "1");
    answers.fail(&operator.agent("dev-2"), "task claim 1", 4);
    answers.ask(agent, "task release", "1 --reason Later");
    answers.ask(agent, "task claim", "--next");
    answers.ask(agent, "report", "1 --outcome done --body Early");
    answers.ask(operator, "task reject", "1 --reason Unchecked");
    answers.ask(agent, "task claim", "--next");
    answers.ask(agent, "task create", "Second");
    answers.ask(agent, "report", "1 --outcome blocked --body Which?");
    answers.ask(operator, "status", "");
    answers.ask(operator, "task answer", "1 This");
    answers.ask(operator, "task note", "1 Soon");
    answers.ask(agent, "task claim", "1");
    answers.ask(operator, "status", "");
    answers.ask(agent, "record action", r#"data.query --payload '{"ok": false, "code": "E401"}'"#);
    answers.ask(agent, "record skill", "testing --level invoked");
    agent.run("run --key deploy -- sh -c 'kill -9 $PPID'");
    answers.ask(agent, "effect resolve", "deploy --happened");
    agent.ok("run -- true");
    answers.ask(agent, "report", "1 --progress");
    answers.look(operator);
    let report = answers.ask(agent, "report", "1 --outcome done --body Done");
    let approve = format!("{} --verdict approve --skill testing", text(&report["report_id"]));
    let reviewer = &operator.agent("qa-1");
    let review = answers.ask(reviewer, "review", &format!("{approve} --body Good"));
    answers.ask(reviewer, "eval", "1");
    answers.ask(operator, "eval", &format!("{} --body Noted", text(&review["review_id"])));
    answers.ask(operator, "status", "");
    answers.ask(operator, "task accept", "1");
    answers.ask(operator, "task archive", "1");
    answers.ask(agent, "task claim", "2");
    answers.ask(operator, "task cancel", "3");
    answers.ask(operator, "task reopen", "3 --reason Needed");
    answers.ask(operator, "task cancel", "2 --reason Unneeded");
    answers.ask(agent, "session end", "");
    answers.look(operator);
}

fn read_projects(answers: &mut Answers, operator: &TestEnv) {
    let project = operator.cd("../fcop-project");
    let fixture = repository().join("fixtures/reasons/report_task_key_mismatch/.");
    assert!(project.program("cp").arg("-R").arg(fixture).arg(".").status().unwrap().success());
    fs::create_dir_all(project.dir.join("fcop/reports")).unwrap();
    fs::write(project.dir.join("fcop/reports/REPORT-20270105-099-DEV-to-PM.md"), "Bare").unwrap();
    answers.ask(&project, "diagnose", "--project .");
    answers.ask(&project, "reconcile", "--project .");
    answers.ask(operator, "explain", "");
    answers.ask(operator, "explain", "check_stale");
}

fn maintain(answers: &mut Answers, operator: &TestEnv) {
    let run = operator.last_event("command.run");
    answers.ask(operator, "raw", &format!("{} --reason Why", text(&run["event_id"])));
    answers.ask(operator, "erase", "--older-than 30d --reason Retention");
    answers.ask(operator, "erase", &format!("{} --reason Secret", text(&run["event_id"])));
    answers.ask(operator, "raw", &format!("{} --reason Why", text(&run["event_id"])));
    answers.ask(operator, "token create", "ci --scope read");
    answers.ask(operator, "token list", "");
    answers.ask(operator, "token revoke", "ci");
    answers.ask(operator, "token list", "");

    let mut server = operator.command("serve --json --listen 127.0.0.1:0").spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next();
    server.kill().unwrap();
    server.wait().unwrap();
    answers.keep("serve", serde_json::from_str(&line.unwrap().unwrap()).unwrap());

    answers.ask(operator, "verify", "");
    let wrong_anchor = format!("--json verify --anchor 1:{}", "0".repeat(64));
    answers.keep("verify", operator.run(&wrong_anchor).exits(1).json());
    answers.ask(operator, "repair", "");
    fs::write(operator.dir.join("backup.jsonl"), operator.ok("export")).unwrap();
    answers.ask(operator, "init", "--ledger moved");
    answers.ask(operator, "import", "backup.jsonl --ledger moved");
    answers.ask(operator, "task create", "Third --key third --ledger moved");
    answers.ask(operator, "submission show", "third --ledger moved");
}
