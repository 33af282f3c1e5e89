use std::collections::BTreeMap;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use tallybook_adapters_fs::FsStore;
use tallybook_domain::journal::{Anchor, Part, Parts, Record};
use tallybook_ports::{Batch, Progress, Store, StoreError, View};
use tempfile::TempDir;

pub const SEGMENT: &str = "journal/000000000001.jsonl";
pub const LOG: &str = "derived/log";
pub const TASK: &str = "tasks/one.md";

pub struct Ledger {
    pub dir: TempDir,
    pub store: FsStore,
}

impl Deref for Ledger {
    type Target = FsStore;

    fn deref(&self) -> &FsStore {
        &self.store
    }
}

impl Ledger {
    /// Returns a ledger with `count` commits of one record and one row each.
    pub async fn with(count: u64) -> Self {
        let dir = TempDir::new().unwrap();
        let store = FsStore::create(dir.path()).unwrap();
        for _ in 0..count {
            append(&store, Batch::default()).await;
        }
        Self { dir, store }
    }

    /// A ledger in a new folder with these files.
    pub fn of(contents: BTreeMap<PathBuf, Vec<u8>>) -> Self {
        let dir = TempDir::new().unwrap();
        for (name, bytes) in contents {
            let path = dir.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self { store: FsStore::open(dir.path()).unwrap(), dir }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, edit: impl FnOnce(&str) -> String) {
        let before = self.text(name);
        let after = edit(&before);
        assert_ne!(before, after);
        fs::write(self.path(name), after).unwrap();
    }

    /// Removes the log's last `count` records, as if a writer had died before writing them.
    pub fn unlog(&self, count: usize) {
        self.edit(LOG, |log| {
            let status = log.rmatch_indices("\n=").nth(count).unwrap().0 + 1;
            log[..=status + log[status..].find('\n').unwrap()].into()
        });
    }

    pub fn notices(&self) -> Vec<&'static str> {
        self.take_notices().iter().map(|notice| notice.code).collect()
    }

    /// The `seq` of the head, the rows and the mark.
    pub async fn reach(&self) -> (u64, u64, u64) {
        let Progress { head, rows, mark, .. } = self.read().await.unwrap().progress();
        (head.seq, rows, mark.unwrap_or_default().seq)
    }

    /// Pages through the journal, and gives the records read and those reported as damaged.
    pub async fn walk(&self, limit: usize) -> (Vec<u64>, Vec<u64>) {
        let snapshot = self.read().await.unwrap();
        let (mut read, mut damaged, mut last) = (Vec::new(), Vec::new(), 0);
        loop {
            match snapshot.journal(last + 1, limit, Part::ALL) {
                Ok(page) if page.is_empty() => return (read, damaged),
                Ok(page) => read.extend(page.iter().map(|record| record.seq)),
                Err(StoreError::Damaged { seq: Some(seq), .. }) => damaged.push(seq),
                Err(error) => panic!("{error}"),
            }
            last = *read.last().max(damaged.last()).unwrap();
        }
    }
}

pub fn record(after: Anchor) -> Record {
    let entry = format!(r#"{{"n":{}}}"#, after.seq + 1);
    let Anchor { seq, hash } = after.followed_by(&entry);
    let text = Some(format!(r#"{{"title":"text-{seq}-"}}"#));
    Record { seq, hash, entry, parts: Parts { text, ..Parts::default() } }
}

pub fn records(after: Anchor, count: usize) -> Vec<Record> {
    let next = |last: &Record| Some(record(last.anchor()));
    std::iter::successors(Some(record(after)), next).take(count).collect()
}

pub fn row(key: &str, value: &str) -> Batch {
    Batch { changes: [(key.into(), Some(value.into()))].into(), ..Batch::default() }
}

pub fn view(content: &str) -> Batch {
    let view = View { path: TASK.into(), content: content.into(), purge: false };
    Batch { views: vec![view], ..Batch::default() }
}

pub async fn commit(store: &FsStore, batch: Batch) -> Progress {
    let mut transaction = store.write().await.unwrap();
    transaction.stage(batch).unwrap();
    transaction.commit().await.unwrap()
}

/// Commits `batch` with the next record and a row for it.
pub async fn append(store: &FsStore, mut batch: Batch) -> Progress {
    let mut transaction = store.write().await.unwrap();
    let record = record(transaction.progress().head);
    batch.changes.insert(format!("row/{}", record.seq), Some("value".into()));
    batch.views_through = Some(record.seq);
    batch.records.push(record);
    transaction.stage(batch).unwrap();
    transaction.commit().await.unwrap()
}

pub fn files(dir: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The bytes of each file, by its path within `dir`.
pub fn contents(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let read = |path: PathBuf| (path.strip_prefix(dir).unwrap().into(), fs::read(path).unwrap());
    files(dir).into_iter().map(read).collect()
}

pub fn holds(dir: &Path, needle: &str) -> bool {
    files(dir).iter().any(|path| fs::read_to_string(path).unwrap().contains(needle))
}
