use std::collections::BTreeMap;
use std::fs;

use tallybook_adapters_fs::FsStore;
use tallybook_domain::state::{Changes, Order, Row, Scan};
use tallybook_ports::{Batch, Snapshot, Store, StoreError};

use crate::support::*;

type Model = BTreeMap<String, String>;

fn random_key(rng: &mut fastrand::Rng) -> String {
    let number = rng.u32(..4000);
    format!("{number:04}{}", "é".repeat(if number.is_multiple_of(9) { 1000 } else { 0 }))
}

/// Returns enough changes to cause a checkpoint about every second commit.
fn random_changes(rng: &mut fastrand::Rng, model: &mut Model) -> Batch {
    let mut changes = Changes::new();
    if rng.u8(..6) == 0 {
        let doomed = model.range(random_key(rng)..).take(rng.usize(..3000));
        changes.extend(doomed.map(|(key, _)| (key.clone(), None)));
    }
    for _ in 0..rng.usize(..500) {
        let length = if rng.u8(..50) == 0 { rng.usize(..20_000) } else { rng.usize(..200) };
        let value = rng.alphanumeric().to_string().repeat(length);
        changes.insert(random_key(rng), (rng.u8(..5) > 0).then_some(value));
    }
    for (key, value) in changes.clone() {
        match value {
            Some(value) => model.insert(key, value),
            None => model.remove(&key),
        };
    }
    Batch { changes, ..Batch::default() }
}

fn compare(snapshot: &dyn Snapshot, model: &Model, rng: &mut fastrand::Rng) {
    let all =
        Scan { start: String::new(), end: "~".into(), order: Order::Ascending, limit: usize::MAX };
    assert!(snapshot.scan(&all).unwrap() == Vec::from_iter(model.clone()));
    for _ in 0..10 {
        let (start, end, limit) = (random_key(rng), random_key(rng), rng.usize(..80));
        assert_eq!(snapshot.get(&start).unwrap().as_ref(), model.get(&start));
        let rows = model.iter().rev().filter(|(key, _)| (&start..&end).contains(key)).take(limit);
        let rows: Vec<Row> = rows.map(|(key, value)| (key.clone(), value.clone())).collect();
        assert!(
            snapshot.scan(&Scan { start, end, order: Order::Descending, limit }).unwrap() == rows
        );
    }
}

fn tree_size(ledger: &Ledger) -> u64 {
    fs::metadata(ledger.path("derived/tree-1")).unwrap().len()
}

#[tokio::test]
async fn the_tree_matches_a_map_and_old_snapshots_keep_theirs() {
    for seed in 0..3 {
        println!("seed {seed}");
        let (mut rng, mut model) = (fastrand::Rng::with_seed(seed), Model::new());
        let ledger = Ledger::with(0).await;
        let mut old = None;
        for round in 0..40 {
            let one_shot = FsStore::open(ledger.dir.path()).unwrap();
            commit(&one_shot, random_changes(&mut rng, &mut model)).await;
            assert_eq!(one_shot.take_notices(), []);
            let snapshot = ledger.read().await.unwrap();
            compare(&*snapshot, &model, &mut rng);
            match round % 20 {
                5 => old = Some((snapshot, model.clone())),
                12 => old.take().map(|(old, model)| compare(&*old, &model, &mut rng)).unwrap(),
                _ => {}
            }
        }
        ledger.scrub().await.unwrap();
        compare(&*ledger.read().await.unwrap(), &model, &mut rng);
    }
}

fn filled(count: usize, value: String) -> Batch {
    let changes = (0..count).map(|number| (format!("{number:05}"), Some(value.clone()))).collect();
    Batch { changes, ..Batch::default() }
}

#[tokio::test]
async fn freed_pages_are_used_again() {
    let ledger = Ledger::with(0).await;
    commit(&ledger, filled(300, "a".repeat(500))).await;
    let one_version = tree_size(&ledger);
    for letter in 'b'..'m' {
        commit(&ledger, filled(300, letter.to_string().repeat(500))).await;
    }
    assert!((2 * one_version..3 * one_version).contains(&tree_size(&ledger)));
}

#[tokio::test]
async fn rows_that_spill_are_seen_only_by_their_transaction_until_it_commits() {
    let ledger = Ledger::with(2).await;
    let value = "v".repeat(20_000);
    for keep in [false, true] {
        let mut transaction = ledger.write().await.unwrap();
        transaction.stage(filled(900, value.clone())).unwrap();
        assert!(tree_size(&ledger) > 15 << 20);
        assert_eq!(transaction.get("00000").unwrap().as_ref(), Some(&value));
        assert_eq!(ledger.read().await.unwrap().get("00000").unwrap(), None);
        if keep {
            transaction.commit().await.unwrap();
        }
    }
    let snapshot = ledger.read().await.unwrap();
    for key in ["00000", "00899", "row/1", "row/2"] {
        assert!(snapshot.get(key).unwrap().is_some());
    }
}

#[tokio::test]
async fn a_torn_log_is_trusted_up_to_the_tear() {
    let mut ledger = Ledger::with(5).await;
    ledger.edit(LOG, |log| log.replace("row/3", "\0\0\0\0\0"));
    ledger.store = FsStore::open(ledger.dir.path()).unwrap();
    assert_eq!(ledger.reach().await, (5, 2, 2));
    assert_eq!(ledger.read().await.unwrap().get("row/4").unwrap(), None);

    // A writer that is only catching up must not hide acknowledged commits.
    let transaction = ledger.write().await.unwrap();
    assert_eq!(ledger.reach().await, (5, 2, 2));
    drop(transaction);

    commit(&ledger, Batch::default()).await;
    assert_eq!(ledger.reach().await, (5, 5, 5));
    assert!(!ledger.text(LOG).contains('\0'));
}

#[tokio::test]
async fn damaged_or_deleted_state_can_be_cleared_and_rebuilt() {
    type Harm = fn(&Ledger);
    let harms: [(Harm, bool); 4] = [
        (|ledger| ledger.edit("derived/tree-1", |tree| tree.replace("value", "VALUE")), true),
        (|ledger| fs::remove_file(ledger.path("derived/tree-1")).unwrap(), true),
        (|ledger| ledger.edit(LOG, |_| "junk".into()), false),
        (|ledger| fs::remove_dir_all(ledger.path("derived")).unwrap(), false),
    ];
    for (harm, is_reported) in harms {
        let ledger = Ledger::with(3).await;
        harm(&ledger);
        if is_reported {
            let found = ledger.read().await.unwrap().get("row/1");
            assert!(matches!(found, Err(StoreError::Damaged { seq: None, .. })));
        } else {
            assert_eq!(ledger.reach().await, (3, 0, 0));
        }
        commit(&ledger, Batch { clear_rows: true, ..filled(1, "rebuilt".into()) }).await;
        assert_eq!(ledger.reach().await, (3, 3, 3));
        assert_eq!(ledger.read().await.unwrap().get("00000").unwrap().unwrap(), "rebuilt");
        assert_eq!(files(&ledger.path("derived")).len(), 3);
    }
}
