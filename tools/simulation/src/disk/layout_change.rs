//! The first commit to a store of layout 1, stopped at every step.

use std::path::Path;
use std::sync::Arc;

use fastrand::Rng;
use tallybook_adapters_fs::{Access, Disk, FsStore};
use tallybook_domain::journal::{Anchor, Parts, Record};
use tallybook_ports::{Batch, Store, StoreError};

use super::{Fault, SimulatedDisk};

fn open(disk: &SimulatedDisk) -> FsStore {
    FsStore::open_on(Arc::new(disk.clone()), Path::new("")).unwrap()
}

async fn commit(store: FsStore, value: &str, clear_rows: bool) -> Result<(), StoreError> {
    let mut transaction = store.write().await?;
    let entry = "{}".to_owned();
    let Anchor { seq, hash } = transaction.progress().head.followed_by(&entry);
    let records = vec![Record { seq, hash, entry, parts: Parts::default() }];
    let changes = [("row".into(), Some(value.into()))].into();
    transaction.stage(Batch { clear_rows, records, changes, ..Batch::default() })?;
    transaction.commit().await.map(drop)
}

async fn in_layout_1(seed: u64) -> SimulatedDisk {
    let disk = SimulatedDisk::new(Rng::with_seed(seed), None);
    let store = FsStore::create_on(Arc::new(disk.clone()), Path::new("")).unwrap();
    commit(store, "old", false).await.unwrap();
    let (state, derived) = (Path::new("state"), Path::new("derived"));
    disk.remove(state).unwrap();
    disk.create_dir(state).unwrap();
    for name in disk.list(derived).unwrap() {
        disk.rename(&derived.join(&name), &state.join(&name)).unwrap();
    }
    disk.remove_dir(derived).unwrap();
    disk.sync_tree(Path::new("")).unwrap();
    disk
}

#[tokio::test]
async fn no_effect_comes_before_the_new_layout_and_no_row_is_lost() {
    let mut finished = 0;
    for (seed, step) in (0..12).flat_map(|seed| (0..50).map(move |step| (seed, step))) {
        let (disk, clear_rows) = (in_layout_1(seed * 50 + step).await, seed % 2 == 0);
        // The second attempt meets whatever the first one left unsynced.
        for (fault, step) in [(Fault::Kill, step), (Fault::PowerCut, (step * 7 + seed) % 40)] {
            disk.plan(Some((fault, step as u32)));
            finished += u32::from(commit(open(&disk), "new", clear_rows).await.is_ok());
            disk.plan(None);
            disk.resume();
        }
        disk.cut_power();

        let store = open(&disk);
        let snapshot = store.read().await.unwrap();
        let progress = snapshot.progress();
        let expected = if progress.rows == 1 { "old" } else { "new" };
        assert_eq!(snapshot.get("row").unwrap().as_deref(), Some(expected), "{seed} {step}");
        let is_fenced = disk.open(Path::new("state"), Access::Read).is_ok();
        assert!(is_fenced || progress.head.seq == 1, "{seed} {step}");
        commit(open(&disk), "last", false).await.unwrap();
        disk.open(Path::new("state"), Access::Read).unwrap();
    }
    assert!(finished > 0);
}
