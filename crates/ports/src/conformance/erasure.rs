//! Erased parts go for good, and nothing else goes with them.

use tallybook_domain::journal::Part;

use super::Fixture;
use super::support::*;
use crate::Batch;

/// An erasure removes the named parts, keeps the rest, and can be repeated.
pub async fn erasing_removes_only_the_named_parts(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let mut records = first_records(4);
    commit(&*store, batch(&records[..3], &[])).await;
    let erase = vec![(1, Part::Raw), (2, Part::Text), (2, Part::Request), (4, Part::Text)];
    commit(&*store, Batch { erase: erase.clone(), ..batch(&records[3..], &[]) }).await;
    for &(seq, part) in &erase {
        records[seq as usize - 1].parts[part] = None;
    }
    assert_holds(&*store.read().await.unwrap(), &records, &[]);

    let again = commit(&*store, Batch { erase, ..Batch::default() }).await;
    assert_eq!(again.head, records[3].anchor());
    drop(store);
    assert_holds(&*open(fixture).await.read().await.unwrap(), &records, &[]);
}

/// After a scrub, no file in the ledger's folder contains the erased text.
pub async fn scrubbing_destroys_every_copy_and_nothing_else(fixture: &dyn Fixture) {
    const SECRET: &str = "pasted-secret-5f1c";
    let (store, other) = (open(fixture).await, open(fixture).await);
    let mut records = first_records(4);
    let long = format!("{SECRET} ").repeat(2_000);
    records[0].parts.text = Some(object(SECRET));
    records[1].parts.raw = Some(object(&long));
    let doomed = [("replaced", SECRET), ("deleted", &long), (SECRET, "deleted"), ("kept", "1")];
    commit(&*store, batch(&records[..2], &doomed)).await;

    let mut abandoned = store.write().await.unwrap();
    let mut never_committed = records[2].clone();
    never_committed.parts.raw = Some(object(&long));
    abandoned.stage(batch(&[never_committed], &[("abandoned", SECRET)])).unwrap();
    drop(abandoned);

    let mut erasure = batch(&records[2..3], &[("replaced", "clean")]);
    erasure.changes.extend([("deleted".to_owned(), None), (SECRET.to_owned(), None)]);
    commit(&*other, Batch { erase: vec![(1, Part::Text), (2, Part::Raw)], ..erasure }).await;
    (records[0].parts.text, records[1].parts.raw) = (None, None);
    other.scrub().await.unwrap();
    other.scrub().await.unwrap();

    // The first handle was open all along, and must carry on in the scrubbed ledger.
    commit(&*store, batch(&records[3..], &[])).await;
    let left = [("kept", "1"), ("replaced", "clean")];
    assert_holds(&*other.read().await.unwrap(), &records, &left);
    if let Some(folder) = fixture.folder() {
        let holding = files_holding(folder, SECRET);
        assert!(holding.is_empty(), "the secret is still in {holding:?}");
        assert!(!files_holding(folder, "text 2").is_empty(), "the search finds what was kept");
    }
}
