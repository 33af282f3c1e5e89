//! Rows: exact bytes, order and bounds.

use tallybook_domain::state::Order::{Ascending, Descending};

use super::Fixture;
use super::support::*;
use crate::Batch;

/// A store does not trim, escape or shorten a row key or a value.
pub async fn rows_come_back_byte_for_byte(fixture: &dyn Fixture) {
    let longest = "k".repeat(2047);
    let (long_a, long_b) = (format!("{longest}a"), format!("{longest}b"));
    let large = "é".repeat(1 << 19);
    let pairs = [
        (" padded ", " padded "),
        ("%_*?'\"\\", "\\n\\t'\"\\"),
        ("../a//b", "null"),
        ("007", "1.0"),
        ("empty", ""),
        (&long_a, "a"),
        (&long_b, "b"),
        ("large", &large),
        ("台账/🧾", "e\u{301}\u{2028}\u{FEFF}"),
    ];
    commit(&*open(fixture).await, batch(&first_records(1), &pairs)).await;
    assert_holds(&*open(fixture).await.read().await.unwrap(), &first_records(1), &pairs);
}

/// A change replaces or deletes a row. Deleting an absent row is no error.
pub async fn rows_are_replaced_and_deleted(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(2);
    commit(&*store, batch(&records[..1], &[("a", "1"), ("b", "1"), ("c", "1")])).await;
    let mut second = batch(&records[1..], &[("a", "2")]);
    second.changes.extend([("b".to_owned(), None), ("never there".to_owned(), None)]);
    commit(&*store, second).await;
    let snapshot = store.read().await.unwrap();
    assert_holds(&*snapshot, &records, &[("a", "2"), ("c", "1")]);
    assert_eq!(snapshot.get("b").unwrap(), None);
    assert_eq!(snapshot.get("A").unwrap(), None);
}

/// Rows that are fetched along with the lock reflect other handles' commits.
pub async fn expected_rows_are_read_as_they_stand(fixture: &dyn Fixture) {
    let (store, other, records) = (open(fixture).await, open(fixture).await, first_records(2));
    let keys = ["c", "absent", "a", "c", "b"];
    let expected = async || {
        let transaction = store.write_expecting(keys.map(Into::into).into()).await.unwrap();
        keys.map(|key| transaction.get(key).unwrap().unwrap_or("-".into())).concat()
    };
    commit(&*store, batch(&records[..1], &[("a", "1"), ("c", "3")])).await;
    assert_eq!(expected().await, "3-13-");
    commit(&*other, batch(&records[1..], &[("b", "2"), ("c", "4")])).await;
    assert_eq!(expected().await, "4-142");
}

/// Look-ups stay exact in a long series, in which a store may begin to read ahead.
pub async fn the_hundredth_look_up_is_as_exact_as_the_first(fixture: &dyn Fixture) {
    let (key, records) = (|number: usize| format!("row/{number:03}"), first_records(100));
    let keys: Vec<_> = (0..100).step_by(2).map(key).collect();
    let pairs: Vec<_> = keys.iter().map(|key| (key.as_str(), key.as_str())).collect();
    commit(&*open(fixture).await, batch(&records, &pairs)).await;
    let store = open(fixture).await;
    let snapshot = store.read().await.unwrap();
    for number in (0..100).chain((0..100).rev()) {
        assert_eq!(snapshot.get(&key(number)).unwrap(), (number % 2 == 0).then(|| key(number)));
        let record = snapshot.journal(number as u64 + 1, 1, &[]).unwrap();
        assert_eq!(record, with_only(&[], &records[number..=number]));
    }
    assert_eq!(snapshot.journal(101, 1, &[]).unwrap(), []);
}

/// Row keys sort by their UTF-8 bytes.
pub async fn keys_sort_by_their_bytes(fixture: &dyn Fixture) {
    // No locale, number or UTF-16 ordering gives this sequence.
    let keys =
        ["10", "9", "B", "a", "a b", "a-", "a/", "aa", "e\u{301}", "z", "é", "\u{FF5E}", "🧾"];
    let pairs = keys.map(|key| (key, key));
    let store = open(fixture).await;
    commit(&*store, batch(&first_records(1), &pairs)).await;
    let snapshot = store.read().await.unwrap();
    let mut expected = rows(&pairs);
    assert_eq!(all_rows(&*snapshot), expected);
    expected.reverse();
    assert_eq!(scan(&*snapshot, "", "\u{10FFFF}", Descending, usize::MAX), expected);
}

/// A scan includes its start, excludes its end and obeys its limit, in both directions.
pub async fn a_scan_obeys_its_bounds_and_limit(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    commit(&*store, batch(&first_records(1), &["a", "b", "c", "d", "e"].map(|key| (key, ""))))
        .await;
    let snapshot = store.read().await.unwrap();
    let keys = |start, end, order, limit| -> String {
        scan(&*snapshot, start, end, order, limit).into_iter().map(|(key, _)| key).collect()
    };
    assert_eq!(keys("b", "e", Ascending, 9), "bcd");
    assert_eq!(keys("b", "e", Descending, 9), "dcb");
    assert_eq!(keys("b", "e", Ascending, 2), "bc");
    assert_eq!(keys("b", "e", Descending, 2), "dc");
    assert_eq!(keys("a!", "c!", Ascending, 9), "bc");
    assert_eq!(keys("a!", "c!", Descending, 9), "cb");
    for order in [Ascending, Descending] {
        assert_eq!(keys("a", "z", order, 0), "");
        assert_eq!(keys("c", "c", order, 9), "");
        assert_eq!(keys("d", "b", order, 9), "");
        assert_eq!(keys("x", "z", order, 9), "");
    }
}

/// [`Batch::clear_rows`] drops stored and staged rows, and leaves the journal alone.
pub async fn clearing_drops_earlier_rows_and_no_record(fixture: &dyn Fixture) {
    let store = open(fixture).await;
    let records = first_records(1);
    commit(&*store, batch(&records, &[("old", "1")])).await;
    let before = store.read().await.unwrap();

    let mut transaction = store.write().await.unwrap();
    transaction.stage(batch(&[], &[("staged", "2")])).unwrap();
    transaction.stage(Batch { clear_rows: true, ..batch(&[], &[("new", "3")]) }).unwrap();
    assert_holds(&*transaction, &records, &[("new", "3")]);
    assert_eq!(transaction.get("old").unwrap(), None);
    assert_eq!(transaction.commit().await.unwrap().rows, 1);

    assert_holds(&*before, &records, &[("old", "1")]);
    assert_holds(&*open(fixture).await.read().await.unwrap(), &records, &[("new", "3")]);
}
