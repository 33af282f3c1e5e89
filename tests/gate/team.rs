//! A git project with a ledger, and the people and agents who work in it.

use serde_json::Value;

use crate::postgres;
use crate::server::Server;
use crate::support::{Reply, TestEnv, list, text, write_files};

pub const CHECK: &str = "sh runner.sh";
/// Settings with the one check, to which a scenario may add.
pub const SETTINGS: &str = "[checks.test]\nrun = \"sh runner.sh\"\n";
const GIT_SETTINGS: &str = "[user]\nname = t\nemail = t@example.org\n[init]\ndefaultBranch = main\n\
    [core]\neditor = echo work >\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n";

pub struct Team {
    /// An operator's shell in the main checkout.
    pub person: TestEnv,
    /// An operator's shell that opens the store itself. Without a server it is `person`.
    pub at_store: TestEnv,
    server: Option<Server>,
}

impl Team {
    /// An empty repository on `main`. `setting` is the name of a store, or `server`.
    pub fn new(setting: &'static str) -> Self {
        let mut at_store = TestEnv::without_ledger();
        at_store.write("../.gitconfig", GIT_SETTINGS);
        at_store.shell("git init -q");
        at_store.store = if setting == "server" { "sqlite" } else { setting };
        let store =
            if setting == "postgres" { postgres::support::url() } else { at_store.store.into() };
        let made = at_store.json(&format!("init --store {store}"));
        at_store.ledger = at_store.dir.join(text(&made["ledger"]));
        let server = (setting == "server").then(|| Server::start(&at_store, ""));
        let person = match &server {
            Some(server) => {
                crate::remote::machine(&at_store, &server.url, "boss", "operator --scope host")
            }
            None => at_store.clone(),
        };
        if server.is_some() {
            person.write("../.gitconfig", GIT_SETTINGS);
            person.shell("git init -q");
        }
        Self { person, at_store, server }
    }

    pub fn has_server(&self) -> bool {
        self.server.is_some()
    }

    /// Writes a program, its three tests and their runner.
    pub fn write_project(&self) {
        self.person.write("runner.sh", include_str!("runner.sh"));
        self.person.write("app", "works\n2\n3\n4\n5\n6\n7\n8\n9\n");
        self.person.write("tests/test_exists.py", "test -f app\n");
        self.person.write("tests/test_works.py", "grep -q works app\n");
        self.person.write("tests/test_steady.py", "test ! -e \"$HOME/outage\"\n");
    }

    /// Commits the project with these settings on `main`, and returns the person's shell.
    pub fn start(&self, settings: &str) -> &TestEnv {
        self.write_project();
        self.person.write("tallybook.toml", settings);
        self.person.commit("true");
        &self.person
    }

    /// The shell of a new agent in the main checkout.
    pub fn agent(&self, name: &str) -> TestEnv {
        self.shell_with_scope(name, "host").agent(name)
    }

    /// A shell with a token of its own, if there is a server.
    pub fn shell_with_scope(&self, name: &str, scope: &str) -> TestEnv {
        if self.server.is_none() {
            return self.person.clone();
        }
        let made = self.at_store.json(&format!("token create {name} --scope {scope}"));
        self.person.with_var("TALLYBOOK_TOKEN", text(&made["token"]))
    }

    /// A new agent in a worktree of its own, on a new branch that has its name.
    pub fn agent_on_branch(&self, name: &str, from: &str) -> TestEnv {
        self.person.shell(&format!("git worktree add -q -b {name} ../{name} {from}"));
        self.agent(name).cd(&format!("../{name}"))
    }
}

impl TestEnv {
    /// Runs a script in which `tallybook` is the binary. It stops at the first failure.
    pub fn try_shell(&self, script: &str) -> Reply {
        self.sh(&format!("set -e; tallybook() {{ \"$0\" \"$@\"; }}; {script}"))
    }

    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        self.try_shell(script).exits(0).stdout.trim_end().into()
    }

    pub fn write(&self, path: &str, content: &str) {
        write_files([(self.dir.join(path), content.into())]);
    }

    /// Runs a script, and commits all the files.
    #[track_caller]
    pub fn commit(&self, script: &str) {
        self.shell(&format!("{script}; git add -A; git commit -q -m work"));
    }

    /// The same shell in the folder of `other`.
    pub fn beside(&self, other: &Self) -> Self {
        self.cd(other.dir.to_str().unwrap())
    }

    /// The verdict, which the exit status must agree with.
    #[track_caller]
    pub fn gate(&self, options: &str) -> Value {
        let reply = self.run(&format!("--json gate {options}"));
        let verdict = reply.json();
        let passed = verdict["passed"].as_bool().unwrap_or_else(|| panic!("{reply}"));
        assert_eq!(passed, list(&verdict["findings"]).is_empty(), "{reply}");
        reply.exits(if passed { 0 } else { 1 });
        verdict
    }

    /// Asserts that the gate has exactly these findings, and returns its verdict.
    #[track_caller]
    pub fn gate_finds(&self, options: &str, expected: &[&str]) -> Value {
        let verdict = self.gate(options);
        assert_eq!(codes(&verdict["findings"]), expected, "{verdict:#}");
        verdict
    }

    #[track_caller]
    pub fn gate_passes(&self, options: &str) -> Value {
        self.gate_finds(options, &[])
    }

    /// Claims `task`, commits what `script` does, runs the checks and reports `done`.
    #[track_caller]
    pub fn complete(&self, task: &str, script: &str) -> String {
        self.ok(&format!("task claim {task}"));
        self.commit(script);
        self.ok("check");
        self.report_done(task)
    }
}

pub fn codes(findings: &Value) -> Vec<&str> {
    list(findings).iter().map(|finding| text(&finding["code"])).collect()
}
