//! Ledgers in PostgreSQL. `.ci/postgres start` gives the URL that TALLYBOOK_TEST_POSTGRES must hold.

mod connecting;
pub mod support;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use self::support::{fresh, joined, project, sql, url};
use crate::support::{Reply, TestEnv, files_under, text, wait_until};

fn password(url: &str) -> &str {
    url.split_once('@').unwrap().0.rsplit(':').next().unwrap()
}

fn identity(env: &TestEnv) -> Value {
    serde_json::from_str(env.ok("export").lines().next().unwrap()).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn projects_share_a_ledger_only_by_naming_it() {
    let ((first, name), (stranger, other_name)) = (project(&url()), project(&url()));
    let task = first.create("Shared --key k");
    assert!(stranger.listed("").is_empty());

    let second = TestEnv::without_ledger();
    assert!(second.ok(&format!("init --store {}&ledger={name}", url())).starts_with("Joined"));
    assert_has!(second.json("task create Shared --key k"), {"disposition": "reused", "task_id": task});
    assert_eq!(identity(&second), identity(&first));

    assert_has!(first.json(&format!("init --store {}", url())), {"name": name});
    first.fails(&format!("init --store {}&ledger={other_name}", url()), 2, "invalid_input");
    first.fails("init --store sqlite", 2, "invalid_input");
    assert_eq!(first.listed(""), [task]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_second_folder_sees_what_the_first_wrote() {
    let first = fresh();
    let task = first.create("Shared");
    assert_eq!(joined(&first).listed(""), [task]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_format_1_fixture_opens_and_takes_a_write() {
    let env = crate::formats::copy_of("postgres");
    assert_eq!(sql(&env, "SELECT version FROM SCHEMA.ledger"), "1");
    assert_has!(env.show("1"), {"title": "Parse the café menu", "stage": "archive"});
    env.create("Newer");
    assert_has!(env.json("verify"), {"ok": true});
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_password_is_in_no_output() {
    let url = url();
    let secret = password(&url);
    let env = TestEnv::without_ledger();
    for wrong in [
        url.replace(secret, &format!("{secret}x")),
        url.replace(secret, &format!("a@{secret}")),
        url.replace("postgres://", "postgress://"),
        url.replace("postgres://", ""),
        url.replace("/postgres?", "/absent?"),
        format!("{url}&unknown=1"),
    ] {
        let reply = env.run(&format!("init --store {wrong}"));
        assert_ne!(reply.status, Some(0), "{reply}");
        assert!(!(reply.stdout + &reply.stderr).contains(secret));
        assert!(files_under(&env.dir).is_empty());
    }
    for line in [&format!("init --store {url}"), "--json init", "task create Title", "export"] {
        let reply = env.run(line).exits(0);
        assert!(!(reply.stdout + &reply.stderr).contains(secret));
    }
    let settings = fs::metadata(env.dir.join(".tallybook/ledger.json")).unwrap();
    assert_eq!(settings.permissions().mode() & 0o077, 0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn pgpassword_keeps_the_password_off_the_disk() {
    let url = url();
    let (bare, secret) = (TestEnv::without_ledger(), password(&url));
    let env = bare.with_var("PGPASSWORD", secret);
    env.ok(&format!("init --store {}", url.replace(&format!(":{secret}"), "")));
    env.create("Title");
    assert!(files_under(&env.dir).values().all(|it| !String::from_utf8_lossy(it).contains(secret)));
    assert_has!(bare.run("--json task list").json()["error"], {"code": "store_unavailable"});
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_sslmode_checks_what_it_promises() {
    let url = url();
    let (base, authority) = (url.split_once('?').unwrap().0, url.rsplit('=').next().unwrap());
    // The certificate is for 127.0.0.1 alone, and did not sign itself.
    let misnamed = base.replace("127.0.0.1", "localhost");
    let stranger = authority.replace("ca.crt", "server.crt");
    for (base, parameters, connects) in [
        (base, String::new(), true),
        (base, "sslmode=disable".into(), true),
        (base, "sslmode=require".into(), true),
        (base, format!("sslmode=require&sslrootcert={stranger}"), false),
        (base, "sslmode=verify-ca".into(), false),
        (base, "sslmode=verify-full".into(), false),
        (&misnamed, format!("sslmode=verify-ca&sslrootcert={authority}&hostaddr=127.0.0.1"), true),
        (
            &misnamed,
            format!("sslmode=verify-full&sslrootcert={authority}&hostaddr=127.0.0.1"),
            false,
        ),
    ] {
        let reply = TestEnv::without_ledger().run(&format!("init --store {base}?{parameters}"));
        assert_eq!(reply.status == Some(0), connects, "{reply}");
        assert!(connects || reply.stderr.contains("TLS"), "{reply}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_ledger_moves_in_is_erased_from_and_moves_out() {
    let local = TestEnv::with_ledger("sqlite");
    local.create("'Café 漢字' --body pasted-secret --key first");
    let agent = local.agent("builder");
    agent.ok("task claim 1");
    agent.report_done("1");
    let export = local.ok("export");

    let (env, name) = project(&url());
    let (early, _) = project(&format!("{}&ledger={name}", url()));
    fs::write(env.dir.join("export"), &export).unwrap();
    env.ok("import export");
    assert_has!(early.run("--json task list").json()["error"], {"code": "store_unavailable"});
    early.ok("init");
    assert_eq!([env.ok("export"), early.ok("export")], [&*export; 2]);
    assert_eq!(env.json("diagnose"), local.json("diagnose"));

    assert!(export.contains("pasted-secret"));
    env.ok("erase 1 --reason pasted");
    assert_has!(early.show("1"), {"title": "[erased]", "body": null});
    let (anchor, export) = (env.anchor(), env.ok("export"));
    assert!(!export.contains("pasted-secret"));
    assert_eq!(env.json("repair")["anchor"], anchor);

    let back = TestEnv::with_ledger("fs");
    fs::write(back.dir.join("export"), export).unwrap();
    back.ok("import export");
    assert_eq!(back.anchor(), anchor);
}

/// A cluster of one test's own, which it may crash.
struct Cluster(TempDir);

impl Cluster {
    fn control(&self, action: &str) -> Reply {
        self.control_with(action, &[])
    }

    fn control_with(&self, action: &str, more: &[&str]) -> Reply {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/postgres");
        Reply::new(
            action,
            Command::new(script).arg(action).arg(self.0.path()).args(more).output().unwrap(),
        )
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.control("stop");
    }
}

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(env: &TestEnv) -> Self {
        let mut serve = env.command("--json serve --listen 127.0.0.1:0");
        let process = serve.stderr(Stdio::null()).spawn().unwrap();
        let (mut server, mut line) = (Self { process, address: String::new() }, String::new());
        BufReader::new(server.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let announced: Value = serde_json::from_str(&line).unwrap();
        server.address = text(&announced["url"]).replace("http://", "");
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

const CLIENTS: usize = 64;
const ROUNDS: usize = 12;

struct Race {
    servers: [Mutex<Server>; 2],
    token: String,
    rounds_done: AtomicUsize,
    retries: AtomicUsize,
}

/// What one client was told.
#[derive(Default)]
struct Told {
    task_of_key: Vec<(String, String)>,
    session_of_task: Vec<(String, String)>,
}

impl Race {
    fn try_post(&self, server: usize, path: &str, key: &str, body: &str) -> Option<(u16, Value)> {
        let address = self.servers[server % 2].lock().unwrap().address.clone();
        let request = format!(
            "POST {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {}\r\n\
             Idempotency-Key: {key}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\
             Connection: close\r\n\r\n{body}",
            self.token,
            body.len()
        );
        let (mut stream, mut reply) = (TcpStream::connect(address).ok()?, String::new());
        stream
            .write_all(request.as_bytes())
            .and_then(|()| stream.read_to_string(&mut reply))
            .ok()?;
        let (head, body) = reply.split_once("\r\n\r\n")?;
        let status = head.split(' ').nth(1)?.parse().unwrap();
        (status != 503).then_some((status, serde_json::from_str(body).ok()?))
    }

    /// Retries with the same key, on each server in turn, until one answers.
    fn post(&self, mut server: usize, path: &str, key: &str, body: Value) -> (u16, Value) {
        let mut reply = None;
        wait_until(|| {
            reply = self.try_post(server, path, key, &body.to_string());
            server += 1;
            self.retries.fetch_add(usize::from(reply.is_none()), Relaxed);
            reply.is_some()
        });
        reply.unwrap()
    }

    /// Each round: a task of its own, one that all ask for, and a claim on that one.
    fn client(&self, me: usize) -> Told {
        let make = |path, key: &str, body, id: &str| {
            let (status, reply) = self.post(me, path, key, body);
            assert_eq!(status, 201, "{reply}");
            text(&reply[id]).to_owned()
        };
        let mut told = Told::default();
        for round in 0..ROUNDS {
            let agent = format!("agent-{me}-{}", told.session_of_task.len());
            let session = make("/v1/sessions", &agent, json!({"agent": agent}), "session_id");
            for key in [format!("own-{me}-{round}"), format!("shared-{round}")] {
                let task = make("/v1/tasks", &key, json!({"title": key}), "task_id");
                told.task_of_key.push((key, task));
            }
            let task = told.task_of_key.last().unwrap().1.clone();
            let (path, key) = (format!("/v1/tasks/{task}/claim"), format!("claim-{me}-{round}"));
            match self.post(me, &path, &key, json!({"session_id": session})) {
                (200 | 201, _) => told.session_of_task.push((task, session)),
                (_, refusal) => assert_eq!(refusal["code"], "lease_held", "{refusal}"),
            }
            self.rounds_done.fetch_add(1, Relaxed);
        }
        told
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn racing_clients_lose_and_repeat_nothing_when_a_server_and_the_database_die() {
    let cluster = Cluster(TempDir::new().unwrap());
    let url = cluster.control("start").exits(0).stdout.trim().to_owned() + "&ledger=team";
    let machines = [project(&url).0, project(&url).0];
    let race = Race {
        token: text(&machines[0].json("token create team --scope write")["token"]).to_owned(),
        servers: machines.each_ref().map(|env| Mutex::new(Server::start(env))),
        rounds_done: 0.into(),
        retries: 0.into(),
    };
    let told: Vec<Told> = thread::scope(|scope| {
        let race = &race;
        let clients: Vec<_> = (0..CLIENTS).map(|me| scope.spawn(move || race.client(me))).collect();
        wait_until(|| race.rounds_done.load(Relaxed) >= CLIENTS * ROUNDS / 4);
        race.servers[0].lock().unwrap().process.kill().unwrap();
        let successor = Server::start(&machines[0]);
        *race.servers[0].lock().unwrap() = successor;
        wait_until(|| race.rounds_done.load(Relaxed) >= CLIENTS * ROUNDS / 2);
        let retries_before = race.retries.load(Relaxed);
        cluster.control("crash").exits(0);
        assert!(retries_before > 0 && race.retries.load(Relaxed) > retries_before, "no fault hit");
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    });

    let env = &machines[1];
    let answers: BTreeSet<_> = told.iter().flat_map(|it| it.task_of_key.clone()).collect();
    assert_eq!(answers.len(), (CLIENTS + 1) * ROUNDS, "each key names one task");
    let listed = env.json("task list --limit 1000");
    let pair = |task: &Value| (text(&task["title"]).to_owned(), text(&task["task_id"]).to_owned());
    let stored: BTreeSet<_> = crate::support::list(&listed["tasks"]).iter().map(pair).collect();
    assert_eq!(stored, answers);

    let wins: Vec<_> = told.into_iter().flat_map(|it| it.session_of_task).collect();
    let holders = BTreeMap::from_iter(wins.clone());
    assert_eq!((wins.len(), holders.len()), (ROUNDS, ROUNDS), "each shared task has one holder");
    for (task, session) in holders {
        assert_has!(env.show(&task), {"session_id": session});
    }
    assert_has!(env.json("verify"), {"ok": true});
}
