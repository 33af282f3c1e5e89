//! Behaviour that shows only through the [`Disk`].

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tallybook_adapters_fs::{Access, Disk, DiskFile, FsStore, Lock, OsDisk, PinnedFolder};
use tallybook_domain::journal::Part;
use tallybook_ports::{Batch, Store, StoreError};

use crate::support::*;

/// The real disk, with syncs counted, and with every change failing once an allowance is spent.
#[derive(Clone)]
struct Watched {
    boot: &'static str,
    syncs: Arc<AtomicUsize>,
    allowance: Arc<AtomicUsize>,
}

const NO_BOOT_ID: &str = "";

struct WatchedFile(Box<dyn DiskFile>, Watched);

impl Watched {
    fn store(ledger: &Ledger, boot: &'static str, allowance: usize) -> (Self, FsStore) {
        let disk = Self { boot, syncs: Arc::default(), allowance: Arc::new(allowance.into()) };
        (disk.clone(), FsStore::open_on(Arc::new(disk), ledger.dir.path()).unwrap())
    }

    fn change(&self) -> io::Result<()> {
        let spent = self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1));
        spent.map(drop).map_err(|_| ErrorKind::PermissionDenied.into())
    }

    fn sync(&self) -> io::Result<()> {
        self.syncs.fetch_add(1, Relaxed);
        Ok(())
    }

    fn take_syncs(&self) -> usize {
        self.syncs.swap(0, Relaxed)
    }
}

impl Disk for Watched {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn DiskFile>> {
        if access != Access::Read {
            self.change()?;
        }
        Ok(Box::new(WatchedFile(OsDisk.open(path, access)?, self.clone())))
    }
    fn exists(&self, path: &Path) -> io::Result<bool> {
        OsDisk.exists(path)
    }
    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.change().and_then(|()| OsDisk.create_dir(path))
    }
    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        OsDisk.list(path)
    }
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.change().and_then(|()| OsDisk.rename(from, to))
    }
    fn remove(&self, path: &Path) -> io::Result<()> {
        self.change().and_then(|()| OsDisk.remove(path))
    }
    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.change().and_then(|()| OsDisk.remove_dir(path))
    }
    fn pin(&self, path: &Path) -> io::Result<Box<dyn PinnedFolder>> {
        OsDisk.pin(path)
    }
    fn sync_dir(&self, _: &Path) -> io::Result<()> {
        self.sync()
    }
    fn sync_tree(&self, _: &Path) -> io::Result<()> {
        self.sync()
    }
    fn boot_id(&self) -> Option<String> {
        (self.boot != NO_BOOT_ID).then(|| self.boot.into())
    }
}

impl DiskFile for WatchedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }
    fn write_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        self.1.change().and_then(|()| self.0.write_at(bytes, offset))
    }
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }
    fn truncate(&self, size: u64) -> io::Result<()> {
        self.1.change().and_then(|()| self.0.truncate(size))
    }
    fn sync(&self) -> io::Result<()> {
        self.1.sync()
    }
    fn try_lock(&self, lock: Lock) -> io::Result<bool> {
        self.0.try_lock(lock)
    }
}

#[tokio::test]
async fn a_commit_syncs_once_and_a_reader_only_after_a_dead_writer() {
    let ledger = Ledger::with(0).await;
    let (disk, store) = Watched::store(&ledger, "first", usize::MAX);
    append(&store, Batch::default()).await;
    disk.take_syncs();

    append(&store, view("new")).await;
    assert_eq!(disk.take_syncs(), 1);
    commit(&store, view("replaced")).await;
    store.read().await.unwrap();
    assert_eq!(disk.take_syncs(), 0);

    ledger.unlog(2);
    store.read().await.unwrap();
    assert_eq!(disk.take_syncs(), 2, "the segment and its folder");
}

#[tokio::test]
async fn after_a_reboot_views_are_trusted_only_as_far_as_they_were_synced() {
    let ledger = Ledger::with(0).await;
    let boot = |name| Watched::store(&ledger, name, usize::MAX).1;
    let trusted = async |name| boot(name).read().await.unwrap().progress().views;
    append(&boot("first"), view("content")).await;
    assert_eq!([trusted("first").await, trusted("second").await], [Some(1), Some(0)]);

    commit(&boot("second"), Batch { views_through: Some(1), ..view("content") }).await;
    append(&boot("second"), view("changed")).await;
    assert_eq!([trusted("second").await, trusted("third").await], [Some(2), Some(1)]);
}

#[tokio::test]
async fn with_no_boot_id_views_that_a_power_cut_spoiled_are_not_trusted() {
    let ledger = Ledger::with(0).await;
    let process = || Watched::store(&ledger, NO_BOOT_ID, usize::MAX);
    let trusted = async || process().1.read().await.unwrap().progress().views;
    append(&process().1, view("first")).await;
    let stale = ledger.text(TASK);
    let (disk, store) = process();
    append(&store, view("second")).await;
    assert_eq!((disk.take_syncs(), trusted().await), (1, Some(2)));

    ledger.edit(TASK, |_| stale);
    assert_eq!(trusted().await, Some(0));
    commit(&process().1, Batch { views_through: Some(2), ..view("second") }).await;
    assert_eq!(trusted().await, Some(2));

    // The seventeenth unsynced view has them all synced, so only later ones can be lost.
    for number in 1..=17 {
        let mut batch = view("other");
        batch.views[0].path = format!("tasks/{number}.md");
        append(&store, batch).await;
    }
    std::fs::remove_file(ledger.path("tasks/17.md")).unwrap();
    assert_eq!(trusted().await, Some(18));
}

#[tokio::test]
async fn a_read_only_folder_can_be_read_even_with_a_torn_tail_and_rows_behind() {
    let ledger = Ledger::with(3).await;
    ledger.unlog(1);
    ledger.edit(SEGMENT, |text| format!("{text}torn"));
    let (_, store) = Watched::store(&ledger, "first", 0);
    let snapshot = store.read().await.unwrap();
    assert_eq!(snapshot.journal(1, 9, &[]).unwrap().len(), 3);
    assert!(snapshot.get("row/1").unwrap().is_some());
    assert!(matches!(store.write().await, Err(StoreError::Unavailable { .. })));
}

#[tokio::test]
async fn a_commit_of_several_segments_that_fails_at_any_step_is_whole_or_absent() {
    for (allowance, before) in (0..).flat_map(|allowance| [(allowance, 0), (allowance, 2)]) {
        let ledger = Ledger::with(before).await;
        let (disk, store) = Watched::store(&ledger, "first", allowance);
        let store = store.with_thresholds_divided_by(32_768.try_into().unwrap());
        let attempt = async {
            let mut transaction = store.write().await?;
            let records = records(transaction.progress().head, 12);
            transaction.stage(Batch { records, ..Batch::default() })?;
            assert_eq!(transaction.journal(1, 99, &[])?.len() as u64, before + 12);
            transaction.commit().await
        };
        let head = before + if attempt.await.is_ok() { 12 } else { 0 };
        assert_eq!(ledger.reach().await.0, head, "{allowance}");
        append(&ledger, Batch::default()).await;
        assert_eq!(ledger.walk(9).await, ((1..=head + 1).collect(), vec![]));
        ledger.scrub().await.unwrap();
        assert_eq!(holds(ledger.dir.path(), "text-9-"), head > 9);
        if disk.allowance.load(Relaxed) > 0 {
            return assert!(files(&ledger.path("journal")).len() >= 3);
        }
    }
}

#[tokio::test]
async fn a_commit_that_fails_at_any_step_is_whole_or_absent() {
    for allowance in 0.. {
        let ledger = Ledger::with(2).await;
        let (disk, store) = Watched::store(&ledger, "first", allowance);
        let attempt = async {
            let mut transaction = store.write().await?;
            transaction.stage(Batch {
                records: vec![record(transaction.progress().head)],
                changes: [("large".into(), Some("v".repeat(200_000)))].into(),
                erase: vec![(1, Part::Text)],
                ..view("content")
            })?;
            transaction.commit().await
        };
        let acknowledged = attempt.await.is_ok();
        let (head, rows, _) = ledger.reach().await;
        assert_eq!(head, 2 + u64::from(acknowledged), "{allowance}");
        assert_eq!(ledger.read().await.unwrap().get("large").unwrap().is_some(), rows == 3);
        assert!(rows < 3 || !holds(ledger.dir.path(), "text-1-"));
        append(&ledger, Batch::default()).await;
        assert_eq!(ledger.walk(9).await, ((1..=head + 1).collect(), vec![]));
        if disk.allowance.load(Relaxed) > 0 {
            return assert_eq!(rows, 3);
        }
    }
}
