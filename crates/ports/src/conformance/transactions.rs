//! Commits are whole or absent, and snapshots stand still.

use tallybook_domain::journal::Part;
use tallybook_domain::state::Order::{Ascending, Descending};

use super::Fixture;
use super::support::*;
use crate::Batch;

/// A transaction's reads include its own staged changes.
pub async fn a_transaction_reads_what_it_staged(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(4);
    commit(&*store, batch(&records[..2], &[("a", "1"), ("b", "1"), ("d", "1"), ("e", "1")])).await;

    let mut transaction = store.write().await.unwrap();
    let mut staged = batch(&records[2..], &[("b", "2"), ("c", "2")]);
    staged.changes.extend([("a".to_owned(), None), ("e".to_owned(), None)]);
    transaction.stage(staged).unwrap();
    assert_holds(&*transaction, &records, &[("b", "2"), ("c", "2"), ("d", "1")]);
    assert_eq!(transaction.get("a").unwrap(), None);
    assert_eq!(scan(&*transaction, "a", "z", Ascending, 2), rows(&[("b", "2"), ("c", "2")]));
    assert_eq!(scan(&*transaction, "a", "z", Descending, 2), rows(&[("d", "1"), ("c", "2")]));
    assert_eq!(transaction.journal(4, 9, &[]).unwrap(), with_only(&[], &records[3..]));
}

/// A transaction that is dropped without a commit has no effect.
pub async fn a_dropped_transaction_leaves_nothing(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let mut records = first_records(1);
    let head = commit(&*store, batch(&records, &[("kept", "1")])).await.head;

    let mut transaction = store.write().await.unwrap();
    let abandoned = batch(&chain(head, 3), &[("lost", "2")]);
    transaction
        .stage(Batch { clear_rows: true, erase: vec![(1, Part::Raw)], ..abandoned })
        .unwrap();
    drop(transaction);
    assert_holds(&*store.read().await.unwrap(), &records, &[("kept", "1")]);

    let other = open(fixture).await;
    assert_eq!(other.read().await.unwrap().progress().head, head);
    records.push(record(head, object("instead"), Default::default()));
    commit(&*other, batch(&records[1..], &[])).await;
    assert_holds(&*store.read().await.unwrap(), &records, &[("kept", "1")]);
}

/// A commit with nothing staged leaves the ledger as it was.
pub async fn an_empty_commit_changes_nothing(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(1);
    commit(&*store, batch(&records, &[("key", "1")])).await;
    let transaction = store.write().await.unwrap();
    let start = transaction.progress();
    assert_eq!(transaction.commit().await.unwrap(), start);
    assert_holds(&*store.write().await.unwrap(), &records, &[("key", "1")]);
}

/// A commit that outgrows a store's buffers still becomes visible all at once.
pub async fn a_commit_may_be_staged_over_many_calls(fixture: &dyn Fixture) {
    let (store, other) = (open(fixture).await, open(fixture).await);
    let mut records = first_records(2_000);
    // Enough in all to overflow a store's buffers.
    records.iter_mut().for_each(|record| record.parts.raw = Some(object(&"x".repeat(5_000))));

    let mut transaction = store.write().await.unwrap();
    for some in records.chunks(10) {
        let key = format!("row/{:05}", some[0].seq);
        transaction.stage(batch(some, &[(&key, "staged"), ("last", &key)])).unwrap();
        assert_eq!(transaction.get("last").unwrap(), Some(key));
    }
    assert!(all_records(&*transaction) == records, "the staged records differ");
    assert_holds(&*other.read().await.unwrap(), &[], &[]);
    assert_eq!(transaction.commit().await.unwrap().head.seq, 2_000);

    let snapshot = other.read().await.unwrap();
    assert!(all_records(&*snapshot) == records, "the committed records differ");
    assert_eq!(all_rows(&*snapshot).len(), 201);
    assert_eq!(snapshot.get("last").unwrap().as_deref(), Some("row/01991"));
}

/// A snapshot shows the ledger as it was when the snapshot was taken.
pub async fn later_commits_do_not_change_a_snapshot(fixture: &dyn Fixture) {
    let handles = [open(fixture).await, open(fixture).await];
    let records = first_records(6);
    // None is read before the end: a snapshot is fixed when taken, not when first used.
    let mut snapshots = Vec::new();
    for (index, record) in records.chunks(1).enumerate() {
        commit(&*handles[index % 2], batch(record, &[("count", &(index + 1).to_string())])).await;
        snapshots.push(handles[0].read().await.unwrap());
    }
    for (snapshot, count) in snapshots.iter().zip(1..) {
        assert_holds(&**snapshot, &records[..count], &[("count", &count.to_string())]);
        assert_eq!(snapshot.progress().head, records[count - 1].anchor());
    }
}

/// Snapshots and a transaction can be open at the same time.
pub async fn readers_and_a_writer_do_not_wait_for_each_other(fixture: &dyn Fixture) {
    let (store, other) = (fixture.open(BRIEF).await, fixture.open(BRIEF).await);
    let records = first_records(2);
    commit(&*store, batch(&records[..1], &[("key", "1")])).await;

    let earlier = other.read().await.unwrap();
    let mut transaction = store.write().await.unwrap();
    transaction.stage(batch(&records[1..], &[("key", "2")])).unwrap();
    let newcomer = fixture.open(BRIEF).await;
    let during = [store.read().await.unwrap(), newcomer.read().await.unwrap()];
    transaction.commit().await.unwrap();

    for snapshot in during.iter().chain([&earlier]) {
        assert_holds(&**snapshot, &records[..1], &[("key", "1")]);
    }
    assert_holds(&*other.read().await.unwrap(), &records, &[("key", "2")]);
}
