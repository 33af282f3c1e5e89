//! Damage to the journal, log and tree of a valid file store. An input is a list of edits.
#![no_main]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use serde_json::Value;
use tallybook_adapters_fs::FsStore;
use tallybook_fuzz::sample::{self, RECORDS, answers, create, ledger, records, verify};
use tallybook_fuzz::wait;
use tallybook_ports::Store;
use tallybook_ports::memory::MemoryStore;

const EDITS_MAX: usize = 6;
const COMMITS_IN_TREE: u8 = 8;

/// A line, counted round the file, and a column, counted round the line.
type Place = (u8, u16);
/// Which file, which kind of edit, two places and new bytes.
type Edit = (u8, u8, Place, Place, Vec<u8>);

/// Every input is tried in the folder that was filled. In another, the store would take the files
/// for a copy, and rebuild the rows instead of reading the damage.
static DIR: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// The journal, the log and the tree, with rows in both of the last two.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let root = DIR.path();
    let mut commits = 1..;
    sample::fill(&ledger(FsStore::create(root).unwrap()), || {
        if commits.next() == Some(COMMITS_IN_TREE) {
            wait(open(root).scrub()).unwrap();
        }
    });
    let mut files: Vec<_> = (["journal", "derived", "tasks"].iter())
        .flat_map(|folder| fs::read_dir(root.join(folder)).unwrap())
        .map(|entry| entry.unwrap().path())
        .map(|path| (PathBuf::from(path.strip_prefix(root).unwrap()), fs::read(path).unwrap()))
        .collect();
    files.retain(|(path, _)| !path.ends_with("retired"));
    files.sort_by_key(|(path, _)| (!path.starts_with("journal"), path.clone()));
    assert!(files[LOG].0.ends_with("log") && files[TREE].0.starts_with("derived"));
    files
});
const JOURNAL: usize = 0;
const LOG: usize = 1;
const TREE: usize = 2;

/// What reads answer after each commit, by the number of entries.
static ANSWERS: LazyLock<BTreeMap<usize, Vec<Value>>> = LazyLock::new(|| {
    let store = MemoryStore::default();
    let ledger = ledger(store.clone());
    let now = || (records(&store).len(), answers(&ledger).unwrap());
    let mut all = BTreeMap::from([now()]);
    sample::fill(&ledger, || all.extend([now()]));
    all
});

fuzz_target!(|edits: Vec<Edit>| {
    let mut files = FILES.clone();
    for edit in edits.iter().take(EDITS_MAX) {
        apply(edit, &mut files[usize::from(edit.0) % (TREE + 1)].1);
    }
    let dir = &*DIR;
    for folder in ["derived", "tasks", "aside"] {
        _ = fs::remove_dir_all(dir.path().join(folder));
    }
    for segment in fs::read_dir(dir.path().join("journal")).unwrap() {
        fs::remove_file(segment.unwrap().path()).unwrap();
    }
    for (path, bytes) in &files {
        let path = dir.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    check(dir.path(), [JOURNAL, LOG].iter().any(|&file| files[file] == FILES[file]));
});

/// `end_is_known`: the journal or the log is untouched, so a lost end cannot go unseen.
fn check(dir: &Path, end_is_known: bool) {
    let damaged = ledger(open(dir));
    let read = answers(&damaged);
    let sound = verify(&damaged).is_ok_and(|found| found.ok);
    if !sound {
        // A write may fail or succeed here, so long as it does not panic.
        return drop(wait(damaged.execute(create("three"))));
    }
    let kept = records(&open(dir));
    assert!(RECORDS.starts_with(&kept), "verify passed a changed journal");
    assert!(kept.len() == RECORDS.len() || !end_is_known, "verify passed a shortened journal");

    assert_eq!(read.unwrap(), ANSWERS[&kept.len()]);

    wait(damaged.execute(create("three"))).unwrap();
    let after = verify(&ledger(open(dir))).unwrap();
    assert!(after.ok && after.entries == kept.len() as u64 + 1, "{after:?}");
}

fn open(dir: &Path) -> FsStore {
    FsStore::open(dir).unwrap()
}

fn apply((_, kind, from, to, new): &Edit, file: &mut Vec<u8>) {
    let (from, to) = (offset(file, *from), offset(file, *to));
    let span = from.min(to)..from.max(to);
    match kind % 6 {
        0 => drop(file.splice(from..file.len().min(from + new.len()), new.iter().copied())),
        1 => drop(file.splice(from..from, new.iter().copied())),
        2 => drop(file.splice(span, new.iter().copied())),
        3 => drop(file.splice(to..to, file[span].to_vec())),
        4 => file[span.start..].rotate_left(span.len()),
        _ => file.truncate(from),
    }
}

/// Counting by lines keeps edits out of the padding, which is most of each file.
fn offset(file: &[u8], (line, column): Place) -> usize {
    let lengths: Vec<_> = file.split(|&byte| byte == b'\n').map(|line| line.len() + 1).collect();
    let line = usize::from(line) % lengths.len();
    lengths[..line].iter().sum::<usize>() + usize::from(column) % lengths[line]
}
