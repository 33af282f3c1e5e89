//! Orders of events that random runs reach too seldom.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use tallybook_adapters_fs::{Disk, FsStore};
use tallybook_app::Ledger;
use tallybook_domain::journal::{Anchor, Part, Parts, Record};
use tallybook_domain::request::{Command, Erase, EraseTarget, Origin, Request, TaskFields};
use tallybook_ports::{Batch, Store, StoreError};

use crate::disk::{Fault, SimulatedDisk};

async fn append(store: &FsStore, text: &str) -> Result<Record, StoreError> {
    let mut transaction = store.write().await?;
    let entry = format!("{{\"text\":\"{text}\"}}");
    let Anchor { seq, hash } = transaction.progress().head.followed_by(&entry);
    let record = Record { seq, hash, entry, parts: Parts::default() };
    transaction.stage(Batch { records: vec![record.clone()], ..Batch::default() })?;
    transaction.commit().await.map(|_| record)
}

#[tokio::test]
async fn a_commit_that_was_taken_back_does_not_return_behind_a_new_segment() {
    for seed in 0..60 {
        let disk = SimulatedDisk::new(Rng::with_seed(seed), None);
        let store = FsStore::create_on(Arc::new(disk.clone()), Path::new("")).unwrap();
        let store = store.with_thresholds_divided_by(1024.try_into().unwrap());
        let first = append(&store, "first").await.unwrap();
        disk.plan(Some((Fault::IoError, 1)));
        append(&store, "taken back").await.unwrap_err();
        assert_eq!(disk.resume().unwrap().1, "sync /journal/.jsonl");
        let second = append(&store, &"large".repeat(400)).await.unwrap();

        disk.cut_power();
        let store = FsStore::open_on(Arc::new(disk), Path::new("")).unwrap();
        let journal = store.read().await.unwrap().journal(1, 9, &[]).unwrap();
        assert!(journal == [first, second], "seed {seed}: {} records", journal.len());
    }
}

#[tokio::test]
async fn an_erasure_that_is_killed_and_then_meets_an_error_is_answered_only_when_complete() {
    let send = |key: &str, command| Request {
        command,
        key: Some(key.into()),
        origin: Origin::operator("me"),
    };
    let create = TaskFields { title: Some("hunter2".into()), ..TaskFields::default() };
    let erase = Erase { target: EraseTarget::Event("1".into()), reason: "leak".into() };
    let erase = send("erase", Command::Erase(erase));
    let mut answered = 0;
    for (kill_at, error_at) in (0..14).flat_map(|kill| (0..24).map(move |error| (kill, error))) {
        let disk = SimulatedDisk::new(Rng::with_seed(0), None);
        let store = FsStore::create_on(Arc::new(disk.clone()), Path::new("")).unwrap();
        let ledger = Ledger::new(Box::new(store));
        ledger.execute(send("create", Command::CreateTask(create.clone()))).await.unwrap();
        disk.plan(Some((Fault::Kill, kill_at)));
        ledger.execute(erase.clone()).await.unwrap_err();
        disk.resume();
        disk.plan(Some((Fault::IoError, error_at)));
        if ledger.execute(erase.clone()).await.is_ok() {
            assert_eq!(disk.find("hunter2"), None, "kill at {kill_at}, error at {error_at}");
            answered += 1;
        }
    }
    assert!(answered > 0);
}

/// The disk holds one segment of many times the size that `open_small` allows.
async fn with_huge_segment(seed: u64) -> (SimulatedDisk, Vec<Record>) {
    let disk = SimulatedDisk::new(Rng::with_seed(seed), None);
    let store = FsStore::create_on(Arc::new(disk.clone()), Path::new("")).unwrap();
    let (mut records, mut head) = (Vec::new(), Anchor::default());
    for number in 1..=24 {
        let entry = format!("{{\"number\":{number}}}");
        head = head.followed_by(&entry);
        let text = Some(format!("\"secret-{number}-{}\"", "x".repeat(3000)));
        let parts = Parts { text, ..Parts::default() };
        records.push(Record { seq: head.seq, hash: head.hash, entry, parts });
    }
    commit(&store, Batch { records: records.clone(), ..Batch::default() }).await.unwrap();
    // With an odd seed, the huge segment is not the last one.
    if seed % 2 == 1 {
        records.push(append(&open_small(&disk), "later").await.unwrap());
    }
    (disk, records)
}

fn open_small(disk: &SimulatedDisk) -> FsStore {
    let store = FsStore::open_on(Arc::new(disk.clone()), Path::new("")).unwrap();
    store.with_thresholds_divided_by(1024.try_into().unwrap())
}

async fn commit(store: &FsStore, batch: Batch) -> Result<(), StoreError> {
    let mut transaction = store.write().await?;
    transaction.stage(batch)?;
    transaction.commit().await.map(drop)
}

async fn holds_exactly(disk: &SimulatedDisk, records: &[Record]) -> bool {
    let store = open_small(disk);
    let snapshot = store.read().await.unwrap();
    let page = |from, limit| snapshot.journal(from, limit, Part::ALL).unwrap();
    page(1, 99) == records && records.chunks(1).all(|one| page(one[0].seq, 1) == one)
}

#[tokio::test]
async fn a_huge_segment_is_split_whole_wherever_a_fault_strikes() {
    let rebuild = || Batch { clear_rows: true, ..Batch::default() };
    let mut stopped_midway = 0;
    for (seed, fault) in (0..12).zip([Fault::Kill, Fault::PowerCut, Fault::IoError].repeat(4)) {
        for step in 0.. {
            let (disk, mut records) = with_huge_segment(step * 12 + seed).await;
            let case = format!("seed {seed}, step {step}");
            disk.plan(Some((fault, step as u32)));
            _ = commit(&open_small(&disk), rebuild()).await;
            let finished = disk.plan(None).is_some();
            disk.resume();
            assert!(holds_exactly(&disk, &records).await, "{case}");
            let names = || disk.list(Path::new("journal")).unwrap();
            stopped_midway += u32::from(names().contains(&"splitting".into()));

            // The ledger may take a write and an erasure before the rebuild is tried again.
            if seed >= 6 {
                let store = open_small(&disk);
                records.push(append(&store, "next").await.unwrap());
                let erase = Batch { erase: vec![(23, Part::Text)], ..Batch::default() };
                commit(&store, erase).await.unwrap();
                store.scrub().await.unwrap();
                records[22].parts.text = None;
                assert_eq!(disk.find("secret-23-"), None, "{case}");
            }
            commit(&open_small(&disk), rebuild()).await.unwrap();
            let segments = names().iter().filter(|name| name.ends_with(".jsonl")).count();
            assert!(segments >= 4 && !names().contains(&"splitting".into()), "{case}");
            disk.cut_power();
            assert!(holds_exactly(&disk, &records).await, "{case}");
            if finished {
                break;
            }
        }
    }
    assert!(stopped_midway > 50, "{stopped_midway}");
}
