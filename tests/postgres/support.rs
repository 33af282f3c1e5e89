//! Projects whose ledger is in the cluster that TALLYBOOK_TEST_POSTGRES names. A test that uses
//! one needs `#[ignore = "needs PostgreSQL"]`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Reply, TestEnv, text, write_files};

pub fn url() -> String {
    env::var("TALLYBOOK_TEST_POSTGRES").expect("TALLYBOOK_TEST_POSTGRES, from .ci/postgres")
}

/// A new project on `url`, and the name of its ledger.
pub fn project(url: &str) -> (TestEnv, String) {
    let mut env = TestEnv::without_ledger();
    let reply = env.json(&format!("init --store {url}"));
    assert_has!(reply, {"store": "postgres"});
    (env.store, env.ledger) = ("postgres", text(&reply["ledger"]).into());
    (env, text(&reply["name"]).to_owned())
}

/// A new project with an empty ledger.
pub fn fresh() -> TestEnv {
    project(&url()).0
}

/// A second project, as on another machine, that has joined the ledger of `first`.
pub fn joined(first: &TestEnv) -> TestEnv {
    project(text(&settings(&first.ledger)["url"])).0
}

/// A new project on its own copy of the fixture in `stored`, which the binary has not yet opened.
pub fn restored(stored: &Path) -> TestEnv {
    let mut env = TestEnv::without_ledger();
    (env.store, env.ledger) = ("postgres", env.dir.join(".tallybook"));
    let name = format!("copy{}", fastrand::u64(..));
    let mut settings = settings(stored);
    settings["url"] = format!("{}&ledger={name}", url()).into();
    let dump = fs::read_to_string(stored.join("dump.sql")).unwrap();
    let dump = dump.replace("tallybook_fixture", &format!("tallybook_{name}"));
    // The dump's settings must end with its transaction, since the connection may be a pooler's.
    let dump = dump.replace("\nSET ", "\nSET LOCAL ").replace("'', false)", "'', true)");
    let script = env.dir.join("dump.sql");
    write_files([
        (script.clone(), dump.into()),
        (env.ledger.join("ledger.json"), settings.to_string().into()),
    ]);
    psql(&url(), &["--single-transaction", "--file", script.to_str().unwrap()]);
    fs::remove_file(script).unwrap();
    env
}

/// What `statement` gives, a row a line. `SCHEMA.journal` in it names a table of this ledger.
pub fn sql(env: &TestEnv, statement: &str) -> String {
    let settings = settings(&env.ledger);
    let (url, name) = text(&settings["url"]).rsplit_once("&ledger=").unwrap();
    psql(url, &["--command", &statement.replace("SCHEMA.", &format!(r#""tallybook_{name}"."#))])
}

pub fn psql(url: &str, arguments: &[&str]) -> String {
    let mut psql = Command::new("psql");
    psql.args(["--no-psqlrc", "--quiet", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1"]);
    let output = psql.arg(url).args(arguments).output().unwrap();
    Reply::new("psql", output).exits(0).stdout.trim_end().to_owned()
}

fn settings(ledger: &Path) -> Value {
    serde_json::from_slice(&fs::read(ledger.join("ledger.json")).unwrap()).unwrap()
}
