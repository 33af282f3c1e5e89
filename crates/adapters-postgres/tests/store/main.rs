//! The conformance suite, and what only this store has to show.

mod erasure;
mod upgrade;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use async_trait::async_trait;
use tallybook_adapters_postgres::{Address, PostgresStore};
use tallybook_domain::journal::{Anchor, Part, Parts, Record};
use tallybook_domain::state::{Order, Scan};
use tallybook_ports::conformance::{Fixture, block_on};
use tallybook_ports::{Batch, Store, StoreError};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

const WAIT: Duration = Duration::from_secs(60);

fn url() -> String {
    std::env::var("TALLYBOOK_TEST_POSTGRES").expect("TALLYBOOK_TEST_POSTGRES, from .ci/postgres")
}

struct Fresh(Address);

impl Fresh {
    fn new() -> Self {
        let name = format!("test{}", fastrand::u64(..));
        let address = url().parse::<Address>().unwrap().or_ledger(&name).unwrap();
        assert!(PostgresStore::create(&address, WAIT, "{}").unwrap().1);
        Self(address)
    }

    fn store(&self) -> PostgresStore {
        PostgresStore::open(&self.0, WAIT).unwrap()
    }

    async fn sql(&self) -> Client {
        let plain = url().split('?').next().unwrap().to_owned();
        let (client, connection) = tokio_postgres::connect(&plain, NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }

    /// A ledger that holds what the format 1 fixture does.
    fn format_1() -> Self {
        let name = format!("test{}", fastrand::u64(..));
        let dump = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../../fixtures/ledgers/format-1/postgres/dump.sql"
        );
        let dump = std::fs::read_to_string(dump).unwrap();
        let dump = dump.replace("tallybook_fixture", &format!("tallybook_{name}"));
        // The dump's settings must end with its transaction, since the connection may be a pooler's.
        let dump = dump.replace("\nSET ", "\nSET LOCAL ").replace("'', false)", "'', true)");
        let mut psql = Command::new("psql");
        psql.args([
            "--no-psqlrc",
            "--single-transaction",
            "--set=ON_ERROR_STOP=1",
            "--file=-",
            &url(),
        ]);
        let mut psql = psql.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        psql.stdin.take().unwrap().write_all(dump.as_bytes()).unwrap();
        assert!(psql.wait().unwrap().success());
        Self(url().parse::<Address>().unwrap().or_ledger(&name).unwrap())
    }

    /// The first column of what `sql` gives in this ledger's schema.
    async fn ask(&self, sql: &str) -> Vec<String> {
        let sql = format!("SET LOCAL search_path = tallybook_{}; {sql}", self.0.ledger().unwrap());
        let replies = self.sql().await.simple_query(&sql).await.unwrap();
        let first = |reply| match reply {
            SimpleQueryMessage::Row(row) => row.get(0).map(str::to_owned),
            _ => None,
        };
        replies.into_iter().filter_map(first).collect()
    }

    /// Whether any file of the ledger's tables, their indexes or their TOAST tables holds `text`.
    async fn files_hold(&self, text: &str) -> bool {
        self.sql().await.batch_execute("CHECKPOINT").await.unwrap();
        let search = format!(
            "WITH own AS (SELECT * FROM pg_class WHERE relnamespace = current_schema::regnamespace)
             SELECT bool_or(position('{text}' IN pg_read_binary_file(pg_relation_filepath(oid))) > 0)
             FROM (SELECT oid FROM own UNION SELECT reltoastrelid FROM own) relations"
        );
        self.ask(&search).await == ["t"]
    }
}

#[async_trait]
impl Fixture for Fresh {
    async fn open(&self, lock_wait: Duration) -> Box<dyn Store> {
        Box::new(PostgresStore::open(&self.0, lock_wait).unwrap())
    }

    fn folder(&self) -> Option<&Path> {
        None
    }
}

tallybook_ports::store_conformance!(
    #[ignore = "needs PostgreSQL"]
    Fresh::new()
);

/// Appends a record with `text` beside it, and sets or removes one row.
async fn commit(store: &PostgresStore, text: &str, key: &str, value: Option<&str>) {
    let mut transaction = store.write().await.unwrap();
    let Anchor { seq, hash } = transaction.progress().head.followed_by("{}");
    let parts = Parts { text: Some(text.into()), ..Parts::default() };
    let records = vec![Record { seq, hash, entry: "{}".into(), parts }];
    let changes = [(key.into(), value.map(Into::into))].into();
    transaction.stage(Batch { records, changes, ..Batch::default() }).unwrap();
    transaction.commit().await.unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_character_comes_back_and_ledgers_stay_apart() {
    const ODD: &str = "\0\u{FFFF}\\u0000";
    let (one, other) = (Fresh::new(), Fresh::new());
    block_on(async {
        let other = other.store();
        let held = other.write().await.unwrap();
        commit(&one.store(), ODD, ODD, Some(ODD)).await;
        assert_eq!(held.get(ODD).unwrap(), None);
        let store = one.store();
        let snapshot = store.read().await.unwrap();
        assert_eq!(snapshot.get(ODD).unwrap().unwrap(), ODD);
        assert_eq!(snapshot.journal(1, 1, Part::ALL).unwrap()[0].parts.text.as_deref(), Some(ODD));
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_a_handle_remembers_follows_every_commit() {
    let ledger = Fresh::new();
    let (store, other) = (ledger.store(), ledger.store());
    let scan = Scan { start: "a".into(), end: "z".into(), order: Order::Descending, limit: 1 };
    let last = async || store.read().await.unwrap().scan(&scan).unwrap().pop().map(|row| row.0);
    block_on(async {
        assert_eq!(last().await, None);
        for (writer, key, value, expected) in [
            (&store, "c", Some(""), "c"),
            (&store, "b", Some(""), "c"),
            (&store, "d", Some(""), "d"),
            (&store, "d", None, "c"),
            (&other, "e", Some(""), "e"),
        ] {
            commit(writer, "{}", key, value).await;
            assert_eq!(last().await.unwrap(), expected);
        }
        let mut clearing = other.write().await.unwrap();
        clearing.stage(Batch { clear_rows: true, ..Batch::default() }).unwrap();
        clearing.commit().await.unwrap();
        assert_eq!(last().await, None);
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_newer_version_is_refused_even_by_an_open_handle() {
    let ledger = Fresh::new();
    let store = ledger.store();
    block_on(async {
        ledger.ask("UPDATE ledger SET version = 1000").await;
        for refusal in [store.write().await.err(), PostgresStore::open(&ledger.0, WAIT).err()] {
            assert!(refusal.unwrap().to_string().contains("version 1000"));
        }
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn commits_are_synchronous_whatever_the_default() {
    let ledger = Fresh::new();
    let lax = format!("{}&options=-c%20synchronous_commit%3Doff", ledger.0.secret_url());
    block_on(async {
        let check = "ALTER TABLE entries ADD CHECK (current_setting('synchronous_commit') = 'on')";
        ledger.ask(check).await;
        let store = PostgresStore::open(&lax.parse().unwrap(), WAIT).unwrap();
        commit(&store, "{}", "key", None).await;
        assert_eq!(store.read().await.unwrap().progress().head.seq, 1);
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_unreadable_record_is_located() {
    let ledger = Fresh::new();
    let store = ledger.store();
    block_on(async {
        for _ in 0..3 {
            commit(&store, "{}", "key", None).await;
        }
        let spoil = r"UPDATE entries SET entry = '\xff' WHERE seq = 2";
        ledger.ask(spoil).await;
        let snapshot = store.read().await.unwrap();
        assert_eq!(snapshot.journal(1, 9, &[]).unwrap().len(), 1);
        let damage = snapshot.journal(2, 9, &[]);
        assert!(matches!(damage, Err(StoreError::Damaged { seq: Some(2), .. })), "{damage:?}");
        assert_eq!(snapshot.journal(3, 9, &[]).unwrap().len(), 1);
    });
}
