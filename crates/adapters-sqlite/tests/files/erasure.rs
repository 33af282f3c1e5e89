//! Churns rows and records so that SQLite splits, merges and reuses pages, and then searches the
//! bytes of the files for anything that should be gone.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rusqlite::params;
use tallybook_domain::journal::Part;

use super::*;

const SEEDS: u64 = 4;
const KEYS: u64 = 400;

/// Makes random batches. Each value repeats a tag of its own, so any piece of it can be traced.
struct Churn {
    chance: fastrand::Rng,
    tags: u64,
    head: Anchor,
    rows: BTreeMap<String, u64>,
    parts: BTreeMap<(u64, Part), u64>,
}

impl Churn {
    fn new(seed: u64) -> Self {
        let chance = fastrand::Rng::with_seed(seed);
        let (rows, parts) = Default::default();
        Self { chance, tags: 0, head: Anchor::default(), rows, parts }
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.chance.u64(..bound)
    }

    /// Sizes range from many to a page, to several overflow pages.
    fn value(&mut self) -> (u64, String) {
        let most = [4, 30, 30, 120, 120, 1200][self.below(6) as usize];
        self.tags += 1;
        (self.tags, format!("<#{:06}>", self.tags).repeat(1 + self.below(most) as usize))
    }

    /// `removals` is the percentage of changes that remove a row.
    fn batch(&mut self, removals: u64) -> Batch {
        let mut batch = Batch::default();
        for _ in 0..60 {
            let key = format!("task/{:04}", self.below(KEYS));
            let value = (self.below(100) >= removals).then(|| self.value());
            match &value {
                Some((tag, _)) => self.rows.insert(key.clone(), *tag),
                None => self.rows.remove(&key),
            };
            batch.changes.insert(key, value.map(|(_, value)| value));
        }
        for _ in 0..10 {
            self.head = self.head.followed_by("{}");
            let (Anchor { seq, hash }, mut parts) = (self.head, Parts::default());
            for part in [Part::Text, Part::Raw] {
                let (tag, value) = self.value();
                self.parts.insert((seq, part), tag);
                parts[part] = Some(value);
            }
            batch.records.push(Record { seq, hash, entry: "{}".into(), parts });
        }
        batch
    }

    fn erasing_batch(&mut self) -> Batch {
        let mut batch = self.batch(30);
        for _ in 0..self.head.seq / 3 {
            let part = [Part::Text, Part::Raw][self.below(2) as usize];
            let target = (1 + self.below(self.head.seq), part);
            self.parts.remove(&target);
            batch.erase.push(target);
        }
        batch
    }

    /// The table grows and shrinks in turn, so that its tree gains and loses levels.
    fn batches(&mut self) -> Vec<Batch> {
        (0..24).map(|index| self.batch(if index < 14 { 5 } else { 85 })).collect()
    }

    fn live_tags(&self) -> BTreeSet<u64> {
        self.rows.values().chain(self.parts.values()).copied().collect()
    }
}

fn stored_tags(ledger: &Ledger) -> BTreeSet<u64> {
    let mut tags = BTreeSet::new();
    for file in ledger.0.path().read_dir().unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        let pieces = text.split("<#").skip(1);
        tags.extend(pieces.filter_map(|it| it.get(..7)?.strip_suffix('>')?.parse::<u64>().ok()));
    }
    tags
}

async fn churn_and_erase(ledger: &Ledger, churn: &mut Churn, seed: u64) {
    for round in 0..3 {
        let store = ledger.open();
        for batch in churn.batches() {
            commit(&store, |_| batch).await;
        }
        let erasing = churn.erasing_batch();
        let erase = erasing.erase.clone();
        commit(&store, |_| erasing).await;
        drop(store);
        // Another handle finishes the erasure, as happens after an interruption.
        let store = ledger.open();
        commit(&store, |_| Batch { erase, ..Batch::default() }).await;
        store.scrub().await.unwrap();
        drop(store);

        let (stored, live) = (stored_tags(ledger), churn.live_tags());
        let stale: Vec<_> = stored.difference(&live).collect();
        assert!(stale.is_empty(), "seed {seed}, round {round}: {stale:?} are still stored");
        // A short value can be cut in two by the end of a page, and then escapes the search.
        assert!(stored.len() * 100 > live.len() * 99, "the search finds what was kept");
    }
}

#[tokio::test]
async fn no_copy_survives_a_scrub() {
    for seed in 0..SEEDS {
        churn_and_erase(&Ledger::with_records(0).await, &mut Churn::new(seed), seed).await;
    }
}

#[tokio::test]
async fn no_copy_that_version_1_left_survives_a_scrub() {
    for seed in 0..SEEDS {
        let (ledger, mut churn) = (Ledger::of_version_1(), Churn::new(seed));
        let old = ledger.shell();
        old.execute_batch("BEGIN").unwrap();
        for batch in (0..3).flat_map(|_| churn.batches()) {
            for (key, value) in &batch.changes {
                let change = match value {
                    Some(_) => "INSERT OR REPLACE INTO state VALUES (?1, ?2)",
                    None => "DELETE FROM state WHERE key = ?1 AND ?2 IS NULL",
                };
                old.execute(change, params![key, value]).unwrap();
            }
            for Record { seq, hash, entry, parts } in batch.records {
                let values = params![seq as i64, hash.0, entry, parts.text, parts.raw];
                old.execute("INSERT INTO journal VALUES (?, ?, ?, NULL, ?, ?)", values).unwrap();
            }
        }
        old.execute_batch("COMMIT").unwrap();
        drop(old);
        assert!(!stored_tags(&ledger).is_subset(&churn.live_tags()), "it left stale copies");
        churn_and_erase(&ledger, &mut churn, seed).await;
    }
}

#[tokio::test]
async fn a_scrub_leaves_the_rest_of_the_database_in_place() {
    let (ledger, mut churn) = (Ledger::with_records(0).await, Churn::new(0));
    let store = ledger.open();
    for batch in churn.batches() {
        commit(&store, |_| batch).await;
    }
    store.scrub().await.unwrap();
    let before = ledger.bytes("ledger.db");
    commit(&store, |_| Batch { erase: vec![(9, Part::Text)], ..Batch::default() }).await;
    store.scrub().await.unwrap();
    let after = ledger.bytes("ledger.db");
    let changed = before.chunks(4096).zip(after.chunks(4096)).filter(|(a, b)| a != b).count();
    assert!(before.len() > 100 * 4096 && before.len() == after.len());
    assert!((1..16).contains(&changed), "{changed} pages changed");
}

#[tokio::test]
async fn a_scrub_that_waits_for_a_reader_holds_up_no_writer() {
    let ledger = Ledger::with_records(2).await;
    let (store, impatient) = (ledger.open(), ledger.open().with_lock_wait(Duration::ZERO));
    let reader = store.read().await.unwrap();
    let (scrubbed, ()) = tokio::join!(biased; store.scrub(), async {
        append(&impatient, 3).await;
        drop(reader);
    });
    scrubbed.unwrap();
    assert_eq!(ledger.bytes("ledger.db-wal").len(), 0);
}
