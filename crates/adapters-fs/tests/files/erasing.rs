//! Erasing touches only what held the text, and waits for no reader.

use std::fs;

use tallybook_adapters_fs::FsStore;
use tallybook_domain::journal::Part;
use tallybook_ports::{Batch, Store, StoreError};

use crate::support::*;

const TREE: &str = "derived/tree-1";

/// Returns a ledger whose rows fill hundreds of pages, and whose row `task` has held a secret
/// through several checkpoints.
async fn with_secret() -> Ledger {
    let ledger = Ledger::with(3).await;
    for (round, rows) in [4000, 300, 300, 300].into_iter().enumerate() {
        let mut batch = row("task", &format!("secret {round}"));
        let value = round.to_string().repeat(500);
        batch.changes.extend((0..rows).map(|key| (format!("{key:05}"), Some(value.clone()))));
        commit(&ledger, batch).await;
    }
    ledger
}

fn erasure() -> Batch {
    Batch { erase: vec![(2, Part::Text)], ..row("task", "erased") }
}

#[tokio::test]
async fn a_scrub_leaves_the_pages_of_other_rows_as_they_are() {
    let ledger = with_secret().await;
    let before = fs::read(ledger.path(TREE)).unwrap();
    commit(&ledger, erasure()).await;
    ledger.scrub().await.unwrap();
    assert!(!holds(ledger.dir.path(), "secret"));
    let after = fs::read(ledger.path(TREE)).unwrap();
    let changed = before.chunks(4096).zip(after.chunks(4096)).filter(|(a, b)| a != b).count();
    assert!(before.len() > 500 * 4096 && changed < 100, "{changed}");
}

#[tokio::test]
async fn an_open_snapshot_keeps_its_rows_and_no_file_does() {
    for factor in [1, 1024] {
        let ledger = with_secret().await;
        let open = || FsStore::open(ledger.dir.path()).unwrap();
        let (reader, writer) =
            (open(), open().with_thresholds_divided_by(factor.try_into().unwrap()));
        let snapshot = reader.read().await.unwrap();
        commit(&writer, erasure()).await;
        writer.scrub().await.unwrap();
        writer.scrub().await.unwrap();
        assert!(!holds(ledger.dir.path(), "secret"));
        assert_eq!(snapshot.get("task").unwrap().unwrap(), "secret 3");

        commit(&writer, row("02000", "erased")).await;
        writer.scrub().await.unwrap();
        assert!(snapshot.get("03000").unwrap().is_some());
        assert!(matches!(snapshot.get("02000"), Err(StoreError::Unavailable { .. })));
    }
}

#[tokio::test]
async fn rows_that_an_abandoned_transaction_spilled_are_scrubbed() {
    let ledger = with_secret().await;
    ledger.scrub().await.unwrap();
    let store = FsStore::open(ledger.dir.path()).unwrap();
    let store = store.with_thresholds_divided_by(1024.try_into().unwrap());
    for length in [3000, 100_000] {
        store.write().await.unwrap().stage(row("never", &"abandoned".repeat(length))).unwrap();
        assert!(holds(ledger.dir.path(), "abandoned"));
        ledger.scrub().await.unwrap();
        assert!(!holds(ledger.dir.path(), "abandoned"));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn erasing_what_is_already_gone_replaces_no_segment() {
    use std::os::unix::fs::MetadataExt;
    let ledger = Ledger::with(3).await;
    commit(&ledger, erasure()).await;
    let segment = fs::File::open(ledger.path(SEGMENT)).unwrap();
    commit(&ledger, Batch { clear_rows: true, ..erasure() }).await;
    assert_eq!(segment.metadata().unwrap().nlink(), 1);
}
