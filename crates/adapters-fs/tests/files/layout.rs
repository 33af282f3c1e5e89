//! The change from layout 1, and a folder that leaves its path.

use std::fs;
use std::path::Path;

use tallybook_adapters_fs::FsStore;
use tallybook_ports::{Batch, Store};

use crate::support::*;

fn layout_1() -> Ledger {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    Ledger::of(contents(&root.join("../../fixtures/ledgers/format-1/fs")))
}

/// A program of layout 1 takes a missing log for an empty one, and stops at any other error.
#[cfg(unix)]
fn is_fenced(ledger: &Ledger) -> bool {
    let opened = fs::File::open(ledger.path("state/log"));
    opened.is_err_and(|error| error.kind() == std::io::ErrorKind::NotADirectory)
}

#[cfg(unix)]
#[tokio::test]
async fn only_a_commit_changes_a_store_of_layout_1() {
    assert!(is_fenced(&Ledger::with(0).await));
    for clear_rows in [true, false] {
        let mut ledger = layout_1();
        let segment = ledger.text(SEGMENT);
        ledger.edit(SEGMENT, |text| format!("{text}torn"));
        let before = contents(ledger.dir.path());
        let store = FsStore::create(ledger.dir.path()).unwrap();
        ledger.store = store.with_thresholds_divided_by(u64::MAX.try_into().unwrap());
        let reach = ledger.reach().await;
        assert!(reach.0 > 0 && reach == (reach.0, reach.0, reach.0));

        let mut dropped = ledger.write().await.unwrap();
        dropped.stage(Batch { clear_rows: true, ..row("new", "1") }).unwrap();
        drop(dropped);
        ledger.write().await.unwrap().commit().await.unwrap();
        assert!(contents(ledger.dir.path()) == before && !ledger.path("derived").exists());

        commit(&ledger, Batch { clear_rows, ..row("new", "1") }).await;
        assert!(is_fenced(&ledger));
        assert_eq!(ledger.reach().await, reach);
        assert_eq!(ledger.read().await.unwrap().get("new").unwrap().unwrap(), "1");
        assert_eq!(holds(&ledger.path("derived"), "TASK-"), !clear_rows);
        assert_eq!(ledger.text(SEGMENT).trim_end(), segment.trim_end());
    }
}

#[tokio::test]
async fn a_later_layout_stops_a_writer_that_is_already_waiting() {
    let ledger = Ledger::with(1).await;
    let other = FsStore::open(ledger.dir.path()).unwrap();
    let holder = other.write().await.unwrap();
    let (refusal, before) = tokio::join!(biased; ledger.write(), async {
        ledger.edit("state", |text| text.replace("layout 2", "layout 3"));
        drop(holder);
        contents(ledger.dir.path())
    });
    assert!(refusal.err().unwrap().to_string().contains("layout 3"));
    assert!(ledger.read().await.is_err() && ledger.scrub().await.is_err());
    assert!(contents(ledger.dir.path()) == before);
}

#[cfg(unix)]
#[tokio::test]
async fn a_transaction_whose_folder_is_moved_writes_to_neither_place() {
    for is_replaced in [false, true] {
        let (ledger, elsewhere) = (Ledger::with(1).await, tempfile::tempdir().unwrap());
        let (old_path, new_path) = (ledger.dir.path(), elsewhere.path().join("moved"));
        let mut transaction = ledger.write().await.unwrap();
        let records = records(transaction.progress().head, 1);
        transaction.stage(Batch { records, ..view("content") }).unwrap();
        fs::rename(old_path, &new_path).unwrap();
        if is_replaced {
            fs::create_dir(old_path).unwrap();
            FsStore::create(old_path).unwrap();
        }
        let both = || (is_replaced.then(|| contents(old_path)), contents(&new_path));
        let before = both();

        assert!(transaction.commit().await.unwrap_err().to_string().contains("moved"));
        assert!(ledger.write().await.is_err() && ledger.read().await.is_err());
        assert!(both() == before && old_path.exists() == is_replaced);
    }
}
