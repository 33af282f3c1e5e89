use super::*;

const VERSION: &str = "PRAGMA user_version";
const VACUUMS_DUE: &str = "SELECT count(*) FROM vacuum_due";

fn with_an_old_row() -> Ledger {
    let ledger = Ledger::of_version_1();
    ledger.shell().execute_batch("INSERT INTO state VALUES ('old', 'row')").unwrap();
    ledger
}

#[tokio::test]
async fn version_1_is_unchanged_until_something_is_committed() {
    let ledger = with_an_old_row();
    let before = ledger.bytes("ledger.db");
    let store = ledger.open();
    assert_eq!(store.read().await.unwrap().get("old").unwrap().as_deref(), Some("row"));
    store.write().await.unwrap().commit().await.unwrap();
    let mut abandoned = store.write().await.unwrap();
    abandoned.stage(Batch { clear_rows: true, ..batch_after(Anchor::default()) }).unwrap();
    drop(abandoned);
    assert!(ledger.bytes("ledger.db") == before && ledger.bytes("ledger.db-wal").is_empty());
    assert_eq!(ledger.number(VERSION), 1);
}

#[tokio::test]
async fn the_first_commit_raises_the_version_together_with_its_effects() {
    let ledger = with_an_old_row();
    let (store, other) = (ledger.open(), ledger.open());
    let mut transaction = store.write().await.unwrap();
    transaction.stage(Batch { clear_rows: true, ..Batch::default() }).unwrap();
    transaction.stage(batch_after(Anchor::default())).unwrap();
    assert_eq!(ledger.number(VERSION), 1);
    transaction.commit().await.unwrap();
    assert_eq!((ledger.number(VERSION), ledger.number(VACUUMS_DUE)), (2, 0));

    append(&other, 1).await;
    let snapshot = other.read().await.unwrap();
    assert_eq!((snapshot.get("old").unwrap(), snapshot.progress().head.seq), (None, 2));
}

#[tokio::test]
async fn a_vacuum_that_was_interrupted_is_done_by_the_next_scrub() {
    let ledger = Ledger::with_records(1).await;
    let left_behind = "INSERT INTO state VALUES ('old', printf('%.20000c', 'Z'));
        DELETE FROM state WHERE key = 'old'; INSERT INTO vacuum_due VALUES (7)";
    ledger.shell().execute_batch(left_behind).unwrap();
    let is_stored = || ledger.bytes("ledger.db").windows(16).any(|it| it == [b'Z'; 16]);
    assert!(is_stored());
    ledger.open().scrub().await.unwrap();
    assert!(!is_stored());
    assert_eq!(ledger.number(VACUUMS_DUE), 0);
}
