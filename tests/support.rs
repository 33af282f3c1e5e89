//! A throwaway project with a ledger, and the binary run in it with a cleared environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use serde_json::Value;
use tempfile::TempDir;

/// Makes two tests of each `fn(&TestEnv)`, one a store. A scenario left out is dead code.
macro_rules! on_both_stores {
    ($($(#[$attribute:meta])* $scenario:ident),+ $(,)?) => {
        on_both_stores!(@on sqlite: $($(#[$attribute])* $scenario)+);
        on_both_stores!(@on fs: $($(#[$attribute])* $scenario)+);
    };
    (@on $store:ident: $($(#[$attribute:meta])* $scenario:ident)+) => {
        mod $store {
            $(#[test]
            $(#[$attribute])*
            fn $scenario() {
                super::$scenario(&$crate::support::TestEnv::with_ledger(stringify!($store)));
            })+
        }
    };
}

/// As [`on_both_stores`], and on PostgreSQL too.
macro_rules! on_all_stores {
    ($($(#[ignore = $why:literal])? $scenario:ident),+ $(,)?) => {
        on_both_stores!($($(#[ignore = $why])? $scenario),+);
        #[cfg(unix)]
        mod postgres {
            $(#[test]
            #[ignore = "needs PostgreSQL"]
            fn $scenario() {
                super::$scenario(&$crate::postgres::support::fresh());
            })+
        }
    };
}

/// Asserts that a JSON object has these fields, whatever others it has.
macro_rules! assert_has {
    ($value:expr, $($fields:tt)+) => {{
        let (actual, expected) = (&$value, serde_json::json!($($fields)+));
        for (name, wanted) in expected.as_object().unwrap() {
            assert_eq!(actual.get(name), Some(wanted), "`{name}` of {actual:#}");
        }
    }};
}

/// One person's or agent's shell. Clones share the project. Command lines are split as a shell
/// would split them, with no expansion.
#[derive(Clone)]
pub struct TestEnv {
    home: Arc<TempDir>,
    pub dir: PathBuf,
    pub store: &'static str,
    /// The ledger's folder, once there is one.
    pub ledger: PathBuf,
    vars: BTreeMap<&'static str, String>,
    binary: String,
}

impl TestEnv {
    pub fn without_ledger() -> Self {
        let home = TempDir::new().unwrap();
        let dir = home.path().canonicalize().unwrap().join("project");
        fs::create_dir(&dir).unwrap();
        let (ledger, vars) = Default::default();
        let binary = env!("CARGO_BIN_EXE_tallybook").into();
        Self { home: Arc::new(home), dir, store: "", ledger, vars, binary }
    }

    pub fn with_ledger(store: &'static str) -> Self {
        Self::without_ledger().init(store)
    }

    pub fn init(self, store: &'static str) -> Self {
        let reply = self.json(&format!("init --store {store}"));
        Self { store, ledger: self.dir.join(text(&reply["ledger"])), ..self }
    }

    /// The same shell in another folder, which is made if need be.
    pub fn cd(&self, path: &str) -> Self {
        let dir = self.dir.join(path);
        fs::create_dir_all(&dir).unwrap();
        Self { dir: dir.canonicalize().unwrap(), ..self.clone() }
    }

    /// A new project with a copy of this ledger, which must be at rest.
    pub fn copy(&self) -> Self {
        let fresh = Self::without_ledger();
        let ledger = fresh.dir.join(".tallybook");
        write_files(
            files_under(&self.ledger).into_iter().map(|(path, bytes)| {
                (ledger.join(path.strip_prefix(&self.ledger).unwrap()), bytes)
            }),
        );
        Self { store: self.store, ledger, vars: self.vars.clone(), ..fresh }
    }

    /// The same shell, with another build of Tallybook.
    pub fn with_binary(&self, binary: &str) -> Self {
        Self { binary: binary.into(), ..self.clone() }
    }

    pub fn with_var(&self, name: &'static str, value: &str) -> Self {
        let mut shell = self.clone();
        shell.vars.insert(name, value.to_owned());
        shell
    }

    /// The shell of a new session; `options` are the agent's name and more of `session start`.
    pub fn agent(&self, options: &str) -> Self {
        let reply = self.json(&format!("session start --agent {options}"));
        self.with_var("TALLYBOOK_SESSION", text(&reply["session_id"]))
    }

    pub fn session(&self) -> &str {
        &self.vars["TALLYBOOK_SESSION"]
    }

    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.home.path());
        command.envs(&self.vars).current_dir(&self.dir);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(&self.binary);
        command.args(shlex::split(line).expect("balanced quotes"));
        command
    }

    pub fn run(&self, line: &str) -> Reply {
        Reply::new(line, self.command(line).output().unwrap())
    }

    /// Runs a script in `sh`, where `$0` is the binary.
    pub fn sh(&self, script: &str) -> Reply {
        let arguments = ["-c", script, &self.binary];
        Reply::new(script, self.program("sh").args(arguments).output().unwrap())
    }

    /// Runs a command with `--json` once `sh` has run `setup`, such as `ulimit`.
    pub fn run_after(&self, setup: &str, line: &str) -> Reply {
        self.sh(&format!(r#"set -e; {setup}; exec "$0" --json {line}"#))
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("--json {line}")).exits(0).json()
    }

    /// The `error` of a command that must fail with this status and code.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, code: &str) -> Value {
        self.run(&format!("--json {line}")).fails(status, code)
    }

    #[track_caller]
    pub fn refused(&self, line: &str, code: &str) -> Value {
        self.fails(line, 4, code)
    }

    /// The id of a new task; `options` are its title and more of `task create`.
    #[track_caller]
    pub fn create(&self, options: &str) -> String {
        text(&self.json(&format!("task create {options}"))["task_id"]).to_owned()
    }

    /// The id of a final report on `task`.
    #[track_caller]
    pub fn report_done(&self, task: &str) -> String {
        text(&self.json(&format!("report {task} --outcome done"))["report_id"]).to_owned()
    }

    #[track_caller]
    pub fn show(&self, task: &str) -> Value {
        self.json(&format!("task show {task}"))
    }

    #[track_caller]
    pub fn listed(&self, options: &str) -> Vec<String> {
        let reply = self.json(&format!("task list {options}"));
        list(&reply["tasks"]).iter().map(|task| text(&task["task_id"]).to_owned()).collect()
    }

    #[track_caller]
    pub fn last_event(&self, event_type: &str) -> Value {
        let activity = self.json("activity");
        let found = list(&activity["events"]).iter().rfind(|e| e["event_type"] == event_type);
        found.unwrap_or_else(|| panic!("no {event_type} in {activity:#}")).clone()
    }

    /// Names the whole journal: it changes with any entry.
    #[track_caller]
    pub fn anchor(&self) -> String {
        text(&self.json("verify")["anchor"]).to_owned()
    }

    /// The files that hold the journal, with their bytes.
    pub fn journal_files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = files_under(&self.ledger);
        files.retain(|path, _| match self.store {
            "fs" => path.parent().unwrap().ends_with("journal"),
            _ => path.ends_with("ledger.db") || path.ends_with("ledger.db-wal"),
        });
        assert!(!files.is_empty(), "no journal under {}", self.ledger.display());
        files
    }
}

pub struct Reply {
    line: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Reply {
    pub fn new(line: &str, output: Output) -> Self {
        Self {
            line: line.to_owned(),
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    /// The `error`, which must have this code.
    #[track_caller]
    pub fn fails(self, status: i32, code: &str) -> Value {
        let reply = self.exits(status);
        let error = reply.json()["error"].take();
        assert_eq!(error["code"], code, "{reply}");
        error
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("not one JSON document ({error}): {self}"),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, status, stdout, stderr } = self;
        write!(f, "\n$ {line}\nstatus: {status:?}\nstdout: {stdout}\nstderr: {stderr}")
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Value::String(text) = value else { panic!("not a string: {value}") };
    text
}

#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    let Value::Array(items) = value else { panic!("not a list: {value}") };
    items
}

pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.insert(path.clone(), fs::read(path).unwrap());
        }
    }
    files
}

pub fn write_files(files: impl IntoIterator<Item = (PathBuf, Vec<u8>)>) {
    for (path, bytes) in files {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// The deadline only keeps a broken build from hanging.
#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        thread::sleep(Duration::from_millis(100));
    }
}
