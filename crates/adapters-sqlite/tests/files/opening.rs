use std::sync::Barrier;
use std::thread;

use tallybook_ports::conformance::block_on;

use super::*;

#[tokio::test]
async fn racing_creators_share_one_ledger() {
    let ledger = Ledger(TempDir::new().unwrap());
    let start = Barrier::new(8);
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                start.wait();
                block_on(append(&SqliteStore::create(ledger.0.path()).unwrap(), 1));
            });
        }
    });
    assert_eq!(ledger.progress().await.head.seq, 8);
    assert_eq!(ledger.0.path().read_dir().unwrap().count(), 4, "no draft is left");
}

#[cfg(unix)]
#[tokio::test]
async fn every_file_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let ledger = Ledger::with_records(1).await;
    for name in ["ledger.db", "ledger.db-wal", "ledger.db-shm", "ledger.mark"] {
        assert_eq!(ledger.file(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn opening_creates_nothing() {
    let dir = TempDir::new().unwrap();
    assert_unavailable(SqliteStore::open(dir.path()), "ledger.db");
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn an_emptied_or_deleted_database_is_refused_and_its_log_kept() {
    let ledger = Ledger::with_records(2).await;
    let log = ledger.bytes("ledger.db-wal");
    fs::write(ledger.file("ledger.db"), "").unwrap();
    assert_damaged(SqliteStore::open(ledger.0.path()), None);
    assert_damaged(SqliteStore::create(ledger.0.path()), None);
    fs::remove_file(ledger.file("ledger.db")).unwrap();
    assert_damaged(SqliteStore::create(ledger.0.path()), None);
    assert!(ledger.bytes("ledger.db-wal") == log);
}

#[test]
fn a_foreign_file_is_refused() {
    let ledger = Ledger(TempDir::new().unwrap());
    ledger.shell().execute_batch("CREATE TABLE notes (note)").unwrap();
    assert_damaged(SqliteStore::create(ledger.0.path()), None);
    fs::write(ledger.file("ledger.db"), "not a database\n".repeat(100)).unwrap();
    assert_damaged(SqliteStore::open(ledger.0.path()), None);
}

#[tokio::test]
async fn a_newer_format_is_refused_untouched_even_by_a_running_store() {
    let ledger = Ledger::with_records(1).await;
    let running = ledger.open();
    append(&running, 1).await;
    ledger.shell().pragma_update(None, "user_version", 3).unwrap();
    let files = || ["ledger.db", "ledger.db-wal", "ledger.mark"].map(|name| ledger.bytes(name));
    assert_unavailable(running.write().await, "version 3");
    assert_unavailable(running.scrub().await, "version 3");

    let before = files();
    assert_unavailable(SqliteStore::open(ledger.0.path()), "version 3");
    assert_unavailable(SqliteStore::create(ledger.0.path()), "version 3");
    assert!(files() == before);
}

#[cfg(unix)]
#[tokio::test]
async fn a_running_store_does_not_write_into_a_deleted_database() {
    let ledger = Ledger::with_records(1).await;
    let running = ledger.open();
    fs::remove_dir_all(ledger.0.path()).unwrap();
    assert_unavailable(running.write().await, "moved or deleted");
}
