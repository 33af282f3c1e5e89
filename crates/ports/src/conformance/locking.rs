//! One writer at a time, among handles, threads and tasks.

use std::sync::Barrier;
use std::thread;

use super::support::*;
use super::{Fixture, block_on};
use crate::{Store, StoreError};

const WORKERS: usize = 8;

/// A writer gets [`StoreError::Busy`] while another keeps the lock.
pub async fn a_second_writer_is_busy_until_the_first_ends(fixture: &dyn Fixture) {
    let (store, other) = (fixture.open(BRIEF).await, fixture.open(BRIEF).await);
    let transaction = store.write().await.unwrap();
    for handle in [&store, &other, &store] {
        let refusal = handle.write().await.err();
        assert!(matches!(refusal, Some(StoreError::Busy { .. })), "{refusal:?}");
    }
    drop(transaction);
    let patient = open(fixture).await;
    assert_eq!(commit(&*patient, batch(&first_records(1), &[])).await.head.seq, 1);
    assert_eq!(other.write().await.unwrap().progress().head.seq, 1);
}

/// Waiting for the lock does not block the runtime's thread.
pub async fn a_waiting_writer_lets_its_thread_run(fixture: &dyn Fixture) {
    let (store, other) = (open(fixture).await, open(fixture).await);
    for (waiter, seq) in [(&store, 1), (&other, 2)] {
        let mut transaction = store.write().await.unwrap();
        let holder = async {
            tokio::time::sleep(BRIEF).await;
            transaction.stage(batch(&chain(transaction.progress().head, 1), &[])).unwrap();
            transaction.commit().await.unwrap();
        };
        let (next, ()) = tokio::join!(waiter.write(), holder);
        assert_eq!(next.unwrap().progress().head.seq, seq);
    }
}

/// A caller that stops waiting for the lock does not take it later.
pub async fn a_cancelled_wait_holds_no_lock(fixture: &dyn Fixture) {
    let (store, other) = (open(fixture).await, open(fixture).await);
    let transaction = store.write().await.unwrap();
    assert!(tokio::time::timeout(BRIEF, other.write()).await.is_err());
    drop(transaction);
    for (handle, record) in [&store, &other].into_iter().zip(first_records(2).chunks(1)) {
        assert_eq!(commit(&**handle, batch(record, &[])).await.head, record[0].anchor());
    }
}

/// Threads that increment one row lose no increment.
pub async fn racing_writers_lose_no_update(fixture: &dyn Fixture) {
    const ROUNDS: usize = 20;
    race(fixture, async |store| {
        for _ in 0..ROUNDS {
            let mut transaction = store.write().await.unwrap();
            let count: u64 = transaction.get("count").unwrap().map_or(0, |it| it.parse().unwrap());
            let records = chain(transaction.progress().head, 1);
            transaction.stage(batch(&records, &[("count", &(count + 1).to_string())])).unwrap();
            transaction.commit().await.unwrap();

            let snapshot = store.read().await.unwrap();
            let progress = snapshot.progress();
            assert!(progress.head.seq > count, "an acknowledged commit is visible");
            assert_eq!(progress.rows, progress.head.seq, "a commit shows all at once");
            assert_eq!(snapshot.get("count").unwrap(), Some(progress.head.seq.to_string()));
            assert!(progress.mark.is_none_or(|mark| mark.seq <= progress.head.seq), "{progress:?}");
        }
    });
    let total = WORKERS * ROUNDS;
    let store = open(fixture).await;
    let snapshot = store.read().await.unwrap();
    assert_holds(&*snapshot, &first_records(total), &[("count", &total.to_string())]);
}

/// When threads race to create one row, exactly one finds it absent.
pub async fn one_of_eight_racers_takes_a_key(fixture: &dyn Fixture) {
    let won = race(fixture, async |store| {
        let mut transaction = store.write().await.unwrap();
        let free = transaction.get("key").unwrap().is_none();
        if free {
            let records = chain(transaction.progress().head, 1);
            transaction.stage(batch(&records, &[("key", "taken")])).unwrap();
        }
        transaction.commit().await.unwrap();
        free
    });
    assert_eq!(won.into_iter().filter(|&won| won).count(), 1);
    let store = open(fixture).await;
    assert_holds(&*store.read().await.unwrap(), &first_records(1), &[("key", "taken")]);
}

/// Starts `work` on all workers at once, each with a thread and a handle of its own.
fn race<T: Send>(fixture: &dyn Fixture, work: impl AsyncFn(&dyn Store) -> T + Sync) -> Vec<T> {
    let start = Barrier::new(WORKERS);
    let worker = || {
        start.wait();
        block_on(async { work(&*open(fixture).await).await })
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).collect()
    })
}
