//! Records: exact bytes, pages and progress.

use tallybook_domain::journal::{Anchor, Part, Parts};

use super::Fixture;
use super::support::*;
use crate::{Batch, Progress};

/// A new ledger has no record, row or notice.
pub async fn a_fresh_ledger_is_empty(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let snapshot = store.read().await.unwrap();
    assert_holds(&*snapshot, &[], &[]);
    assert_eq!(snapshot.get("absent").unwrap(), None);
    assert_caught_up(snapshot.progress(), Anchor::default());
    assert_eq!(store.take_notices(), []);
}

/// A store does not normalise the Unicode or the JSON in a record.
pub async fn records_come_back_byte_for_byte(fixture: &dyn Fixture) {
    let objects = [
        "{}".to_owned(),
        object("é e\u{301} 台账 🧾 \u{202E}\u{2028}\u{FEFF}\u{7F}"),
        r#"{"z":1.0,"a":1e3,"z":18446744073709551616,"s":"\u0000\n\t\/\u00e9\\\"'"}"#.to_owned(),
        r#"{"seq":9,"hash":"0","entry":{},"text":{},"raw":null,"request":[{"raw":"}"}]}"#
            .to_owned(),
        object(&"é".repeat(1 << 19)),
    ];
    let mut records = Vec::new();
    let mut head = Anchor::default();
    for object in &objects {
        for &part in Part::ALL {
            let mut parts = Parts::default();
            parts[part] = Some(object.clone());
            records.push(record(head, objects[part as usize].clone(), parts));
            head = records[records.len() - 1].anchor();
        }
    }
    records.push(record(head, objects[3].clone(), Parts::default()));

    commit(&*open(fixture).await, batch(&records, &[])).await;
    let reopened = open(fixture).await;
    assert!(all_records(&*reopened.read().await.unwrap()) == records, "the records differ");
}

/// A store returns a record whose hash is wrong, because checking hashes is up to the service.
pub async fn hashes_are_not_checked(fixture: &dyn Fixture) {
    let mut records = first_records(3);
    records[1].entry = object("not what was hashed");
    commit(&*open(fixture).await, batch(&records, &[])).await;
    assert_holds(&*open(fixture).await.read().await.unwrap(), &records, &[]);
}

/// A read of the journal loads only the parts that the caller names.
pub async fn only_the_named_parts_are_loaded(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(2);
    commit(&*store, batch(&records, &[])).await;
    let snapshot = store.read().await.unwrap();
    let choices: [&[Part]; 5] =
        [&[], &[Part::Text], &[Part::Raw], &[Part::Request], &[Part::Request, Part::Text]];
    for parts in choices {
        assert_eq!(snapshot.journal(1, 9, parts).unwrap(), with_only(parts, &records));
    }
}

/// A page begins at `from` and has at most `limit` records, for any values of the two.
pub async fn a_page_obeys_its_start_and_limit(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(10);
    for some in records.chunks(4) {
        commit(&*store, batch(some, &[])).await;
    }
    let snapshot = store.read().await.unwrap();
    let page = |from, limit| snapshot.journal(from, limit, Part::ALL).unwrap();
    assert_eq!(page(0, 2), records[..2]);
    assert_eq!(page(1, usize::MAX), records);
    assert_eq!(page(4, 3), records[3..6]);
    assert_eq!(page(10, 5), records[9..]);
    assert_eq!(page(1, 0), []);
    assert_eq!(page(11, 5), []);
    assert_eq!(page(u64::MAX, usize::MAX), []);
}

/// A page is bounded in bytes, but always has room for one record.
pub async fn a_page_stops_at_about_four_mebibytes(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let mut records = first_records(9);
    for record in &mut records {
        let mebibytes = if record.seq == 9 { 5 } else { 1 };
        record.parts.text = Some(object(&"x".repeat(mebibytes << 20)));
    }
    commit(&*store, batch(&records, &[])).await;
    let snapshot = store.read().await.unwrap();
    let count = snapshot.journal(1, 100, Part::ALL).unwrap().len();
    assert!((3..=5).contains(&count), "a page held {count} records of 1 MiB");
    let oversized = snapshot.journal(9, 100, Part::ALL).unwrap();
    assert!(oversized == records[8..], "a record larger than a page comes alone");
}

/// A commit advances [`Progress`], and staging does not.
pub async fn progress_follows_commits(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let mut head = Anchor::default();
    for count in [1, 3] {
        let mut transaction = store.write().await.unwrap();
        let start = transaction.progress();
        assert_caught_up(start, head);
        let records = chain(head, count);
        head = records[count - 1].anchor();
        transaction.stage(batch(&records, &[])).unwrap();
        assert_eq!(transaction.progress(), start, "progress is as of the transaction's start");
        assert_caught_up(transaction.commit().await.unwrap(), head);
        assert_caught_up(store.read().await.unwrap().progress(), head);
    }
    let rows_alone = Batch { changes: puts(&[("key", "value")]), ..Batch::default() };
    assert_caught_up(commit(&*store, rows_alone).await, head);
    drop(store);
    assert_caught_up(open(fixture).await.read().await.unwrap().progress(), head);
}

#[track_caller]
fn assert_caught_up(progress: Progress, head: Anchor) {
    assert_eq!((progress.head, progress.rows), (head, head.seq));
    assert!(progress.views.is_none_or(|views| views <= head.seq), "{progress:?}");
    assert!(progress.mark.is_none_or(|mark| mark == head || mark.seq < head.seq), "{progress:?}");
}
