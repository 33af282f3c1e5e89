//! Tables of version 1 are read as they are, and upgraded by the first commit.

use tallybook_domain::state::Row;
use tallybook_ports::Snapshot;

use super::*;

const HOOK_WAIT: Duration = Duration::from_millis(30);
const LAYOUT: &str = "SELECT version || ' ' || revision FROM ledger UNION ALL
    (SELECT relname FROM pg_class WHERE relnamespace = current_schema::regnamespace ORDER BY 1)";

fn contents(snapshot: &dyn Snapshot) -> (Vec<Record>, Vec<Row>) {
    let all = Scan { start: String::new(), end: "~".into(), order: Order::Descending, limit: 999 };
    (snapshot.journal(1, 999, Part::ALL).unwrap(), snapshot.scan(&all).unwrap())
}

fn clearing() -> Batch {
    Batch { clear_rows: true, ..Batch::default() }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_a_commit_changes_older_tables_and_it_keeps_all_they_held() {
    let ledger = Fresh::format_1();
    block_on(async {
        let layout = ledger.ask(LAYOUT).await;
        let (store, other) = (ledger.store(), ledger.store());
        let before = contents(&*store.read().await.unwrap());
        assert_eq!((before.0.len(), before.1.len()), (43, 71));
        store.write().await.unwrap().commit().await.unwrap();
        let mut dropped = store.write().await.unwrap();
        dropped.stage(clearing()).unwrap();
        drop(dropped);
        assert_eq!(contents(&*store.write().await.unwrap()), before);
        assert_eq!(ledger.ask(LAYOUT).await, layout);

        commit(&store, "{}", "absent", None).await;
        assert_eq!(ledger.ask("SELECT version FROM ledger").await, ["2"]);
        assert!(ledger.ask("SELECT name FROM retired").await.is_empty());
        let mut after = contents(&*other.read().await.unwrap());
        assert_eq!(after.0.pop().unwrap().seq, 44);
        assert_eq!(after, before);
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_upgrade_and_its_readers_do_not_wait_for_each_other() {
    let ledger = Fresh::format_1();
    let store = ledger.store();
    block_on(async {
        let mut upgrade = store.write().await.unwrap();
        upgrade.stage(clearing()).unwrap();
        ledger.store().replace_settings("as an import does").unwrap();
        let hook = ledger.open(HOOK_WAIT).await;
        assert!(matches!(hook.write().await.err(), Some(StoreError::Busy { .. })));
        let earlier = hook.read().await.unwrap();
        let before = contents(&*earlier);
        upgrade.commit().await.unwrap();

        assert_eq!(contents(&*earlier), before);
        assert_eq!(contents(&*hook.read().await.unwrap()), (before.0, Vec::new()));
        drop(earlier);
        assert_eq!(ledger.ask("SELECT name FROM retired").await.len(), 2);
        store.scrub().await.unwrap();
        assert!(ledger.ask("SELECT name FROM retired").await.is_empty());
    });
}

/// A program of version 1 reads these columns once it has the lock, and refuses any other version.
#[test]
#[ignore = "needs PostgreSQL"]
fn an_older_program_can_still_learn_the_version() {
    const HEAD: &str = "SELECT version, seq, hash, entry, (SELECT value FROM state WHERE key = '')
        FROM ledger LEFT JOIN (SELECT * FROM journal ORDER BY seq DESC LIMIT 1) last ON true";
    let ledger = Fresh::format_1();
    block_on(async {
        let lock = "SELECT 'ledger'::regclass::oid";
        let lock_before = ledger.ask(lock).await;
        assert_eq!(ledger.ask(HEAD).await, ["1"]);
        commit(&ledger.store(), "{}", "key", None).await;
        assert_eq!(ledger.ask(HEAD).await, ["2"]);
        assert_eq!(ledger.ask(lock).await, lock_before);
    });
}
