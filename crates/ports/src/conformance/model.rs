//! Random work, compared with a `BTreeMap` and a `Vec`.

use std::collections::BTreeMap;

use fastrand::Rng;
use tallybook_domain::journal::{Part, Record};
use tallybook_domain::state::{Order, Row};

use super::Fixture;
use super::support::*;
use crate::{Batch, Snapshot};

const SEED: u64 = 0x7A11_B00C;

#[derive(Clone, Default)]
struct Model {
    records: Vec<Record>,
    rows: BTreeMap<String, String>,
}

/// Seeded random transactions give the same results as a model in memory.
pub async fn random_work_matches_a_model(fixture: &dyn Fixture) {
    let rng = &mut Rng::with_seed(SEED);
    let mut handles = [open(fixture).await, open(fixture).await];
    let mut committed = Model::default();
    for step in 0..200 {
        if rng.u8(..10) == 0 {
            handles[rng.usize(..2)] = open(fixture).await;
        }
        let before = handles[rng.usize(..2)].read().await.unwrap();
        committed.compare(&*before, rng, Part::ALL, step);

        let mut staged = committed.clone();
        let mut transaction = handles[rng.usize(..2)].write().await.unwrap();
        for _ in 0..rng.u8(..4) {
            transaction.stage(staged.advance(rng)).unwrap();
            // The contract leaves open when an erasure shows here, so no part is compared.
            staged.compare(&*transaction, rng, &[], step);
        }
        if rng.u8(..5) > 0 {
            transaction.commit().await.unwrap();
            committed.compare(&*before, rng, &[], step);
            committed = staged;
        }
    }
    let snapshot = handles[0].read().await.unwrap();
    assert_eq!(all_records(&*snapshot), committed.records);
    assert_eq!(all_rows(&*snapshot), Vec::from_iter(committed.rows));
}

/// One of few enough keys that they often collide and prefix each other.
fn key(rng: &mut Rng) -> String {
    (0..rng.u8(1..4)).map(|_| ['/', 'B', 'a', 'é'][rng.usize(..4)]).collect()
}

impl Model {
    /// Makes up a batch, and applies it here.
    fn advance(&mut self, rng: &mut Rng) -> Batch {
        let head = self.records.last().map(Record::anchor).unwrap_or_default();
        let mut batch = batch(&chain(head, rng.usize(..3)), &[]);
        self.records.extend_from_slice(&batch.records);
        batch.clear_rows = rng.u8(..40) == 0;
        if batch.clear_rows {
            self.rows.clear();
        }
        for _ in 0..rng.u8(..8) {
            let key = key(rng);
            let value = (rng.u8(..3) > 0).then(|| rng.u32(..).to_string().repeat(rng.usize(..60)));
            match &value {
                Some(value) => self.rows.insert(key.clone(), value.clone()),
                None => self.rows.remove(&key),
            };
            batch.changes.insert(key, value);
        }
        if head.seq > 0 && rng.u8(..10) == 0 {
            let (seq, part) = (rng.u64(1..=head.seq), Part::ALL[rng.usize(..Part::ALL.len())]);
            self.records[seq as usize - 1].parts[part] = None;
            batch.erase.push((seq, part));
        }
        batch
    }

    fn compare(&self, snapshot: &dyn Snapshot, rng: &mut Rng, parts: &[Part], step: usize) {
        for order in [Order::Ascending, Order::Descending] {
            let (start, end, limit) = (key(rng), key(rng), rng.usize(..20));
            let mut expected: Vec<Row> = self.rows.clone().into_iter().collect();
            expected.retain(|(key, _)| (&start..&end).contains(&key));
            if order == Order::Descending {
                expected.reverse();
            }
            expected.truncate(limit);
            assert_eq!(scan(snapshot, &start, &end, order, limit), expected, "step {step}");
            assert_eq!(
                snapshot.get(&start).unwrap().as_ref(),
                self.rows.get(&start),
                "step {step}"
            );
        }
        let (skip, limit) = (rng.usize(..=self.records.len()), rng.usize(1..9));
        let expected = with_only(parts, &self.records[skip..self.records.len().min(skip + limit)]);
        assert_eq!(
            snapshot.journal(skip as u64 + 1, limit, parts).unwrap(),
            expected,
            "step {step}"
        );
    }
}
