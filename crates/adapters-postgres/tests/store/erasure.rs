//! What a scrub removes, how much it copies, and whom it waits for.

use super::*;

const SECRET: &str = "pasted-secret";
const SHORT: Duration = Duration::from_millis(500);

async fn erase(store: &dyn Store, part: (u64, Part), changes: &[(&str, Option<&str>)]) {
    let mut erasure = store.write().await.unwrap();
    erasure.stage(Batch { erase: vec![part], ..Batch::default() }).unwrap();
    let changes = changes.iter().map(|&(key, value)| (key.into(), value.map(Into::into))).collect();
    erasure.stage(Batch { changes, ..Batch::default() }).unwrap();
    erasure.commit().await.unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn open_snapshots_neither_hold_up_a_scrub_nor_keep_a_copy() {
    let (ledger, neighbour) = (Fresh::new(), Fresh::new());
    let (store, reader, neighbour) = (ledger.store(), ledger.store(), neighbour.store());
    block_on(async {
        commit(&store, SECRET, "replaced", Some(&format!("first {SECRET}"))).await;
        commit(&store, "kept-text", "replaced", Some(SECRET)).await;
        commit(&store, "kept-text", "removed", Some(SECRET)).await;
        commit(&store, "kept-text", "emptied", Some(SECRET)).await;
        let (paused, _elsewhere) = (reader.read().await.unwrap(), neighbour.read().await.unwrap());
        assert_eq!(paused.journal(1, 9, Part::ALL).unwrap().len(), 4);
        assert_eq!(paused.get("removed").unwrap().unwrap(), SECRET);
        commit(&store, "later", "later", None).await;

        let changes = [("replaced", Some("clean")), ("removed", None), ("emptied", Some(""))];
        erase(&store, (1, Part::Text), &changes).await;
        assert!(ledger.files_hold(SECRET).await);
        ledger.open(SHORT).await.scrub().await.unwrap();
        assert!(!ledger.files_hold(SECRET).await);
        assert!(ledger.files_hold("kept-text").await);

        let records = paused.journal(1, 9, Part::ALL).unwrap();
        let texts: Vec<_> = records.iter().map(|it| it.parts.text.as_deref()).collect();
        assert_eq!(texts, [None, Some("kept-text"), Some("kept-text"), Some("kept-text")]);
        let refusal = paused.get("replaced").unwrap_err();
        assert!(refusal.to_string().contains("try again"), "{refusal}");
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_interrupted_erasure_is_finished_by_another_handle() {
    let ledger = Fresh::new();
    let store = ledger.store();
    block_on(async {
        commit(&store, SECRET, "task", Some(SECRET)).await;
        // A backup locks every table, so the first scrub can copy but not drop.
        let backup = ledger.sql().await;
        let names = ledger.ask("SELECT current_schema || '.' || name FROM partitions").await;
        let lock = format!("BEGIN; LOCK {} IN ACCESS SHARE MODE", names.join(", "));
        backup.batch_execute(&lock).await.unwrap();
        erase(&store, (1, Part::Text), &[("task", Some("clean"))]).await;
        let stopped = ledger.open(SHORT).await.scrub().await;
        assert!(matches!(stopped, Err(StoreError::Busy { .. })), "{stopped:?}");
        commit(&store, "{}", "task", Some("newer")).await;
        assert!(ledger.files_hold(SECRET).await);

        backup.batch_execute("ROLLBACK").await.unwrap();
        let other = ledger.store();
        erase(&other, (1, Part::Text), &[]).await;
        other.scrub().await.unwrap();
        assert!(!ledger.files_hold(SECRET).await);
        assert_eq!(other.read().await.unwrap().get("task").unwrap().unwrap(), "newer");
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_scrub_copies_only_the_partitions_that_the_erasure_touched() {
    let ledger = Fresh::new();
    let store = ledger.store();
    let mut rng = fastrand::Rng::with_seed(3);
    let texts: Vec<String> =
        (0..40).map(|_| (0..200_000).map(|_| rng.alphanumeric()).collect()).collect();
    block_on(async {
        for (index, text) in texts.iter().enumerate() {
            commit(&store, text, &format!("{index}/row"), Some("value")).await;
        }
        assert!(ledger.ask("SELECT name FROM partitions WHERE kind = 'text'").await.len() >= 3);
        let before = ledger.ask("SELECT name FROM partitions").await;
        erase(&store, (20, Part::Text), &[("19/row", Some("clean"))]).await;
        assert!(ledger.files_hold(&texts[19][..40]).await);
        store.scrub().await.unwrap();
        assert!(!ledger.files_hold(&texts[19][..40]).await);
        let after = ledger.ask("SELECT name FROM partitions").await;
        assert_eq!(before.iter().filter(|name| !after.contains(name)).count(), 2);

        let (snapshot, mut next) = (store.read().await.unwrap(), 1);
        while next <= texts.len() {
            for record in snapshot.journal(next as u64, 99, Part::ALL).unwrap() {
                assert!(record.parts.text.as_ref() == (next != 20).then(|| &texts[next - 1]));
                next += 1;
            }
        }
    });
}
